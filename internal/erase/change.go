package erase

import (
	"context"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/dpctl/dpctl/internal/catalog"
)

// tablesAtOnce keeps well within BigQuery's limits on concurrent DML.
const tablesAtOnce = 4

// takeSteps changes and verifies each table. Those that no foreign key ties together go side by side.
func (r *run) takeSteps(ctx context.Context) error {
	// A trigger can reach any table, so then the tables go one by one, and all are verified again at the end.
	hasTriggers := len(r.request.Triggers) > 0
	failures, done := make([]error, len(r.steps)), make([]chan struct{}, len(r.steps))
	slots := make(chan struct{}, tablesAtOnce)
	var running conc.WaitGroup
	for i, s := range r.steps {
		done[i] = make(chan struct{})
		running.Go(func() {
			defer close(done[i])
			for j, earlier := range r.steps[:i] {
				if hasTriggers || r.related(s, earlier) {
					<-done[j]
				}
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			if !s.failed {
				s.failed = true // so that after a panic, no parent cascades into its rows
				failures[i] = r.take(ctx, s)
				s.failed = failures[i] != nil
			}
		})
	}
	running.Wait()

	for i, s := range r.steps {
		if hasTriggers && !s.failed {
			failures[i] = r.verify(ctx, s)
		}
		if err := r.setAside(stopAt(s.Object, failures[i])); err != nil {
			return err
		}
	}
	return nil
}

// related reports whether two steps are on one table, on a table and its heir, or on the two ends of a foreign key.
func (r *run) related(a, b *step) bool {
	pointsAt := func(child, parent *step) bool {
		return slices.ContainsFunc(parent.pointers, func(k catalog.ForeignKey) bool { return k.Child == child.Object })
	}
	return a.Object == b.Object || a.leavesTo(b) || b.leavesTo(a) || pointsAt(a, b) || pointsAt(b, a)
}

// take verifies at once, which keeps a parent from cascading into rows that a trigger or a late write left behind.
func (r *run) take(ctx context.Context, s *step) error {
	if i := slices.IndexFunc(s.after, func(earlier *step) bool { return earlier.failed }); i >= 0 {
		return stop("%s waits for %s", s.Object, s.after[i].Object)
	}
	rows, err := r.change(ctx, s)
	if err != nil {
		return err
	}
	if rows > 0 {
		r.Progress(fmt.Sprintf("%s %s: %d rows", actionOf(s.Erasure), s.Object, rows))
	}
	return r.verify(ctx, s)
}

// verify asks the warehouse itself whether anything is left.
func (r *run) verify(ctx context.Context, s *step) error {
	left, err := r.count(ctx, s.target.Table+" AS t WHERE "+and(r.SQL.EveryPartition(s.target, "t"), r.outstanding(s)))
	if err == nil && left > 0 {
		return stop("%s: %d rows still match after the change; a trigger or a rule kept them, or they arrived meanwhile", s.Object, left)
	}
	return err
}
