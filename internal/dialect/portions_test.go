package dialect

import (
	"slices"
	"strconv"
	"testing"
	"time"
)

func TestBigQueryPortionsStayWithinTheLimitAndLeaveNoGap(t *testing.T) {
	survey := [][]string{{"", "1"}}
	for i := range 4500 {
		survey = append(survey, []string{strconv.Itoa(i), "1"})
	}
	got := BigQuery{}.Split(Target{Table: "x", PartitionColumn: "p", PartitionType: "INT64"}, survey)
	want := []Portion{
		{"x", "(t.`p` IS NULL OR t.`p` < CAST('1999' AS INT64))", 2000},
		{"x", "t.`p` >= CAST('1999' AS INT64) AND t.`p` < CAST('3999' AS INT64)", 2000},
		{"x", "t.`p` >= CAST('3999' AS INT64)", 501},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestACutoffSparesTheHourThatComesTwice(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	// This is 02:30 in Paris for the first time that night, so a row stamped 02:15 may be newer.
	got, _ := Postgres{}.Cutoff("timestamp without time zone", time.Date(2030, 10, 27, 0, 30, 0, 0, time.UTC), paris)
	if want := "TIMESTAMP '2030-10-27 01:30:00'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
