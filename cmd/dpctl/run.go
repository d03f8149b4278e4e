package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/alert"
	"github.com/dpctl/dpctl/internal/jobs"
	"github.com/dpctl/dpctl/schema"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "run JOB -- COMMAND...",
		Short:   "Run a batch job, record how it went, and alert if it fails or overruns",
		Example: "  dpctl run daily_sync -- ./sync.sh --full",
		RunE: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("name the job, and then its command after --, as in: dpctl run daily_sync -- ./sync.sh")
			}
			// A write to a closed output then fails, and does not end dpctl. Unlike ignoring it, this is not inherited.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			code := a.watcherOf(args[0]).Watch(command.Context(), func() (int, string) { return jobs.Execute(args[1:]) })
			if code != 0 {
				return exitCode(code)
			}
			return nil
		},
	}
}

// watcherOf does what it can with the project as it finds it. A mistake in HCL is no reason to miss a night's load.
func (a *app) watcherOf(name string) jobs.Watcher {
	watcher := jobs.Watcher{Job: &schema.Job{Name: name}, Now: a.now, Warn: notify}
	p, err := a.load()
	if err == nil && (p.Warehouse.Dialect == "" || p.Warehouse.Name == "") {
		err = errors.New("the project's warehouse block has errors; see dpctl lint")
	}
	if err != nil {
		watcher.Channel = alertChannel(schema.Warehouse{Name: "unknown project"})
		watcher.Connect = func(context.Context) (jobs.Store, func(), error) { return nil, nil, err }
		return watcher
	}

	watcher.Channel = alertChannel(p.Warehouse)
	watcher.Connect = func(ctx context.Context) (jobs.Store, func(), error) { return a.connect(ctx, p) }
	if i := slices.IndexFunc(p.Jobs, func(job *schema.Job) bool { return job.Name == name }); i >= 0 {
		watcher.Job = p.Jobs[i]
		return watcher
	}
	var names []string
	for _, job := range p.Jobs {
		names = append(names, job.Name)
	}
	notify("dpctl: no block declares the job " + name + ", so nothing notices if it stops running." + schema.DidYouMean(name, names))
	return watcher
}

func alertChannel(w schema.Warehouse) alert.Channel {
	return alert.Channel{Webhook: os.Getenv("DPCTL_SLACK_WEBHOOK"), Warehouse: w}
}
