package plan

import (
	"slices"

	"github.com/dpctl/dpctl/schema"
)

// Verdict says whether something stops working.
type Verdict string

// The verdicts. Unknown is never to be read as No.
const (
	Yes     Verdict = "yes"
	Unknown Verdict = "unknown"
	No      Verdict = "no"
)

// Impact is what a plan means for one object or dashboard downstream of its changes.
type Impact struct {
	Object schema.Name `json:"object"`
	// Kind is the type of its block, or for what no block declares, "undeclared view" and the like.
	Kind   string  `json:"kind"`
	Breaks Verdict `json:"breaks"`
	Reason string  `json:"reason,omitempty"` // why it breaks, or why that is unknown
	// Causes are the changed objects upstream of it, up to 20. Via are those that it reads directly, changed or affected.
	Causes []schema.Name `json:"causes"`
	Via    []schema.Name `json:"via"`
	// Uses are the affected columns that it needs, in a filter or a join too. Columns are its outputs made from them.
	Uses    []string `json:"uses"`
	Columns []string `json:"columns"`
	Owners  []string `json:"owners"`
	URL     string   `json:"url,omitempty"` // of a dashboard
}

// Count returns how much of the impact has a verdict.
func (p *Plan) Count(verdict Verdict) int {
	return len(slices.DeleteFunc(slices.Clone(p.Impact), func(i Impact) bool { return i.Breaks != verdict }))
}
