package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dpctl/dpctl/warehouse"
)

// The SQLSTATE codes that dpctl acts on.
const (
	dependentObjectsExist  = "2BP01"
	groupingError          = "42803"
	insufficientPrivilege  = "42501"
	invalidTableDefinition = "42P16"
	lockNotAvailable       = "55P03"
	outOfMemory            = "53200"
	readOnlyTransaction    = "25006"
	tooManyConnections     = "53300"
)

// serverError is the server's refusal without any row's values. It does not wrap the driver's error, which has them.
type serverError struct {
	code, message, detail, hint string
}

func (e *serverError) Error() string {
	text := e.message + " (SQLSTATE " + e.code + ")"
	if e.detail != "" {
		text += "\ndetail: " + e.detail
	}
	if e.hint != "" {
		text += "\nhint: " + e.hint
	}
	return text
}

func (e *serverError) Is(target error) bool {
	return target == warehouse.ErrStillNeeded && e.code == dependentObjectsExist
}

// newServerError takes isName, which says whether some text that the server quotes is a name and not a row's value.
func newServerError(refusal *pgconn.PgError, isName func(string) bool) *serverError {
	e := &serverError{code: refusal.Code}
	e.message, e.detail, e.hint = withoutValues(refusal, isName)
	switch {
	case strings.Contains(e.hint, "CASCADE"):
		e.hint = "dpctl never cascades: change or drop what depends on it first"
	case e.code == lockNotAvailable:
		e.hint = "try again when the other session has finished, or allow a longer lock timeout"
	case e.code == readOnlyTransaction:
		e.hint = "apply needs a role that can write, on the primary server: check DPCTL_DATABASE_URL"
	}
	return e
}

// explain turns the driver's error into one that is safe to show, and a cancelled statement into the cancellation.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return newServerError(refusal, plainName.MatchString)
	}
	return err
}

// failure says what was being done when an error came. It is nil when the error is.
func failure(ctx context.Context, doing string, err error) error {
	if err == nil {
		return nil
	}
	return &stepError{doing, explain(ctx, err)}
}

// stepError builds its text when asked, unlike fmt.Errorf, so that callers can still add to the refusal inside.
type stepError struct {
	doing string
	err   error
}

func (e *stepError) Error() string { return e.doing + ": " + e.err.Error() }

func (e *stepError) Unwrap() error { return e.err }

// refusedWith returns the server's refusal if it has this code, and otherwise nil.
func refusedWith(err error, code string) *serverError {
	if refusal, ok := errors.AsType[*serverError](err); ok && refusal.code == code {
		return refusal
	}
	return nil
}
