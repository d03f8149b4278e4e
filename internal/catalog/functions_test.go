package catalog

import (
	"testing"

	"github.com/dpctl/dpctl/internal/dialect"
	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
)

// This is no script, because Google's analyser resolves all that the scripts send, and it knows no user's function.
func TestBigQueryFunctionsOfUsersAreUnknown(t *testing.T) {
	functions := NewFunctions(t.Context(), nil, schema.BigQuery, dialect.BigQuery{})
	for sql, want := range map[string]bool{
		"SELECT raw.email_of(1)":               true,
		"SELECT `raw.email_of`(1)":             true,
		"SELECT SAFE.`acme-dev`.net.host (1)":  true,
		"SELECT SAFE.NET.HOST(LOWER('A'))":     false,
		"SELECT 'raw.email_of(1)' -- raw.f(1)": false,
	} {
		if got := functions.callsUnknown(&lineage.Node{Query: sql}); got != want {
			t.Errorf("%s: got %t", sql, got)
		}
	}
}
