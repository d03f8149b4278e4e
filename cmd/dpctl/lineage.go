package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/planning"
	"github.com/dpctl/dpctl/internal/publish"
	"github.com/dpctl/dpctl/internal/render"
	"github.com/dpctl/dpctl/internal/trace"
	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/plan"
)

func (a *app) lineageCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "lineage [NAME]",
		Short:   "Show what an object or a column is made from, and what is made from it",
		Example: "  dpctl lineage mart.revenue --up\n  dpctl lineage raw.users.email --down\n  dpctl lineage --format mermaid\n  dpctl lineage --publish",
		Args:    cobra.MaximumNArgs(1),
	}
	output := formatFlag(command, "mermaid", "dot")
	up := command.Flags().Bool("up", false, "only towards sources")
	down := command.Flags().Bool("down", false, "only towards readers")
	toTable := command.Flags().Bool("publish", false, "write every edge to a table in the warehouse's dpctl dataset")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *toTable {
			if len(args) > 0 || *up || *down || output.value != formatText && output.value != formatJSON {
				return errors.New("--publish writes the whole graph to a table; leave out the name, --up, --down and a diagram's format")
			}
			return a.publishLineage(command.Context(), output)
		}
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

		if unread := tracer.MayReadAnything(); len(args) == 1 && *down && len(unread) > 0 {
			notify(fmt.Sprintf("There may be more downstream: it is not known what is read by %s, such as %s.", render.Count(len(unread), "object"), unread[0]))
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

func (a *app) publishLineage(ctx context.Context, output *format) error {
	return a.connected(ctx, output, func(ctx context.Context, p *project, w connection) error {
		in, err := planning.Resolved(ctx, w, plan.Input{Project: p.Project, Rules: services[p.Warehouse.Dialect].rules(), Now: a.now()})
		if err != nil {
			return err
		}
		report, err := publish.Lineage(ctx, w, p.Project, in.Graph)
		if err != nil {
			return err
		}
		if output.value == formatJSON {
			return render.JSON(os.Stdout, report)
		}
		return printTo(os.Stdout, report.Print)
	})
}
