package postgres

import (
	"context"
	"errors"
	"regexp"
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

// rowValue matches from the first quotation mark, in any of the server's languages, to the last, and all after a colon.
var rowValue = regexp.MustCompile(`(?s): .*|["«»„“].*["«»“”]`)

func newServerError(refusal *pgconn.PgError) *serverError {
	e := &serverError{code: refusal.Code, message: refusal.Message, detail: refusal.Detail, hint: refusal.Hint}
	switch {
	case refusal.Position > 0:
		// The error points into the statement, so what it quotes is the user's SQL.
	case strings.HasPrefix(e.code, "22"):
		e.detail, e.hint = "", ""
		e.message = rowValue.ReplaceAllStringFunc(e.message, func(value string) string {
			if value[0] == ':' {
				return ": [a row's value]"
			}
			return "[a row's value]"
		})
	case strings.HasPrefix(e.code, "23"):
		e.detail = ""
	case strings.HasPrefix(e.code, "P0"), strings.HasPrefix(e.code, "38"):
		e.message, e.detail, e.hint = "a function raised an error; its text can hold a row's values, so it is only in the server's log", "", ""
	}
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
		return newServerError(refusal)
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
