package lint

import (
	"slices"

	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
)

// ErasureGaps returns all that would make an erasure miss personal data or fail, whatever the lint block, its
// waivers or a baseline say.
func ErasureGaps(project *schema.Project, graph *lineage.Graph) schema.Diagnostics {
	p := &pass{Input: Input{Project: project, Graph: graph}, rule: Rule{Name: "pii-not-erased", Severity: schema.Error}}
	for _, o := range project.Objects {
		for _, c := range graph.Node(o.Name).Columns {
			covers := func(e *schema.Erasure) bool {
				return e.Object == o.Name && (len(e.Mask) == 0 || slices.ContainsFunc(e.Mask, func(m schema.Mask) bool { return m.Column == c.Name }))
			}
			if c.PII && o.Kind != schema.KindView && !slices.ContainsFunc(project.Erasures, covers) {
				p.report(o.Name.String(), c.Name, o.Range, "%s.%s holds personal data, and no erasure block covers it", o.Name, c.Name)
			}
		}
	}
	return p.findings.Sorted()
}
