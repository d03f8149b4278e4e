package erase

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dpctl/dpctl/internal/catalog"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

func (r *run) noteTriggers(ctx context.Context) error {
	r.request.Triggers = nil
	for _, s := range r.steps {
		rows, err := catalog.Rows(ctx, r.Warehouse, r.SQL.Triggers(), s.target.Table)
		if err != nil && !s.failed {
			return stopAt(s.Object, err)
		}
		for _, row := range rows {
			r.request.Triggers = append(r.request.Triggers, s.Object.String()+": "+row[0])
		}
	}
	slices.Sort(r.request.Triggers)
	r.request.Triggers = slices.Compact(r.request.Triggers)
	return nil
}

// followUp counts what the request has changed over all its runs, and deals with the copies downstream of that.
func (r *run) followUp(ctx context.Context) error {
	changed := map[schema.Name]int64{}
	var filled []Backup
	for _, b := range r.request.Backups {
		rows, err := r.backedUp(ctx, b)
		if err != nil {
			return err
		}
		if changed[b.of()] += rows; rows > 0 {
			filled = append(filled, b)
		}
	}
	counted := map[schema.Name]bool{}
	r.request.Tables = r.tables(func(s *step) int64 {
		if counted[s.Object] {
			return 0
		}
		counted[s.Object] = true
		return changed[s.Object]
	})
	if err := r.countUnmatched(ctx, filled); err != nil {
		return err
	}

	r.request.Refreshed, r.request.Derived = nil, nil
	for _, name := range r.downstream(changed) {
		live := r.Snapshot.Objects[name]
		switch {
		case live.Kind == warehouse.MaterializedView:
			_, err := r.execute(ctx, nil, r.SQL.Refresh(r.Project.Warehouse.Project, name.Dataset, name.Object))
			if err == nil {
				r.request.Refreshed = append(r.request.Refreshed, name.String())
			} else if err := r.setAside(stopAt(name, err)); err != nil {
				return err
			}
		case live.Kind != warehouse.View && !slices.ContainsFunc(r.steps, func(s *step) bool { return s.Object == name && s.Delete }):
			r.request.Derived = append(r.request.Derived, name.String())
		}
	}
	if r.Compact && r.causes == nil {
		return r.setAside(r.CompactTables(ctx, &r.request.Receipt))
	}
	return nil
}

// downstream returns all that is made from some changed tables, each after what it reads.
func (e *Eraser) downstream(changed map[schema.Name]int64) (order []schema.Name) {
	seen := map[schema.Name]bool{}
	var visit func(name schema.Name)
	visit = func(name schema.Name) {
		var readers []schema.Name
		for _, node := range e.Graph.Readers(name) {
			readers = append(readers, node.Name)
		}
		for _, dependant := range e.Snapshot.Objects[name].Dependants {
			readers = append(readers, dependant.View)
		}
		for _, reader := range readers {
			if !seen[reader] && reader != name && e.Snapshot.Objects[reader] != nil {
				seen[reader] = true
				visit(reader)
				order = append(order, reader)
			}
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(changed), schema.Name.Compare) {
		if changed[name] > 0 && e.Snapshot.Objects[name] != nil {
			visit(name)
		}
	}
	slices.Reverse(order)
	return order
}

// countUnmatched finds the people of whom nothing was found, since a mistyped address is otherwise "erased" too.
func (r *run) countUnmatched(ctx context.Context, backups []Backup) error {
	if r.Replay {
		return nil
	}
	found := []string{"SELECT " + personColumn + " FROM " + r.keys.table() + " WHERE " + originColumn + " = " + yielded}
	for _, s := range r.steps {
		for _, b := range backups {
			if b.Table == r.backupOf(s).Table {
				subquery, condition := r.keys.where(originColumn + " = " + requested).join(s.match)
				found = append(found, "SELECT k."+personColumn+" FROM "+withElements(r.quoted(r.private(b.Table)), s.match)+" JOIN "+subquery+" ON "+condition)
			}
		}
	}
	// A set operation, because the planner can turn NOT EXISTS over tables this new into a scan for each person.
	missing := "SELECT " + personColumn + " FROM " + r.keys.table() + " WHERE " + originColumn + " = " + requested +
		" EXCEPT DISTINCT SELECT " + personColumn + " FROM (" + strings.Join(found, " UNION ALL ") + ") AS f"
	people, err := catalog.Rows(ctx, r.Warehouse, "SELECT p."+personColumn+", COUNT(*) OVER () AS n FROM ("+missing+") AS p ORDER BY 1 LIMIT 6")
	if r.request.Unmatched = ""; len(people) > 0 {
		r.request.Unmatched = fmt.Sprintf("No row was left to erase for %s of the %d people: %s.", people[0][1], r.request.People, r.describe(people))
	}
	return err
}

// CompactTables rewrites the tables that a request changed, so that the bytes of their old rows leave the disk.
func (e *Eraser) CompactTables(ctx context.Context, receipt *Receipt) error {
	for _, table := range receipt.Tables {
		name, err := e.Project.Warehouse.ParseName(table.Object)
		if err != nil || table.Rows == 0 {
			continue
		}
		// VACUUM skips a table that is not the role's with only a warning, so the proof is that the table's files changed.
		before, err := catalog.Rows(ctx, e.Warehouse, e.SQL.Files(), e.quoted(name))
		if err == nil {
			_, err = e.execute(ctx, nil, e.SQL.Compact(e.quoted(name)))
		}
		if err != nil {
			return stopAt(name, err)
		}
		after, err := catalog.Rows(ctx, e.Warehouse, e.SQL.Files(), e.quoted(name))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(after, func(file []string) bool {
			return slices.ContainsFunc(before, func(old []string) bool { return old[0] == file[0] })
		}) {
			return stop("%s was not compacted; only its owner can do that", name)
		}
	}
	receipt.Compacted = true
	return nil
}
