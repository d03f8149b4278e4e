package schema

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Subject is a kind of person who can ask to be erased.
type Subject struct {
	Name     string
	Keys     []*Key // in the order written
	Requests *SQL   // lists the people to erase, in columns named as keys
	// RollbackWindow is how long backups and raw keys last, unless they are finalized sooner.
	RollbackWindow Duration
	Range          Range
}

// Key returns the key of that name, or nil.
func (s *Subject) Key(name string) *Key {
	if i := slices.IndexFunc(s.Keys, func(k *Key) bool { return k.Name == name }); i >= 0 {
		return s.Keys[i]
	}
	return nil
}

// KeyFor returns the key that a column of requests stands for, or nil. Letter case, spaces, hyphens, dots and
// underscores do not matter, nor does the colon or star that ends a form's label.
func (s *Subject) KeyFor(columnName string) *Key {
	for _, key := range s.Keys {
		if spells(strings.TrimRight(columnName, ":* "), key.Name) {
			return key
		}
	}
	return nil
}

func spells(text, keyName string) bool {
	for _, r := range text {
		if r == '_' || r == '.' || unicode.In(r, unicode.Zs, unicode.Pd, unicode.Cf) || r == '\n' {
			continue
		}
		if keyName = strings.TrimLeft(keyName, "_"); keyName == "" || unicode.ToLower(r) != unicode.ToLower(rune(keyName[0])) {
			return false
		}
		keyName = keyName[1:]
	}
	return strings.Trim(keyName, "_") == ""
}

// Key is something that identifies a person, alone or with other keys.
type Key struct {
	Name        string
	Trim, Lower bool // applied to the request and to the stored value alike
	Range       Range
}

// Erasure says how a table holds people, and what erasing one does to it. It deletes, masks or is exempt.
type Erasure struct {
	Object  Name
	Subject string
	Match   []Binding // one compound key, sorted by key
	Yields  []Binding // the further keys that a matched row reveals, sorted by key
	Delete  bool
	Mask    []Mask // sorted by column
	Exempt  string // the reason
	Range   Range
}

// Binding says where a table holds a key.
type Binding struct {
	Key string
	// Value is a column's name, a field's path, or an SQL expression on the row. It can give an array.
	Value *SQL
	// StoredAs is the hash under which the table holds the normalised key, as hexadecimal text or as bytes.
	StoredAs Hash
}

// Hash names a hash function. The empty Hash is none.
type Hash string

// The hashes that both warehouses compute.
const (
	SHA256 Hash = "sha256"
	MD5    Hash = "md5"
)

// Mask is the literal that replaces a column's or a field's value.
type Mask struct {
	Column string `json:"column"`
	Null   bool   `json:"null,omitempty"`
	Text   string `json:"text,omitempty"` // a number or a boolean is spelled as in HCL
	Range  Range  `json:"-"`
}

const defaultRollbackWindow = 14 * 24 * time.Hour

// A key's name heads a column of a request file in any letter case, and is part of a column's name in the warehouse.
var keyNamePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,39}$`)

func decodeSubject(b *block) {
	s := &Subject{Name: b.label(), Range: b.at(), Requests: b.sql("requests")}
	if s.RollbackWindow = parsed(b, "rollback_window", b.text("rollback_window"), ParseDuration); s.RollbackWindow.Value == 0 {
		s.RollbackWindow = DurationOf(defaultRollbackWindow)
	}
	seen, keys := nameSet{}, b.children("key", "name")
	for _, child := range keys {
		key := &Key{Name: child.label(), Range: child.at()}
		for _, step := range child.texts("normalize") {
			step = child.oneOf("normalize", step, "trim", "lower")
			key.Trim, key.Lower = key.Trim || step == "trim", key.Lower || step == "lower"
		}
		if !keyNamePattern.MatchString(key.Name) {
			b.fail(key.Range, "a key's name starts with a letter, and has up to 40 letters, digits and underscores")
		} else if b.claim(seen, strings.ToLower(strings.ReplaceAll(key.Name, "_", "")), "a key like "+key.Name, key.Range) {
			s.Keys = append(s.Keys, key)
		}
		child.finish()
	}
	if len(keys) == 0 {
		b.fail(b.at(), `a subject needs a key, as in key "email" {}`)
	}
	if b.claimLabel("subject", s.Name) {
		b.project.Subjects = append(b.project.Subjects, s)
	}
}

// Subject returns the subject of that name, or nil.
func (p *Project) Subject(name string) *Subject {
	if i := slices.IndexFunc(p.Subjects, func(s *Subject) bool { return s.Name == name }); i >= 0 {
		return p.Subjects[i]
	}
	return nil
}

func decodeErasure(b *block) {
	before := len(b.diagnostics)
	e := &Erasure{Range: b.at(), Subject: b.requiredText("subject", "user"), Delete: b.flag("delete"), Mask: b.masks(), Exempt: b.text("exempt")}
	subject := b.project.Subject(e.Subject)
	if subject == nil && e.Subject != "" && !b.incomplete {
		b.fail(b.of("subject"), "no block declares the subject %q.%s", e.Subject, DidYouMean(e.Subject, b.labelsOf("subject").list()))
	}
	e.Match, e.Yields = b.bindings("match", subject), b.bindings("yields", subject)
	for _, stored := range b.entries("stored_as") {
		if i := slices.IndexFunc(e.Match, func(m Binding) bool { return m.Key == stored.key }); i >= 0 {
			e.Match[i].StoredAs = Hash(b.oneOf("stored_as", stored.value, string(SHA256), string(MD5)))
		} else {
			b.fail(b.of("stored_as"), "stored_as is about the keys in match, and %q is not one; a hash cannot be yielded", stored.key)
		}
	}

	actions := len(slices.DeleteFunc([]bool{e.Delete, len(e.Mask) > 0, e.Exempt != ""}, func(set bool) bool { return !set }))
	switch {
	case len(b.diagnostics) > before:
	case actions != 1:
		b.fail(b.at(), `an erasure has exactly one of delete = true, mask = { column = null } and exempt = "the reason"`)
	case e.Exempt == "true" || e.Exempt == "false":
		b.fail(b.of("exempt"), `exempt takes the reason, as in exempt = "kept 10 years by tax law"`)
	case len(e.Match) == 0 && (e.Exempt == "" || len(e.Yields) > 0):
		b.missing("match", `{ email = "email" }`)
	}
	var ok bool
	if e.Object, ok = b.objectName(e.Exempt == ""); ok && subject != nil && len(b.diagnostics) == before {
		b.project.Erasures = append(b.project.Erasures, e)
	}
}

func (b *block) bindings(attribute string, subject *Subject) (bindings []Binding) {
	for _, e := range b.entries(attribute) {
		at := b.ofEntry(attribute, e.key)
		if subject != nil && subject.Key(e.key) == nil {
			var names []string
			for _, key := range subject.Keys {
				names = append(names, key.Name)
			}
			b.fail(at, "the subject %s has no key %q, so no request can reach it.%s", subject.Name, e.key, suggestOrList(e.key, names))
		}
		if written := at.File.Text[at.Start:at.End]; len(written) > 1 && written[0] == '"' {
			at.Start, at.End = at.Start+1, at.End-1
		}
		if strings.TrimSpace(e.value) == "" {
			b.fail(at, "%s needs a column, a field or an expression for %q", attribute, e.key)
		}
		bindings = append(bindings, Binding{Key: e.key, Value: &SQL{Text: strings.TrimSpace(e.value), Origin: at}})
	}
	return bindings
}

// ofEntry is the place of one value of a map that is written out, and otherwise that of the whole map.
func (b *block) ofEntry(attribute, key string) Range {
	if object, ok := b.syntax.Body.Attributes[attribute].Expr.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			if written := rangeIn(b.file, item.KeyExpr.Range()); strings.Trim(b.file.Text[written.Start:written.End], `"`) == key {
				return rangeIn(b.file, item.ValueExpr.Range())
			}
		}
	}
	return b.of(attribute)
}

func (b *block) masks() (masks []Mask) {
	value, ok := b.value("mask")
	if !ok {
		return nil
	}
	if !isMap(value) {
		b.fail(b.of("mask"), `mask must be a map, as in mask = { address = null, name = "erased" }`)
		return nil
	}
	for column, literal := range value.Elements() {
		mask := Mask{Column: column.AsString(), Null: literal.IsNull(), Range: b.ofEntry("mask", column.AsString())}
		if mask.Text, ok = asText(literal); !ok && !mask.Null {
			b.fail(mask.Range, "a mask is null, text, a number or a boolean")
		}
		masks = append(masks, mask)
	}
	return masks
}
