package postgres

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const hiddenValue = "[a row's value]"

var (
	// aboutTheServer matches the codes whose texts are of sessions, limits, privileges and objects that exist.
	aboutTheServer = regexp.MustCompile(`^(08|25|28|2B|3D|40|53|54|55|57|42501)`)
	// aboutTheSQL matches the codes that are mostly of a statement's names, but also of text that a row gave as a name.
	aboutTheSQL = regexp.MustCompile(`^(0A|3F|42)`)
	// compilingFunction is the context of an error in the fixed text of an SQL function.
	compilingFunction = regexp.MustCompile(`^SQL function "[^"]*" during (inlining|startup)`)

	// rowValue matches from the first quotation mark, in any of the server's languages, to the last; all after a
	// colon; and a number that stands alone.
	rowValue   = regexp.MustCompile(`(?s): .*|["«»„“].*["«»“”]| -?\d[\d.e+-]*\b`)
	quotedText = regexp.MustCompile(`["«»„“]([^"«»„“”]*)["«»“”]`)
	// plainName is the test of a name where the statement is not at hand.
	plainName = regexp.MustCompile(`^[\pL\pN_$. -]+$`)
)

// withoutValues returns the texts of a refusal as they may be shown. Any function can quote its argument under any
// code, so a text is masked unless it is known to be of something else.
func withoutValues(refusal *pgconn.PgError, isName func(string) bool) (message, detail, hint string) {
	switch code := refusal.Code; {
	case refusal.Routine == "exec_stmt_raise", strings.HasPrefix(code, "P0"), strings.HasPrefix(code, "38"):
		return "a function raised an error; its text can hold a row's values, so it is only in the server's log", "", ""
	case strings.HasPrefix(code, "23"):
		return refusal.Message, "", refusal.Hint
	case refusal.Position > 0, // it points into the statement, so what it quotes is the user's SQL
		refusal.InternalPosition > 0 && compilingFunction.MatchString(refusal.Where),
		aboutTheServer.MatchString(code),
		aboutTheSQL.MatchString(code) && quotesOnlyNames(refusal.Message, isName):
		return refusal.Message, refusal.Detail, refusal.Hint
	}
	return rowValue.ReplaceAllStringFunc(refusal.Message, func(value string) string {
		switch value[0] {
		case ':':
			return ": " + hiddenValue
		case ' ':
			return " " + hiddenValue
		}
		return hiddenValue
	}), "", ""
}

func quotesOnlyNames(message string, isName func(string) bool) bool {
	return !rowValue.MatchString(quotedText.ReplaceAllString(message, "x")) &&
		!slices.ContainsFunc(quotedText.FindAllStringSubmatch(message, -1), func(match []string) bool { return !isName(match[1]) })
}

// namedIn returns a test of whether each part of a name is a word of some statements.
func namedIn(statements []string) func(string) bool {
	sql := strings.Join(statements, "\n")
	return func(name string) bool {
		return !slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
			found, _ := regexp.MatchString(`(?i)(^|\W)`+regexp.QuoteMeta(part)+`(\W|$)`, sql) // text that is not UTF-8 is no name
			return !found
		})
	}
}
