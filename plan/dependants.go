package plan

import (
	"slices"

	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// freeDependants deals with whatever the server binds to a column or a view that the plan drops or retypes.
// A declared view lets go and is defined again, a retiring one is dropped, and anything else is a refusal.
func (p *planner) freeDependants() {
	queue := slices.Clone(p.subjects)
	for ; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if s.live == nil {
			continue
		}
		for _, dependant := range s.live.Dependants {
			if cause := p.obstructed(s, dependant); cause != "" {
				if next := p.free(s, dependant, cause); next != nil {
					queue = append(queue, next)
				}
			}
		}
	}
}

// dropsView reports whether the live view goes, if only for a moment.
func (s *subject) dropsView() bool {
	return slices.Contains([]warehouse.Operation{warehouse.Create, warehouse.Rebuild, warehouse.Drop}, s.Write.Operation)
}

// obstructed returns the change that a dependant stands in the way of, in words, or "".
func (p *planner) obstructed(s *subject, dependant warehouse.Dependant) string {
	if s.Write.Operation == warehouse.Rebuild {
		return "rebuild " + s.Object.String()
	}
	if s.dropsView() {
		return "drop the view " + s.Object.String()
	}
	for _, c := range s.Write.Columns {
		binds := slices.ContainsFunc(dependant.Columns, func(name string) bool { return p.currentName(s, name) == c.Path[0] })
		if binds && c.Operation == warehouse.DropColumn {
			return "drop " + s.Object.String() + "." + c.Path[0]
		}
		if binds && c.Operation == warehouse.RetypeColumn {
			return "retype " + s.Object.String() + "." + c.Path[0]
		}
	}
	return ""
}

// free gets one dependant out of the way. It returns the dependant if that must now be dropped in its turn.
func (p *planner) free(s *subject, dependant warehouse.Dependant, cause string) *subject {
	other := p.byName[dependant.View]
	switch {
	case dependant.Attached:
		p.checkAttached(s, dependant)
	case dependant.View == schema.Name{}:
		p.refuse(&s.draft, "cannot %s: %s depends on it, and dpctl drops nothing that it does not own; remove that first", cause, dependant.What)
	case other != nil && (other.dropsView() || other.Write.Operation == warehouse.Reattach):
	case other != nil && other.want != nil && other.want.Managed():
		if other.skipped {
			return nil // it has its own refusal
		}
		if other.Write.Operation == warehouse.Alter {
			other.explain("Defined again, in order to %s.", cause)
		}
		if p.redefineView(other, warehouse.Reattach); other.dropsView() {
			return other
		}
	case other != nil && other.want == nil && p.isLeaving(other):
		p.dropNow(other, cause)
		return other
	default:
		p.obstacles[dependant.View] = s.Object.String()
		p.refuse(&s.draft, "cannot %s: the view %s depends on it and is not declared as a view here; declare it, retire it, or change it first",
			cause, dependant.View)
	}
	return nil
}

// checkAttached looks at an index, a constraint or a trigger of the object itself.
func (p *planner) checkAttached(s *subject, attached warehouse.Dependant) {
	if s.Write.Operation == warehouse.Rebuild && s.node.ColumnsKnown {
		for _, name := range attached.Columns {
			if !slices.ContainsFunc(s.node.Columns, func(c lineage.Column) bool { return c.Name == name }) {
				p.refuse(&s.draft, "cannot rebuild %s without the column %s: %s uses it; drop that first", s.Object, name, attached.What)
			}
		}
	}
	for i, hazard := range s.Hazards {
		drops := func(column string) bool {
			return hazard.ID == string(schema.DropColumn)+":"+s.Object.String()+"."+column
		}
		if slices.ContainsFunc(attached.Columns, drops) {
			s.Hazards[i].Message += " The " + attached.What + " goes with it."
		}
	}
}
