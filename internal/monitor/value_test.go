package monitor

import (
	"testing"

	"github.com/dpctl/dpctl/internal/dialect"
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
		{dialect.NestedClass, `{"a": "1.50", "b": [true]}`, `{"b":[true],"a":1.5}`, true},
		{dialect.NestedClass, `[1, 2]`, `[2, 1]`, false},
		{dialect.NestedClass, `["a b"]`, `["a", "b"]`, false},
		{dialect.NestedClass, `[null]`, `["null"]`, false},
	} {
		a, _ := canonical(c.class, c.a)
		b, _ := canonical(c.class, c.b)
		if (a == b) != c.equal {
			t.Errorf("%s and %s became %s and %s", c.a, c.b, a, b)
		}
	}
}
