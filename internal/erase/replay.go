package erase

import (
	"context"
	"errors"
	"slices"

	"github.com/dpctl/dpctl/schema"
)

// seedFromLedger finds, in the tables as they are now, the keys whose hashes the ledger holds.
func (r *run) seedFromLedger(ctx context.Context) error {
	all, err := r.Requests(ctx)
	if err != nil {
		return err
	}
	if subjects, _ := r.Replayable(all); !slices.Contains(subjects, r.Subject) {
		return nil // there may be no ledger yet, and looking must not begin one
	}
	// An unfinished request keeps its rows for its own backup, and one that is being undone wants them back.
	var busy []string
	for _, request := range all {
		if request.Status == Unfinished || request.Status == RollingBack {
			busy = append(busy, request.ID)
		}
	}
	if r.secret, err = r.openLedger(ctx); err != nil {
		return err
	}
	r.replayed = r.ledgerWithout(r.Subject.Name, busy...)
	for _, m := range r.mappings {
		if _, err := r.keys.add(ctx, requested, 0, r.matchedTuples(m, r.replayed, nil), r.secret); err != nil {
			if err = stopAt(m.Object, err); len(m.yields) > 0 || r.setAside(err) != nil {
				return err
			}
		}
	}
	return nil
}

// Replayable returns the subjects that have erased someone, and the names of those that no block declares any more.
func (e *Eraser) Replayable(all []*Request) (subjects []*schema.Subject, undeclared []string) {
	for _, r := range all {
		switch subject := e.Project.Subject(r.Subject); {
		case r.ErasedAt.IsZero() || slices.Contains(subjects, subject) || slices.Contains(undeclared, r.Subject):
		case subject == nil:
			undeclared = append(undeclared, r.Subject)
		default:
			subjects = append(subjects, subject)
		}
	}
	return subjects, undeclared
}

// Forget takes out of the ledger every tuple that has all the keys of one of the order's people, so that someone who
// has signed up again is not erased again. It returns how many entries went.
func (e *Eraser) Forget(ctx context.Context, order Order) (_ int64, err error) {
	r := &run{Eraser: e, Order: order, generation: randomWord(), request: newRequest(order.Subject.Name, false, e.Now)}
	r.useSubject()
	defer func() { err = errors.Join(err, e.tidyUp(ctx)) }()
	err = e.findCollation(ctx)
	var secret string
	if err == nil {
		secret, err = e.openLedger(ctx)
	}
	if err == nil {
		err = r.seed(ctx)
	}
	if err != nil {
		return 0, err
	}
	operands := r.keys.operands(order.File.Keys)
	subquery, condition := e.ledgerWithout(order.Subject.Name).join(operands)
	return e.execute(ctx, []string{secret}, "DELETE FROM "+e.ledgerTable()+" AS l WHERE EXISTS (SELECT 1 FROM (SELECT k."+personColumn+", k.dpctl_tuple FROM "+
		r.keys.table()+" AS t JOIN "+subquery+" ON "+condition+") AS f WHERE f."+personColumn+" = l.request AND f.dpctl_tuple = l.tuple)")
}

// operands presents some keys of a keys table, named t, as a table's operands.
func (k *keysTable) operands(names []string) (operands []operand) {
	for _, name := range names {
		s := slot{key: k.subject.Key(name)}
		operands = append(operands, operand{key: s.key, text: "NULLIF(t." + s.column() + ", '')"})
	}
	return operands
}
