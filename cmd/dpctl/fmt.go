package main

import (
	"bytes"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/render"
	"github.com/dpctl/dpctl/schema"
)

func (a *app) fmtCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "fmt",
		Short:   "Lay out the project's HCL files in the standard way",
		Example: "  dpctl fmt\n  dpctl fmt --check",
		Args:    cobra.NoArgs,
	}
	output := formatFlag(command)
	check := command.Flags().Bool("check", false, "change nothing, and exit 3 if a file would change")
	command.RunE = func(*cobra.Command, []string) error {
		w, err := a.openWorkspace()
		if err != nil {
			return err
		}
		changed, findings := schema.Format(w.root.FS())
		var written []string
		for _, file := range changed {
			if *check {
				findings = append(findings, schema.Diagnostic{
					Rule: "unformatted", Severity: schema.Error, Message: "the file is not formatted; run dpctl fmt",
					Range: schema.Range{File: &schema.File{Path: file.Path}},
				})
			} else if err := w.rewrite(file); err != nil {
				return err
			} else {
				written = append(written, file.Path)
			}
		}

		if output.value == formatJSON {
			report := render.NewFindingsReport(findings.Sorted())
			report.Files = written
			return exitFor(findings, render.JSON(os.Stdout, report))
		}
		return exitFor(findings, printTo(os.Stdout, func(p *render.Printer) {
			p.Findings(findings.Sorted(), w.shownDir, true)
			for _, name := range written {
				p.Line(render.Plain, "Formatted %s", path.Join(w.shownDir, name))
			}
		}))
	}
	return command
}

// rewrite replaces a file's text, and keeps its line endings so that only the changed lines show in a diff.
func (w *workspace) rewrite(file *schema.File) error {
	old, err := w.root.ReadFile(file.Path)
	if err != nil {
		return err
	}
	text := file.Text
	if bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return w.root.WriteFile(file.Path, []byte(text), 0o666)
}
