package review

import (
	"strings"

	"github.com/dpctl/dpctl/internal/render"
)

func spreadSection(p Planned, _ medium) section {
	rows := make([]string, len(p.Plan.Spread))
	for i, s := range p.Plan.Spread {
		covered := "yes: "
		if !s.Covered {
			covered = "**no**: "
		}
		rows[i] = row(string(s.Kind)+" "+cell(s.Object.String()+"."+s.Column), cell(render.Origin(s)), covered+cell(s.Erasure))
	}
	return section{title: counted("Personal data spreads", len(rows)), risk: true, head: tableHead("Newly in", "From", "Covered"), items: rows}
}

// Table returns a Markdown table whose cells stay text, whatever they hold.
func Table(titles []string, rows [][]string) string {
	var table strings.Builder
	table.WriteString(tableHead(titles...))
	for _, texts := range rows {
		shown := make([]string, len(texts))
		for i, text := range texts {
			shown[i] = span(barsInCell.Replace(strings.TrimSpace(render.Clean(text))))
		}
		table.WriteString(row(shown...))
	}
	return table.String()
}
