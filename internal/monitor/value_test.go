package monitor

import (
	"testing"

	"github.com/dpctl/dpctl/internal/dialect"
	"github.com/dpctl/dpctl/schema"
)

func TestValuesAreComparedByTheirColumnsClass(t *testing.T) {
	for _, c := range []struct {
		class dialect.Class
		a, b  string
		equal bool
	}{
		{dialect.ExactClass, "1", "1.00", true},
		{dialect.ExactClass, "010", "10", true},
		{dialect.ExactClass, "-0.0", "0", true},
		{dialect.ExactClass, "1.5E3", "1500", true},
		{dialect.ExactClass, "9007199254740993", "9007199254740992", false},
		{dialect.ExactClass, "NaN", "NaN", true},
		{dialect.ExactClass, "1e999999999", "1", false},
		{dialect.FloatClass, "1.0E10", "10000000000", true},
		{dialect.FloatClass, "Infinity", "Inf", true},
		{dialect.FloatClass, "-0", "0", true},
		{dialect.FloatClass, "0.30000000000000004", "0.3", false},
		{dialect.TextClass, "1", "1.0", false},
		{dialect.TextClass, "a ", "a", false},
		{dialect.BoolClass, "TRUE", "true", true},
		{dialect.BoolClass, "1", "true", false},
		{dialect.DateClass, "2030-1-5", "2030-01-05 00:00", true},
		{dialect.DateClass, "2030-01-05", "2030-01-05T00:00:01", false},
		{dialect.ZonedClass, "2030-01-31 12:00:00+00", "2030-01-31T17:30+0530", true},
		{dialect.ZonedClass, "2030-01-31 12:00:00+00", "2030-01-31 12:00:00.000 UTC", true},
		{dialect.ZonedClass, "2030-01-31 12:00:00.000001+00", "2030-01-31T12:00:00Z", false},
		{dialect.ZonelessClass, "2030-01-31 09:00:00", "2030-01-31 9:00", true},
		{dialect.ClockClass, "12:30:00", "12:30", true},
	} {
		a, _ := canonical(c.class, c.a)
		b, _ := canonical(c.class, c.b)
		if (a == b) != c.equal {
			t.Errorf("%s and %s became %s and %s", c.a, c.b, a, b)
		}
	}
}

func TestNestedValuesAreComparedByTheirFieldsTypes(t *testing.T) {
	document := schema.Type{Name: "JSON"}
	records := schema.Type{Name: schema.Array, Element: &schema.Type{Name: schema.Struct, Fields: []schema.Field{
		{Name: "price", Type: schema.Type{Name: "NUMERIC"}}, {Name: "code", Type: schema.Type{Name: "STRING"}},
		{Name: "at", Type: schema.Type{Name: "TIMESTAMP"}}, {Name: "extra", Type: document},
	}}}
	for _, c := range []struct {
		t     schema.Type
		a, b  string
		equal bool
	}{
		{document, `{"a": 1.50, "b": [true]}`, `{"b":[true],"a":1.5}`, true},
		{document, `{"a": "007"}`, `{"a": 7}`, false},
		{document, `["1.10"]`, `["1.1"]`, false},
		{document, `[1, 2]`, `[2, 1]`, false},
		{document, `["a b"]`, `["a", "b"]`, false},
		{document, `[null]`, `["null"]`, false},
		{records, `[{"price": "1.50", "at": "2030-01-31 00:00:00+00"}]`, `[{"price": 1.5, "at": "2030-01-31"}]`, true},
		{records, `[{"code": "007"}]`, `[{"code": 7}]`, false},
		{records, `[{"extra": {"price": "1.50"}}]`, `[{"extra": {"price": 1.5}}]`, false},
	} {
		if a, b := canonicalOfType(dialect.BigQuery{}, c.t, c.a), canonicalOfType(dialect.BigQuery{}, c.t, c.b); (a == b) != c.equal {
			t.Errorf("%s and %s became %s and %s", c.a, c.b, a, b)
		}
	}
}
