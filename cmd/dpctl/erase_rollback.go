package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/erase"
	"github.com/dpctl/dpctl/internal/render"
)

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
