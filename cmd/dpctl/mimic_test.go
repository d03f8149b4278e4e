package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dpctl/dpctl/internal/bqfake"
	"github.com/dpctl/dpctl/schema"
)

// mimicVariable lists folders, as PATH does. Each is a project that declares the tables of MIMIC-IV, and its concepts
// as views with one SQL file each.
const mimicVariable = "DPCTL_TEST_MIMIC_PROJECTS"

func mimicFolders(t *testing.T) []string {
	folders := filepath.SplitList(os.Getenv(mimicVariable))
	if len(folders) == 0 {
		t.Skip("set " + mimicVariable + " to the folders of MIMIC-IV projects")
	}
	return folders
}

func TestMIMICConvergesAndKeepsGrants(t *testing.T) {
	for _, folder := range mimicFolders(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) { testMIMIC(t, folder) })
	}
}

var firstSelect = regexp.MustCompile(`(?m)^SELECT$`)

// openMIMIC applies a copy of a project to a new warehouse.
func openMIMIC(t *testing.T, folder string) (*checkout, *schema.Project, mimicWarehouse) {
	c := &checkout{T: t, dir: t.TempDir()}
	must(t, os.CopyFS(c.dir, os.DirFS(folder)))
	project, diagnostics := schema.Load(os.DirFS(c.dir), schema.Options{})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	w := openWarehouseFor(t, project.Warehouse)
	c.environment = w.environment()
	c.converge(nil)
	return c, project, w
}

func testMIMIC(t *testing.T, folder string) {
	const age = "mimiciv_derived.age"
	c, project, w := openMIMIC(t, folder)
	shared := c.downstreamOf(age)
	if len(shared) < 2 {
		t.Fatalf("no view reads %s", age)
	}
	for _, name := range shared {
		w.share(name, false)
	}

	name, err := project.Warehouse.ParseName(age)
	must(t, err)
	sql := project.Object(name).SQL
	at := firstSelect.FindStringIndex(sql.Text)
	if at == nil {
		t.Fatalf("%s has no line with only SELECT", age)
	}
	edited := sql.Text[:at[1]] + " 1 AS new_first," + sql.Text[at[1]:]
	must(t, os.WriteFile(filepath.Join(c.dir, sql.Origin.Path()), []byte(edited), 0o666))
	c.converge(nil)

	if first := w.firstColumn(age); first != "new_first" {
		t.Errorf("the first column of %s is %s", age, first)
	}
	for _, name := range shared {
		w.checkShared(name, false, nil)
	}
	t.Logf("%d objects; these kept their grants: %s", len(project.Objects), strings.Join(shared, ", "))
}

// The tables are empty, so this shows that each rewrite is valid. The oracle resolves those for BigQuery.
func TestMIMICPreviewsOnPostgresAndBigQuery(t *testing.T) {
	for _, folder := range mimicFolders(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			c, project, w := openMIMIC(t, folder)
			if fake, isFake := w.(*testBigQuery); isFake {
				t.Cleanup(func() { closeFake(fake.fake, t.Name()) })
				fake.fake.Answer("^WITH dpctl_", func(bqfake.Statement) bqfake.Reply { return bqfake.Reply{} })
				fake.fake.Answer("dpctl_bytes", func(bqfake.Statement) bqfake.Reply {
					return bqfake.Reply{Rows: [][]*string{bqfake.Row("1000000", "0")}}
				})
			}
			for _, o := range project.Objects {
				if o.Kind == schema.KindView {
					c.run([]int{0}, "preview", o.Name.String())
				}
			}
		})
	}
}

// downstreamOf returns an object, and all that read it directly or through others.
func (c *checkout) downstreamOf(object string) []string {
	command, _ := c.command("lineage", "--format", "json")
	command.Stdout = nil
	output, err := command.Output()
	must(c.T, err)
	var report struct {
		Objects map[string]struct{ Reads []string }
	}
	must(c.T, json.Unmarshal(output, &report))
	found := []string{object}
	for i := 0; i < len(found); i++ {
		for name, reader := range report.Objects {
			if slices.Contains(reader.Reads, found[i]) && !slices.Contains(found, name) {
				found = append(found, name)
			}
		}
	}
	return found
}

type mimicWarehouse interface {
	testWarehouse
	firstColumn(object string) string
}

func openWarehouseFor(t *testing.T, declared schema.Warehouse) mimicWarehouse {
	if declared.Dialect == schema.Postgres {
		return openTestPostgres(t).(*testPostgres)
	}
	w := &testBigQuery{T: t, fake: bqfake.New(declared.Project)}
	t.Cleanup(w.fake.Close)
	return w
}

func (w *testPostgres) firstColumn(object string) (name string) {
	must(w.T, w.conn.QueryRow(w.Context(), "SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attnum = 1", object).Scan(&name))
	return name
}

func (w *testBigQuery) firstColumn(object string) string {
	return w.fake.Table(object).Schema.Fields[0].Name
}
