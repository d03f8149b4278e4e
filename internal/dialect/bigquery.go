package dialect

import (
	"fmt"
	"strings"
	"unicode"
)

// BigQuery writes GoogleSQL.
type BigQuery struct{}

// Identifier quotes one name.
func (BigQuery) Identifier(name string) string { return quoteGoogleSQL(name, '`') }

// Table quotes the path of a table or a view. An empty project is the one that runs the job.
func (d BigQuery) Table(project, dataset, name string) string {
	path := d.Identifier(dataset) + "." + d.Identifier(name)
	if project == "" {
		return path
	}
	return d.Identifier(project) + "." + path
}

// Literal quotes text as a string. A byte that is not UTF-8 becomes U+FFFD, since a STRING cannot hold it.
func (BigQuery) Literal(text string) string { return quoteGoogleSQL(text, '\'') }

// quoteGoogleSQL serves names and strings alike, because GoogleSQL gives both the same escapes.
func quoteGoogleSQL(text string, quote rune) string {
	var b strings.Builder
	b.WriteRune(quote)
	for _, r := range text {
		switch {
		case r == quote || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteRune(quote)
	return b.String()
}

// Parameter implements SQL.
func (BigQuery) Parameter(n int) string { return fmt.Sprintf("@p%d", n) }

// Text implements SQL.
func (BigQuery) Text(expression string) string { return "CAST(" + expression + " AS STRING)" }

// NestsRecursion implements SQL.
func (BigQuery) NestsRecursion() bool { return false }
