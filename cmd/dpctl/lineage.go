package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/render"
	"github.com/dpctl/dpctl/internal/trace"
	"github.com/dpctl/dpctl/lineage"
)

func (a *app) lineageCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "lineage [NAME]",
		Short:   "Show what an object or a column is made from, and what is made from it",
		Example: "  dpctl lineage mart.revenue --up\n  dpctl lineage raw.users.email --down\n  dpctl lineage --format mermaid",
		Args:    cobra.MaximumNArgs(1),
	}
	output := formatFlag(command, "mermaid", "dot")
	up := command.Flags().Bool("up", false, "only towards sources")
	down := command.Flags().Bool("down", false, "only towards readers")
	command.RunE = func(_ *cobra.Command, args []string) error {
		p, err := a.load()
		if err != nil {
			return err
		}
		if p.diagnostics.HasErrors() {
			return p.reportFindings(p.diagnostics, output, true)
		}
		if !*up && !*down {
			*up, *down = true, true
		}
		tracer := trace.Tracer{Graph: lineage.Analyze(p.Project), Warehouse: p.Warehouse}
		var starts []trace.Item
		if len(args) == 1 {
			item, err := tracer.Find(args[0])
			if err != nil {
				return err
			}
			starts = []trace.Item{item}
		} else {
			for _, node := range tracer.Graph.Nodes {
				starts = append(starts, trace.Item{Object: node.Name})
			}
		}

		part := tracer.Around(starts, *up || len(args) == 0, *down)
		switch output.value {
		case formatJSON:
			return render.JSON(os.Stdout, render.NewLineageReport(tracer.Graph, part))
		case "mermaid":
			_, err = io.WriteString(os.Stdout, render.Mermaid(tracer.Graph, part))
			return err
		case "dot":
			_, err = io.WriteString(os.Stdout, render.DOT(tracer.Graph, part))
			return err
		}
		return printTo(os.Stdout, func(out *render.Printer) {
			if len(args) == 0 {
				out.Overview(tracer, part.Items)
				return
			}
			if *up {
				out.Tree(tracer, "Upstream", starts[0], tracer.Up)
			}
			if *up && *down {
				out.Blank()
			}
			if *down {
				out.Tree(tracer, "Downstream", starts[0], tracer.Down)
			}
		})
	}
	return command
}
