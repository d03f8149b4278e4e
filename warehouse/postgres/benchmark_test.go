package postgres

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/dpctl/dpctl/internal/pgtest"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

const benchmarkTable = "CREATE TABLE s.t (id bigint, k bigint, name text, a float8, b float8, c float8, d float8)"

// describedViews makes 1,000 joins in layers of 100, each with a description and a record.
func describedViews() []*warehouse.Change {
	var changes []*warehouse.Change
	for i := range 1000 {
		left, right := "t", "t"
		if i >= 100 {
			left, right = fmt.Sprint("v", i-100), fmt.Sprint("v", i/100*100-100+i*7%100)
		}
		change := view(warehouse.Create, fmt.Sprint("v", i), fmt.Sprintf(`
			WITH recent AS (SELECT * FROM s.%s WHERE a > %d)
			SELECT l.id, l.k, coalesce(l.name, r.name) AS name, l.a + r.a AS a, CASE WHEN l.b > 0 THEN l.b ELSE r.b END AS b,
			       sum(l.c) OVER (PARTITION BY l.k) AS c, greatest(l.d, r.d) AS d
			FROM recent l LEFT JOIN s.%s r USING (id)`, left, i, right), left, right)
		change.Description, change.Record = new("Read by two views."), &warehouse.Record{Kind: schema.KindView, SQL: change.SQL}
		changes = append(changes, change)
	}
	return changes
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func BenchmarkApply(b *testing.B) {
	var script strings.Builder
	for _, change := range describedViews() {
		fmt.Fprintf(&script, "CREATE VIEW %s AS %s;\n", change.Name, change.SQL)
	}
	var bare time.Duration
	for b.Loop() {
		b.StopTimer()
		psql := exec.Command(pgtest.Binary("psql"), "-Xq1", "-v", "ON_ERROR_STOP=1", "-f", "-", newDatabase(b, benchmarkTable).url)
		psql.Stdin = strings.NewReader(script.String())
		bare += timed(func() { must(b, psql.Run()) })
		db, changes := newDatabase(b, benchmarkTable), describedViews()
		b.StartTimer()
		db.apply(changes...)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(bare), "x-psql")
}

func BenchmarkSnapshot(b *testing.B) {
	db := newDatabase(b, benchmarkTable)
	db.apply(describedViews()...)
	var dump time.Duration
	for b.Loop() {
		b.StopTimer()
		pgDump := exec.Command(pgtest.Binary("pg_dump"), "--schema-only", db.url)
		dump += timed(func() { must(b, pgDump.Run()) })
		b.StartTimer()
		fresh := db.open("ours", Options{})
		fresh.snapshot(warehouse.Scope{})
		must(b, fresh.Close())
	}
	b.ReportMetric(float64(b.Elapsed())/float64(dump), "x-pg_dump")
}
