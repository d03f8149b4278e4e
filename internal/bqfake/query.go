package bqfake

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
)

var (
	writingStatement = regexp.MustCompile(`(?i)^\s*(INSERT|UPDATE|DELETE|MERGE|(?:CREATE|DROP|ALTER|TRUNCATE)\s+\w+)\b`)
	googleSQLOnly    = regexp.MustCompile("(?i)`|^\\s*WITH\\b")
	whereClause      = regexp.MustCompile(`(?is)\bWHERE\b.*`)
	typeParameters   = regexp.MustCompile(`\(.*\)`)
)

func queryOf(t *rest.Table) string {
	switch {
	case t.View != nil:
		return t.View.Query
	case t.MaterializedView != nil:
		return t.MaterializedView.Query
	}
	return ""
}

// analysis is what BigQuery learns from compiling a query.
type analysis struct {
	fields   []*rest.TableFieldSchema
	reads    []*table // directly
	notQuery bool
}

// deriveSchema validates a view, and gives it the schema of its SQL.
func (s *Server) deriveSchema(view *rest.Table) *refusal {
	sql, self := queryOf(view), idOf(view.TableReference)
	if utf8.RuneCountInString(sql) > 256*1024 {
		return invalid("The view is too large. The maximum length is 256K characters")
	}
	if view.View != nil && view.View.UseLegacySql {
		if googleSQLOnly.MatchString(sql) {
			return invalid("Invalid legacy SQL. [Try using standard SQL]")
		}
		view.Schema = nil // the fake reads no legacy SQL
		return nil
	}
	a, refused := s.analyze(self.project, view.Location, sql)
	if refused != nil {
		return refused
	}
	if a.notQuery {
		return invalidQuery("Only SELECT statements are allowed in view queries")
	}
	if refused := s.walkReads(sql, a, []id{self}, map[id]int{}, func(*table, string) {}); refused != nil {
		return refused
	}
	view.Schema = &rest.TableSchema{Fields: a.fields}
	return nil
}

// walkReads compiles the views under a query, as BigQuery does, and visits each table with the SQL that reads it.
func (s *Server) walkReads(sql string, a analysis, path []id, seen map[id]int, visit func(*table, string)) *refusal {
	const levels = 16 // the query itself is one, so the deepest view that can be created cannot be read
	for _, t := range a.reads {
		i := idOf(t.TableReference)
		switch {
		case slices.Contains(path, i):
			return invalid("View %s references itself", i)
		case t.View == nil:
			visit(t, sql)
			continue
		case t.View.UseLegacySql:
			return invalid("Cannot reference a legacy SQL view in a standard SQL query.")
		case len(path) >= levels:
			return invalid("Too many nested views: at most %d levels are allowed", levels)
		case seen[i] >= len(path):
			continue
		}
		seen[i] = len(path)
		inner, refused := s.analyze(i.project, t.Location, t.View.Query)
		if refused == nil {
			refused = s.walkReads(t.View.Query, inner, append(slices.Clip(path), i), seen, visit)
		} else if refused.reason != "accessDenied" {
			refused = invalidQuery("%s; failed to parse view '%s'", refused.message, i)
		}
		if refused != nil {
			return refused
		}
	}
	return nil
}

func (s *Server) dryRun(r *Request, j *rest.Job) *refusal {
	query := j.Configuration.Query
	if query == nil || usesLegacySQL(query) {
		return invalid("The fake dry-runs only GoogleSQL queries")
	}
	if len(query.Query) > 1<<20 {
		return invalid("The query is too large. The maximum standard SQL query length is 1024.00K characters")
	}
	sql := query.Query
	for _, p := range query.QueryParameters {
		sql = regexp.MustCompile("@"+p.Name+`\b`).ReplaceAllString(sql, "''")
	}
	a, refused := s.analyze(r.id.project, j.JobReference.Location, sql)
	if refused != nil {
		return refused
	}
	statistics := &rest.JobStatistics2{StatementType: "SELECT", TotalBytesProcessedAccuracy: "PRECISE", ForceSendFields: []string{"TotalBytesProcessed", "TotalBytesBilled"}}
	j.Statistics.Query = statistics
	if a.notQuery {
		statistics.StatementType = "SCRIPT"
		if match := writingStatement.FindStringSubmatch(query.Query); match != nil {
			statistics.StatementType = strings.ToUpper(strings.Join(strings.Fields(match[1]), "_"))
		}
		return nil
	}
	var unfiltered *refusal
	refused = s.walkReads(query.Query, a, []id{{}}, map[id]int{}, func(t *table, sql string) {
		column := cmp.Or(partitionColumn(t.Table), "_PARTITION")
		if filters := strings.ToLower(whereClause.FindString(sql) + whereClause.FindString(query.Query)); requiresFilter(t.Table) && !strings.Contains(filters, strings.ToLower(column)) {
			unfiltered = invalidQuery("Cannot query over table '%s' without a filter over column(s) '%s' that can be used for partition elimination", strings.Replace(t.Id, ":", ".", 1), column)
		}
		if !slices.Contains(statistics.ReferencedTables, t.TableReference) {
			statistics.ReferencedTables = append(statistics.ReferencedTables, t.TableReference)
			statistics.TotalBytesProcessed += t.NumBytes
		}
	})
	statistics.Schema, j.Statistics.TotalBytesProcessed = &rest.TableSchema{Fields: a.fields}, statistics.TotalBytesProcessed
	return cmp.Or(refused, unfiltered)
}

// analyze compiles a query against the stored schemas of what it reads.
func (s *Server) analyze(project, location, sql string) (analysis, *refusal) {
	var a analysis
	var relations []lineage.Relation
	for _, name := range s.namesRead(project, sql) {
		tables, refused := s.resolve(id{cmp.Or(name.Project, project), name.Dataset, name.Object}, location)
		if refused != nil {
			return a, refused
		}
		for _, t := range tables {
			if strings.HasSuffix(name.Object, "*") {
				relations = append(relations, relation(schema.Name{Project: name.Project, Dataset: name.Dataset, Object: t.TableReference.TableId}, t))
			} else {
				relations = append(relations, relation(name, t))
			}
		}
		a.reads = append(a.reads, tables...)
	}
	node := compile(project, sql, relations)
	for _, problem := range node.Problems {
		switch problem.Kind {
		case lineage.NotOneQuery:
			return analysis{notQuery: true}, nil
		case lineage.Syntax:
			return a, invalidQuery("Syntax error: %s", problem.Message)
		case lineage.UnknownColumn:
			return a, invalidQuery("Unrecognized name: %s", problem.Message)
		case lineage.AmbiguousColumn, lineage.DuplicateColumn, lineage.SetWidth, lineage.InvalidQuery:
			return a, invalidQuery("%s", problem.Message)
		}
	}
	a.notQuery = writingStatement.MatchString(sql) // lineage forgives a CREATE VIEW header
	anonymous := 0
	for _, column := range node.Columns {
		if column.Name == "" {
			column.Name = fmt.Sprintf("f%d_", anonymous)
			anonymous++
		}
		a.fields = append(a.fields, outputField(column))
	}
	return a, nil
}

// namesRead remembers its answers, because every view is compiled again for each view above it.
func (s *Server) namesRead(project, sql string) []schema.Name {
	key := project + " " + sql
	names, found := s.reads[key]
	if !found {
		node := compile(project, sql, nil)
		for _, reference := range node.References {
			names = append(names, reference.Name)
		}
		names = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(names, node.Reads)), schema.Name.Compare))
		s.reads[key] = names
	}
	return names
}

func (s *Server) resolve(i id, location string) ([]*table, *refusal) {
	if strings.Contains(strings.ToUpper(i.dataset+i.table), "INFORMATION_SCHEMA") {
		return nil, nil
	}
	if i.dataset == "" {
		return nil, invalid("Table %q must be qualified with a dataset (e.g. dataset.table).", i.table)
	}
	if s.isDenied(i) {
		return nil, denied(i, "tables.getData")
	}
	prefix, isWildcard := strings.CutSuffix(i.table, "*")
	if !isWildcard {
		t, refused := s.findTableIn(i, location)
		return []*table{t}, refused
	}
	d, refused := s.findDataset(i)
	if refused != nil {
		return nil, refused
	}
	matches := slices.DeleteFunc(s.liveTables(d), func(t *table) bool { return !strings.HasPrefix(t.TableReference.TableId, prefix) })
	if len(matches) == 0 {
		return nil, invalid("%s does not match any table.", i)
	}
	if slices.ContainsFunc(matches, func(t *table) bool { return t.View != nil }) {
		return nil, invalid("Views cannot be queried through prefix. Matched a view with %s", i)
	}
	return matches, nil
}

// compile borrows dpctl's own analysis, so the fake cannot find a fault in that.
func compile(project, sql string, relations []lineage.Relation) *lineage.Node {
	name := schema.Name{Dataset: "_fake", Object: "query"}
	return lineage.Analyze(&schema.Project{
		Warehouse: schema.Warehouse{Dialect: schema.BigQuery, Project: project},
		Objects:   []*schema.Object{{Kind: schema.KindView, Name: name, SQL: &schema.SQL{Text: sql}}},
	}, relations...).Node(name)
}

func relation(name schema.Name, t *table) lineage.Relation {
	return lineage.Relation{Name: name, Columns: typedFields(fieldsOf(t.Table))}
}

// typedFields leaves out parameters and NOT NULL, which no query's result has.
func typedFields(fields []*rest.TableFieldSchema) []schema.Field {
	var typed []schema.Field
	for _, f := range fields {
		t := schema.Type{Name: schema.Struct, Fields: typedFields(f.Fields)}
		if f.RangeElementType != nil {
			t = schema.Type{Name: "RANGE<" + f.RangeElementType.Type + ">"}
		} else if f.Type != "RECORD" {
			t, _ = schema.BigQuery.ParseType(f.Type) // a type that a test made up is unknown
		}
		if f.Mode == "REPEATED" {
			t = schema.Type{Name: schema.Array, Element: new(t)}
		}
		typed = append(typed, schema.Field{Name: f.Name, Type: t})
	}
	return typed
}

// outputField is the one place that guesses: a type that lineage does not know comes out as STRING.
func outputField(column lineage.Column) *rest.TableFieldSchema {
	if !column.Type.IsZero() {
		return fieldOfType(column.Name, schema.Type{Name: typeParameters.ReplaceAllString(column.Type.Name, ""), Element: column.Type.Element, Fields: column.Type.Fields})
	}
	f := &rest.TableFieldSchema{Name: column.Name, Type: "STRING", Mode: "NULLABLE"}
	for _, child := range column.Fields {
		f.Type, f.Fields = "RECORD", append(f.Fields, outputField(child))
	}
	nameAnonymous(f.Fields)
	return f
}

func nameAnonymous(fields []*rest.TableFieldSchema) {
	for i, f := range fields {
		f.Name = cmp.Or(f.Name, fmt.Sprintf("_field_%d", i+1))
	}
}

func fieldOfType(name string, t schema.Type) *rest.TableFieldSchema {
	f := &rest.TableFieldSchema{Name: name, Mode: "NULLABLE"}
	if t.Element != nil {
		f.Mode = "REPEATED"
	}
	base, parameters, _ := strings.Cut(cmp.Or(t.Leaf().Name, "STRING"), "(")
	f.Type = cmp.Or(legacyTypes[base], base)
	if element, isRange := strings.CutPrefix(base, "RANGE<"); isRange {
		f.Type, f.RangeElementType = "RANGE", &rest.TableFieldSchemaRangeElementType{Type: strings.TrimSuffix(element, ">")}
	} else if strings.HasSuffix(base, "NUMERIC") {
		_, _ = fmt.Sscanf(parameters, "%d, %d", &f.Precision, &f.Scale) // either can be absent
	} else if base != "TIMESTAMP" {
		_, _ = fmt.Sscanf(parameters, "%d", &f.MaxLength)
	}
	for _, child := range t.Leaf().Fields {
		f.Fields = append(f.Fields, fieldOfType(child.Name, child.Type))
	}
	nameAnonymous(f.Fields)
	return f
}
