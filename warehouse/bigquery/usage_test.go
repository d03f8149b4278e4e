package bigquery

import (
	"regexp"
	"testing"
	"time"
)

// BigQuery's regular expressions are RE2, as Go's are.
func TestStringsAndCommentsStayInTheWarehouse(t *testing.T) {
	replacement := regexp.MustCompile(`\\(\d)`).ReplaceAllString(withoutPrivateText, "$${$1}")
	for sql, want := range map[string]string{
		`SELECT 'ann\'s', "bob" FROM a.v`:           `SELECT '' , ""  FROM a.v`,
		"SELECT 1 -- ann's\nFROM a.v # bob's":       "SELECT 1  \nFROM a.v  ",
		"SELECT '''ann's\n-- x''' /* ' */ FROM a.v": "SELECT ''    FROM a.v",
		"SELECT '--' FROM `a.b--c`":                 "SELECT ''  FROM `a.b--c` ",
	} {
		if got := regexp.MustCompile(privateText).ReplaceAllString(sql, replacement); got != want {
			t.Errorf("%q became %q, want %q", sql, got, want)
		}
	}
}

func TestAnAuditLogReachesBackToItsLastSilence(t *testing.T) {
	now := time.Date(2030, 6, 30, 0, 0, 0, 0, time.UTC)
	ago := func(days int) time.Time { return now.AddDate(0, 0, -days) }
	for name, c := range map[string]struct {
		ends []time.Time
		want time.Time
	}{
		"empty":    {nil, time.Time{}},
		"stopped":  {[]time.Time{ago(8), ago(12)}, time.Time{}},
		"young":    {[]time.Time{ago(1), ago(5)}, ago(5)},
		"broken":   {[]time.Time{ago(16), ago(1), ago(14), ago(3)}, ago(3)},
		"unbroken": {[]time.Time{ago(1), ago(7), ago(13), ago(19)}, ago(15)},
	} {
		if got := unbrokenSince(c.ends, ago(15), now); !got.Equal(c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
