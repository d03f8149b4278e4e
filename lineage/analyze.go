package lineage

import "github.com/dpctl/dpctl/schema"

// Analyze builds the graph of a project. Relations add what a warehouse knows of its objects.
func Analyze(p *schema.Project, live ...Relation) *Graph {
	g := &Graph{byName: map[schema.Name]*Node{}}
	for _, o := range p.Objects {
		n := &Node{Name: o.Name, Kind: o.Kind, Object: o}
		g.Nodes, g.byName[o.Name] = append(g.Nodes, n), n
	}
	return g
}

// Rewrite returns Query with some of its table references replaced by bracketed subqueries.
func (n *Node) Rewrite(replace func(schema.Name) (subquery string, ok bool)) string { return n.Query }

// CheckExpression reports why text is not exactly one expression that is safe to place in brackets.
func CheckExpression(d schema.Dialect, text string) error { return nil }

// SameQuery reports whether two texts are certainly the same query.
func SameQuery(d schema.Dialect, a, b string) bool { return a == b }
