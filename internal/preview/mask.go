package preview

import (
	"context"
	"slices"
	"strings"

	"github.com/dpctl/dpctl/internal/catalog"
	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/plan"
	"github.com/dpctl/dpctl/schema"
)

const mask = "***"

// mayShow reports whether lineage shows that a column holds no personal data, or the user asked to see it anyway.
func (s *Sampler) mayShow(ctx context.Context, in plan.Input, object schema.Name, name string) bool {
	if s.functions == nil {
		s.functions = new(catalog.NewFunctions(in.Project.Warehouse.Dialect, s.SQL, func(query string) ([][]string, error) { return catalog.Rows(ctx, s.Warehouse, query) }))
	}
	ref := lineage.ColumnRef{Object: object, Column: name}
	column := columnOf(in, ref)
	return s.ShowPII || column != nil && !column.PII && s.isTraced(in, ref, map[lineage.ColumnRef]bool{})
}

// ProtectStages masks whatever shares a source with a column that an object's own blocks mark as pii, since a step of
// its SQL can hold those values under any name.
func (s *Sampler) ProtectStages(in plan.Input, name schema.Name) {
	for _, block := range in.Project.Object(name).Columns {
		if !block.PII {
			continue
		}
		marked := columnOf(in, lineage.ColumnRef{Object: name, Column: block.Name})
		if marked == nil || !marked.Complete || len(marked.From) == 0 {
			s.hidesAll = true
			return
		}
		for _, from := range marked.From {
			if source := columnOf(in, from); source != nil {
				s.personal = append(s.personal, lineage.ColumnRef{Object: from.Object, Column: source.Name})
			}
		}
	}
}

// isTraced reports whether all that flows into a column comes from blocks, where someone could have marked it as pii.
func (s *Sampler) isTraced(in plan.Input, ref lineage.ColumnRef, seen map[lineage.ColumnRef]bool) bool {
	if seen[ref] {
		return true // any doubt about it ends the search
	}
	seen[ref] = true
	object, column := in.Project.Object(ref.Object), columnOf(in, ref)
	if object == nil || column == nil || s.hidesAll || slices.Contains(s.personal, lineage.ColumnRef{Object: ref.Object, Column: column.Name}) {
		return false
	}
	if slices.ContainsFunc(object.Columns, func(block *schema.Column) bool { return block.NotPII != "" && block.Name == column.Name }) {
		return true
	}
	// Lineage does not say which output a function gives, so all that are computed are in doubt.
	if !column.Unchanged && s.functions.CallsUnknown(in.Graph.Node(ref.Object)) {
		return false
	}
	return column.Complete && !slices.ContainsFunc(column.From, func(from lineage.ColumnRef) bool { return !s.isTraced(in, from, seen) })
}

// columnOf returns a column, or the one that holds a field.
func columnOf(in plan.Input, ref lineage.ColumnRef) *lineage.Column {
	node, fold := in.Graph.Node(ref.Object), in.Project.Warehouse.Dialect.FoldColumn
	if node == nil {
		return nil
	}
	outermost, _, _ := strings.Cut(ref.Column, ".")
	for _, name := range []string{ref.Column, outermost} {
		if i := slices.IndexFunc(node.Columns, func(c lineage.Column) bool { return fold(c.Name) == fold(name) }); i >= 0 {
			return &node.Columns[i]
		}
	}
	return nil
}
