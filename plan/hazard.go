package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dpctl/dpctl/schema"
)

// Hazard is a way in which a change can lose data. Apply changes nothing until each one is allowed.
type Hazard struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Allowed bool   `json:"allowed"`
}

func (d *draft) hazard(kind schema.HazardKind, target, format string, args ...any) {
	d.Hazards = append(d.Hazards, Hazard{ID: string(kind) + ":" + target, Message: fmt.Sprintf(format, args...)})
}

func (p *planner) markConsent(plan *Plan) {
	allowed := map[schema.HazardID]bool{}
	for _, id := range p.Allow {
		allowed[id] = true
	}
	for _, allow := range p.Project.Allows {
		if id, err := p.dialect.ParseHazard(allow.Hazard); err == nil {
			allowed[id] = true
		}
	}
	for _, c := range plan.Changes {
		for i, hazard := range c.Hazards {
			id, err := p.dialect.ParseHazard(hazard.ID)
			c.Hazards[i].Allowed = err == nil && allowed[id]
		}
	}
}

// Hazards returns each hazard of the plan once, those that lack consent first.
func (p *Plan) Hazards() []Hazard {
	var hazards []Hazard
	for _, c := range p.Changes {
		hazards = append(hazards, c.Hazards...)
	}
	slices.SortStableFunc(hazards, func(a, b Hazard) int {
		if a.Allowed != b.Allowed {
			if a.Allowed {
				return 1
			}
			return -1
		}
		return cmp.Compare(a.ID, b.ID)
	})
	return slices.CompactFunc(hazards, func(a, b Hazard) bool { return a.ID == b.ID })
}

// Unallowed returns the hazards that lack consent.
func (p *Plan) Unallowed() []Hazard {
	return slices.DeleteFunc(p.Hazards(), func(h Hazard) bool { return h.Allowed })
}
