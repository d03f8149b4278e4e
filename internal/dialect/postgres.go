package dialect

import (
	"strconv"
	"strings"
)

// Postgres spells SQL for PostgreSQL.
type Postgres struct{}

// Identifier quotes a name, so that it keeps its case and can be a keyword.
func (Postgres) Identifier(name string) string {
	return `"` + strings.ReplaceAll(withoutNUL(name), `"`, `""`) + `"`
}

// Table names a table or a view. PostgreSQL has no projects, so the first argument is ignored.
func (p Postgres) Table(_, dataset, name string) string {
	return p.Identifier(dataset) + "." + p.Identifier(name)
}

// Literal quotes text so that it reads the same whatever standard_conforming_strings is.
func (Postgres) Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(withoutNUL(text), "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// withoutNUL replaces the one character that PostgreSQL cannot store, and that would end a statement on the wire.
func withoutNUL(text string) string { return strings.ReplaceAll(text, "\x00", "\uFFFD") }

// Parameter implements SQL.
func (Postgres) Parameter(n int) string { return "$" + strconv.Itoa(n) }

// Text implements SQL.
func (Postgres) Text(expression string) string { return "CAST(" + expression + " AS text)" }

// NestsRecursion implements SQL.
func (Postgres) NestsRecursion() bool { return true }
