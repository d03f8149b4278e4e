package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/coverage"
	"github.com/dpctl/dpctl/internal/render"
	"github.com/dpctl/dpctl/lineage"
)

func (a *app) eraseCoverageCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "coverage",
		Short:   "Map where personal data is stored and how it is erased, with no connection",
		Example: "  dpctl erase coverage\n  dpctl erase coverage --format csv > coverage.csv",
		Args:    cobra.NoArgs,
	}
	output := formatFlag(command, "csv", "markdown")
	command.RunE = func(*cobra.Command, []string) error {
		p, err := a.load()
		if err != nil {
			return err
		}
		if p.diagnostics.HasErrors() {
			return p.reportFindings(p.diagnostics, output, true)
		}
		report := coverage.Make(p.Project, lineage.Analyze(p.Project))
		switch output.value {
		case formatJSON:
			err = render.JSON(os.Stdout, report)
		case "csv":
			err = report.WriteCSV(os.Stdout)
		case "markdown":
			err = report.WriteMarkdown(os.Stdout)
		default:
			err = printTo(os.Stdout, func(out *render.Printer) { report.Print(out, p.shownDir) })
		}
		if err == nil && !report.Complete {
			return exitFindings
		}
		return err
	}
	return command
}
