package schema

import (
	"cmp"
	"fmt"
	"strings"
)

// Name identifies an object as the warehouse stores it. Project is empty for the warehouse's own project.
// Something that lives in no dataset, such as a dashboard, has only Object; a dataset itself has only Dataset.
type Name struct {
	Project string
	Dataset string
	Object  string
}

// ParseName reads "dataset.name" or "project:dataset.name".
func ParseName(text string) (Name, error) {
	var name Name
	rest := text
	// The last colon, because a domain-scoped project holds both a dot and a colon.
	if i := strings.LastIndexByte(text, ':'); i > 0 && strings.Contains(text[i:], ".") {
		name.Project, rest = text[:i], text[i+1:]
	}
	name.Dataset, name.Object, _ = strings.Cut(rest, ".")
	if name.Dataset == "" || name.Object == "" {
		return Name{}, fmt.Errorf("%q is not an object name: write it as \"dataset.name\"", text)
	}
	return name, nil
}

// String returns the name as HCL spells it.
func (n Name) String() string {
	text := n.Dataset + n.Object
	if n.Dataset != "" && n.Object != "" {
		text = n.Dataset + "." + n.Object
	}
	if n.Project != "" {
		return n.Project + ":" + text
	}
	return text
}

// Compare orders names by project, dataset and object.
func (n Name) Compare(other Name) int {
	if c := cmp.Compare(n.Project, other.Project); c != 0 {
		return c
	}
	if c := cmp.Compare(n.Dataset, other.Dataset); c != 0 {
		return c
	}
	return cmp.Compare(n.Object, other.Object)
}

// MarshalText writes the name as String does.
func (n Name) MarshalText() ([]byte, error) { return []byte(n.String()), nil }
