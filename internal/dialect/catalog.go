package dialect

// Catalog asks what else a change of rows would set off. A query is empty where the warehouse has no such thing.
// Each takes a table's quoted name as its one parameter.
type Catalog interface {
	// ForeignKeys lists those that point at the table or its partitions, or else those that it has. A row is the key's name;
	// the child's dataset, name and columns, as JSON; the same of the parent; and its ON DELETE and ON UPDATE.
	ForeignKeys(pointingAtIt bool) string
	// Triggers names the triggers and rules that a DELETE or an UPDATE sets off.
	Triggers() string
	GeneratedColumns() string
	// UniqueColumns lists, as JSON, the columns of each unique index that covers all rows and has no expression.
	UniqueColumns() string
	// Heirs lists the dataset and name of each table that inherits from it, at any remove, and is no partition.
	// Then come its number, as RowTable gives it, and how many more columns it has.
	Heirs() string
	// Files lists a number for each file of the table, which a rewrite of that file changes.
	Files() string
}

const referentialAction = `WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' ELSE 'RESTRICT' END`

// postgresFamily is a table with all that inherits from it, partitions included.
const postgresFamily = `
WITH RECURSIVE family (oid) AS (
  SELECT $1::regclass::oid UNION SELECT i.inhrelid FROM pg_catalog.pg_inherits i JOIN family f ON i.inhparent = f.oid)`

// ForeignKeys implements Catalog.
func (Postgres) ForeignKeys(pointingAtIt bool) string {
	side := func(table, numbers string) string {
		return `(SELECT nspname FROM pg_catalog.pg_namespace n JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid WHERE c.oid = k.` + table + `),
  (SELECT relname FROM pg_catalog.pg_class WHERE oid = k.` + table + `),
  (SELECT json_agg(a.attname ORDER BY u.position) FROM unnest(k.` + numbers + `) WITH ORDINALITY u (number, position)
   JOIN pg_catalog.pg_attribute a ON a.attrelid = k.` + table + ` AND a.attnum = u.number)`
	}
	which := "k.conrelid = $1::regclass"
	if pointingAtIt {
		which = "k.confrelid IN (SELECT oid FROM family)"
	}
	return postgresFamily + `
SELECT k.conname, ` + side("conrelid", "conkey") + `, ` + side("confrelid", "confkey") + `,
  CASE k.confdeltype ` + referentialAction + `, CASE k.confupdtype ` + referentialAction + `
FROM pg_catalog.pg_constraint k WHERE k.contype = 'f' AND k.conparentid = 0 AND ` + which + ` ORDER BY 2, 3, 1`
}

// Triggers implements Catalog. The bits 8 and 16 of a trigger's type are DELETE and UPDATE.
func (Postgres) Triggers() string {
	return postgresFamily + `
SELECT 'trigger ' || tgname FROM pg_catalog.pg_trigger
WHERE tgrelid IN (SELECT oid FROM family) AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 24 <> 0
UNION SELECT 'rule ' || rulename FROM pg_catalog.pg_rewrite WHERE ev_class IN (SELECT oid FROM family) AND ev_type IN ('2', '4') ORDER BY 1`
}

// GeneratedColumns implements Catalog.
func (Postgres) GeneratedColumns() string {
	return "SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = $1::regclass AND attgenerated <> '' AND NOT attisdropped"
}

// UniqueColumns implements Catalog.
func (Postgres) UniqueColumns() string {
	return `SELECT json_agg(a.attname ORDER BY a.attnum) FROM pg_catalog.pg_index i
JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
WHERE i.indrelid = $1::regclass AND i.indisunique AND i.indexprs IS NULL AND i.indpred IS NULL GROUP BY i.indexrelid ORDER BY i.indexrelid`
}

// Heirs implements Catalog.
func (Postgres) Heirs() string {
	return postgresFamily + `
SELECT n.nspname, c.relname, c.oid::text,
  (SELECT count(*) FILTER (WHERE attrelid = c.oid) - count(*) FILTER (WHERE attrelid <> c.oid) FROM pg_catalog.pg_attribute
   WHERE attrelid IN (c.oid, $1::regclass::oid) AND attnum > 0 AND NOT attisdropped)
FROM family f JOIN pg_catalog.pg_class c ON c.oid = f.oid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid <> $1::regclass AND NOT c.relispartition AND c.relpersistence <> 't' ORDER BY 1, 2`
}

// Files implements Catalog.
func (Postgres) Files() string {
	return postgresFamily + " SELECT c.relfilenode FROM pg_catalog.pg_class c JOIN family f ON f.oid = c.oid WHERE c.relkind = 'r'"
}

// ForeignKeys implements Catalog. BigQuery enforces none.
func (BigQuery) ForeignKeys(bool) string { return "" }

// Triggers implements Catalog.
func (BigQuery) Triggers() string { return "" }

// GeneratedColumns implements Catalog.
func (BigQuery) GeneratedColumns() string { return "" }

// UniqueColumns implements Catalog. BigQuery enforces none.
func (BigQuery) UniqueColumns() string { return "" }

// Files implements Catalog.
func (BigQuery) Files() string { return "" }

// Heirs implements Catalog.
func (BigQuery) Heirs() string { return "" }
