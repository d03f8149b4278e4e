package dialect

import "testing"

func TestBigQueryQuoting(t *testing.T) {
	var d BigQuery
	for _, test := range []struct{ got, want string }{
		{d.Identifier("select"), "`select`"},
		{d.Identifier("a`; DROP TABLE t --\\"), "`a\\`; DROP TABLE t --\\\\`"},
		{d.Table("acme.test:prod-1", "raw", "my events"), "`acme.test:prod-1`.`raw`.`my events`"},
		{d.Table("", "raw", "users"), "`raw`.`users`"},
		{d.Literal(""), `''`},
		{d.Literal(`it's \ "é"`), `'it\'s \\ "é"'`},
		{d.Literal("a\r\nb\x00\xff"), `'a\u000d\nb\u0000` + "\ufffd'"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}
