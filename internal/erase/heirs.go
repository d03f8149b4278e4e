package erase

import (
	"context"
	"fmt"
	"slices"

	"github.com/dpctl/dpctl/internal/catalog"
	"github.com/dpctl/dpctl/schema"
)

// heir is a table that inherits from another and is no partition. A deletion from the other takes its rows too.
type heir struct {
	name   schema.Name
	number string // as RowTable gives it
	wider  bool   // it has columns that a backup of the other would lack
}

func (r *run) heirsOf(ctx context.Context, m *mapping) (heirs []heir, err error) {
	rows, err := catalog.Rows(ctx, r.Warehouse, r.SQL.Heirs(), m.target.Table)
	for _, row := range rows {
		heirs = append(heirs, heir{name: schema.Name{Dataset: row[0], Object: row[1]}, number: row[2], wider: row[3] != "0"})
	}
	return heirs, err
}

// leavesTo reports whether another step deletes from one of this one's heirs. It goes first, to back its rows up whole.
func (s *step) leavesTo(other *step) bool {
	return other.Delete && slices.ContainsFunc(s.heirs, func(h heir) bool { return h.name == other.Object })
}

// notLeftToHeirs is true of a row of t that no heir's step will have deleted before this step.
func (r *run) notLeftToHeirs(s *step) string {
	var conditions []string
	for _, earlier := range s.after {
		if s.leavesTo(earlier) && !earlier.failed {
			conditions = append(conditions, "NOT EXISTS (SELECT 1 FROM (SELECT "+r.SQL.RowAddress()+" AS dpctl_address FROM "+earlier.target.Table+" AS t WHERE "+
				r.outstanding(earlier)+") AS h WHERE h.dpctl_address = "+r.SQL.RowAddress()+")")
		}
	}
	return and(conditions...)
}

// checkHeirs refuses to delete rows of which the backup would hold only a part.
func (r *run) checkHeirs(ctx context.Context) error {
	if r.Replay {
		return nil // it is never rolled back
	}
	var causes []string
	for _, s := range r.steps {
		if s.idle() || !slices.ContainsFunc(s.heirs, func(h heir) bool { return h.wider }) || slices.ContainsFunc(s.after, func(earlier *step) bool { return earlier.failed }) {
			continue
		}
		counts, err := catalog.Rows(ctx, r.Warehouse, "SELECT "+r.SQL.RowTable()+", COUNT(*) FROM "+s.target.Table+" AS t WHERE "+and(r.outstanding(s), r.notLeftToHeirs(s))+" GROUP BY 1")
		if err != nil {
			return stopAt(s.Object, err)
		}
		for _, h := range s.heirs {
			if i := slices.IndexFunc(counts, func(row []string) bool { return row[0] == h.number }); i >= 0 && h.wider {
				causes = append(causes, fmt.Sprintf("%s rows to be deleted from %s are in %s, which inherits from it and has columns of its own that a rollback would lose; give %[3]s an erasure block that deletes them",
					counts[i][1], s.Object, h.name))
			}
		}
	}
	if causes != nil {
		return &Stop{causes}
	}
	return nil
}
