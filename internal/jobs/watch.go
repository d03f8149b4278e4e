package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dpctl/dpctl/internal/alert"
	"github.com/dpctl/dpctl/schema"
)

// Watcher records a job's run and alerts on it. Nothing that goes wrong here stops or fails the job.
type Watcher struct {
	Job     *schema.Job
	Channel alert.Channel
	// Connect is called for each record, so that no session stays open while the job runs.
	Connect func(context.Context) (store Store, closeStore func(), err error)
	Now     func() time.Time
	Warn    func(string)
}

// patience bounds each visit to the warehouse, and so the time by which dpctl can outlast the job.
const patience = 45 * time.Second

// Watch does the work, which gives an exit code and the end of its output, and returns that code.
func (w Watcher) Watch(ctx context.Context, work func() (code int, tail string)) int {
	run, began := NewRun(w.Job.Name, w.Now()), time.Now()
	finished, watched := make(chan struct{}), make(chan struct{})
	go func(started Run) {
		defer close(watched)
		w.report(ctx, &started, nil)
		if limit := w.Job.MaxDuration; limit.Value > 0 {
			select {
			case <-finished:
			case <-time.After(limit.Value - time.Since(began)):
				w.report(ctx, nil, []alert.Condition{w.overrun(true, "it is still running after "+limit.Text)})
			}
		}
	}(run)

	code, tail := work()
	run.ExitCode, run.Finished = code, run.Started.Add(time.Since(began))
	close(finished)
	<-watched

	took := run.Duration().Round(time.Second).String()
	outcome := alert.Condition{Key: "run:" + w.Job.Name, Title: "job " + w.Job.Name, Owners: w.Job.Owners, Failing: code != 0, Detail: tail}
	if outcome.Reason = "it succeeded in " + took; code != 0 {
		outcome.Reason = fmt.Sprintf("it exited with %d after %s", code, took)
	}
	conditions := []alert.Condition{outcome}
	// A run that failed early says nothing of whether the job is fast again.
	if slow := w.Job.MaxDuration.Value > 0 && run.Duration() > w.Job.MaxDuration.Value; slow || code == 0 {
		conditions = append(conditions, w.overrun(slow, "it took "+took))
	}
	w.report(ctx, &run, conditions)
	return code
}

func (w Watcher) overrun(failing bool, reason string) alert.Condition {
	return alert.Condition{Key: "run-time:" + w.Job.Name, Title: "the duration of job " + w.Job.Name, Owners: w.Job.Owners, Failing: failing, Reason: reason}
}

func (w Watcher) report(ctx context.Context, run *Run, conditions []alert.Condition) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	store, closeStore, err := w.Connect(limited)
	if err == nil {
		defer closeStore()
		if run != nil {
			err = Record(limited, store, w.Channel.Warehouse, *run)
		}
	}
	if err != nil && run != nil {
		w.Warn("dpctl: cannot record the run of " + w.Job.Name + ": " + err.Error())
	}
	if conditions == nil {
		return
	}
	if errors.Is(limited.Err(), context.DeadlineExceeded) {
		store = nil
	}
	alerting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := w.Channel.Update(alerting, store, conditions, nil); err != nil {
		w.Warn("dpctl: " + err.Error())
	}
}
