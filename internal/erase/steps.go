package erase

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dpctl/dpctl/internal/catalog"
	"github.com/dpctl/dpctl/internal/dialect"
	"github.com/dpctl/dpctl/schema"
)

// step is a block that deletes or masks, with what it will change.
type step struct {
	*mapping
	masks    []mask
	pointers []catalog.ForeignKey // those that its change sets off
	heirs    []heir               // those that its deletion reaches
	after    []*step              // which must have succeeded first
	portions []dialect.Portion
	rows     int64 // that were counted beforehand
	// uncounted means that its rows are found only by changing them.
	uncounted bool

	failed bool
}

func (s *step) idle() bool { return s.rows == 0 && !s.uncounted }

// countsFirst reports whether anything depends on the number of rows before they change, which costs a scan of each table.
func (r *run) countsFirst() bool {
	return r.Preview || r.Replay || r.MaxRows > 0 || r.ShownRows != nil
}

// outstanding is true of a row of t that the step has yet to change.
func (r *run) outstanding(s *step) string {
	return and(r.unmasked(s.masks), r.matches(s.target.Table, s.match, r.keys.all()))
}

// planSteps orders the changes, finds their rows, and refuses any that would reach further than those.
func (r *run) planSteps(ctx context.Context) error {
	if err := r.orderSteps(ctx); err != nil {
		return err
	}
	total := int64(0)
	for i, s := range r.steps {
		if s.uncounted = !r.countsFirst() && s.target.PartitionColumn == ""; s.uncounted {
			s.portions = []dialect.Portion{{Table: s.target.Table, Filter: r.SQL.EveryPartition(s.target, "t")}}
			continue
		}
		condition := and(r.outstanding(s), r.notLeftToHeirs(s))
		for _, earlier := range r.steps[:i] {
			if earlier.Object == s.Object && (earlier.Delete || !s.Delete && coversMasks(earlier.masks, s.masks)) {
				condition = and(condition, "NOT "+r.matches(s.target.Table, earlier.match, r.keys.all()))
			}
		}
		var err error
		if s.portions, s.rows, err = catalog.Portions(ctx, r.Warehouse, r.SQL, s.target, condition); err != nil {
			// The other tables can go ahead. This one holds back only those that its rows point at.
			if err = r.setAside(stopAt(s.Object, err)); err != nil {
				return err
			}
			s.failed = true
		}
		// Rows that point at each other must go in one statement.
		if len(s.portions) > 1 && slices.ContainsFunc(s.pointers, func(k catalog.ForeignKey) bool { return k.Child == s.Object }) {
			s.portions = []dialect.Portion{{Table: s.target.Table, Filter: r.SQL.EveryPartition(s.target, "t")}}
		}
		total += s.rows
	}
	if r.ShownRows != nil && total > *r.ShownRows {
		return stop("%d rows match now, which is more than the %d that were shown; erase again", total, *r.ShownRows)
	}
	if r.MaxRows > 0 && total > r.MaxRows {
		return stop("%d rows match, which passes --max-rows %d", total, r.MaxRows)
	}
	if err := r.checkHeirs(ctx); err != nil {
		return err
	}
	return r.checkForeignKeys(ctx)
}

func (r *run) orderSteps(ctx context.Context) error {
	var steps []*step
	for _, m := range r.mappings {
		if m.Exempt != "" {
			continue
		}
		s := &step{mapping: m}
		var err error
		if s.masks, err = r.bindMasks(m.live, m.Mask); err != nil {
			return err
		}
		if s.pointers, err = catalog.ForeignKeys(ctx, r.Warehouse, r.SQL, m.Object); err != nil {
			return stopAt(m.Object, err)
		}
		s.pointers = slices.DeleteFunc(s.pointers, func(k catalog.ForeignKey) bool { return !m.Delete && !r.masksColumn(s.masks, k.ParentColumns...) })
		if m.Delete {
			if s.heirs, err = r.heirsOf(ctx, m); err != nil {
				return stopAt(m.Object, err)
			}
		}
		steps = append(steps, s)
	}
	// Deletions go first where nothing else decides, so that no row is masked only to be deleted.
	steps = slices.Concat(slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !s.Delete }), slices.DeleteFunc(steps, func(s *step) bool { return s.Delete }))

	started := map[*step]bool{}
	var place func(s *step)
	place = func(s *step) {
		if started[s] {
			return
		}
		started[s] = true
		for _, other := range steps {
			if other != s && (r.hides(s, other) || s.leavesTo(other) || slices.ContainsFunc(s.pointers, func(k catalog.ForeignKey) bool { return r.detaches(other, k) })) {
				if place(other); slices.Contains(r.steps, other) {
					s.after = append(s.after, other)
				}
			}
		}
		r.steps = append(r.steps, s)
	}
	for _, s := range steps {
		place(s)
	}
	for i, s := range r.steps {
		if slices.ContainsFunc(r.steps[i+1:], func(later *step) bool { return r.hides(s, later) }) {
			return stop("%s: one of its blocks masks a column that another must still match by; have both mask the same columns", s.Object)
		}
	}
	return nil
}

// hides reports whether a step masks what another matches by, so that going first would leave the other's work undone.
func (r *run) hides(s, other *step) bool {
	if s.Object != other.Object || !other.Delete && coversMasks(s.masks, other.masks) {
		return false
	}
	return slices.ContainsFunc(s.masks, func(m mask) bool {
		word := regexp.MustCompile(`(?i)(^|[^\pL\pN_])` + regexp.QuoteMeta(m.path[0]) + `($|[^\pL\pN_])`)
		return slices.ContainsFunc(other.Match, func(b schema.Binding) bool { return word.MatchString(b.Value.Text) })
	})
}

// detaches reports whether the rows that a step changes stop pointing at a parent by a foreign key.
func (r *run) detaches(s *step, key catalog.ForeignKey) bool {
	return s.Object == key.Child && (s.Delete || r.masksColumn(s.masks, key.ChildColumns...))
}

// checkForeignKeys refuses a change that would be stopped by, or carried into, rows that no earlier step has dealt with.
func (r *run) checkForeignKeys(ctx context.Context) error {
	var causes []string
	for i, s := range r.steps {
		for _, key := range s.pointers {
			if s.idle() || slices.ContainsFunc(s.after, func(earlier *step) bool { return earlier.failed }) {
				continue
			}
			columns := func(names []string) string {
				return strings.Join(each(names, func(name string) string { return r.valueAt("t", []string{name}) }), ", ")
			}
			child := r.quoted(key.Child)
			condition := "(" + columns(key.ChildColumns) + ") IN (SELECT " + columns(key.ParentColumns) + " FROM " + s.target.Table + " AS t WHERE " + r.outstanding(s) + ")"
			covered := false
			for _, earlier := range r.steps[:i+1] {
				if r.detaches(earlier, key) {
					condition = and(condition, "NOT "+r.matches(child, earlier.match, r.keys.all()))
					covered = covered || r.followsKey(earlier, s, key)
				}
			}
			if covered {
				continue
			}
			rows, err := r.count(ctx, child+" AS t WHERE "+condition)
			if err != nil {
				return stopAt(key.Child, err)
			}
			if rows > 0 {
				causes = append(causes, foreignKeyCause(s, key, rows))
			}
		}
	}
	if causes != nil {
		return &Stop{slices.Compact(causes)}
	}
	return nil
}

// followsKey reports whether a child step matches by the very column that the parent's rows are matched by or yield,
// as whole numbers. Then every row that points at them is matched, and no scan need prove it.
func (r *run) followsKey(child, parent *step, key catalog.ForeignKey) bool {
	if len(key.ChildColumns) != 1 || len(child.match) != 1 || child == parent {
		return false
	}
	is := func(o operand, column string) bool {
		return o.key == child.match[0].key && o.value == r.valueAt("t", []string{column}) && r.SQL.NativeKey("k", o.typeName) != ""
	}
	return is(child.match[0], key.ChildColumns[0]) && slices.ContainsFunc(parent.reveals(), func(o operand) bool { return is(o, key.ParentColumns[0]) })
}

func foreignKeyCause(s *step, key catalog.ForeignKey, rows int64) string {
	event, action := "DELETE", key.OnDelete
	if !s.Delete {
		event, action = "UPDATE", key.OnUpdate
	}
	effect := "would change them too"
	if action == catalog.Restrict {
		effect = "would refuse"
	}
	return fmt.Sprintf("%d rows of %s point at rows to be erased from %s, and the foreign key %s (ON %s %s) %s; give %[2]s an erasure block that deletes them or masks %[8]s",
		rows, key.Child, s.Object, key.Name, event, action, effect, strings.Join(key.ChildColumns, ", "))
}
