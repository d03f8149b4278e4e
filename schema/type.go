package schema

import (
	"regexp"
	"slices"
	"strings"
)

// Type is a column type in its one canonical spelling. The zero Type is unknown.
type Type struct {
	// Name is "INT64", "NUMERIC(10, 2)", "RANGE<DATE>", "STRUCT" or "ARRAY" on BigQuery.
	// On PostgreSQL it is what format_type prints, without "public.", and is safe to place in SQL.
	Name    string  `json:"name"`
	Element *Type   `json:"element,omitempty"` // of a BigQuery ARRAY
	Fields  []Field `json:"fields,omitempty"`  // of a BigQuery STRUCT
}

// The names of BigQuery's nested types.
const (
	Array  = "ARRAY"
	Struct = "STRUCT"
)

// Field is a column, or a field of a struct.
type Field struct {
	Name     string `json:"name"`
	Type     Type   `json:"type"`
	Required bool   `json:"required,omitempty"`
}

// IsZero reports whether the type is unknown.
func (t Type) IsZero() bool { return t.Name == "" }

// Leaf returns the element type of an array, and any other type unchanged.
func (t Type) Leaf() Type {
	if t.Element != nil {
		return *t.Element
	}
	return t
}

// Stored returns the type that the warehouse reports for a column declared as t: PostgreSQL's serial is an integer.
func (t Type) Stored() Type {
	if name, ok := serialTypes[t.Name]; ok {
		return Type{Name: name}
	}
	return t
}

// Equal reports whether two types are spelled alike.
func (t Type) Equal(other Type) bool {
	if t.Name != other.Name || (t.Element == nil) != (other.Element == nil) {
		return false
	}
	if t.Element != nil {
		return t.Element.Equal(*other.Element)
	}
	return slices.EqualFunc(t.Fields, other.Fields, Field.Equal)
}

// Equal reports whether two fields have the same name, type and mode.
func (f Field) Equal(other Field) bool {
	return f.Name == other.Name && f.Required == other.Required && f.Type.Equal(other.Type)
}

var plainFieldName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// String spells the type so that ParseType reads it back. A field named like a keyword is not quoted.
func (t Type) String() string {
	switch {
	case t.Element != nil:
		return "ARRAY<" + t.Element.String() + ">"
	case t.Name != Struct:
		return t.Name
	}
	fields := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		name := f.Name
		if !plainFieldName.MatchString(name) {
			name = "`" + name + "`"
		}
		fields[i] = name + " " + f.Type.String()
		if f.Required {
			fields[i] += " NOT NULL"
		}
	}
	return "STRUCT<" + strings.Join(fields, ", ") + ">"
}
