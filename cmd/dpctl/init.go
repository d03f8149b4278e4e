package main

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/render"
	"github.com/dpctl/dpctl/internal/scaffold"
	"github.com/dpctl/dpctl/schema"
)

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write a small working project",
		Example: "  dpctl init\n  dpctl init --dialect bigquery warehouse",
		Args:    cobra.MaximumNArgs(1),
	}
	output := formatFlag(command)
	dialect := command.Flags().String("dialect", string(schema.Postgres), "postgres or bigquery")
	command.RunE = func(_ *cobra.Command, args []string) error {
		chosen := schema.Dialect(strings.ToLower(*dialect))
		if _, known := services[chosen]; !known {
			return fmt.Errorf("--dialect is postgres or bigquery, not %q", *dialect)
		}
		shown := cmp.Or(filepath.Join(append([]string{a.startDir}, args...)...), ".")
		dir, err := filepath.Abs(shown)
		if err != nil {
			return err
		}
		files, err := scaffold.Project(dir, chosen)
		if err != nil {
			return err
		}
		if err := scaffold.Write(shown, files); err != nil {
			return err
		}

		report := render.NewFindingsReport(nil)
		for _, f := range files {
			report.Files = append(report.Files, f.Path)
		}
		if output.value == formatJSON {
			return render.JSON(os.Stdout, report)
		}
		return printTo(os.Stdout, func(p *render.Printer) {
			for _, name := range report.Files {
				p.Line(render.Plain, "Wrote %s", path.Join(shown, name))
			}
			p.Blank()
			p.Line(render.Bold, "Next, in that folder: %s", nextSteps[chosen])
		})
	}
	return command
}

var nextSteps = map[schema.Dialect]string{
	schema.Postgres: "dpctl lint, then dpctl apply --local",
	schema.BigQuery: "dpctl lint, then dpctl plan --var project=YOUR-PROJECT",
}
