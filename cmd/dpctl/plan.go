package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/sourcegraph/conc"
	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/apply"
	"github.com/dpctl/dpctl/internal/planning"
	"github.com/dpctl/dpctl/internal/preview"
	"github.com/dpctl/dpctl/internal/render"
	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/plan"
	"github.com/dpctl/dpctl/schema"
)

// planFlags are the flags that plan and apply share.
type planFlags struct {
	output         *format
	allow, rebuild []string
	baseline       string
	skipValidation bool
}

func newPlanFlags(command *cobra.Command) *planFlags {
	f, flags := &planFlags{output: formatFlag(command)}, command.Flags()
	flags.StringArrayVar(&f.allow, "allow", nil, "consent to the hazard with this `ID`")
	flags.StringArrayVar(&f.rebuild, "rebuild", nil, "drop and create this `VIEW` rather than replace it in place")
	flags.StringVar(&f.baseline, "baseline", "", "ignore the lint findings that this `FILE` lists")
	flags.BoolVar(&f.skipValidation, "skip-validation", false, "go on when SQL fails its dry run")
	return f
}

func (a *app) planInput(p *project) plan.Input {
	return plan.Input{Project: p.Project, Rules: services[p.Warehouse.Dialect].rules(), Now: a.now(), Folder: p.checkout.Folder}
}

func (a *app) planRequest(p *project, f *planFlags) (request planning.Request, err error) {
	request.Input = a.planInput(p)
	request.SkipValidation = f.skipValidation
	for _, text := range f.allow {
		id, err := p.Warehouse.Dialect.ParseHazard(text)
		if err != nil {
			return request, fmt.Errorf("--allow: %w", err)
		}
		request.Allow = append(request.Allow, id)
	}
	for _, text := range f.rebuild {
		name, _ := p.Warehouse.ParseName(text) // a malformed name is no view either
		if o := p.Object(name); o == nil || o.Kind != schema.KindView {
			return request, fmt.Errorf("--rebuild: the project declares no view %q", text)
		}
		request.Rebuild = append(request.Rebuild, name)
	}
	request.Baseline, err = readBaseline(f.baseline)
	return request, err
}

// unplannable stands in for the plan of a project whose HCL has errors, where a missing block would look removed.
func (p *project) unplannable() *planning.Result {
	return &planning.Result{Input: plan.Input{Project: p.Project}, Plan: &plan.Plan{Findings: p.lint(nil)}}
}

func (p *project) printPlan(result *planning.Result, output *format) error {
	if output.value == formatJSON {
		return render.JSON(os.Stdout, render.NewPlanReport(result.Input, result.Plan))
	}
	return printTo(os.Stdout, func(out *render.Printer) { out.Plan(result.Plan, p.shownDir) })
}

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "plan",
		Short:   "Show what apply would change, without writing anything",
		Example: "  dpctl plan --local\n  dpctl plan --offline --base origin/main\n  dpctl plan --out plan.json && dpctl apply plan.json --yes",
		Args:    cobra.NoArgs,
	}
	flags := newPlanFlags(command)
	out := command.Flags().String("out", "", "save the plan to a `FILE` for apply")
	base := command.Flags().String("base", "", "tell this branch's changes, since it left `REF`, from drift")
	offline := command.Flags().Bool("offline", false, "compare with --base alone, with no connection")
	detailed := command.Flags().Bool("detailed-exitcode", false, "exit 2 when changes are pending")
	comment := command.Flags().Bool("comment", false, "in GitHub Actions, post the plan on the pull request")
	diff := command.Flags().Bool("diff", false, "add to the comment what the branch does to a sample of the data")
	command.RunE = func(command *cobra.Command, _ []string) error {
		switch {
		case *diff && (!*comment || *base == "" || *offline):
			return errors.New("--diff needs --comment, --base REF and a connection; on a terminal, use dpctl diff --base REF")
		case *offline && *base == "":
			return errors.New("--offline needs something to compare with; add --base REF, such as --base origin/main")
		case *offline && *out != "":
			return errors.New("an offline plan has not seen the warehouse, so it cannot be saved for apply; use --format json to keep it")
		}
		p, err := a.load()
		if err != nil && *comment {
			return errors.Join(err, cmp.Or(p, a.missingProject()).commentOnPlan(command.Context(), nil))
		}
		if err != nil {
			return err
		}
		result, err := a.makePlan(command, p, flags, *base, *offline)
		if err != nil && *comment && !errors.Is(err, context.Canceled) {
			return errors.Join(err, p.commentOnPlan(command.Context(), nil))
		}
		if err != nil {
			return err
		}
		if err := p.printPlan(result, flags.output); err != nil {
			return err
		}
		if *out != "" {
			if err := savePlan(*out, result); err != nil {
				return err
			}
		}
		if *comment {
			var data []preview.Difference
			if *diff && !p.diagnostics.HasErrors() {
				data, err = a.diffForPlan(command.Context(), *base, flags.output)
			}
			if err := errors.Join(err, p.commentOnPlan(command.Context(), result, data...)); err != nil {
				return err
			}
		}
		switch {
		case apply.Permit(result.Plan) != nil:
			return exitFindings
		case *detailed && len(result.Plan.Changes) > 0:
			return exitPending
		}
		return nil
	}
	return command
}

func (a *app) makePlan(command *cobra.Command, p *project, flags *planFlags, baseRef string, offline bool) (*planning.Result, error) {
	if p.diagnostics.HasErrors() {
		return p.unplannable(), nil
	}
	request, err := a.planRequest(p, flags)
	if err != nil {
		return nil, err
	}
	var branch *planning.Result
	var doubt schema.Diagnostics
	if baseRef != "" {
		// Two graphs grow at once. Collecting less often saves a tenth of the time, for some 40% more memory.
		const lazyCollection = 400
		defer debug.SetGCPercent(debug.SetGCPercent(lazyCollection))
		var base *schema.Project
		var loading conc.WaitGroup // reading from git leaves a core idle
		loading.Go(func() { base, doubt, err = a.loadBase(p, baseRef) })
		analysed := request
		analysed.Graph = lineage.Analyze(p.Project)
		if loading.Wait(); err != nil {
			return nil, err
		}
		branch = planning.Offline(base, analysed)
	}

	result := branch
	if !offline {
		if result, err = a.planConnected(command.Context(), p, request); err != nil {
			return nil, err
		}
		if branch != nil && doubt == nil {
			result.Plan.SeparateDrift(branch.Plan)
		}
	}
	result.Plan.Findings = append(doubt, result.Plan.Findings...)
	return result, nil
}

func (a *app) planConnected(ctx context.Context, p *project, request planning.Request) (*planning.Result, error) {
	ctx, stop := interruptible(ctx)
	defer stop()
	w, closeAll, err := a.connect(ctx, p)
	if err != nil {
		return nil, err
	}
	defer closeAll()
	request.ValidateNew = true
	return planning.Connected(ctx, w, request)
}

func savePlan(name string, result *planning.Result) error {
	var saved bytes.Buffer
	if err := render.JSON(&saved, render.NewPlanReport(result.Input, result.Plan)); err != nil {
		return err
	}
	return os.WriteFile(name, saved.Bytes(), 0o666)
}
