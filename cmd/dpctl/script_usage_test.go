package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// instant NAME=DURATION... sets variables to the real time plus each duration, in milliseconds as a job history has them.
func instantCommand(ts *testscript.TestScript, _ bool, args []string) {
	for _, arg := range args {
		name, text, _ := strings.Cut(arg, "=")
		ahead, err := time.ParseDuration(text)
		ts.Check(err)
		ts.Setenv(name, strconv.FormatInt(time.Now().Add(ahead).UnixMilli(), 10))
	}
}

// query COUNT SQL runs a statement that often on PostgreSQL, and has the server count it at once.
// It does nothing on BigQuery, where answer gives the history.
func queryCommand(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	if fakeOf(ts) == nil {
		sqlCommand(ts, false, append(slices.Repeat(args[1:], count), "SELECT pg_stat_force_next_flush()"))
	}
}
