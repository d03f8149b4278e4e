package plan

import (
	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
)

// hasSQLToValidate reports whether a node is a check with SQL of its own. The warehouse keeps no record of checks,
// so any of them may be new.
func hasSQLToValidate(node *lineage.Node) bool { return node.Check != nil && node.Query != "" }

// reportInvalidChecks reports the checks whose SQL the warehouse refused.
func (p *planner) reportInvalidChecks() {
	for _, node := range p.Graph.Nodes {
		if refusal := p.DryRuns[node.Name].Invalid; node.Check != nil && refusal != "" {
			d := &draft{Change: Change{Object: node.Name, Range: node.Check.Range}}
			p.report(d, schema.Error, RuleInvalidSQL, "the warehouse refuses the SQL of the check %s: %s", node.Check.Name, refusal)
		}
	}
}
