// Package pgtest gives tests a real PostgreSQL: one throwaway server for a test binary, started on first use, with
// default lock settings. A machine without PostgreSQL fails the tests.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dpctl/dpctl/internal/localpg"
)

var shared struct {
	sync.Mutex
	wrapped   bool
	folder    string
	server    *localpg.Server
	admin     *pgconn.PgConn
	failure   error
	databases int
}

// Main is the body of a TestMain.
func Main(m *testing.M) { os.Exit(Wrap(m).Run()) }

// Wrap returns the tests with a Run that removes the server afterwards, for callers such as testscript.Main.
func Wrap(m *testing.M) interface{ Run() int } { return wrapped{m} }

type wrapped struct{ tests *testing.M }

func (w wrapped) Run() int {
	shared.wrapped = true
	code := w.tests.Run()
	if err := stop(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return max(code, 1)
	}
	return code
}

// Database returns a superuser's URL for an empty database, which is dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	address, drop, err := NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(drop)
	return address
}

// NewDatabase is Database for callers without a testing.TB. Calling drop only frees the space sooner.
func NewDatabase() (address string, drop func(), err error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil && shared.failure == nil {
		shared.failure = start()
	}
	if shared.failure != nil {
		return "", nil, shared.failure
	}
	shared.databases++
	name := fmt.Sprintf("test_%d", shared.databases)
	if err := run("CREATE DATABASE " + name); err != nil {
		return "", nil, err
	}
	parsed, err := url.Parse(shared.server.URL())
	if err != nil {
		return "", nil, err
	}
	parsed.Path = "/" + name
	return parsed.String(), func() {
		shared.Lock()
		defer shared.Unlock()
		_ = run("DROP DATABASE " + name + " WITH (FORCE)") // it goes with the server anyway
	}, nil
}

// Binary returns the path of a program of the server's version, such as psql or pg_dump. Without PostgreSQL it
// returns the bare name, which fails when it is run.
func Binary(name string) string {
	path, err := localpg.Program(context.Background(), name)
	if err != nil {
		return name
	}
	return path
}

func start() (err error) {
	if !shared.wrapped {
		return errors.New("pgtest: TestMain must call pgtest.Main or pgtest.Wrap")
	}
	if shared.folder, err = os.MkdirTemp("", "pgtest-"); err != nil {
		return err
	}
	ctx := context.Background()
	if shared.server, err = localpg.Start(ctx, shared.folder); err != nil {
		return err
	}
	if shared.admin, err = pgconn.Connect(ctx, shared.server.URL()); err != nil {
		return err
	}
	return errors.Join(run("ALTER SYSTEM SET fsync = off"), run("ALTER SYSTEM SET full_page_writes = off"), run("SELECT pg_reload_conf()"))
}

func run(statement string) error { return shared.admin.Exec(context.Background(), statement).Close() }

func stop() (err error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.admin != nil {
		err = shared.admin.Close(context.Background())
	}
	if shared.server != nil {
		err = errors.Join(err, shared.server.Close())
	}
	return errors.Join(err, os.RemoveAll(shared.folder))
}
