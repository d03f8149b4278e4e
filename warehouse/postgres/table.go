package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// defineTable returns the statements that create a table, or that alter its columns and keys in place.
func (t *transaction) defineTable(ctx context.Context, change *warehouse.Change) ([]string, error) {
	for _, column := range change.Columns {
		if err := t.checkDefault(ctx, column); err != nil {
			return nil, err
		}
	}
	if change.Operation == warehouse.Create {
		return createTable(change, time.Now()), nil
	}
	return t.alterTable(ctx, change)
}

// checkDefault has the server parse a default between keywords. Text that parses there cannot close the brackets
// that hold it in the DDL, and so cannot add a clause of its own.
func (t *transaction) checkDefault(ctx context.Context, column warehouse.ColumnChange) error {
	if column.Default == "" {
		return nil
	}
	_, err := t.conn.PgConn().Prepare(ctx, "", "SELECT CASE WHEN true THEN "+column.Default+"\nEND", nil)
	return failure(ctx, "the default of column "+column.Path[0], err)
}

func bracketed(expression string) string { return "(" + expression + "\n)" }

func identifiers(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote.Identifier(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func columnDefinition(column warehouse.ColumnChange) string {
	sql := quote.Identifier(column.Path[0]) + " " + column.Type.Name
	if column.Default != "" {
		sql += " DEFAULT " + bracketed(column.Default)
	}
	if column.Required {
		sql += " NOT NULL"
	}
	return sql
}

func createTable(change *warehouse.Change, now time.Time) []string {
	var elements []string
	for _, column := range change.Columns {
		elements = append(elements, columnDefinition(column))
	}
	if key := listed(change.PrimaryKey); len(key) > 0 {
		elements = append(elements, "PRIMARY KEY "+identifiers(key))
	}
	sql := "CREATE TABLE " + qualified(change.Name) + " (" + strings.Join(elements, ", ") + ")"
	if !isPartitioned(change.Partition) {
		return []string{sql}
	}
	sql += " PARTITION BY RANGE (" + quote.Identifier(change.Partition.Column) + ")"
	return append([]string{sql}, createPartitions(change.Name, change.Partition, now)...)
}

func isPartitioned(partition *schema.Partition) bool {
	return partition != nil && *partition != schema.Partition{}
}

// listed returns the columns that a change sets, which are none if it leaves them alone.
func listed(columns *[]string) []string {
	if columns == nil {
		return nil
	}
	return *columns
}

func createCluster(change *warehouse.Change) []string {
	if len(listed(change.Cluster)) == 0 {
		return nil
	}
	return []string{"CREATE INDEX " + quote.Identifier(quote.OwnedName(change.Name.Object, clusterSuffix)) + " ON " + qualified(change.Name) + " " + identifiers(*change.Cluster)}
}

func (t *transaction) alterTable(ctx context.Context, change *warehouse.Change) ([]string, error) {
	alter := "ALTER TABLE " + qualified(change.Name) + " "
	keys := t.before.keys[t.before.relations[change.Name].oid]
	var statements []string
	if change.Cluster != nil && keys.cluster.name != "" {
		statements = append(statements, "DROP INDEX "+quote.Table("", change.Name.Dataset, keys.cluster.name))
	}
	if change.PrimaryKey != nil && keys.primary.name != "" {
		statements = append(statements, alter+"DROP CONSTRAINT "+quote.Identifier(keys.primary.name))
	}
	for _, column := range change.Columns {
		if column.Operation == warehouse.DropColumn {
			statements = append(statements, alter+"DROP COLUMN "+quote.Identifier(column.Path[0]))
		}
	}
	for _, rename := range renames(change.Columns) {
		statements = append(statements, alter+rename)
	}

	// The rest is one statement, so that the table is rewritten at most once.
	var clauses, afterwards []string
	for _, column := range change.Columns {
		alterColumn := "ALTER COLUMN " + quote.Identifier(column.Path[0])
		switch {
		case column.Operation == warehouse.AddColumn:
			clauses = append(clauses, "ADD COLUMN "+columnDefinition(column))
		case column.Operation == warehouse.RetypeColumn:
			retype, sequence, err := t.retype(ctx, change, column)
			if err != nil {
				return nil, err
			}
			storage, inDescendants, err := t.keepStorage(ctx, change, column)
			if err != nil {
				return nil, err
			}
			clauses, statements = slices.Concat(clauses, retype, storage), append(statements, sequence...)
			afterwards = append(afterwards, inDescendants...)
		case column.Operation == warehouse.SetRequired && column.Required:
			clauses = append(clauses, alterColumn+" SET NOT NULL")
		case column.Operation == warehouse.SetRequired:
			clauses = append(clauses, alterColumn+" DROP NOT NULL")
		case column.Operation == warehouse.SetDefault && column.Default != "":
			clauses = append(clauses, alterColumn+" SET DEFAULT "+bracketed(column.Default))
		case column.Operation == warehouse.SetDefault:
			clauses = append(clauses, alterColumn+" DROP DEFAULT")
		}
	}
	if len(clauses) > 0 {
		statements = append(statements, alter+strings.Join(clauses, ", "))
	}
	statements = append(statements, afterwards...)
	if key := listed(change.PrimaryKey); len(key) > 0 {
		statements = append(statements, alter+"ADD PRIMARY KEY "+identifiers(key))
	}
	return statements, nil
}

// renames goes by way of a spare name wherever the new name is one that another column is giving up.
func renames(columns []warehouse.ColumnChange) []string {
	rename := func(from, to string) string {
		return "RENAME COLUMN " + quote.Identifier(from) + " TO " + quote.Identifier(to)
	}
	var first, second []string
	for i, column := range columns {
		if column.Operation != warehouse.RenameColumn {
			continue
		}
		to := column.Path[0]
		if slices.ContainsFunc(columns, func(c warehouse.ColumnChange) bool { return c.Operation == warehouse.RenameColumn && c.From == to }) {
			to = fmt.Sprintf("dpctl_renaming_%d", i)
			second = append(second, rename(to, column.Path[0]))
		}
		first = append(first, rename(column.From, to))
	}
	return append(first, second...)
}

// findColumnChange returns the change's operation on the column of that name, or nil.
func findColumnChange(change *warehouse.Change, operation warehouse.ColumnOperation, name string) *warehouse.ColumnChange {
	for i, column := range change.Columns {
		if column.Operation == operation && column.Path[0] == name {
			return &change.Columns[i]
		}
	}
	return nil
}

// formerName returns what a column was called before the change.
func formerName(change *warehouse.Change, name string) string {
	if rename := findColumnChange(change, warehouse.RenameColumn, name); rename != nil {
		return rename.From
	}
	return name
}

// retype returns the clauses that convert a column with its default and its collation, and the statement that
// converts the sequence of a serial, which would otherwise still end at the old type's largest value.
func (t *transaction) retype(ctx context.Context, change *warehouse.Change, column warehouse.ColumnChange) (clauses, statements []string, err error) {
	name, to := column.Path[0], column.Type.Stored()
	old, exists := findAttribute(t.before.columns(change.Name), formerName(change, name))
	if !exists {
		return nil, nil, fmt.Errorf("column %s no longer exists: plan again", name)
	}
	var collatable bool
	var sequence string
	err = t.conn.QueryRow(ctx, `
		SELECT typcollation <> 0, coalesce(pg_catalog.pg_get_serial_sequence($2, $3), '')
		FROM pg_catalog.pg_type WHERE oid = $1::text::pg_catalog.regtype`, to.Name, qualified(change.Name), old.name).Scan(&collatable, &sequence)
	if err != nil {
		return nil, nil, failure(ctx, "column "+name, err)
	}
	if sequence != "" && old.expression != "" && integerDigits[to.Name] > 0 {
		statements = []string{"ALTER SEQUENCE " + sequence + " AS " + to.Name}
	}

	from := typeCache{}.parse(old.typeName)
	alterColumn := "ALTER COLUMN " + quote.Identifier(name)
	retype := alterColumn + " TYPE " + to.Name
	if collatable {
		retype += old.collation
	}
	if old.generated || converts(from, to) == warehouse.Lossless {
		return []string{retype}, statements, nil
	}
	retype += " USING " + convert(quote.Identifier(name), from, to)
	if old.expression == "" {
		return []string{retype}, statements, nil
	}
	// USING does not reach the default, which may have no implicit cast either.
	clauses = []string{alterColumn + " DROP DEFAULT", retype}
	if findColumnChange(change, warehouse.SetDefault, name) == nil {
		clauses = append(clauses, alterColumn+" SET DEFAULT "+convert(bracketed(old.expression), from, to))
	}
	return clauses, statements, nil
}

// appliedDefaults returns the defaults to remember after the change: those that it set, and those that were still
// as applied, under their new names and with their new renderings.
func (t *transaction) appliedDefaults(change *warehouse.Change, before map[string]appliedDefault) map[string]appliedDefault {
	after := map[string]appliedDefault{}
	for _, a := range t.after.columns(change.Name) {
		set := findColumnChange(change, warehouse.SetDefault, a.name)
		if set == nil {
			set = findColumnChange(change, warehouse.AddColumn, a.name)
		}
		var sql string
		if set != nil {
			sql = set.Default
		} else if old, exists := findAttribute(t.before.columns(change.Name), formerName(change, a.name)); exists && before[old.name].Rendering == old.defaultRendering() {
			sql = before[old.name].SQL
		}
		if sql != "" {
			after[a.name] = appliedDefault{SQL: sql, Rendering: a.defaultRendering()}
		}
	}
	return after
}
