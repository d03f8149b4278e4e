package planning

import (
	"context"

	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/plan"
)

// Resolved fills in the snapshot, and the graph as resolved against it, for work that needs no plan.
// What an earlier snapshot in the input holds is not read again.
func Resolved(ctx context.Context, w Warehouse, in plan.Input) (_ plan.Input, err error) {
	in.Graph = lineage.Analyze(in.Project)
	scope := plan.Scope(in.Project, in.Graph)
	scope.Known = in.Snapshot
	if in.Snapshot, err = w.Snapshot(ctx, scope); err != nil {
		return in, err
	}
	in.Graph = plan.Resolve(in)
	return in, nil
}
