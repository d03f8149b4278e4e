package erase

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dpctl/dpctl/internal/catalog"
	"github.com/dpctl/dpctl/internal/dialect"
	"github.com/dpctl/dpctl/warehouse"
)

// restoration puts one backup's rows back into their table. In its SQL the backup is t and the live table is o,
// but for the UPDATE, whose target is t.
type restoration struct {
	*undo
	Backup
	backup string // quoted
	live   *warehouse.Object
	target dialect.Target
	masks  []mask
	free   string // true of a backed-up row that no other request covers
}

// plainColumns returns the backed-up columns that the table still has, and that it does not compute itself.
func (r restoration) plainColumns(ctx context.Context) ([]string, error) {
	generated, err := catalog.Rows(ctx, r.Warehouse, r.SQL.GeneratedColumns(), r.target.Table)
	return slices.DeleteFunc(slices.Clone(r.Columns), func(name string) bool {
		return catalog.Column(r.Project.Warehouse.Dialect, r.live, name) == nil || slices.ContainsFunc(generated, func(row []string) bool { return row[0] == name })
	}), err
}

func (r restoration) rowText(alias string, columns []string) string {
	return r.SQL.RowText(each(columns, func(name string) string { return r.valueAt(alias, []string{name}) }))
}

// existsLive is true of a backed-up row when the table has one that equals it in these columns, and meets a condition.
func (r restoration) existsLive(columns []string, conditions ...string) string {
	return "EXISTS (SELECT 1 FROM " + r.target.Table + " AS o WHERE " +
		and(append(conditions, r.SQL.EveryPartition(r.target, "o"), r.rowText("o", columns)+" = "+r.rowText("t", columns))...) + ")"
}

// insertBack restores deleted rows. One that is there already is not doubled, and one whose key a later row has taken,
// or whose parent has gone, stays in the backup.
func (r restoration) insertBack(ctx context.Context, free int64) error {
	columns, err := r.plainColumns(ctx)
	if err != nil {
		return err
	}
	// The backup would go with the values of a column that has since been renamed.
	if lost := slices.IndexFunc(r.Columns, func(name string) bool { return catalog.Column(r.Project.Warehouse.Dialect, r.live, name) == nil }); lost >= 0 {
		if renamed := r.renamedTo(r.Columns[lost]); renamed != "" {
			return stop("%s: its column %s is now %s; rename it back to roll back", r.of(), r.Columns[lost], renamed)
		}
	}
	conditions := []string{r.free, "NOT " + r.existsLive(columns)}
	if len(r.live.PrimaryKey) > 0 && containsAll(columns, r.live.PrimaryKey) {
		conditions = append(conditions, "NOT "+r.existsLive(r.live.PrimaryKey))
	}
	parents, err := catalog.ForeignKeysFrom(ctx, r.Warehouse, r.SQL, r.of())
	if err != nil {
		return err
	}
	var ownParents []string
	for _, key := range parents {
		switch {
		case !containsAll(columns, key.ChildColumns):
		case key.Parent == r.of():
			ownParents = append(ownParents, r.hasParent(key))
		default:
			conditions = append(conditions, r.hasParent(key))
		}
	}

	names, values := each(columns, r.SQL.Identifier), each(columns, func(name string) string { return r.valueAt("t", []string{name}) })
	if r.IngestionTime {
		names, values = append(names, ingestionTime), append(values, "t."+ingestionTimeColumn)
	}
	insert := func(conditions []string) (int64, error) {
		return r.execute(ctx, []string{r.secret}, r.SQL.InsertBack(r.backup, values, r.target.Table, names, and(conditions...)))
	}
	inserted, err := insert(conditions)
	// Rows that point at each other go back together. If one's parent has gone, the others go a generation at a time.
	if _, refused := errors.AsType[*warehouse.StatementError](err); refused && ownParents != nil {
		for more := int64(1); more > 0; inserted += more {
			more, err = insert(slices.Concat(conditions, ownParents))
		}
	}
	if err != nil {
		return err
	}
	// When all went in, they count as restored even if a trigger changed them on the way.
	restored := r.free
	if inserted < free {
		restored = and(restored, r.existsLive(columns))
	}
	_, err = r.execute(ctx, []string{r.secret}, "DELETE FROM "+r.backup+" AS t WHERE "+restored)
	return err
}

// hasParent is true of a backed-up row that a foreign key would accept.
func (r restoration) hasParent(key catalog.ForeignKey) string {
	unset := each(key.ChildColumns, func(name string) string { return r.valueAt("t", []string{name}) + " IS NULL" })
	return "(" + strings.Join(unset, " OR ") + " OR EXISTS (SELECT 1 FROM " + r.quoted(key.Parent) + " AS p WHERE " + key.Join(r.SQL, "t", "p") + "))"
}

func (r restoration) renamedTo(column string) string {
	if declared := r.Project.Object(r.of()); declared != nil {
		for _, c := range declared.Columns {
			if r.sameColumn(c.RenamedFrom, column) {
				return c.Name
			}
		}
	}
	return ""
}
