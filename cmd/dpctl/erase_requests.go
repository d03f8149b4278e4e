package main

import (
	"context"
	"errors"
	"os"
	"slices"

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

// onRequest builds a command that works on one stored request, under the lock. Naming its id is the consent.
func (a *app) onRequest(command *cobra.Command, work func(context.Context, *project, *erase.Eraser, *erase.Request, *format) error) *cobra.Command {
	output := formatFlag(command)
	command.Flags().BoolP("yes", "y", false, "accepted for symmetry; this never asks")
	command.Args = cobra.ExactArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.connected(command.Context(), output, func(ctx context.Context, p *project, w connection) error {
			release, err := w.Lock(ctx)
			if err != nil {
				return err
			}
			defer release()
			e := a.eraser(p, w)
			request, err := e.Find(ctx, args[0])
			if err != nil {
				return err
			}
			return work(ctx, p, e, request, output)
		})
	}
	return command
}

// rollbackReport is the JSON output of erase rollback.
type rollbackReport struct {
	FormatVersion int              `json:"format_version"`
	ID            string           `json:"id"`
	Status        erase.Status     `json:"status"`
	Tables        []erase.Restored `json:"tables"`
	Causes        []string         `json:"causes,omitempty"`
}

func (a *app) eraseRollbackCommand() *cobra.Command {
	command := &cobra.Command{Use: "rollback ID", Short: "Put a request's rows back, without undoing later writes", Example: "  dpctl erase rollback 20300131-k3x7qa"}
	return a.onRequest(command, func(ctx context.Context, _ *project, e *erase.Eraser, request *erase.Request, output *format) error {
		tables, causes, err := e.Rollback(ctx, request)
		if err != nil {
			return reportReceipt(nil, output, err)
		}
		if output.value == formatJSON {
			err = render.JSON(os.Stdout, rollbackReport{render.FormatVersion, request.ID, request.Status, append([]erase.Restored{}, tables...), causes})
		} else {
			err = printTo(os.Stdout, func(out *render.Printer) {
				for _, t := range tables {
					out.Line(render.Plain, "%s: %s", t.Object, t.Describe())
				}
				for _, cause := range causes {
					out.Line(render.Red, "! %s", cause)
				}
				out.Line(render.Bold, "%s is %s. Another rollback tries whatever is left in its backups.", request.ID, request.Status)
			})
		}
		if err == nil && (causes != nil || slices.ContainsFunc(tables, func(t erase.Restored) bool { return t.Conflicts > 0 })) {
			return exitFindings
		}
		return err
	})
}

func (a *app) eraseFinalizeCommand() *cobra.Command {
	command := &cobra.Command{Use: "finalize ID", Short: "Destroy a request's backups and raw keys", Example: "  dpctl erase finalize 20300131-k3x7qa"}
	compact := command.Flags().Bool("compact", false, "on PostgreSQL, also rewrite the changed tables so that the old bytes go; this locks them")
	return a.onRequest(command, func(ctx context.Context, p *project, e *erase.Eraser, request *erase.Request, output *format) error {
		err := checkCompact(p, *compact)
		if err == nil && *compact {
			err = e.CompactTables(ctx, &request.Receipt)
		}
		if err == nil {
			err = e.Finalize(ctx, request)
		}
		if err != nil {
			return reportReceipt(nil, output, err)
		}
		return reportReceipt(&request.Receipt, output, nil)
	})
}

func (a *app) eraseReplayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "replay",
		Short:   "Erase again whoever a reload has brought back",
		Example: "  dpctl erase replay --dry-run\n  dpctl erase replay --yes",
		Args:    cobra.NoArgs,
	}
	output, consent, who := formatFlag(command), newConsentFlags(command), newOrderFlags(command, false)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.connected(command.Context(), output, func(ctx context.Context, p *project, w connection) error {
			var whole *erase.Receipt
			subjects := []string{who.subject}
			if who.subject == "" && len(p.Subjects) > 1 {
				subjects = nil
				for _, s := range p.Subjects {
					subjects = append(subjects, s.Name)
				}
			}
			for _, who.subject = range subjects {
				receipt, err := a.eraseWithConsent(ctx, p, w, output, consent, func() (erase.Order, error) {
					order, err := who.order(p)
					order.Replay, order.FromSQL = true, false
					return order, err
				})
				if whole = whole.With(receipt); err != nil {
					return reportReceipt(whole, output, err)
				}
			}
			return reportReceipt(whole, output, nil)
		})
	}
	return command
}

// forgetReport is the JSON output of erase forget.
type forgetReport struct {
	FormatVersion int   `json:"format_version"`
	Entries       int64 `json:"entries"`
}

func (a *app) eraseForgetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "forget",
		Short:   "Take people who have signed up again out of the ledger, so that no replay erases them",
		Example: "  dpctl erase forget --subject user --requests returned.csv",
		Args:    cobra.NoArgs,
	}
	output, who := formatFlag(command), &orderFlags{}
	command.Flags().StringVar(&who.subject, "subject", "", "the subject's `NAME`, if the project has more than one")
	command.Flags().StringVar(&who.requests, "requests", "", "a CSV `FILE` whose header names keys, or - for standard input")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.connected(command.Context(), output, func(ctx context.Context, p *project, w connection) error {
			order, err := who.order(p)
			if err == nil && order.File == nil {
				err = errors.New("name the people in --requests FILE")
			}
			var entries int64
			if err == nil {
				entries, err = locked(ctx, w, func() (int64, error) { return a.eraser(p, w).Forget(ctx, order) })
			}
			switch {
			case err != nil:
				return reportReceipt(nil, output, err)
			case output.value == formatJSON:
				return render.JSON(os.Stdout, forgetReport{render.FormatVersion, entries})
			}
			return printTo(os.Stdout, func(out *render.Printer) { out.Line(render.Bold, "Took %d entries out of the ledger.", entries) })
		})
	}
	return command
}
