package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/importer"
	"github.com/dpctl/dpctl/internal/render"
)

// importReport is the JSON output of import.
type importReport struct {
	FormatVersion int `json:"format_version"`
	*importer.Report
}

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "import [DATASET...]",
		Short:   "Write blocks for what a warehouse or a dbt project already has",
		Example: "  dpctl import raw mart\n  dpctl import --sources stripe\n  dpctl import --dbt target/manifest.json\n  dpctl import --checks checks.yml",
	}
	output := formatFlag(command)
	sources := command.Flags().Bool("sources", false, "declare the objects as sources, which other tools own")
	manifest := command.Flags().String("dbt", "", "read this dbt `MANIFEST` instead of the warehouse")
	checks := command.Flags().String("checks", "", "convert this `YAML` list of checks instead")
	command.RunE = func(command *cobra.Command, datasets []string) error {
		switch {
		case *manifest != "" && len(datasets) > 0:
			return errors.New("--dbt imports a whole manifest and takes no datasets; import those with another command")
		case *checks != "" && (*manifest != "" || len(datasets) > 0 || *sources):
			return errors.New("--checks imports one file and nothing else; import the rest with another command")
		case *manifest == "" && *checks == "" && len(datasets) == 0:
			return errors.New("name the datasets to import, as in dpctl import raw mart, or give --dbt MANIFEST or --checks YAML")
		}
		p, err := a.load()
		if err != nil {
			return err
		}
		if p.diagnostics.HasErrors() {
			notify("Nothing was imported: until these errors are mended, dpctl cannot tell what the project declares.")
			return p.reportFindings(p.diagnostics, output, false)
		}
		var found *importer.Import
		if *manifest != "" {
			found, err = p.importManifest(*manifest)
		} else if *checks != "" {
			found, err = p.importChecks(*checks)
		} else {
			found, err = a.importDatasets(command.Context(), p, datasets, *sources)
		}
		if err != nil {
			return err
		}
		report, err := found.Write(p.root)
		if err != nil {
			return err
		}
		if output.value == formatJSON {
			return render.JSON(os.Stdout, importReport{render.FormatVersion, report})
		}
		return printTo(os.Stdout, func(out *render.Printer) { report.Print(out, p.shownDir) })
	}
	return command
}

func (p *project) importManifest(name string) (*importer.Import, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%w; dbt compile writes the manifest to target/manifest.json", err)
	}
	defer func() { _ = file.Close() }()
	found, err := importer.FromDBT(p.Project, file)
	if err != nil {
		return nil, fmt.Errorf("cannot import %s: %w", name, err)
	}
	return found, nil
}

func (p *project) importChecks(name string) (*importer.Import, error) {
	file, err := readUserFile(name)
	if err != nil {
		return nil, err
	}
	return importer.FromChecks(p.Project, name, file.Text)
}

func (a *app) importDatasets(ctx context.Context, p *project, datasets []string, sources bool) (found *importer.Import, err error) {
	request := importer.Request{Datasets: datasets, Sources: sources, Rules: services[p.Warehouse.Dialect].rules(), Now: a.now(), Progress: notify}
	err = a.withConnection(ctx, p, func(ctx context.Context, w connection) (err error) {
		found, err = importer.FromWarehouse(ctx, p.Project, w, request)
		return err
	})
	return found, err
}
