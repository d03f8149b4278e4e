package lineage_test

import (
	"fmt"
	"testing"
)

const benchmarkView = `WITH latest AS (SELECT * FROM d.v%d WHERE ts >= TIMESTAMP '2020-01-01'),
totals AS (SELECT k, MAX(name) AS name, SUM(m0 * 83) AS m0, SUM(m1 * 923) AS m1, SUM(m2 * 484) AS m2 FROM d.v%d GROUP BY k)
SELECT ROW_NUMBER() OVER (PARTITION BY l.id ORDER BY l.ts DESC) AS id, l.k, CONCAT(LOWER(l.name), '-', COALESCE(t.name, '')) AS name, l.ts,
  CASE WHEN l.m1 > 18 THEN l.m0 ELSE COALESCE(t.m0, 0) END AS m0,
  CASE WHEN l.m2 > 59 THEN l.m1 ELSE COALESCE(t.m2, 0) END AS m1,
  CASE WHEN l.m0 > 1 THEN l.m2 ELSE COALESCE(t.m1, 0) END AS m2
FROM latest AS l LEFT JOIN totals AS t ON l.k = t.k`

func BenchmarkAnalyze(b *testing.B) {
	for _, d := range dialects {
		for _, views := range []int{1_000, 10_000} {
			b.Run(fmt.Sprint(d, "/", views), func(b *testing.B) {
				p := newProject(b, d)
				p.table("d.v0", "id:bigint", "k:bigint", "name:json", "ts:timestamp", "m0:numeric", "m1:numeric", "m2:numeric")
				for i := 1; i <= views; i++ {
					p.view(fmt.Sprint("d.v", i), fmt.Sprintf(benchmarkView, i/2, i/3))
				}
				b.ReportAllocs()
				for b.Loop() {
					if g := p.analyze(); !g.Nodes[len(g.Nodes)-1].Complete {
						b.Fatal("the lineage is incomplete")
					}
				}
			})
		}
	}
}
