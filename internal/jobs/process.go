package jobs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/sourcegraph/conc"
	"golang.org/x/sys/unix"
)

// The exit codes that a shell gives.
const (
	cannotExecute = 126
	notFound      = 127
	killedBy      = 128
)

// Execute runs a command as if dpctl were not there: with its input, output and signals.
// It returns the exit code and the end of the output.
func Execute(args []string) (code int, tail string) {
	var end outputTail
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		// The job inherits a signal that is ignored, as under nohup, only for as long as dpctl does not catch it.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	command := exec.Command(args[0], args[1:]...)
	finish, err := start(command, &end)
	if errors.Is(err, syscall.ENOEXEC) { // a shell takes such a file for a script with no #! line
		command = exec.Command("/bin/sh", append([]string{"--", command.Path}, args[1:]...)...)
		finish, err = start(command, &end)
	}
	if err != nil {
		_, _ = io.WriteString(io.MultiWriter(&end, os.Stderr), "dpctl: "+err.Error()+"\n")
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return notFound, end.String()
		}
		return cannotExecute, end.String()
	}

	done := make(chan struct{})
	var finishing conc.WaitGroup
	finishing.Go(func() {
		defer close(done)
		finish()
	})
	for {
		select {
		case s := <-signals:
			// A terminal sends its own keys' signals to the job as well, and a second one often means "do not clean up".
			if typed := (s == syscall.SIGINT || s == syscall.SIGQUIT) && inForeground(); !typed {
				_ = command.Process.Signal(s) // it may have just ended
			}
		case <-done:
			finishing.Wait()
			if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return killedBy + int(status.Signal()), end.String()
			}
			return command.ProcessState.ExitCode(), end.String()
		}
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
