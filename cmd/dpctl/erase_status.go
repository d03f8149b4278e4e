package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/erase"
	"github.com/dpctl/dpctl/internal/render"
)

// statusReport is the JSON output of erase status.
type statusReport struct {
	FormatVersion int           `json:"format_version"`
	Requests      []agedReceipt `json:"requests"`
}

type agedReceipt struct {
	*erase.Receipt
	AgeDays int `json:"age_days"`
}

func (a *app) eraseStatusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "status [ID]",
		Short:   "List erasure requests and their age, or show one's receipt",
		Example: "  dpctl erase status\n  dpctl erase status 20300131-k3x7qa",
		Args:    cobra.MaximumNArgs(1),
	}
	output := formatFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.connected(command.Context(), output, func(ctx context.Context, p *project, w connection) error {
			if len(args) == 1 {
				request, err := a.eraser(p, w).Find(ctx, args[0])
				if err != nil {
					return err
				}
				return reportReceipt(&request.Receipt, output, nil)
			}
			all, err := a.eraser(p, w).Requests(ctx)
			if err != nil {
				return err
			}
			if output.value != formatJSON {
				return printTo(os.Stdout, func(out *render.Printer) { erase.PrintList(out, all, a.now()) })
			}
			report := statusReport{FormatVersion: render.FormatVersion, Requests: []agedReceipt{}}
			for _, r := range all {
				report.Requests = append(report.Requests, agedReceipt{&r.Receipt, r.AgeInDays(a.now())})
			}
			return render.JSON(os.Stdout, report)
		})
	}
	return command
}
