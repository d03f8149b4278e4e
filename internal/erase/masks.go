package erase

import (
	"slices"
	"strings"

	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// mask is a schema.Mask, bound to a live column or field.
type mask struct {
	path     []string
	typeName string
	text     *string // nil for NULL
}

func (e *Eraser) bindMasks(live *warehouse.Object, declared []schema.Mask) (masks []mask, err error) {
	for _, d := range declared {
		column, path := e.columnAndPath(live, d.Column)
		if column == nil {
			return nil, stop("%s has no column %s to mask", live.Name, d.Column)
		}
		t := column.Type
		for _, name := range path {
			t = e.fieldType(t, name)
		}
		if t.IsZero() {
			return nil, stop("%s: %s is not a field that can be masked by itself; mask its whole column", live.Name, d.Column)
		}
		m := mask{path: append([]string{column.Name}, path...), typeName: t.Name}
		if !d.Null {
			m.text = &d.Text
		}
		masks = append(masks, m)
	}
	return masks, nil
}

func (e *Eraser) valueAt(alias string, path []string) string {
	value := alias + "." + e.SQL.Identifier(path[0])
	for _, name := range path[1:] {
		value = e.SQL.FieldOf(value, name)
	}
	return value
}

// unmasked is true of a row of t that the masks would still change. It is "" for no masks.
func (e *Eraser) unmasked(masks []mask) string {
	if len(masks) == 0 {
		return ""
	}
	return "(" + strings.Join(each(masks, func(m mask) string {
		condition := e.SQL.Unmasked(e.valueAt("t", m.path), m.text, m.typeName)
		if len(m.path) > 1 {
			condition = e.valueAt("t", m.path[:len(m.path)-1]) + " IS NOT NULL AND " + condition
		}
		return condition
	}), " OR ") + ")"
}

// assignments is the SET list that gives each masked column or field of t a value.
func (e *Eraser) assignments(masks []mask, value func(mask) string) string {
	names, values := e.replacements(masks, 0, value)
	for i := range names {
		names[i] += " = " + values[i]
	}
	return strings.Join(names, ", ")
}

// replacements returns the quoted names at one depth of the masks' paths, each with its new value.
func (e *Eraser) replacements(masks []mask, depth int, value func(mask) string) (names, values []string) {
	for _, m := range masks {
		name := e.SQL.Identifier(m.path[depth])
		if slices.ContainsFunc(names, func(other string) bool { return e.sameColumn(other, name) }) {
			continue
		}
		below := slices.DeleteFunc(slices.Clone(masks), func(other mask) bool { return !e.sameColumn(other.path[depth], m.path[depth]) })
		if whole := slices.IndexFunc(below, func(other mask) bool { return len(other.path) == depth+1 }); whole >= 0 {
			names, values = append(names, name), append(values, value(below[whole]))
			continue
		}
		fields, fieldValues := e.replacements(below, depth+1, value)
		for i := range fields {
			fields[i] = fieldValues[i] + " AS " + fields[i]
		}
		names, values = append(names, name), append(values, e.SQL.ReplaceFields(e.valueAt("t", m.path[:depth+1]), fields))
	}
	return names, values
}

func (e *Eraser) masksColumn(masks []mask, columns ...string) bool {
	return slices.ContainsFunc(masks, func(m mask) bool {
		return slices.ContainsFunc(columns, func(column string) bool { return e.sameColumn(m.path[0], column) })
	})
}

// coversMasks reports whether every mask of one list is in another.
func coversMasks(all, some []mask) bool {
	return !slices.ContainsFunc(some, func(m mask) bool {
		return !slices.ContainsFunc(all, func(other mask) bool { return slices.Equal(other.path, m.path) })
	})
}
