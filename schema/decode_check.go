package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

var assertionDecoders = []struct {
	kind   AssertionKind
	decode func(*block, part) []Assertion
}{
	{Unique, decodeUnique}, {NotNull, decodeNotNull}, {Between, decodeBetween}, {OneOf, decodeOneOf},
	{References, decodeReferences}, {Fresh, decodeFresh}, {MinRows, decodeMinRows},
}

func decodeCheck(b *block) {
	before := len(b.diagnostics)
	c := &Check{Name: b.label(), Range: b.at(), Description: b.text("description"), Owners: b.texts("owners"), Severity: Error}
	if b.oneOf("severity", b.text("severity"), string(Error), string(Warning)) == string(Warning) {
		c.Severity = Warning
	}
	c.SQL, c.Expect, c.AssumeReads = b.sql("sql"), b.expectedRows(), b.references("assume_reads")
	c.On, c.OnRange, c.Where = parsed(b, "on", b.text("on"), b.project.Warehouse.ParseName), b.of("on"), b.sql("where")
	needOn := []string{"where"}
	for _, decoder := range assertionDecoders {
		needOn = append(needOn, string(decoder.kind))
		if whole, ok := b.part(string(decoder.kind)); ok {
			for _, a := range decoder.decode(b, whole) {
				if a.Kind = decoder.kind; slices.ContainsFunc(c.Assertions, func(other Assertion) bool { return other.String() == a.String() }) {
					b.fail(a.Range, "%s is here twice; remove one", a)
				}
				c.Assertions = append(c.Assertions, a)
			}
		}
	}

	switch hasOn := c.On != (Name{}); {
	case strings.TrimSpace(c.Name) == "":
		b.fail(b.at(), "a check needs a name")
		return
	case c.SQL != nil && hasOn:
		b.fail(c.OnRange, "a check has sql or on, not both; split it into two checks")
		return
	case c.SQL != nil:
		b.refuseAll(needOn, "%s goes with on, and this check has sql; move it to a check of its own")
	case hasOn:
		b.refuseAll([]string{"expect", "assume_reads"}, "%s goes with sql, and this check has on; remove it")
		if len(c.Assertions) == 0 && len(b.diagnostics) == before {
			b.fail(b.at(), "this check asserts nothing; add one of %s", strings.Join(needOn[1:], ", "))
		}
	default:
		if len(b.diagnostics) == before {
			b.fail(b.at(), `a check needs sql, or a table to assert on, as in on = "raw.users"`)
		}
		return
	}
	if b.claimLabel("check", c.Name) {
		b.project.Checks = append(b.project.Checks, c)
	}
}

func (b *block) refuseAll(attributes []string, format string) {
	for _, name := range attributes {
		if b.has(name) {
			b.fail(b.of(name), format, name)
		}
	}
}

// part is a value, or a piece of one, with the narrowest place that is known for it.
type part struct {
	value   cty.Value
	written hclsyntax.Expression // nil inside a computed value
	at      Range
}

func (b *block) part(name string) (part, bool) {
	value, ok := b.value(name)
	if !ok || !value.IsWhollyKnown() {
		return part{}, false
	}
	return part{value, b.syntax.Body.Attributes[name].Expr, b.of(name)}, true
}

func (p part) isList() bool { return !p.value.IsNull() && isList(p.value) }

func (p part) isMap() bool { return !p.value.IsNull() && isMap(p.value) }

func (p part) items() (items []part) {
	written, _ := p.written.(*hclsyntax.TupleConsExpr)
	for i, value := range p.value.AsValueSlice() {
		item := part{value: value, at: p.at}
		if written != nil {
			item.written, item.at = written.Exprs[i], rangeIn(p.at.File, written.Exprs[i].Range())
		}
		items = append(items, item)
	}
	return items
}

// member is one key of a map, with its value.
type member struct {
	key Reference
	part
}

// members returns a map's entries, sorted by key.
func (p part) members() (members []member) {
	written := map[string]hclsyntax.ObjectConsItem{}
	if object, ok := p.written.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			at := rangeIn(p.at.File, item.KeyExpr.Range())
			written[strings.Trim(at.File.Text[at.Start:at.End], `"`)] = item
		}
	}
	values := p.value.AsValueMap()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		m := member{Reference{key, p.at}, part{value: values[key], at: p.at}}
		if item, ok := written[key]; ok {
			m.key.Range, m.written, m.at = rangeIn(p.at.File, item.KeyExpr.Range()), item.ValueExpr, rangeIn(p.at.File, item.ValueExpr.Range())
		}
		members = append(members, m)
	}
	return members
}

func (b *block) constant(p part, mayNest bool) Constant {
	const mostBits = 1100 // past any FLOAT64, and short of a number that would take long to spell
	switch t := p.value.Type(); {
	case p.value.IsNull():
		return Constant{}
	case t == cty.Number:
		number := p.value.AsBigFloat()
		if exponent := number.MantExp(nil); !number.IsInf() && max(exponent, -exponent) <= mostBits {
			return Constant{NumberConstant, number.Text('f', -1)}
		}
		b.fail(p.at, "this number is out of every warehouse's range")
	case t == cty.Bool || t == cty.String:
		text, ok := asText(p.value)
		if !ok {
			b.fail(p.at, "text cannot hold a NUL character")
		} else if t == cty.Bool {
			return Constant{BoolConstant, text}
		}
		return Constant{TextConstant, text}
	case mayNest:
		text, err := ctyjson.SimpleJSONValue{Value: p.value}.MarshalJSON()
		if err != nil {
			b.fail(p.at, "%v", err)
		}
		return Constant{NestedConstant, string(text)}
	default:
		b.fail(p.at, "this must be one number, text, true or false")
	}
	return Constant{Kind: TextConstant}
}

func (b *block) expectedRows() (rows []ExpectedRow) {
	const usage = "expect is a list of rows, each with its columns by name, as in expect = [{ n = 0 }]"
	whole, ok := b.part("expect")
	if !ok {
		return nil
	}
	if !whole.isList() {
		b.fail(whole.at, usage)
		return nil
	}
	for _, item := range whole.items() {
		if !item.isMap() || item.value.LengthInt() == 0 {
			b.fail(item.at, usage)
			continue
		}
		row, seen := ExpectedRow{Range: item.at}, nameSet{}
		for _, m := range item.members() {
			b.claim(seen, b.language.foldColumn(m.key.Text), "the column "+m.key.Text, m.key.Range)
			row.Columns, row.Values = append(row.Columns, m.key.Text), append(row.Values, b.constant(m.part, true))
		}
		if len(rows) > 0 && !slices.Equal(row.Columns, rows[0].Columns) {
			b.fail(item.at, "each row needs the columns of the first (%s); write null for no value", strings.Join(rows[0].Columns, ", "))
			continue
		}
		rows = append(rows, row)
	}
	return rows
}

func (b *block) columnName(p part) (Reference, bool) {
	text, ok := asText(p.value)
	if ok = ok && strings.TrimSpace(text) != ""; !ok {
		b.fail(p.at, "this must be the name of a column, in quotes")
	}
	return Reference{text, p.at}, ok
}

func (b *block) listed(whole part, usage string) []part {
	if !whole.isList() {
		b.fail(whole.at, "write this as a list, as in %s", usage)
		return nil
	}
	return whole.items()
}

// forEachColumn reads a map from columns to what is asserted of each. read reports whether the value is well formed.
func (b *block) forEachColumn(whole part, usage string, read func(value part, a *Assertion) bool) (assertions []Assertion) {
	if !whole.isMap() {
		b.fail(whole.at, "write this as a map, as in %s", usage)
		return nil
	}
	for _, m := range whole.members() {
		if a := (Assertion{Columns: []Reference{m.key}, Range: m.at}); read(m.part, &a) {
			assertions = append(assertions, a)
		} else {
			b.fail(m.at, "write this as in %s", usage)
		}
	}
	return assertions
}

func decodeUnique(b *block, whole part) (assertions []Assertion) {
	for _, key := range b.listed(whole, `unique = [["id"], ["tenant", "email"]]`) {
		columns := []part{key} // a bare name is a key of one column
		if key.isList() && key.value.LengthInt() > 0 {
			columns = key.items()
		}
		a := Assertion{Range: key.at}
		for _, column := range columns {
			if name, ok := b.columnName(column); ok {
				a.Columns = append(a.Columns, name)
			}
		}
		if len(a.Columns) == len(columns) {
			assertions = append(assertions, a)
		}
	}
	return assertions
}

func decodeNotNull(b *block, whole part) (assertions []Assertion) {
	for _, column := range b.listed(whole, `not_null = ["email"]`) {
		if name, ok := b.columnName(column); ok {
			assertions = append(assertions, Assertion{Columns: []Reference{name}, Range: column.at})
		}
	}
	return assertions
}

func decodeBetween(b *block, whole part) []Assertion {
	return b.forEachColumn(whole, "between = { age = [0, 150] }, with null for at most one bound", func(value part, a *Assertion) bool {
		if !value.isList() || value.value.LengthInt() != 2 {
			return false
		}
		bounds := value.items()
		low, high := b.constant(bounds[0], false), b.constant(bounds[1], false)
		if low.Kind == NumberConstant && high.Kind == NumberConstant && bounds[0].value.GreaterThan(bounds[1].value).True() {
			b.fail(value.at, "no value is between %s and %s; put the lower bound first", low.Text, high.Text)
		}
		a.Values = []Constant{low, high}
		return low.Kind != NullConstant || high.Kind != NullConstant
	})
}

func decodeOneOf(b *block, whole part) []Assertion {
	return b.forEachColumn(whole, `one_of = { state = ["trial", "paid"] }`, func(value part, a *Assertion) bool {
		if !value.isList() {
			return false
		}
		for _, item := range value.items() {
			// NULL passes anyway, and in a list it would make SQL's NOT IN pass everything.
			if choice := b.constant(item, false); choice.Kind != NullConstant {
				a.Values = append(a.Values, choice)
			}
		}
		return len(a.Values) > 0
	})
}

func decodeReferences(b *block, whole part) []Assertion {
	return b.forEachColumn(whole, `references = { plan_id = "raw.plans.id" }`, func(value part, a *Assertion) bool {
		text, _ := asText(value.value)
		name, err := b.project.Warehouse.ParseName(text)
		a.Target = Reference{text, value.at}
		return err == nil && strings.Contains(strings.Trim(name.Object, "."), ".")
	})
}

func decodeFresh(b *block, whole part) []Assertion {
	var members []member
	if whole.isMap() {
		members = whole.members()
	}
	if len(members) != 2 || members[0].key.Text != "column" || members[1].key.Text != "within" {
		b.fail(whole.at, `write this as in fresh = { column = "updated_at", within = "24h" }`)
		return nil
	}
	column, ok := b.columnName(members[0].part)
	text, _ := asText(members[1].value)
	within, err := ParseDuration(text)
	if err != nil {
		b.fail(members[1].at, "%v", err)
	}
	if !ok || err != nil {
		return nil
	}
	return []Assertion{{Columns: []Reference{column}, Within: within, Range: whole.at}}
}

func decodeMinRows(b *block, whole part) []Assertion {
	a := Assertion{Range: whole.at}
	if gocty.FromCtyValue(whole.value, &a.Rows) != nil || a.Rows < 0 {
		b.fail(whole.at, "min_rows is a whole number, as in min_rows = 1")
		return nil
	}
	return []Assertion{a}
}
