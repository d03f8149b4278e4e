package postgres

import (
	"strings"
	"testing"
)

func TestMentions(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT null::S . "T""x"[], CAST(null AS a), null::b`:    `s.T"x public.a public.b`,
		`SELECT 's.t'::regclass, 's.u', 1 AS one`:                "s.t public.regclass",
		"SELECT E'\\' s.a', $x$ s.b $x$ /* s.c */ -- s.d\n, s.e": "s.e",
		`SELECT s.t.id, '`: "s.t",
	} {
		var got []string
		for _, name := range mentions(sql) {
			got = append(got, name.Dataset+"."+name.Object)
		}
		same(t, strings.Join(got, " "), want)
	}
}
