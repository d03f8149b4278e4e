package main

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/render"
	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/lint"
	"github.com/dpctl/dpctl/schema"
)

func (a *app) lintCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "lint",
		Short:   "Find mistakes in HCL and SQL, offline",
		Example: "  dpctl lint\n  dpctl lint --format github\n  dpctl lint --baseline baseline.json --update-baseline",
		Args:    cobra.NoArgs,
	}
	output := formatFlag(command, "github", "sarif")
	baselineFile := command.Flags().String("baseline", "", "report only the findings that this `FILE` does not list")
	update := command.Flags().Bool("update-baseline", false, "write today's findings to the baseline first")
	all := command.Flags().Bool("all", false, "show every warning, not only the first few of each rule")
	listRules := command.Flags().Bool("rules", false, "list the rules instead")
	command.RunE = func(*cobra.Command, []string) error {
		if *listRules {
			return printRules()
		}
		p, err := a.load()
		if err != nil {
			return err
		}
		if *update {
			if err := p.writeBaseline(*baselineFile); err != nil {
				return err
			}
		}
		baseline, err := readBaseline(*baselineFile)
		if err != nil {
			return err
		}
		return p.reportFindings(p.lint(baseline), output, *all)
	}
	return command
}

// lint returns the findings of loading, and those of the rules unless a syntax error would mislead them.
func (p *project) lint(baseline *lint.Baseline) schema.Diagnostics {
	if p.Warehouse.Dialect == "" || slices.ContainsFunc(p.diagnostics, func(d schema.Diagnostic) bool { return d.Rule == schema.RuleHCLSyntax }) {
		return p.diagnostics
	}
	findings := lint.Run(lint.Input{Project: p.Project, Graph: lineage.Analyze(p.Project), Baseline: baseline})
	return append(findings, p.diagnostics...).Sorted()
}

func (p *project) writeBaseline(name string) error {
	if name == "" {
		return errors.New("--update-baseline needs --baseline FILE")
	}
	if p.diagnostics.HasErrors() {
		return nil // the rules saw only a part of the project, and the errors are about to be shown
	}
	notify("Wrote " + name)
	return os.WriteFile(name, lint.NewBaseline(p.lint(nil)).Bytes(), 0o666)
}

func (p *project) reportFindings(findings schema.Diagnostics, output *format, all bool) error {
	switch output.value {
	case formatJSON:
		return exitFor(findings, render.JSON(os.Stdout, render.NewFindingsReport(findings)))
	case "github":
		return exitFor(findings, render.Annotations(os.Stdout, findings, p.checkout.Folder))
	case "sarif":
		return exitFor(findings, render.SARIF(os.Stdout, findings, p.checkout.Folder))
	}
	return exitFor(findings, printTo(os.Stdout, func(out *render.Printer) {
		out.Findings(findings, p.shownDir, all)
		out.Line(render.Bold, "%s in %s.", render.Tally(findings), render.Count(len(p.Objects), "object"))
	}))
}

// exitFor returns the error of writing a report, or else the exit code that its findings call for.
func exitFor(findings schema.Diagnostics, err error) error {
	if err == nil && findings.HasErrors() {
		return exitFindings
	}
	return err
}

func printRules() error {
	return printTo(os.Stdout, func(p *render.Printer) {
		for _, rule := range lint.Rules() {
			p.Print(render.Bold, "%-22s", rule.Name)
			p.Line(render.Plain, "%-9s%s", rule.Severity, rule.Summary)
		}
	})
}
