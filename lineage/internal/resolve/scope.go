package resolve

import (
	"slices"

	"github.com/dpctl/dpctl/lineage/internal/tree"
)

// column is a named value in a row or a struct.
type column struct {
	name  string
	value *value
	// at is the item that made the column. For one that only stars have carried from source, it is the first star.
	at     *tree.Span
	source *Table
	// inStoredOrder is set when a stored table decides the column's position, since no select list has named it.
	inStoredOrder bool
}

// rows is what a relation offers to the clauses around it. It is not changed once it is returned.
type rows struct {
	columns []column
	// rest stands for the columns that are not known. Each is a value whose fields they are.
	// One with a name may instead turn out to be a single column of that name.
	rest   []column
	pseudo []string
	ranges []rangeVariable
	// element is set when each row is one value, whose fields, if it has any, are the columns.
	element *value
	label   string // how to call it in a message
}

type rangeVariable struct {
	name, dataset, fallback string
	value                   *value
}

func (t *rows) open() bool { return len(t.rest) > 0 }

func (t *rows) values() []*value {
	values := make([]*value, 0, len(t.columns)+len(t.rest))
	for _, c := range t.columns {
		values = append(values, c.value)
	}
	for _, c := range t.rest {
		values = append(values, c.value)
	}
	return values
}

// addRest never repeats a value, or a diamond of CTEs over an open table would double the list at each step.
func (r *resolver) addRest(t *rows, rest ...column) {
	for _, c := range rest {
		r.spend(len(t.rest))
		if !slices.ContainsFunc(t.rest, func(other column) bool { return other.value == c.value && other.name == c.name }) {
			t.rest = append(t.rest, c)
		}
	}
}

// scope is one level of names.
type scope struct {
	parent *scope
	rows   *rows
	// outputs are the items of the select list, in the clauses that can name them.
	outputs      []column
	outputsFirst bool
	windows      *windows
	named        *[]string // collects the columns of rows that were asked for
}

// find returns the index of the first column of that name, or -1, and whether there is another.
func (r *resolver) find(columns []column, name string) (index int, ambiguous bool) {
	r.spend(len(columns)/8 + 1)
	index = -1
	for i := range columns {
		if r.SameName(columns[i].name, name) {
			if index >= 0 {
				return index, true
			}
			index = i
		}
	}
	return index, false
}

func (r *resolver) listed(names []string, name string) bool {
	r.spend(len(names) / 8)
	return slices.ContainsFunc(names, func(other string) bool { return r.SameName(other, name) })
}

func (r *resolver) findRange(t *rows, dataset, name string) *value {
	r.spend(len(t.ranges) / 8)
	for _, v := range t.ranges {
		if r.SameName(v.name, name) && (dataset == "" || dataset == v.dataset) {
			return v.value
		}
	}
	return nil
}

// known returns the column of t that certainly has this name, or nil.
func (r *resolver) known(t *rows, name tree.Ident) *value {
	switch i, ambiguous := r.find(t.columns, name.Name); {
	case ambiguous:
		return r.fail(tree.AmbiguousColumn, name, "column %q is ambiguous: more than one column in scope has that name; qualify it or rename one", name.Name)
	case i >= 0:
		return t.columns[i].value
	case r.listed(t.pseudo, name.Name):
		return r.constant
	}
	return nil
}

// member returns the column of t that has this name or may have it, or nil.
func (r *resolver) member(t *rows, name tree.Ident) *value {
	if v := r.known(t, name); v != nil || !t.open() {
		return v
	}
	return r.guessAmong(t.rest, name.Name)
}

func (r *resolver) guessAmong(rest []column, name string) *value {
	if i, ambiguous := r.find(rest, name); i >= 0 && !ambiguous {
		return rest[i].value
	}
	candidates := make([]*value, len(rest))
	for i, c := range rest {
		if candidates[i] = c.value; !r.SameName(c.name, name) {
			candidates[i] = r.guess(c.value, name)
		}
	}
	return r.oneOf(candidates)
}

// oneOf returns the value of a name that could mean any of candidates.
func (r *resolver) oneOf(candidates []*value) *value {
	if candidates = slices.Compact(candidates); len(candidates) == 1 {
		return candidates[0]
	}
	for _, candidate := range candidates {
		r.use(candidate)
	}
	// Their types are unrelated, so nothing is known of the shape.
	v := r.gap(nil)
	v.options = candidates
	return v
}

// lookup finds an unqualified name, from the innermost scope outwards. It returns nil if there certainly is none.
func (r *resolver) lookup(name tree.Ident, s *scope, rangesFirst bool) *value {
	var maybe []column
	for level := s; level != nil; level = level.parent {
		v := r.lookupIn(level, name, rangesFirst)
		if v == nil {
			maybe = append(maybe, level.rows.rest...)
			continue
		}
		// An inner table may have a column that hides it, but hardly one named like a table's alias.
		if len(maybe) == 0 || v == r.constant || rangesFirst && v == r.findRange(level.rows, "", name.Name) {
			return v
		}
		return r.oneOf([]*value{r.guessAmong(maybe, name.Name), v})
	}
	if !rangesFirst {
		if row := r.lookupRange("", name.Name, s); row != nil {
			if len(maybe) == 0 {
				return row
			}
			return r.oneOf([]*value{r.guessAmong(maybe, name.Name), row})
		}
	}
	if len(maybe) == 0 {
		return nil
	}
	return r.guessAmong(maybe, name.Name)
}

func (r *resolver) lookupIn(s *scope, name tree.Ident, rangesFirst bool) *value {
	if s.named != nil {
		*s.named = append(*s.named, name.Name)
	}
	output, _ := r.find(s.outputs, name.Name)
	if output >= 0 && s.outputsFirst {
		return s.outputs[output].value
	}
	if rangesFirst {
		if v := r.findRange(s.rows, "", name.Name); v != nil {
			return v
		}
	}
	if v := r.known(s.rows, name); v != nil || output < 0 {
		return v
	}
	return s.outputs[output].value
}

func (r *resolver) lookupRange(dataset, name string, s *scope) *value {
	for ; s != nil; s = s.parent {
		if v := r.findRange(s.rows, dataset, name); v != nil {
			return v
		}
	}
	return nil
}

func (r *resolver) lookupFallback(name string, s *scope) *value {
	for ; s != nil; s = s.parent {
		for _, v := range s.rows.ranges {
			if r.SameName(v.fallback, name) {
				return v.value
			}
		}
	}
	return nil
}

func (r *resolver) path(p *tree.Path, s *scope) *value {
	first, rest := p.Names[0], p.Names[1:]
	v := r.lookup(first, s, true)
	if v == nil {
		v = r.lookupFallback(first.Name, s)
	}
	if v == nil {
		return r.notFound(first, s, len(rest) > 0)
	}
	if len(rest) > 0 {
		v = r.preferOwner(v, first, rest[0], s)
	}
	for _, name := range rest {
		v = r.field(v, name)
	}
	return r.use(v)
}

// preferOwner settles "a.b" where a is several things, such as an output alias and a table, in favour of what has b.
func (r *resolver) preferOwner(v *value, first, next tree.Ident, s *scope) *value {
	if s.named != nil && v.row != nil {
		*s.named = append(*s.named, next.Name)
	}
	if r.hasField(v, next.Name) {
		return v
	}
	if row := r.lookupRange("", first.Name, s); row != nil && row != v && (r.hasField(row, next.Name) || row.shape == Unknown && s.outputs != nil) {
		return row
	}
	if i, _ := r.find(s.rows.columns, first.Name); i >= 0 && r.hasField(s.rows.columns[i].value, next.Name) {
		return s.rows.columns[i].value
	}
	return v
}

func (r *resolver) hasField(v *value, name string) bool {
	i, _ := r.find(r.fields(v), name)
	return i >= 0
}

func (r *resolver) column(c *tree.Column, s *scope) *value {
	if c.Range.Name == "" {
		if v := r.lookup(c.Name, s, false); v != nil {
			return r.use(v)
		}
		return r.notFound(c.Name, s, false)
	}
	row := r.lookupRange(c.Dataset, c.Range.Name, s)
	switch {
	case row == nil:
		return r.notFound(c.Range, s, true)
	case c.Name.Name == "":
		return row
	}
	return r.use(r.field(row, c.Name))
}

func (r *resolver) notFound(name tree.Ident, s *scope, qualifies bool) *value {
	var candidates [][]column
	for ; s != nil && r.reporting(); s = s.parent {
		candidates = append(candidates, s.rows.columns, s.outputs)
		for _, v := range s.rows.ranges {
			if qualifies {
				candidates = append(candidates, []column{{name: v.name}})
			}
		}
	}
	if qualifies {
		return r.fail(tree.UnknownColumn, name, "there is no table alias %q here%s", name.Name, r.suggest(name.Name, candidates...))
	}
	return r.fail(tree.UnknownColumn, name, "there is no column %q here%s", name.Name, r.suggest(name.Name, candidates...))
}

// field reads "v.name".
func (r *resolver) field(v *value, name tree.Ident) *value {
	fields := r.fields(v)
	if v.row != nil {
		if found := r.known(v.row, name); found != nil {
			return found
		}
	} else if found := r.known(&rows{columns: fields}, name); found != nil {
		return found
	}
	if v.shape != Plain && (v.shape != Struct || v.loose) {
		return r.guess(v, name.Name)
	}
	owner, noun := "this value", "field"
	switch {
	case v.row != nil && v.row.label != "":
		owner, noun = v.row.label, "column"
	case v.origin != nil:
		owner = v.origin.Table.Name.String() + "." + v.origin.Path
	}
	return r.fail(tree.UnknownColumn, name, "%s has no %s %q%s", owner, noun, name.Name, r.suggest(name.Name, fields))
}
