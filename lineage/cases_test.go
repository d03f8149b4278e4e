package lineage_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/dpctl/dpctl/schema"
)

// ordered is a JSON object whose order matters.
type ordered[T any] []member[T]

type member[T any] struct {
	key   string
	value T
}

func (o *ordered[T]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		m := member[T]{key: key.(string)}
		if err := decoder.Decode(&m.value); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	return nil
}

// labelledCase is a query with its model-labelled lineage.
type labelledCase struct {
	Name    string
	Dialect schema.Dialect
	Tables  ordered[ordered[string]]
	SQL     string
	Expect  ordered[[]string]
}

func labelledCases(t testing.TB) []labelledCase {
	t.Helper()
	data, err := os.ReadFile("testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []labelledCase
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	return cases
}

func (c labelledCase) project(t testing.TB) *project {
	p := newProject(t, c.Dialect)
	for _, table := range c.Tables {
		var columns []string
		for _, column := range table.value {
			columns = append(columns, column.key+":"+column.value)
		}
		p.table(table.key, columns...)
	}
	return p
}

func TestLabelledCases(t *testing.T) {
	for _, c := range labelledCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			n := c.project(t).query(c.SQL)
			var got, want []string
			for _, column := range n.Columns {
				got = append(got, column.Name+"<"+words(column.From))
			}
			for _, column := range c.Expect {
				want = append(want, column.key+"<"+strings.Join(column.value, " "))
			}
			expect(t, "columns", strings.Join(got, ", "), strings.Join(want, ", "))
			expect(t, "problems", describeProblems(n), "")
			expect(t, "complete", n.Complete, true)
		})
	}
}
