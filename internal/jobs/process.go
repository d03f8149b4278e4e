package jobs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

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
	command := exec.Command(args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, io.MultiWriter(&end, os.Stdout), io.MultiWriter(&end, os.Stderr)
	if sameFile(os.Stdout, os.Stderr) {
		command.Stderr = command.Stdout // one pipe keeps the two in order
	}

	// Catching SIGPIPE turns a closed output into an error, which then reaches the job as it would have.
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE)
	defer signal.Stop(signals)
	finish, err := start(command)
	if err != nil {
		_, _ = io.WriteString(command.Stderr, "dpctl: "+err.Error()+"\n")
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return notFound, end.String()
		}
		return cannotExecute, end.String()
	}

	done := make(chan struct{})
	go func() {
		finish()
		close(done)
	}()
	for {
		select {
		case s := <-signals:
			// A terminal sends its own keys' signals to the job as well, and a second one often means "do not clean up".
			if typed := (s == syscall.SIGINT || s == syscall.SIGQUIT) && inForeground(); !typed && s != syscall.SIGPIPE {
				_ = command.Process.Signal(s) // it may have just ended
			}
		case <-done:
			if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return killedBy + int(status.Signal()), end.String()
			}
			return command.ProcessState.ExitCode(), end.String()
		}
	}
}

// start copies the output through pipes of its own. Those of exec would either wait for a daemon that the job left
// behind, or drop the last of the output when dpctl's own reader is slow.
func start(command *exec.Cmd) (finish func(), err error) {
	var copying sync.WaitGroup
	var readEnds []*os.File
	exited := make(chan struct{})
	pipes := map[io.Writer]*os.File{}
	stdout, stderr := command.Stdout, command.Stderr
	for _, out := range []io.Writer{stdout, stderr} {
		if pipes[out] != nil {
			continue
		}
		readEnd, writeEnd, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer func() { _ = writeEnd.Close() }()
		pipes[out], readEnds = writeEnd, append(readEnds, readEnd)
		copying.Go(func() {
			_, _ = io.Copy(out, &drain{pipe: readEnd, exited: exited}) // a closed output ends the copy, and so the pipe
			_ = readEnd.Close()
		})
	}
	command.Stdout, command.Stderr = pipes[stdout], pipes[stderr]
	err = command.Start()
	command.Stdout, command.Stderr = stdout, stderr
	return func() {
		_ = command.Wait() // the state says how it ended
		close(exited)
		for _, readEnd := range readEnds {
			_ = readEnd.SetReadDeadline(time.Now().Add(lingering)) // it may be closed already
		}
		copying.Wait()
	}, err
}

// lingering is how long output is awaited from processes that outlive the job.
const lingering = time.Second

// drain reads a pipe. Once the job has exited, it still reads all that the pipe can hold, however late it is asked.
type drain struct {
	pipe   *os.File
	exited chan struct{}
	late   int
}

func (d *drain) Read(buffer []byte) (int, error) {
	const largestPipe = 1 << 20
	select {
	case <-d.exited:
		if d.late++; d.late <= largestPipe/len(buffer) {
			_ = d.pipe.SetReadDeadline(time.Now().Add(lingering))
		}
	default:
	}
	return d.pipe.Read(buffer)
}

func sameFile(a, b *os.File) bool {
	first, err := a.Stat()
	second, otherErr := b.Stat()
	return err == nil && otherErr == nil && os.SameFile(first, second)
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
