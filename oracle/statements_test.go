package oracle_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dpctl/dpctl/oracle"
	"github.com/dpctl/dpctl/schema"
)

const project = "acme-dev"

// dump is what one fake was asked to run. Its tables are as the REST API has them.
type dump struct {
	Test       string
	Statements []struct {
		SQL        string
		Parameters map[string]string
		Project    string
		Tables     []table
	}
}

type table struct {
	TableReference   struct{ ProjectID, DatasetID, TableID string }
	Schema           struct{ Fields []field }
	TimePartitioning *struct{ Field, Type string }
}

type field struct {
	Name, Type, Mode string
	Fields           []field
	RangeElementType struct{ Type string }
}

// These are the columns that Google documents for the view, but for those on stages and reservations.
const jobsView = `STRUCT<creation_time TIMESTAMP, project_id STRING, project_number INT64, user_email STRING, principal_subject STRING,
  job_id STRING, job_type STRING, statement_type STRING, priority STRING, start_time TIMESTAMP, end_time TIMESTAMP, query STRING,
  state STRING, reservation_id STRING, total_bytes_processed INT64, total_bytes_billed INT64, total_slot_ms INT64,
  error_result STRUCT<reason STRING, location STRING, debug_info STRING, message STRING>, cache_hit BOOL,
  destination_table STRUCT<project_id STRING, dataset_id STRING, table_id STRING>,
  referenced_tables ARRAY<STRUCT<project_id STRING, dataset_id STRING, table_id STRING>>,
  labels ARRAY<STRUCT<key STRING, value STRING>>, parent_job_id STRING, transaction_id STRING, total_modified_partitions INT64,
  dml_statistics STRUCT<inserted_row_count INT64, deleted_row_count INT64, updated_row_count INT64>>`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fieldsOf(fields []field) (converted []schema.Field) {
	for _, f := range fields {
		t := schema.Type{Name: schema.Struct, Fields: fieldsOf(f.Fields)}
		if f.Type == "RANGE" {
			t.Name = "RANGE<" + f.RangeElementType.Type + ">"
		} else if f.Type != "RECORD" {
			t = must(schema.BigQuery.ParseType(f.Type))
		}
		if f.Mode == "REPEATED" {
			t = schema.Type{Name: schema.Array, Element: new(t)}
		}
		converted = append(converted, schema.Field{Name: f.Name, Type: t})
	}
	return converted
}

func column(name, typeName string) schema.Field {
	return schema.Field{Name: name, Type: schema.Type{Name: typeName}}
}

var (
	wildcard = regexp.MustCompile("(\\w+)`?\\.`?(\\w*)\\*")
	region   = regexp.MustCompile(`region-[\w-]+`)
)

// definition is one table of an analyser.
type definition struct {
	Name           schema.Name
	Fields, Pseudo []schema.Field
}

// catalogFor returns the tables that existed, and those that BigQuery makes up when a statement names them.
func catalogFor(sql, ownProject string, tables []table) []definition {
	byName := map[schema.Name]definition{}
	for _, t := range tables {
		d := definition{Name: schema.Name{Dataset: t.TableReference.DatasetID, Object: t.TableReference.TableID}, Fields: fieldsOf(t.Schema.Fields)}
		if t.TableReference.ProjectID != ownProject {
			d.Name.Project = t.TableReference.ProjectID
		}
		if p := t.TimePartitioning; p != nil && p.Field == "" {
			if d.Pseudo = append(d.Pseudo, column("_PARTITIONTIME", "TIMESTAMP")); cmp.Or(p.Type, "DAY") == "DAY" {
				d.Pseudo = append(d.Pseudo, column("_PARTITIONDATE", "DATE"))
			}
		}
		byName[d.Name] = d
	}
	stored := slices.SortedFunc(maps.Keys(byName), schema.Name.Compare)
	for _, match := range wildcard.FindAllStringSubmatch(sql, -1) {
		for _, name := range stored {
			if d := byName[name]; name.Dataset == match[1] && strings.HasPrefix(name.Object, match[2]) {
				d.Name.Object, d.Pseudo = match[2]+"*", append(slices.Clip(d.Pseudo), column("_TABLE_SUFFIX", "STRING"))
				byName[d.Name] = d
			}
		}
	}
	for _, qualifier := range region.FindAllString(sql, -1) {
		for _, view := range []string{"JOBS", "JOBS_BY_PROJECT"} {
			name := schema.Name{Dataset: qualifier, Object: "INFORMATION_SCHEMA." + view}
			byName[name] = definition{Name: name, Fields: must(schema.BigQuery.ParseType(jobsView)).Fields}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b definition) int { return a.Name.Compare(b.Name) })
}

func analyzerOf(t *testing.T, catalog []definition) *oracle.Analyzer {
	t.Helper()
	a := must(oracle.New(project))
	for _, d := range catalog {
		if err := a.AddStoredTable(d.Name, d.Fields, d.Pseudo); err != nil {
			t.Fatal(d.Name, err)
		}
	}
	return a
}

// With DPCTL_TEST_STATEMENTS set, this reads what an earlier run of the tests left in that folder.
func TestEveryStatementThatTheCommandsSendResolves(t *testing.T) {
	dir := os.Getenv("DPCTL_TEST_STATEMENTS")
	if dir == "" {
		dir = t.TempDir()
		tests := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-run", "BigQuery", "./cmd/dpctl")
		tests.Dir, tests.Env = "..", append(os.Environ(), "DPCTL_TEST_STATEMENTS="+dir)
		if output, err := tests.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}

	var a *oracle.Analyzer
	seen, current := map[string]bool{}, ""
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.json"))) {
		var d dump
		if err := json.Unmarshal(must(os.ReadFile(path)), &d); err != nil {
			t.Fatal(err)
		}
		for _, statement := range d.Statements {
			catalog := catalogFor(statement.SQL, statement.Project, statement.Tables)
			tables, parameters := string(must(json.Marshal(catalog))), slices.Sorted(maps.Keys(statement.Parameters))
			key := fmt.Sprint(statement.SQL, parameters, tables)
			if seen[key] {
				continue
			}
			if seen[key] = true; tables != current {
				a, current = analyzerOf(t, catalog), tables
			}
			if err := a.CheckJob(statement.SQL, parameters); err != nil {
				t.Errorf("%s: %v\n%s", d.Test, err, statement.SQL)
			}
		}
	}
	if t.Logf("resolved %d distinct statements", len(seen)); len(seen) == 0 {
		t.Error("the tests sent no statement")
	}
}

func TestAFaultAnywhereInAJobIsFound(t *testing.T) {
	script := func(statements ...string) string {
		return "DECLARE counts ARRAY<INT64> DEFAULT [];\nBEGIN TRANSACTION;\n" +
			strings.Join(append(statements, "COMMIT TRANSACTION;\nSELECT 1"), "\n;\nSET counts = [@@row_count];\n")
	}
	const good = "DELETE FROM d.t WHERE id = CAST(@p1 AS INT64) AND _PARTITIONTIME IS NULL"
	a := analyzerOf(t, []definition{{schema.Name{Dataset: "d", Object: "t"}, []schema.Field{column("id", "INT64")}, []schema.Field{column("_PARTITIONTIME", "TIMESTAMP")}}})
	for job, valid := range map[string]bool{
		good:                                    true,
		script(good, good):                      true,
		script(good, "DELETE FROM d.t WHERE x"): false,
		"SELECT 1 FROM d.t WHERE id = @p1":      false,
		"SELECT @p2":                            false,
		"SELECT _PARTITIONTIME FROM (SELECT * FROM d.t)": false,
	} {
		if err := a.CheckJob(job, []string{"p1"}); (err == nil) != valid {
			t.Errorf("%s\ngave %v", job, err)
		}
	}
}
