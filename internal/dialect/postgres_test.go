package dialect

import "testing"

func TestPostgresQuoting(t *testing.T) {
	var p Postgres
	for _, pair := range [][2]string{
		{p.Identifier(`Odd "name"`), `"Odd ""name"""`},
		{p.Table("ignored", "raw", "a.b"), `"raw"."a.b"`},
		{p.Literal(""), `''`},
		{p.Literal("it's"), `'it''s'`},
		{p.Literal(`\'; --`), `E'\\''; --'`},
		{p.Literal("a\x00b"), "'a\uFFFDb'"},
	} {
		if got, want := pair[0], pair[1]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
