package preview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dpctl/dpctl/internal/render"
)

// PrintDiff writes each object's counts, and the columns that differ.
func PrintDiff(out *render.Printer, differences []Difference) {
	if len(differences) == 0 {
		out.Line(render.Plain, "No view or table has changed SQL.")
		return
	}
	for _, d := range differences {
		if d.Skipped != "" {
			out.Line(render.Red, "%s: not compared: %s", d.Object, d.Skipped)
			continue
		}
		matched := " (no unique key, so a changed row is one removed and one added)"
		if len(d.Key) > 0 {
			matched = fmt.Sprintf(", %d changed (by %s)", d.Changed, strings.Join(d.Key, ", "))
		}
		out.Line(render.Bold, "%s: %d → %d rows, %d added, %d removed%s", d.Object, d.Before, d.After, d.Added, d.Removed, matched)
		if d.Before+d.After == 0 {
			out.Line(render.Yellow, "  The sample gives no rows, so it shows nothing of this change. Try more --rows, or --where.")
		}
		rows := [][]string{{"", "column", "changed", "nulls", "distinct", "range", "mean"}}
		for _, s := range d.Columns {
			rows = append(rows, []string{"", s.Name + s.fate(), strconv.Itoa(s.Changed),
				s.show(func(p *Profile) string { return strconv.Itoa(p.Nulls) }), s.show(func(p *Profile) string { return strconv.Itoa(p.Distinct) }),
				s.show((*Profile).span), s.show((*Profile).mean)})
		}
		if len(rows) > 1 {
			printTable(out, rows)
		}
	}
	out.Blank()
	out.Line(render.Yellow, "These counts are of a sample. A change to other rows does not show here.")
}

func (s Shift) fate() string {
	switch {
	case s.Before == nil:
		return " (new)"
	case s.After == nil:
		return " (removed)"
	}
	return ""
}

func (s Shift) show(figure func(*Profile) string) string {
	var figures []string
	for _, p := range []*Profile{s.Before, s.After} {
		if p != nil {
			figures = append(figures, figure(p))
		}
	}
	return strings.Join(slices.Compact(figures), " → ")
}

func (p *Profile) span() string {
	switch {
	case p.Masked:
		return mask
	case p.Min == nil:
		return ""
	}
	return shorten(*p.Min) + " to " + shorten(*p.Max)
}

func (p *Profile) mean() string {
	if p.Mean == nil {
		return ""
	}
	return strconv.FormatFloat(*p.Mean, 'g', 7, 64)
}

func bars(counts []int) string {
	heights := []rune("·▁▂▃▄▅▆▇█")
	drawn := make([]rune, len(counts))
	for i, n := range counts {
		most := slices.Max(counts)
		drawn[i] = heights[(n*(len(heights)-1)+most-1)/most]
	}
	return string(drawn)
}
