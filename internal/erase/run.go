package erase

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dpctl/dpctl/internal/erase/requests"
	"github.com/dpctl/dpctl/lint"
	"github.com/dpctl/dpctl/schema"
)

// Order says whom to erase. Whoever an unfinished request of the same kind holds is always included.
type Order struct {
	Subject *schema.Subject
	// The people are those in File, those that the subject's SQL lists, or those in the ledger. With none, it only resumes.
	File             *requests.File
	FromSQL, Replay  bool
	MaxRows          int64    // 0 for no limit
	ShownRows        *int64   // what a person agreed to, if one was asked
	AllowShared      []string // keys whose other holders may be erased too
	Preview, Compact bool
}

// run is one attempt at a request.
type run struct {
	*Eraser
	Order
	request    *Request
	resumed    bool
	stored     []*Request // as they were when the run began
	generation string     // tells this run's people and tables from those of earlier ones
	keys       *keysTable
	gave       []string // the keys that this run's file or query has columns for
	// replayed is the ledger that a replay starts from, and secret is its key.
	replayed source
	secret   string

	blocks   []*schema.Erasure
	mappings []*mapping
	steps    []*step
	causes   []string // why the request will stay unfinished
}

// Erase carries out an order, or with Preview only shows it. The receipt's status says how it went, and an error
// means that dpctl could not do the job at all.
func (e *Eraser) Erase(ctx context.Context, order Order) (_ *Receipt, err error) {
	r, err := e.newRun(ctx, order)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, e.tidyUp(ctx)) }()
	err = r.prepare(ctx, func(block *schema.Erasure) bool { return block.Exempt == "" || len(block.Yields) > 0 })
	if err == nil {
		err = r.planSteps(ctx)
	}
	if err == nil {
		err = r.noteTriggers(ctx)
	}
	receipt := r.request.Receipt
	receipt.Tables, receipt.Causes = r.tables(func(s *step) int64 { return s.rows }), r.causes
	if stopped, ok := errors.AsType[*Stop](err); ok {
		receipt.Status, receipt.Causes = Stopped, stopped.Causes
	} else if receipt.Status = Planned; err != nil {
		return nil, err
	}

	idle := !r.resumed && r.causes == nil && (r.request.People == 0 || r.Replay && receipt.Rows() == 0)
	if idle && receipt.Status == Planned && !r.Preview {
		receipt.Status = Erased
	}
	if receipt.Status != Planned || r.Preview {
		if !r.resumed {
			receipt.ID = "" // nothing is stored under it
		}
		return &receipt, nil
	}
	return r.carryOut(ctx)
}

// tidyUp must remove raw keys even after Ctrl-C.
func (e *Eraser) tidyUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := e.Tidy(ctx); err != nil {
		return fmt.Errorf("cannot drop the working tables in %s, which the next erase or sweep will: %w", schema.PrivateDataset, err)
	}
	return nil
}

func (e *Eraser) newRun(ctx context.Context, order Order) (*run, error) {
	all, err := e.Requests(ctx)
	if err != nil {
		return nil, err
	}
	r := &run{Eraser: e, Order: order, stored: all, generation: randomWord(), request: newRequest(order.Subject.Name, order.Replay, e.Now)}
	for _, earlier := range all {
		if earlier.Status == Unfinished && earlier.Subject == order.Subject.Name && earlier.Replay == order.Replay {
			r.request, r.resumed = earlier, true
		}
	}
	if !r.resumed && order.File == nil && !order.FromSQL && !order.Replay {
		return nil, fmt.Errorf("no request of the subject %s is unfinished", order.Subject.Name)
	}
	r.useSubject()
	return r, e.read(ctx, true)
}

// useSubject gives the run its blocks and a keys table of its own, which becomes the request's only with the first write.
func (r *run) useSubject() {
	r.keys = r.keysTable(r.Subject, r.private(r.request.purpose("k"+r.generation)))
	r.request.Exemptions = []Exemption{}
	for _, block := range r.Project.Erasures {
		if block.Subject != r.Subject.Name {
			continue
		}
		if r.blocks = append(r.blocks, block); block.Exempt != "" {
			r.request.Exemptions = append(r.request.Exemptions, Exemption{block.Object.String(), block.Exempt})
		}
	}
}

// setAside notes a Stop that concerns one table, so that the others can go ahead. It returns any other error.
func (r *run) setAside(err error) error {
	stopped, ok := errors.AsType[*Stop](err)
	if !ok {
		return err
	}
	for _, cause := range stopped.Causes {
		if !slices.Contains(r.causes, cause) {
			r.causes = append(r.causes, cause)
		}
	}
	return nil
}

// prepare binds the wanted blocks, and finds every key of everyone in the order.
func (r *run) prepare(ctx context.Context, wanted func(*schema.Erasure) bool) error {
	// Mending a gap often takes a new yield, and so needs the rows that this run would delete.
	if gaps := lint.ErasureGaps(r.Project, r.Graph); len(gaps) > 0 {
		return &Stop{each(gaps, func(d schema.Diagnostic) string { return d.Message })}
	}
	if err := r.bindAll(ctx, wanted); err != nil {
		return err
	}
	if err := r.seed(ctx); err != nil {
		return err
	}
	if !r.Replay {
		if err := r.checkReach(); err != nil {
			return err
		}
	}
	return r.resolve(ctx)
}

// bindAll binds some blocks. Without a table that yields, keys would be missing, so nothing can go ahead.
func (r *run) bindAll(ctx context.Context, wanted func(*schema.Erasure) bool) error {
	for _, block := range r.blocks {
		if !wanted(block) {
			continue
		}
		m, err := r.bind(ctx, block)
		if err == nil {
			r.mappings = append(r.mappings, m)
		} else if len(block.Yields) > 0 || r.setAside(err) != nil {
			return err
		}
	}
	return nil
}

// seed fills the keys table with the people to start from.
func (r *run) seed(ctx context.Context) (err error) {
	if err := r.keys.create(ctx); err != nil {
		return err
	}
	if r.resumed {
		if err := r.keys.copyFrom(ctx, r.request.Keys, "TRUE"); err != nil {
			return err
		}
	}
	switch {
	case r.File != nil:
		r.gave, err = r.File.Keys, r.keys.addFile(ctx, r.File, r.private(r.request.purpose("r"+r.generation)), r.generation)
	case r.FromSQL:
		r.gave, err = r.keys.addQuery(ctx, r.generation)
	case r.Replay:
		err = r.seedFromLedger(ctx)
	}
	if err != nil {
		return err
	}
	if r.gave != nil && !slices.ContainsFunc(r.request.Gave, func(earlier []string) bool { return slices.Equal(earlier, r.gave) }) {
		r.request.Gave = append(r.request.Gave, r.gave)
	}
	r.request.People, err = r.count(ctx, r.keys.table()+" WHERE "+originColumn+" = "+requested)
	return err
}

// carryOut stores the keys, and only then changes rows. From here on, whatever goes wrong leaves the request unfinished.
func (r *run) carryOut(ctx context.Context) (*Receipt, error) {
	// Before the first write, since a row that is hidden may be one that yields.
	for _, s := range r.steps {
		if _, err := r.execute(ctx, nil, r.SQL.ProveWhole(s.target)); err != nil {
			if s.failed, err = true, stopAt(s.Object, err); len(s.yields) > 0 || r.setAside(err) != nil {
				return r.stoppedBy(err)
			}
		}
	}
	secret, err := r.openLedger(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.noteOverlaps(ctx); err != nil {
		return nil, err
	}
	r.request.Keys = Keys{Table: r.request.purpose("k" + r.generation), Columns: r.keys.columns()}
	for _, s := range r.steps {
		if b := r.backupOf(s); !s.idle() && !slices.ContainsFunc(r.request.Backups, func(other Backup) bool { return other.Table == b.Table }) {
			r.request.Backups = append(r.request.Backups, b)
		}
	}
	r.request.Causes = []string{"the run stopped part-way, or is still going"}
	if err := r.save(ctx, r.request, Unfinished); err != nil {
		return nil, err
	}

	if err := r.changeAll(ctx, secret); ctx.Err() != nil {
		r.causes = append(r.causes, "the run was interrupted")
	} else if err != nil {
		r.causes = append(r.causes, err.Error())
	}
	return r.conclude(context.WithoutCancel(ctx))
}

func (r *run) stoppedBy(err error) (*Receipt, error) {
	stopped, ok := errors.AsType[*Stop](err)
	if !ok {
		return nil, err
	}
	receipt := r.request.Receipt
	if receipt.Status, receipt.Causes, receipt.Tables = Stopped, stopped.Causes, []Table{}; !r.resumed {
		receipt.ID = ""
	}
	return &receipt, nil
}

func (r *run) changeAll(ctx context.Context, secret string) error {
	// A replay's people are named by the request that first erased them, which goes on answering for them.
	owner := r.SQL.Literal(r.request.ID)
	if r.Replay {
		owner = personColumn
	}
	if _, err := r.execute(ctx, []string{secret}, r.keys.ledgerInsert(owner)); err != nil {
		return err
	}
	if err := r.takeSteps(ctx); err != nil {
		return err
	}
	return r.followUp(ctx)
}

func (r *run) conclude(ctx context.Context) (*Receipt, error) {
	request, status := r.request, Unfinished
	if request.Causes = r.causes; r.causes == nil {
		status, request.ErasedAt = Erased, r.Now.UTC().Truncate(time.Second)
		request.FinalizeAfter = request.ErasedAt.Add(r.Subject.RollbackWindow.Value)
		if r.Replay {
			request.FinalizeAfter = request.ErasedAt // these people were told when their last copy would go
		}
		request.Status = status
		r.dateLastCopy(request, r.stored)
	}
	if request.Tables == nil {
		request.Tables = r.tables(func(*step) int64 { return 0 })
	}
	if err := r.save(ctx, request, status); err != nil {
		request.Status, request.Causes = Unfinished, append(request.Causes, "cannot store the outcome: "+err.Error())
	}
	if request.Due(r.Now) {
		return &request.Receipt, r.Finalize(ctx, request)
	}
	return &request.Receipt, nil
}
