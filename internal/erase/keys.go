package erase

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dpctl/dpctl/internal/erase/requests"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// A keys table has a row for each tuple of keys that came from one request or from one row of a table.
// What a tuple lacks is the empty text, so that tuples can be compared with plain equality.
const (
	personColumn = "dpctl_person" // whose it is: the table's generation, and the line of the request
	originColumn = "dpctl_origin" // requested or yielded
	roundColumn  = "dpctl_round"  // which statement added it; those that a run starts from have the first

	requested = "'request'"
	yielded   = "'yield'"
)

func round(n int) string { return fmt.Sprintf("'%06d'", n) }

// slot is a key in one of the forms in which tables hold it.
type slot struct {
	key  *schema.Key
	hash schema.Hash
}

func (s slot) column() string {
	return "dpctl_" + string(cmp.Or(s.hash, "key")) + "_" + strings.ToLower(s.key.Name)
}

type keysTable struct {
	*Eraser
	subject *schema.Subject
	name    schema.Name
	slots   []slot
}

func (e *Eraser) keysTable(subject *schema.Subject, name schema.Name) *keysTable {
	k := &keysTable{Eraser: e, subject: subject, name: name}
	for _, key := range subject.Keys {
		k.slots = append(k.slots, slot{key: key})
	}
	for _, block := range e.Project.Erasures {
		for _, binding := range block.Match {
			if s := (slot{subject.Key(binding.Key), binding.StoredAs}); block.Subject == subject.Name && !slices.Contains(k.slots, s) {
				k.slots = append(k.slots, s)
			}
		}
	}
	return k
}

func (k *keysTable) table() string { return k.quoted(k.name) }

func (k *keysTable) all() source { return rawKeys{keysTable: k} }

func (k *keysTable) where(filter string) source { return rawKeys{k, filter} }

func (k *keysTable) columns() []string {
	return append([]string{personColumn, originColumn, roundColumn}, each(k.slots, slot.column)...)
}

func (k *keysTable) create(ctx context.Context) error {
	return k.Warehouse.Load(ctx, warehouse.Load{Table: k.name, Columns: k.columns(), Replace: true})
}

// tuples is a query's rows, seen as tuples of keys.
type tuples struct {
	from, person string
	// values gives normalised text for each slot that the rows hold. A hash that they lack is computed from its key.
	values map[slot]string
}

// add inserts the tuples that are new, and returns how many there were. A request that repeats another is one person.
func (k *keysTable) add(ctx context.Context, origin string, n int, t tuples, parameters ...string) (int64, error) {
	columns, known := each(k.slots, slot.column), []string{}
	values := each(k.slots, func(s slot) string {
		options := []string{}
		if text := t.values[s]; text != "" {
			options = append(options, text)
		}
		if plain := t.values[slot{key: s.key}]; plain != "" && s.hash != "" {
			options = append(options, k.SQL.Hash(string(s.hash), "NULLIF("+plain+", '')"))
		}
		if len(options) == 0 {
			return "'' AS " + s.column()
		}
		return "COALESCE(" + strings.Join(options, ", ") + ", '') AS " + s.column()
	})
	for _, column := range columns {
		known = append(known, "o."+column+" = n."+column)
	}
	list, groups := strings.Join(columns, ", "), strings.Join(columns, ", ")
	if origin == yielded || parameters != nil {
		groups, known = groups+", dpctl_who", append(known, "o."+personColumn+" = n."+personColumn)
	}
	distinct := "SELECT MIN(dpctl_who) AS " + personColumn + ", " + list + " FROM (SELECT " + t.person + " AS dpctl_who, " + strings.Join(values, ", ") + " FROM " + t.from + ") AS r" +
		" WHERE " + strings.Join(each(columns, func(c string) string { return c + " <> ''" }), " OR ") + " GROUP BY " + groups
	added, err := k.execute(ctx, parameters, "INSERT INTO "+k.table()+" ("+strings.Join(k.columns(), ", ")+") SELECT "+personColumn+", "+origin+", "+round(n)+", "+list+
		" FROM ("+distinct+") AS n WHERE NOT EXISTS (SELECT 1 FROM "+k.table()+" AS o WHERE "+and(known...)+")")
	if err == nil && added > 0 {
		_, err = k.execute(ctx, nil, k.SQL.Analyze(k.table()))
	}
	return added, err
}

// copyFrom takes in the tuples of an earlier keys table, whose subject may have had other keys.
func (k *keysTable) copyFrom(ctx context.Context, earlier Keys, filter string) error {
	values := each(k.slots, func(s slot) string {
		switch plain := (slot{key: s.key}).column(); {
		case slices.Contains(earlier.Columns, s.column()):
			return s.column()
		case slices.Contains(earlier.Columns, plain):
			return "COALESCE(" + k.SQL.Hash(string(s.hash), "NULLIF("+plain+", '')") + ", '')"
		}
		return "''"
	})
	_, err := k.execute(ctx, nil, "INSERT INTO "+k.table()+" ("+strings.Join(k.columns(), ", ")+") SELECT "+personColumn+", "+originColumn+", "+round(0)+", "+
		strings.Join(values, ", ")+" FROM "+k.quoted(k.private(earlier.Table))+" WHERE "+filter)
	return err
}

// rowsInLoad bounds the memory of a service that takes a load in one piece.
const rowsInLoad = 250_000

// addFile loads a request file as it is into a table of its own, and has the warehouse normalise it.
func (k *keysTable) addFile(ctx context.Context, file *requests.File, staging schema.Name, generation string) error {
	load := warehouse.Load{Table: staging, Columns: []string{personColumn}}
	t := tuples{from: k.quoted(staging), person: personColumn, values: map[slot]string{}}
	for _, name := range file.Keys {
		s := slot{key: k.subject.Key(name)}
		load.Columns, t.values[s] = append(load.Columns, s.column()), k.normalize(s.key, s.column())
	}

	next, finish := iter.Pull2(file.Rows)
	defer finish()
	var fileErr error
	more, values := true, make([]warehouse.Value, len(load.Columns))
	load.Rows = func(yield func([]warehouse.Value, error) bool) {
		for range rowsInLoad {
			var row requests.Row
			if row, fileErr, more = next(); !more || fileErr != nil {
				return
			}
			values[0].Text = fmt.Sprintf("%s:%08d", generation, row.Line)
			for i, text := range row.Values {
				values[i+1].Text = text
			}
			if !yield(values, nil) {
				return
			}
		}
	}
	for more && fileErr == nil {
		if err := k.Warehouse.Load(ctx, load); err != nil {
			return err
		}
	}
	if fileErr != nil {
		return stop("the request file: %v", fileErr)
	}
	_, err := k.add(ctx, requested, 0, t)
	return err
}

// addQuery adds the people that the subject's SQL lists, and returns the keys that it has.
func (k *keysTable) addQuery(ctx context.Context, generation string) (keys []string, err error) {
	query := k.Graph.Requests(k.subject).Query
	verdicts, err := k.Warehouse.DryRun(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	if reason := cmp.Or(verdicts[0].Invalid, verdicts[0].Unknown); reason != "" {
		return nil, stop("the requests of the subject %s cannot be read: %s", k.subject.Name, reason)
	}
	t, order := tuples{from: "(" + query + "\n) AS q", values: map[slot]string{}}, []string{}
	for _, column := range verdicts[0].Columns {
		key := requests.KeyOf(k.subject, column.Name)
		if key == nil {
			continue
		}
		text, _, exact := k.SQL.KeyText("q."+k.SQL.Identifier(column.Name), column.Type.Name)
		if !exact || column.Type.Element != nil || k.SQL.ElementType(column.Type.Name) != "" || slices.Contains(keys, key.Name) {
			return nil, stop("the requests of the subject %s must give %s once, as text or a whole number", k.subject.Name, key.Name)
		}
		t.values[slot{key: key}] = "CASE WHEN " + k.SQL.Trim(text) + " <> '' THEN " + k.normalize(key, text) + " END"
		keys, order = append(keys, key.Name), append(order, text)
	}
	if keys == nil {
		return nil, stop("no column of the requests of the subject %s is named as one of its keys", k.subject.Name)
	}
	t.person = k.SQL.Literal(generation+":") + " || LPAD(" + k.SQL.Text("ROW_NUMBER() OVER (ORDER BY "+strings.Join(order, ", ")+")") + ", 8, '0')"
	_, err = k.add(ctx, requested, 0, t)
	return keys, stopAt(schema.Name{Object: "the requests"}, err)
}

// lineOf returns a person's line in the request, and whether it is a line of this generation's request.
func lineOf(person, generation string) (string, bool) {
	line, ours := strings.CutPrefix(person, generation+":")
	return strings.TrimLeft(line, "0"), ours
}
