// Package catalog learns what features must know of a table before they change or show its rows.
package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dpctl/dpctl/internal/dialect"
	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// Querier runs queries.
type Querier interface {
	Query(context.Context, warehouse.Query, warehouse.Visit) ([]schema.Field, error)
}

// Dialect is the SQL that this package needs.
type Dialect interface {
	dialect.SQL
	dialect.Catalog
	dialect.Portions
}

// Rows returns a small result as text, in which NULL is empty. Empty SQL gives no rows.
func Rows(ctx context.Context, w Querier, sql string, parameters ...string) (rows [][]string, err error) {
	if sql == "" {
		return nil, nil
	}
	_, err = w.Query(ctx, warehouse.Query{SQL: sql, Parameters: parameters}, func(row []warehouse.Value) error {
		texts := make([]string, len(row))
		for i, value := range row {
			texts[i] = value.Text
		}
		rows = append(rows, texts)
		return nil
	})
	return rows, err
}

// Count returns the number of rows of what follows FROM.
func Count(ctx context.Context, w Querier, from string, parameters ...string) (int64, error) {
	rows, err := Rows(ctx, w, "SELECT COUNT(*) AS n FROM "+from, parameters...)
	if err != nil {
		return 0, err
	}
	if len(rows) != 1 {
		return 0, errors.New("the warehouse gave no count")
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}

// Table quotes an object's name.
func Table(d dialect.SQL, name schema.Name) string {
	return d.Table(name.Project, name.Dataset, name.Object)
}

// IsView reports whether a live object is a view, plain or materialized. It may be nil.
func IsView(o *warehouse.Object) bool {
	return o != nil && (o.Kind == warehouse.View || o.Kind == warehouse.MaterializedView)
}

// CanNest reports whether the warehouse takes a node's SQL as a subquery.
func CanNest(d dialect.SQL, node *lineage.Node) bool {
	return d.NestsRecursion() || !slices.ContainsFunc(node.Stages(), func(s lineage.Stage) bool { return s.Recursive })
}

// Column returns a live column with the type that it is stored as, or nil. Ingestion time counts as a column.
func Column(d schema.Dialect, o *warehouse.Object, name string) *schema.Field {
	if i := slices.IndexFunc(o.Columns, func(c warehouse.Column) bool { return d.FoldColumn(c.Name) == d.FoldColumn(name) }); i >= 0 {
		field := o.Columns[i].Field
		if base := o.Columns[i].BaseType; !base.IsZero() {
			field.Type = base
		}
		return &field
	}
	pseudoColumns := map[string]string{"_PARTITIONTIME": "TIMESTAMP", "_PARTITIONDATE": "DATE"}
	if kind := pseudoColumns[strings.ToUpper(name)]; kind != "" && o.Partition != nil && o.Partition.Column == "" {
		return &schema.Field{Name: strings.ToUpper(name), Type: schema.Type{Name: kind}}
	}
	return nil
}

// TargetOf describes a live table to a dialect.
func TargetOf(d dialect.SQL, kind schema.Dialect, o *warehouse.Object) dialect.Target {
	target := dialect.Target{Table: Table(d, o.Name)}
	if p := o.Partition; p != nil {
		name := p.Column
		if name == "" {
			name = "_PARTITIONTIME"
		}
		if column := Column(kind, o, name); column != nil {
			target.PartitionColumn, target.PartitionType, target.By, target.RequireFilter = column.Name, column.Type.Name, string(p.By), p.RequireFilter
			target.Start, target.End, target.Interval = p.Range.Start, p.Range.End, p.Range.Interval
		}
	}
	return target
}

// Portions finds the rows that meet a condition on the table t, in parts that one statement each can change.
func Portions(ctx context.Context, w Querier, d Dialect, target dialect.Target, condition string) (portions []dialect.Portion, rows int64, err error) {
	survey, err := Rows(ctx, w, d.Survey(target, condition))
	if err != nil {
		return nil, 0, err
	}
	portions = d.Split(target, survey)
	for _, portion := range portions {
		rows += portion.Rows
	}
	return portions, rows, nil
}

// ForeignKey points from a child table at a parent.
type ForeignKey struct {
	Name                        string
	Child, Parent               schema.Name
	ChildColumns, ParentColumns []string
	OnDelete, OnUpdate          Action
}

// Action is what a foreign key does to a child row: CASCADE, SET NULL, SET DEFAULT or Restrict.
type Action string

// Restrict refuses the parent's change.
const Restrict Action = "RESTRICT"

// ForeignKeys returns those that the warehouse enforces against a table.
func ForeignKeys(ctx context.Context, w Querier, d Dialect, parent schema.Name) ([]ForeignKey, error) {
	return readForeignKeys(ctx, w, d.ForeignKeys(true), Table(d, parent))
}

// ForeignKeysFrom returns those that a table has.
func ForeignKeysFrom(ctx context.Context, w Querier, d Dialect, child schema.Name) ([]ForeignKey, error) {
	return readForeignKeys(ctx, w, d.ForeignKeys(false), Table(d, child))
}

func readForeignKeys(ctx context.Context, w Querier, sql, table string) ([]ForeignKey, error) {
	rows, err := Rows(ctx, w, sql, table)
	keys := make([]ForeignKey, len(rows))
	for i, row := range rows {
		keys[i] = ForeignKey{
			Name: row[0], Child: schema.Name{Dataset: row[1], Object: row[2]}, Parent: schema.Name{Dataset: row[4], Object: row[5]},
			OnDelete: Action(row[7]), OnUpdate: Action(row[8]),
		}
		err = errors.Join(err, json.Unmarshal([]byte(row[3]), &keys[i].ChildColumns), json.Unmarshal([]byte(row[6]), &keys[i].ParentColumns))
	}
	return keys, err
}

// Join is the condition under which a child row points at a parent row.
func (k ForeignKey) Join(d dialect.SQL, childAlias, parentAlias string) string {
	pairs := make([]string, len(k.ChildColumns))
	for i := range pairs {
		pairs[i] = childAlias + "." + d.Identifier(k.ChildColumns[i]) + " = " + parentAlias + "." + d.Identifier(k.ParentColumns[i])
	}
	return strings.Join(pairs, " AND ")
}
