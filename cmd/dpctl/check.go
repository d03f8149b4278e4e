package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/alert"
	"github.com/dpctl/dpctl/internal/monitor"
)

const formatJUnit = "junit"

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "check [NAME...]",
		Short:   "Find broken views, bad data and overdue jobs in the warehouse",
		Example: "  dpctl check\n  dpctl check users mart.revenue\n  dpctl check --format junit > checks.xml",
	}
	output := formatFlag(command, formatJUnit)
	timeout := command.Flags().Duration("timeout", 5*time.Minute, "stop each query after this long")
	rows := command.Flags().Int("rows", 5, "show up to `N` failing rows for each result")
	command.RunE = func(command *cobra.Command, names []string) error {
		const mostRows, longestLockWait = 1000, 10 * time.Second
		switch {
		case *timeout <= 0:
			return errors.New("--timeout must be more than zero, as in --timeout 90s")
		case *rows < 0 || *rows > mostRows:
			return errors.New("--rows must be from 0 to 1000")
		}
		p, err := a.load()
		if err != nil {
			return err
		}
		if p.diagnostics.HasErrors() {
			notify("Nothing was checked: until these errors are mended, dpctl cannot tell what the project declares.")
			if output.value == formatJUnit {
				return exitFor(p.diagnostics, monitor.Unloadable(p.diagnostics).WriteJUnit(os.Stdout, p.Warehouse))
			}
			return p.reportFindings(p.diagnostics, output, false)
		}
		request := monitor.Request{Project: p.Project, SQL: services[p.Warehouse.Dialect].sql, Names: names, Timeout: *timeout, Rows: *rows, Now: a.now()}
		if err := request.Validate(); err != nil {
			return err
		}

		ctx, stop := interruptible(command.Context())
		defer stop()
		a.lockTimeout = min(*timeout, longestLockWait)
		w, closeAll, err := a.connect(ctx, p)
		if err != nil {
			p.alertUnreachable(ctx)
			return err
		}
		defer closeAll()
		report, err := monitor.Run(ctx, w, request)
		if err != nil {
			p.alertUnreachable(ctx)
			return err
		}
		err = p.printChecks(report, output)
		if unsent := alertChannel(p.Warehouse).Update(ctx, w, report.Conditions(), report.Retired); unsent != nil {
			notify("dpctl: " + unsent.Error())
		}
		if err == nil && report.Blocks() {
			return exitFindings
		}
		return err
	}
	return command
}

func (p *project) alertUnreachable(ctx context.Context) {
	if ctx.Err() != nil {
		return // it was interrupted, which says nothing of the warehouse
	}
	if unsent := alertChannel(p.Warehouse).Update(ctx, nil, []alert.Condition{monitor.Unreachable()}, nil); unsent != nil {
		notify("dpctl: " + unsent.Error())
	}
}

func (p *project) printChecks(report *monitor.Report, output *format) error {
	switch output.value {
	case formatJSON:
		return report.WriteJSON(os.Stdout)
	case formatJUnit:
		return report.WriteJUnit(os.Stdout, p.Warehouse)
	}
	return printTo(os.Stdout, report.Print)
}
