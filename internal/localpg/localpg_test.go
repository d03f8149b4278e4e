package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const holdVariable = "LOCALPG_TEST_HOLD"

// TestMain doubles as a command that uses a project's server until it is killed.
func TestMain(m *testing.M) {
	project := os.Getenv(holdVariable)
	if project == "" {
		os.Exit(m.Run())
	}
	server, err := Start(context.Background(), project)
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = server.Close()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, project string) *Server {
	t.Helper()
	server, err := Start(t.Context(), project)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

func expect(t *testing.T, server *Server, sql, want string) {
	t.Helper()
	output, err := server.Psql("-XAtqc", sql).CombinedOutput()
	if got := strings.TrimSpace(string(output)); err != nil || got != want {
		t.Fatalf("%s: got %q (%v), want %q", sql, got, err, want)
	}
}

func expectStopped(t *testing.T, server *Server) {
	t.Helper()
	running, err := server.home.tryLock(runningFile)
	if running == nil {
		t.Fatalf("the server still runs (%v)", err)
	}
	must(t, running.Close())
	if _, err := os.Stat(server.sockets); err == nil {
		t.Errorf("%s was left behind", server.sockets)
	}
}

func TestLifeOfAProject(t *testing.T) {
	t.Setenv("PGSERVICE", "elsewhere")
	private := t.TempDir()
	must(t, os.Chmod(private, 0o700))
	project := filepath.Join(private, strings.Repeat("a long name ", 12))
	must(t, os.Mkdir(project, 0o700))

	t.Run("commands that start together share one server", func(t *testing.T) {
		servers := make([]*Server, 3)
		var group errgroup.Group
		for i := range servers {
			group.Go(func() (err error) {
				servers[i], err = Start(t.Context(), project)
				return err
			})
		}
		must(t, group.Wait())
		expect(t, servers[0], "CREATE TABLE kept AS SELECT 7; SHOW listen_addresses", "")
		if info, err := os.Stat(servers[0].sockets); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("the socket folder is not private: %v, %v", info, err)
		}
		for _, server := range servers {
			expect(t, server, "TABLE kept", "7")
			must(t, server.Close())
		}
		expectStopped(t, servers[0])
	})

	t.Run("no permission is loosened and git sees nothing", func(t *testing.T) {
		for _, folder := range []string{private, project, filepath.Join(project, ".dpctl", "postgres")} {
			if info, err := os.Stat(folder); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("%s: %v, %v", folder, info, err)
			}
		}
		if text, _ := os.ReadFile(filepath.Join(project, ".dpctl", ".gitignore")); string(text) != "*\n" {
			t.Errorf(".gitignore holds %q", text)
		}
	})

	t.Run("a killed command leaves no server", func(t *testing.T) {
		holder := exec.Command(os.Args[0])
		holder.Env = append(os.Environ(), holdVariable+"="+project)
		_, err := holder.StdinPipe()
		must(t, err)
		output, err := holder.StdoutPipe()
		must(t, err)
		must(t, holder.Start())
		if line, _ := bufio.NewReader(output).ReadString('\n'); line != "<nil>\n" {
			t.Fatal(line)
		}
		must(t, holder.Process.Kill())
		_ = holder.Wait()
		h, err := openHome(project)
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		running, err := h.lock(ctx, runningFile)
		must(t, err)
		must(t, running.Close())
	})

	t.Run("a killed server recovers", func(t *testing.T) {
		first := start(t, project)
		expect(t, first, "INSERT INTO kept VALUES (8)", "")
		pid, _ := first.home.postmaster()
		if pid <= 1 {
			t.Fatalf("the server's process id is %d", pid)
		}
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		for first.listening(t.Context()) {
			must(t, pause(t.Context()))
		}
		second := start(t, project)
		must(t, first.Close())
		expect(t, second, "TABLE kept", "7\n8")
	})

	t.Run("data of another version is refused", func(t *testing.T) {
		must(t, os.WriteFile(filepath.Join(project, ".dpctl", "postgres", "data", "PG_VERSION"), []byte("99\n"), 0o600))
		expectRefusal(t, project, "made by PostgreSQL 99")
	})

	t.Run("a project made again starts empty", func(t *testing.T) {
		must(t, os.RemoveAll(project))
		must(t, os.Mkdir(project, 0o700))
		expect(t, start(t, project), "SELECT to_regclass('kept') IS NULL", "t")
	})
}

func expectRefusal(t *testing.T, project, want string) {
	t.Helper()
	server, err := Start(t.Context(), project)
	if err == nil {
		must(t, server.Close())
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func TestMissingOrOldPrograms(t *testing.T) {
	programs := t.TempDir()
	t.Setenv(binVariable, programs)
	expectRefusal(t, t.TempDir(), "apt-get install postgresql")
	for _, name := range []string{"initdb", "postgres"} {
		must(t, os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\necho 'postgres (PostgreSQL) 14.9'\n"), 0o755))
	}
	expectRefusal(t, t.TempDir(), "15 or later, and found only 14")
}

func TestDataFromTheRepositoryIsNeverStarted(t *testing.T) {
	checkedOut := t.TempDir()
	folder := filepath.Join(checkedOut, ".dpctl", "postgres")
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, stampFile), nil, 0o600))
	expectRefusal(t, checkedOut, "dpctl did not make")

	linked := t.TempDir()
	must(t, os.Symlink(t.TempDir(), filepath.Join(linked, ".dpctl")))
	expectRefusal(t, linked, "not a link")
}
