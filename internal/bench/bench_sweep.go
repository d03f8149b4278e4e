package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dpctl/dpctl/schema"
)

const sweptProject = `warehouse {
  dialect = "postgres"
  name    = "bench"
}
table "raw.events" {
  column "id" { type = "bigint" }
  column "at" { type = "timestamptz" }
  column "path" { type = "text" }
}
retention "raw.events" {
  column = "at"
  keep   = "30d"
}
`

// Half of two million rows are old, and they are spread over every page.
const sweptRows = `TRUNCATE raw.events;
INSERT INTO raw.events SELECT n, now() - n % 2 * interval '60 days', '/products/' || n FROM generate_series(1, 2000000) AS n;
VACUUM ANALYZE raw.events; CHECKPOINT;`

// written returns a project that has only this HCL, applied to a new database.
func (l *lab) written(hcl string) (*project, database, error) {
	dir, err := os.MkdirTemp(l.dir, "project-")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, schema.RootFile), []byte(hcl), 0o666)
	}
	if err != nil {
		return nil, database{}, err
	}
	server, err := l.startPostgres()
	if err != nil {
		return nil, database{}, err
	}
	p := &project{lab: l, dir: dir}
	db, _, err := server.deploy(p)
	return p, db, err
}

func sweepAgainstDelete(l *lab) ([]row, error) {
	p, db, err := l.written(sweptProject)
	if err != nil {
		return nil, err
	}
	on := func(remove func() (usage, error)) trial {
		return func() (usage, error) {
			if _, _, err := db.psql(sweptRows); err != nil {
				return usage{}, err
			}
			used, err := remove()
			if err != nil {
				return used, err
			}
			_, left, err := db.psql("SELECT count(*), sum(id % 2) FROM raw.events")
			if err == nil && left != "1000000|0" {
				err = fmt.Errorf("the wrong rows are left: %s", left)
			}
			return used, err
		}
	}
	used, err := interleave(3, on(func() (usage, error) {
		used, _, err := p.dpctl(db.connection(), "sweep", "--yes")
		return used, err
	}), on(func() (usage, error) {
		used, _, err := db.psql("DELETE FROM raw.events WHERE at < now() - interval '30 days'")
		return used, err
	}))
	if err != nil {
		return nil, err
	}
	return []row{withinRow("`sweep` of 1 million of 2 million rows", used[0], "one `DELETE`", used[1], 2), memoryRow("That sweep", used[0], 100)}, nil
}

func memoryRow(subject string, used usage, megabytes int64) row {
	return row{
		subject: subject + ", peak memory", figure: fmt.Sprintf("%d MB", used.peakBytes/1e6),
		target: fmt.Sprintf("under %d MB", megabytes), verdict: metIf(used.peakBytes < megabytes*1e6),
	}
}
