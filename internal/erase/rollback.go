package erase

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dpctl/dpctl/internal/catalog"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// undo is one attempt at rolling a request back. Rows leave their backup as they are restored, so it can be repeated.
type undo struct {
	*Eraser
	request *Request
	subject *schema.Subject
	secret  string
	// withheld has all the keys of the people whom another request covers too, under that request's id.
	withheld *keysTable
}

// Restored is what a rollback did with one table's rows.
type Restored struct {
	Object string `json:"object"`
	Rows   int64  `json:"rows"`
	// Withheld rows are those of people whom another request covers. Conflicts would undo a later write.
	Withheld  int64 `json:"withheld"`
	Conflicts int64 `json:"conflicts"`
}

// Rollback puts a request's rows back. causes says why some could not be tried at all.
func (e *Eraser) Rollback(ctx context.Context, request *Request) (tables []Restored, causes []string, err error) {
	u := &undo{Eraser: e, request: request, subject: e.Project.Subject(request.Subject)}
	switch {
	case request.Status == Finalizing || request.Status == Finalized:
		return nil, nil, stop("%s is finalized, so its backups are gone", request.ID)
	case request.Replay:
		return nil, nil, stop("%s is a replay of earlier requests; roll those back instead", request.ID)
	case request.Keys.Table == "":
		return nil, nil, e.tidyUp(ctx) // an earlier rollback left nothing
	case u.subject == nil:
		return nil, nil, stop("no block declares the subject %s any more; put it back first", request.Subject)
	}
	if err := e.read(ctx, true); err != nil {
		return nil, nil, err
	}
	if u.secret, err = e.openLedger(ctx); err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, e.tidyUp(ctx)) }()
	if err := e.save(ctx, request, RollingBack); err != nil {
		return nil, nil, err
	}
	if err := u.leaveLedger(ctx); err != nil {
		return nil, nil, err
	}

	changed := map[schema.Name]int64{}
	for _, b := range slices.Backward(request.Backups) {
		restored, err := u.restore(ctx, b)
		if stopped, ok := errors.AsType[*Stop](stopAt(b.of(), err)); ok {
			causes = append(causes, stopped.Causes...)
		} else if err != nil {
			return nil, nil, err
		}
		changed[b.of()]++
		if i := slices.IndexFunc(tables, func(t Restored) bool { return t.Object == restored.Object }); i >= 0 {
			tables[i].Rows, tables[i].Withheld, tables[i].Conflicts = tables[i].Rows+restored.Rows, tables[i].Withheld+restored.Withheld, tables[i].Conflicts+restored.Conflicts
		} else {
			tables = append(tables, restored)
		}
	}
	slices.SortFunc(tables, func(a, b Restored) int { return strings.Compare(a.Object, b.Object) })
	for _, name := range e.downstream(changed) {
		if e.Snapshot.Objects[name].Kind == warehouse.MaterializedView {
			if _, err := e.execute(ctx, nil, e.SQL.Refresh(e.Project.Warehouse.Project, name.Dataset, name.Object)); err != nil {
				causes = append(causes, stopAt(name, err).Error())
			}
		}
	}
	if causes != nil {
		return tables, causes, nil
	}
	// With no row left to restore, the raw keys would only outlive a later erasure of the same people.
	if !slices.ContainsFunc(tables, func(t Restored) bool { return t.Withheld+t.Conflicts > 0 }) {
		request.Keys, request.Backups = Keys{}, nil
	}
	request.Causes, request.RolledBackAt = nil, e.Now.UTC().Truncate(time.Second)
	request.FinalizeAfter = request.RolledBackAt.Add(u.subject.RollbackWindow.Value)
	return tables, nil, e.save(ctx, request, RolledBack)
}

// leaveLedger takes the request out of the ledger, so that no replay erases its people again. A later request for the
// same person found none of the keys that this one had already deleted, so that request inherits them.
func (u *undo) leaveLedger(ctx context.Context) error {
	own := u.keysTable(u.subject, u.private(u.request.purpose("k"+randomWord())))
	u.withheld = u.keysTable(u.subject, u.private(u.request.purpose("w"+randomWord())))
	if err := errors.Join(own.create(ctx), u.withheld.create(ctx)); err != nil {
		return err
	}
	if err := own.copyFrom(ctx, u.request.Keys, "TRUE"); err != nil {
		return err
	}
	var covered []string
	for _, block := range u.Project.Erasures {
		if block.Subject != u.subject.Name || len(block.Match) == 0 {
			continue
		}
		subquery, condition := u.ledgerWithout(u.subject.Name, u.request.ID).join(own.operands(boundKeys(block.Match)))
		if query := "SELECT t." + personColumn + " AS person, k." + personColumn + " AS request FROM " + own.table() + " AS t JOIN " + subquery + " ON " + condition; !slices.Contains(covered, query) {
			covered = append(covered, query)
		}
	}
	if covered != nil {
		columns := own.columns()
		if _, err := u.execute(ctx, []string{u.secret}, "INSERT INTO "+u.withheld.table()+" ("+strings.Join(columns, ", ")+") SELECT DISTINCT c.request, "+strings.Join(columns[1:], ", ")+
			" FROM "+own.table()+" AS o JOIN ("+strings.Join(covered, " UNION ALL ")+") AS c ON c.person = o."+personColumn); err != nil {
			return err
		}
	}
	_, err := u.execute(ctx, []string{u.secret}, u.withheld.ledgerInsert(personColumn), "DELETE FROM "+u.ledgerTable()+" WHERE request = "+u.SQL.Literal(u.request.ID))
	return err
}

// restore puts back one backup's rows, but for those that are withheld or in conflict.
func (u *undo) restore(ctx context.Context, b Backup) (Restored, error) {
	result, backup, live := Restored{Object: b.of().String()}, u.quoted(u.private(b.Table)), u.Snapshot.Objects[b.of()]
	total, err := u.backedUp(ctx, b)
	if err != nil || total == 0 {
		return result, err
	}
	if live == nil || live.Kind != warehouse.Table {
		result.Conflicts = total
		return result, nil
	}
	r := restoration{undo: u, Backup: b, backup: backup, live: live, target: catalog.TargetOf(u.SQL, u.Project.Warehouse.Dialect, live)}
	if r.masks, err = u.bindMasks(live, b.Mask); err != nil {
		return result, err
	}
	if r.free, err = u.notCovered(ctx, r); err != nil {
		return result, err
	}
	free, err := u.count(ctx, backup+" AS t WHERE "+r.free, u.secret)
	if err != nil {
		return result, err
	}

	if b.Mask == nil {
		err = r.insertBack(ctx, free)
	} else {
		err = r.unmask(ctx)
	}
	if err != nil {
		return result, err
	}
	left, err := u.backedUp(ctx, b)
	result.Withheld = total - free
	result.Rows, result.Conflicts = total-left, left-result.Withheld
	return result, err
}

// notCovered is true of a backed-up row, named t, that no other request would erase as this one did.
func (u *undo) notCovered(ctx context.Context, r restoration) (string, error) {
	conditions := []string{"TRUE"}
	for _, block := range u.Project.Erasures {
		if block.Object != r.of() || block.Exempt != "" {
			continue
		}
		m, err := u.bind(ctx, block)
		if err != nil {
			return "", err
		}
		masks, err := u.bindMasks(r.live, block.Mask)
		if err != nil {
			return "", err
		}
		// Giving a sender's name back revives no recipient.
		if r.masks == nil || block.Delete || u.masksColumn(masks, each(r.masks, func(m mask) string { return m.path[0] })...) {
			conditions = append(conditions, "NOT "+u.matches(r.backup, m.match, u.ledgerWithout(block.Subject, u.request.ID)))
		}
	}
	return and(conditions...), nil
}

// Describe says what a rollback did with a table.
func (r Restored) Describe() string {
	text := fmt.Sprintf("%d rows restored", r.Rows)
	if r.Withheld > 0 {
		text += fmt.Sprintf(", %d withheld because another request covers them", r.Withheld)
	}
	if r.Conflicts > 0 {
		text += fmt.Sprintf(", %d in conflict with later changes and left in the backup", r.Conflicts)
	}
	return text
}
