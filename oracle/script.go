package oracle

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-googlesql"

	"github.com/dpctl/dpctl/schema"
)

// AddStoredTable is AddTable for a table that also has pseudo-columns, which * leaves out.
func (a *Analyzer) AddStoredTable(name schema.Name, fields, pseudo []schema.Field) (err error) {
	defer catch(&err)
	check(a.AddTable(name, fields))
	for _, f := range pseudo {
		writable := f.Name == "_PARTITIONTIME" // an INSERT may choose its partition
		check(a.tables[len(a.tables)-1].AddColumn(must(googlesql.NewSimpleColumn(name.String(), f.Name, a.parseType(spell(f.Type)), true, writable))))
	}
	return nil
}

var (
	// The one shape of script that the adapter sends. A statement in it ends with a semicolon on a line of its own.
	transaction = regexp.MustCompile(`(?s)^DECLARE (\w+) (\S+) DEFAULT ([^\n]*);\nBEGIN TRANSACTION;\n(.*)COMMIT TRANSACTION;\n(.*)$`)
	step        = regexp.MustCompile(`(?s)^(.*?)\n;\nSET (\w+) = ([^\n]*);\n`)
)

// CheckJob reports why the text of a job does not resolve: one statement, or the script of a transaction.
// The named parameters are text, and there are no others.
func (a *Analyzer) CheckJob(text string, parameters []string) (err error) {
	defer catch(&err)
	check(a.options.SetAllowUndeclaredParameters(false))
	check(a.options.ClearQueryParameters())
	for _, name := range parameters {
		check(a.options.AddQueryParameter(name, a.parseType("STRING")))
	}
	script := transaction.FindStringSubmatch(text)
	if script == nil {
		return a.Check(text)
	}
	must(googlesql.ParseScript(text, must(a.options.GetParserOptions()), &googlesql.ErrorMessageOptions{}))

	// The analyser knows no variables, so a value of the same type stands in for each.
	variable, typeName, initial, body, result := script[1], script[2], script[3], script[4], script[5]
	standIns := strings.NewReplacer(variable, "CAST(NULL AS "+typeName+")", "@@row_count", "CAST(NULL AS INT64)")
	assignment := func(value string) string { return standIns.Replace("SELECT IF(TRUE, " + variable + ", " + value + ")") }
	statements := []string{assignment(initial), standIns.Replace(result)}
	for body != "" {
		match := step.FindStringSubmatch(body)
		if match == nil || match[2] != variable {
			return fmt.Errorf("this is no step of a transaction: %s", body)
		}
		statements, body = append(statements, match[1], assignment(match[3])), body[len(match[0]):]
	}
	for _, statement := range statements {
		if err := a.Check(statement); err != nil {
			return fmt.Errorf("%w, in the script's statement\n%s", err, statement)
		}
	}
	return nil
}
