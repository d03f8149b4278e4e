package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dpctl/dpctl/schema"
)

// importAtScale imports what plain psql made, and requires the next plan to adopt all of it and do nothing else.
func importAtScale(l *lab) ([]row, error) {
	const mostMegabytes = 300
	p, err := l.synthetic(schema.Postgres, 2000)
	if err != nil {
		return nil, err
	}
	server, err := l.startPostgres()
	if err != nil {
		return nil, err
	}
	db, err := server.newDatabase()
	if err != nil {
		return nil, err
	}
	if _, _, err := db.psql(p.DDL()); err != nil {
		return nil, err
	}
	used, err := interleave(3, func() (used usage, err error) {
		if p.dir, err = os.MkdirTemp(l.dir, "imported-"); err != nil {
			return used, err
		}
		const root = "warehouse {\n  dialect = \"postgres\"\n  name    = \"bench\"\n}\n"
		if err := os.WriteFile(filepath.Join(p.dir, schema.RootFile), []byte(root), 0o666); err != nil {
			return used, err
		}
		used, _, err = p.dpctl(db.connection(), append([]string{"import"}, p.Datasets()...)...)
		return used, err
	})
	if err != nil {
		return nil, err
	}
	megabytes := used[0].peakBytes / 1e6
	return []row{{
		subject: "`import`, 2,000 views, PostgreSQL " + server.version, figure: fmt.Sprintf("%s, %d MB", used[0], megabytes),
		target: fmt.Sprintf("under %d MB", mostMegabytes), verdict: metIf(megabytes < mostMegabytes),
	}}, p.checkOnlyAdopts(db.connection())
}

func (p *project) checkOnlyAdopts(to connection) error {
	_, output, err := p.dpctl(to, "plan", "--format", "json")
	if err != nil {
		return err
	}
	var plan struct {
		Changes []struct{ Object, Action string }
	}
	if err := json.Unmarshal(output, &plan); err != nil {
		return err
	}
	for _, change := range plan.Changes {
		if change.Action != "adopt" {
			return fmt.Errorf("the next plan would %s %s", change.Action, change.Object)
		}
	}
	if want := len(p.Objects()) + len(p.Datasets()); len(plan.Changes) != want {
		return fmt.Errorf("the next plan adopts %d datasets and objects of %d", len(plan.Changes), want)
	}
	return nil
}
