package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dpctl/dpctl/plan"
)

// Origin says where a column's personal data comes from.
func Origin(s plan.Spread) string {
	if len(s.Path) < 2 {
		return "declared pii"
	}
	const ends = 3
	steps := s.Path[:len(s.Path)-1]
	if len(steps) > 2*ends+1 {
		steps = slices.Concat(steps[:ends], []string{fmt.Sprintf("%d more", len(steps)-2*ends)}, steps[len(steps)-ends:])
	}
	return strings.Join(steps, " → ")
}

func (p *Printer) spread(spread []plan.Spread) {
	if len(spread) == 0 {
		return
	}
	const most = 40
	p.Line(Bold, "Personal data spreads")
	for _, s := range spread[:min(len(spread), most)] {
		style := Plain
		if !s.Covered {
			style = Red
		}
		p.Line(style, "  %s %s.%s: %s", s.Kind, s.Object, s.Column, s.Erasure)
		if len(s.Path) > 1 {
			p.Line(Faint, "      from %s", Origin(s))
		}
	}
	if len(spread) > most {
		p.Line(Faint, "  and %d more. --format json lists them.", len(spread)-most)
	}
	p.Blank()
}
