package monitor

import (
	"slices"
	"strings"

	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// mayShow reports whether lineage proves that a column, or a field, holds no personal data.
func (c *catalog) mayShow(object schema.Name, path string) bool {
	column := c.columnOf(c.live.Node(object), path)
	return column != nil && !column.PII && c.isTraced(lineage.ColumnRef{Object: object, Column: path}, map[lineage.ColumnRef]bool{})
}

// isTraced reports whether all that flows into a column comes from blocks, where someone could have marked it as pii.
func (c *catalog) isTraced(ref lineage.ColumnRef, seen map[lineage.ColumnRef]bool) bool {
	if seen[ref] {
		return true // any doubt about it ends the search
	}
	seen[ref] = true
	node, declared := c.live.Node(ref.Object), c.declared.Node(ref.Object)
	column := c.columnOf(node, ref.Column)
	// A column that another tool added may be a personal one under a new name.
	if column == nil || declared == nil || declared.ColumnsKnown && c.columnOf(declared, ref.Column) == nil || c.hasDrifted(declared) {
		return false
	}
	if o := node.Object; o != nil && slices.ContainsFunc(o.Columns, func(block *schema.Column) bool { return block.NotPII != "" && c.within(ref.Column, block.Name) }) {
		return true
	}
	// Lineage does not say which output a function gives, so all that are computed are in doubt.
	if !column.Unchanged && c.functions.CallsUnknown(node) {
		return false
	}
	return column.Complete && !slices.ContainsFunc(column.From, func(from lineage.ColumnRef) bool { return !c.isTraced(from, seen) })
}

// hasDrifted reports whether a view runs other SQL than that which its lineage comes from.
func (c *catalog) hasDrifted(node *lineage.Node) bool {
	live := c.Objects[node.Name]
	return node.Kind == schema.KindView && (live == nil || live.SQL != node.Query && !lineage.SameQuery(c.dialect, live.SQL, node.Query))
}

// columnOf returns the column or the field at a path. Where lineage does not see inside a value, it gives that value.
func (c *catalog) columnOf(node *lineage.Node, path string) (column *lineage.Column) {
	if node == nil {
		return nil
	}
	columns, names := node.Columns, strings.Split(path, ".")
	if slices.ContainsFunc(columns, func(column lineage.Column) bool { return column.Name == path }) {
		names = []string{path}
	}
	for _, name := range names {
		i := slices.IndexFunc(columns, func(column lineage.Column) bool { return c.sameName(column.Name, name) })
		if i < 0 {
			break
		}
		column, columns = &columns[i], columns[i].Fields
	}
	return column
}

const (
	mask        = "***"
	longestCell = 200
)

// newSample is the one way by which a row's values leave this package.
func newSample(columns []string, shown []bool, rows [][]warehouse.Value) *Sample {
	if len(rows) == 0 {
		return nil
	}
	s := &Sample{Columns: columns}
	for i, name := range columns {
		if !shown[i] {
			s.Masked = append(s.Masked, name)
		}
	}
	for _, row := range rows {
		cells := make([]*string, len(columns))
		for i, value := range row[:len(columns)] {
			switch {
			case value.Null:
			case !shown[i]:
				cells[i] = new(mask)
			case len(value.Text) > longestCell:
				cells[i] = new(strings.ToValidUTF8(value.Text[:longestCell], "") + "…")
			default:
				cells[i] = &value.Text
			}
		}
		s.Rows = append(s.Rows, cells)
	}
	return s
}
