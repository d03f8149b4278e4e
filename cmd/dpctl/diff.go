package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/planning"
	"github.com/dpctl/dpctl/internal/preview"
	"github.com/dpctl/dpctl/internal/render"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "diff --base REF",
		Short:   "Show what this branch does to the data, on a sample",
		Example: "  dpctl diff --base origin/main",
		Args:    cobra.NoArgs,
	}
	output, sample := formatFlag(command), newSampleFlags(command)
	base := command.Flags().String("base", "", "compare with the project where this branch left `REF`")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *base == "" {
			return errors.New("diff needs something to compare with; add --base REF, such as --base origin/main")
		}
		return a.connected(command.Context(), output, func(ctx context.Context, p *project, w connection) error {
			differences, err := a.diffData(ctx, p, w, sample, *base)
			if err != nil {
				return err
			}
			if output.value == formatJSON {
				err = render.JSON(os.Stdout, struct {
					FormatVersion int                  `json:"format_version"`
					Objects       []preview.Difference `json:"objects"`
				}{render.FormatVersion, differences})
			} else {
				err = printTo(os.Stdout, func(out *render.Printer) { preview.PrintDiff(out, differences) })
			}
			if err == nil && slices.ContainsFunc(differences, func(d preview.Difference) bool { return d.Skipped != "" }) {
				return exitFindings
			}
			return err
		})
	}
	return command
}

func (a *app) diffData(ctx context.Context, p *project, w connection, sample *sampleFlags, ref string) ([]preview.Difference, error) {
	earlier, doubt, err := a.loadBase(p, ref)
	if err != nil {
		return nil, err
	}
	if doubt != nil {
		return nil, fmt.Errorf("cannot compare the data: %s", doubt[0].Message)
	}
	head, err := planning.Resolved(ctx, w, a.planInput(p))
	if err != nil {
		return nil, err
	}
	base := head
	base.Project = earlier
	if base, err = planning.Resolved(ctx, w, base); err != nil {
		return nil, err
	}
	sampler, err := sample.sampler(head, w)
	if err != nil {
		return nil, err
	}
	return sampler.Diff(ctx, base, head)
}

// diffForPlan logs counts alone, since all who can read a repository can read the logs of its workflows.
func (a *app) diffForPlan(ctx context.Context, ref string, output *format) (differences []preview.Difference, err error) {
	err = a.connected(ctx, output, func(ctx context.Context, p *project, w connection) (err error) {
		differences, err = a.diffData(ctx, p, w, defaultSample(), ref)
		return err
	})
	for _, d := range differences {
		if d.Skipped != "" {
			notify(fmt.Sprintf("The data of %s was not compared: %s", d.Object, d.Skipped))
		}
	}
	return differences, err
}
