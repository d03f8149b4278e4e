// Package planning gathers what a plan needs from a warehouse, which the pure plan package cannot do itself.
package planning

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/lint"
	"github.com/dpctl/dpctl/plan"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// Warehouse is what planning reads from.
type Warehouse interface {
	Snapshot(context.Context, warehouse.Scope) (*warehouse.Snapshot, error)
	DryRun(ctx context.Context, queries []string) ([]warehouse.DryRun, error)
}

// Request says what to plan. Its Input lacks the graph, the snapshot and the dry runs.
type Request struct {
	plan.Input
	Baseline *lint.Baseline
	// ValidateNew has new views dry-run too. An apply is about to find out anyway.
	ValidateNew bool
	// SkipValidation treats SQL that fails its dry run as unchecked, in case a stand-in was at fault.
	SkipValidation bool
}

// Result is a plan with all that it was made from. The plan's findings include lint's.
type Result struct {
	plan.Input
	Plan *plan.Plan
}

// Connected plans against a live warehouse. It writes nothing.
func Connected(ctx context.Context, w Warehouse, request Request) (*Result, error) {
	in := request.Input
	if err := readWarehouse(ctx, w, &in); err != nil {
		return nil, err
	}
	in.Graph = plan.Resolve(in)

	findings := lint.Run(lint.Input{Project: in.Project, Graph: in.Graph, Connected: true, Baseline: request.Baseline})
	var err error
	in.DryRuns, err = plan.DryRuns(in, request.ValidateNew, func(queries []string) ([]warehouse.DryRun, error) {
		answers, err := w.DryRun(ctx, queries)
		for i, answer := range answers {
			if answer.Invalid != "" && request.SkipValidation {
				answers[i] = warehouse.DryRun{Unknown: answer.Invalid}
			}
		}
		return answers, err
	})
	if err != nil {
		return nil, err
	}
	return finish(in, findings), nil
}

// readWarehouse fills in the offline graph and the snapshot.
func readWarehouse(ctx context.Context, w Warehouse, in *plan.Input) (err error) {
	declared := plan.Scope(in.Project, nil)
	var group errgroup.Group
	group.Go(func() (err error) {
		in.Snapshot, err = w.Snapshot(ctx, declared)
		return err
	})
	in.Graph = lineage.Analyze(in.Project)
	if err := group.Wait(); err != nil {
		return err
	}

	scope := plan.Scope(in.Project, in.Graph)
	scope.Known, scope.Readers = in.Snapshot, plan.NeedsReaders(*in)
	if scope.Readers || len(scope.Objects) > len(declared.Objects) {
		in.Snapshot, err = w.Snapshot(ctx, scope)
	}
	return err
}

func finish(in plan.Input, lintFindings schema.Diagnostics) *Result {
	made := plan.Make(in)
	// Where lint has pointed at the very place, the warehouse's word on the same SQL adds nothing.
	faulty := map[string]bool{}
	for _, finding := range lintFindings {
		faulty[finding.Object] = faulty[finding.Object] || finding.Severity == schema.Error
	}
	for _, finding := range made.Findings {
		faulty[finding.Object] = faulty[finding.Object] || finding.Severity == schema.Error && finding.Rule == plan.RuleMissing
	}
	made.Findings = slices.DeleteFunc(made.Findings, func(d schema.Diagnostic) bool { return d.Rule == plan.RuleInvalidSQL && faulty[d.Object] })
	made.Findings = append(made.Findings, lintFindings...).Sorted()
	return &Result{Input: in, Plan: made}
}
