package main

import (
	"context"
	"os"

	"github.com/dpctl/dpctl/apply"
	"github.com/dpctl/dpctl/internal/alert"
	"github.com/dpctl/dpctl/internal/render"
	"github.com/dpctl/dpctl/internal/usage"
	"github.com/dpctl/dpctl/plan"
)

// announceRetirements tells the people whom this apply's retirements concern. Nothing here fails the apply.
func (r *applyRun) announceRetirements(ctx context.Context, w connection) {
	if ctx.Err() != nil {
		return // the next apply finds them retiring, and announces them
	}
	estate := usage.Estate{Project: r.project.Project, Graph: r.result.Graph, Snapshot: r.result.Snapshot}
	var notices []usage.Notice
	for i, c := range r.result.Plan.Changes {
		if c.Action == plan.Retire && r.outcomes[i].Status == apply.Done {
			notices = append(notices, estate.NoticeOf(c.Object, *c.Write.Expires))
		}
	}
	if len(notices) > 0 {
		if err := estate.FindPeople(ctx, w, notices, r.now()); err != nil {
			notify("Cannot tell who created or last read what is retiring: " + err.Error())
		}
		stream := os.Stdout
		if r.output.value == formatJSON {
			stream = os.Stderr
		}
		_ = printTo(stream, func(out *render.Printer) { usage.PrintNotices(out, notices) }) // the outcomes, which follow, report a broken stream
	}

	// The channel knows which of these it has sent. One that it has not is from an apply that was killed, or had no webhook.
	for _, earlier := range r.result.Plan.Retiring {
		if !earlier.Kept {
			notices = append(notices, estate.NoticeOf(earlier.Object, earlier.Expires))
		}
	}
	if len(notices) == 0 {
		return
	}
	conditions := make([]alert.Condition, len(notices))
	for i, n := range notices {
		conditions[i] = n.Condition()
	}
	if err := alertChannel(r.project.Warehouse).Update(ctx, w, conditions, nil); err != nil {
		notify("dpctl: " + err.Error())
	}
}
