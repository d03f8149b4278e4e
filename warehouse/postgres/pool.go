package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// poolSize bounds the sessions that run features' statements, beside the one that holds the lock.
const poolSize = 4

func newPool() chan *pgx.Conn {
	pool := make(chan *pgx.Conn, poolSize)
	for range poolSize {
		pool <- nil // a place for a session that is not open yet
	}
	return pool
}

// borrow lends a session for some work. Unlike the main one, it has the users' search path throughout.
func (w *Warehouse) borrow(ctx context.Context, work func(*pgx.Conn) error) error {
	var conn *pgx.Conn
	select {
	case conn = <-w.pool:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { w.pool <- conn }()
	if conn == nil {
		conn = w.takeOpenSession()
	}
	if conn == nil || conn.IsClosed() {
		var err error
		if conn, _, err = w.connect(ctx); err != nil {
			return err
		}
		// With row_security off, a statement that a policy would filter fails, and so never sees only some rows.
		if _, err := conn.Exec(ctx, "SET row_security = off; SELECT pg_catalog.set_config('search_path', "+quote.Literal(w.userPath)+", false)"); err != nil {
			disconnect(conn)
			return failure(ctx, "set up a session", err)
		}
	}
	return work(conn)
}

// takeOpenSession swaps an empty place for an idle session, so that work done in sequence needs only one.
func (w *Warehouse) takeOpenSession() *pgx.Conn {
	for range poolSize - 1 {
		select {
		case conn := <-w.pool:
			if w.pool <- nil; conn != nil {
				return conn
			}
		default:
			return nil
		}
	}
	return nil
}

func (w *Warehouse) closePool() {
	for range len(w.pool) {
		if conn := <-w.pool; conn != nil {
			disconnect(conn)
		}
	}
}
