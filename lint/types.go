package lint

import (
	"slices"
	"strings"

	"github.com/dpctl/dpctl/schema"
)

// baseName returns a type's first word in lower case.
func baseName(t schema.Type) string {
	name, _, _ := strings.Cut(strings.ToLower(t.Name), "(")
	name, _, _ = strings.Cut(name, " ")
	return name
}

func isTime(t schema.Type) bool {
	return slices.Contains([]string{"date", "datetime", "timestamp"}, baseName(t)) && !strings.HasSuffix(t.Name, "[]")
}

// isPlainValue reports whether a type is known to have no fields.
func isPlainValue(t schema.Type) bool {
	return isTime(t) || slices.Contains([]string{
		"string", "text", "character", "bytes", "bytea", "uuid", "bool", "boolean", "time", "interval",
		"int64", "smallint", "integer", "bigint", "float64", "real", "double", "numeric", "bignumeric",
	}, baseName(t.Leaf()))
}
