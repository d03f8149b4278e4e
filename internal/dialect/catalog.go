package dialect

// Catalog asks what else a change of rows would set off. A query is empty where the warehouse has no such thing.
// Each takes a table's quoted name as its one parameter.
type Catalog interface {
	// ForeignKeys lists those that point at the table or at its partitions. A row is the key's name; the dataset and
	// name of the table that has it; that table's columns, and then this one's, as JSON; and its ON DELETE and ON UPDATE.
	ForeignKeys() string
}

const referentialAction = `WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' ELSE 'RESTRICT' END`

// postgresFamily is a table with all that inherits from it, partitions included.
const postgresFamily = `
WITH RECURSIVE family (oid) AS (
  SELECT $1::regclass::oid UNION SELECT i.inhrelid FROM pg_catalog.pg_inherits i JOIN family f ON i.inhparent = f.oid)`

// ForeignKeys implements Catalog.
func (Postgres) ForeignKeys() string {
	columns := func(table, numbers string) string {
		return `(SELECT json_agg(a.attname ORDER BY u.position) FROM unnest(k.` + numbers + `) WITH ORDINALITY u (number, position)
		  JOIN pg_catalog.pg_attribute a ON a.attrelid = k.` + table + ` AND a.attnum = u.number)`
	}
	return postgresFamily + `
SELECT k.conname, n.nspname, c.relname, ` + columns("conrelid", "conkey") + `, ` + columns("confrelid", "confkey") + `,
  CASE k.confdeltype ` + referentialAction + `, CASE k.confupdtype ` + referentialAction + `
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class c ON c.oid = k.conrelid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE k.contype = 'f' AND k.conparentid = 0 AND k.confrelid IN (SELECT oid FROM family) ORDER BY 2, 3, 1`
}

// ForeignKeys implements Catalog. BigQuery enforces none.
func (BigQuery) ForeignKeys() string { return "" }
