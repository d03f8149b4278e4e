package erase

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/dpctl/dpctl/internal/catalog"
	"github.com/dpctl/dpctl/warehouse"
)

// acceptable is true of a backed-up row whose masked values no constraint would refuse. One that did would fail them all.
func (r restoration) acceptable(ctx context.Context, identity []string) (string, error) {
	parents, err := catalog.ForeignKeysFrom(ctx, r.Warehouse, r.SQL, r.of())
	if err != nil {
		return "", err
	}
	var conditions []string
	for _, key := range parents {
		if r.masksColumn(r.masks, key.ChildColumns...) && containsAll(r.Columns, key.ChildColumns) {
			conditions = append(conditions, r.hasParent(key))
		}
	}
	indexes, err := catalog.Rows(ctx, r.Warehouse, r.SQL.UniqueColumns(), r.target.Table)
	for _, index := range indexes {
		var unique []string
		if err := json.Unmarshal([]byte(index[0]), &unique); err != nil {
			return "", err
		}
		if r.masksColumn(r.masks, unique...) && containsAll(r.Columns, unique) {
			taken := each(unique, func(name string) string {
				return r.valueAt("o", []string{name}) + " = " + r.valueAt("t", []string{name})
			})
			conditions = append(conditions, "NOT EXISTS (SELECT 1 FROM "+r.target.Table+" AS o WHERE "+and(append(taken, r.rowText("o", identity)+" <> "+r.rowText("t", identity))...)+")")
		}
	}
	return and(conditions...), err
}

// unmask gives masked values back, to rows that still hold the mask and that can be told from all others: by the primary
// key, or else by all the columns that were not masked.
func (r restoration) unmask(ctx context.Context) error {
	columns, err := r.plainColumns(ctx)
	if err != nil {
		return err
	}
	identity, address := r.live.PrimaryKey, ""
	if len(identity) == 0 || r.masksColumn(r.masks, identity...) || !containsAll(columns, identity) {
		identity = slices.DeleteFunc(columns, func(name string) bool { return r.masksColumn(r.masks, name) })
		if containsAll(r.Columns, each(r.live.Columns, func(c warehouse.Column) string { return c.Name })) {
			address = r.SQL.RowAddress() // with no column added since, rows that look alike are exact copies
		}
	}
	if len(identity) == 0 && address == "" {
		return nil // every row is in conflict
	}
	acceptable, err := r.acceptable(ctx, identity)
	if err != nil {
		return err
	}
	oldValues := func(alias string) string {
		return r.SQL.RowText(each(r.masks, func(m mask) string { return r.valueAt(alias, m.path) }))
	}
	stillMasked := and(r.SQL.EveryPartition(r.target, "t"), "NOT "+r.unmasked(r.masks))

	// Rows that look alike can be restored only if they all had the same values, and no other has come to look like them.
	const window = " OVER (PARTITION BY dpctl_identity)"
	saved := "SELECT t.*, ROW_NUMBER()" + window + " AS dpctl_nth, COUNT(*)" + window + " AS dpctl_alike, MIN(dpctl_old)" + window + " = MAX(dpctl_old)" + window + " AS dpctl_agree" +
		" FROM (SELECT t.*, " + r.rowText("t", identity) + " AS dpctl_identity, " + oldValues("t") + " AS dpctl_old FROM " + r.backup + " AS t WHERE " + and(r.free, acceptable) + ") AS t"
	masked := "SELECT dpctl_masked, COUNT(*) AS dpctl_live FROM (SELECT " + r.rowText("t", identity) + " AS dpctl_masked FROM " + r.target.Table + " AS t WHERE " + stillMasked + ") AS m GROUP BY dpctl_masked"
	certain := "SELECT s.* FROM (" + saved + ") AS s JOIN (" + masked + ") AS m ON m.dpctl_masked = s.dpctl_identity WHERE s.dpctl_nth = 1 AND s.dpctl_agree AND m.dpctl_live <= s.dpctl_alike"
	same := "b.dpctl_identity = " + r.rowText("t", identity)
	if address != "" {
		// Exact copies can take the old values in any order, unless a later write took away one of several that differed.
		masked = "SELECT m.*, ROW_NUMBER()" + window + " AS dpctl_nth, COUNT(*)" + window + " AS dpctl_live FROM (SELECT " + r.rowText("t", identity) + " AS dpctl_identity, " +
			address + " AS dpctl_address FROM " + r.target.Table + " AS t WHERE " + and(stillMasked, r.rowText("t", identity)+" IN (SELECT "+r.rowText("b", identity)+" FROM "+r.backup+" AS b)") + ") AS m"
		certain = "SELECT s.*, m.dpctl_address FROM (" + saved + ") AS s JOIN (" + masked + ") AS m USING (dpctl_identity, dpctl_nth) WHERE s.dpctl_agree OR m.dpctl_live >= s.dpctl_alike"
		same = "b.dpctl_address = " + address
	}
	update := "UPDATE " + r.target.Table + " AS t SET " + r.assignments(r.masks, func(m mask) string { return r.valueAt("b", m.path) }) +
		" FROM (" + certain + ") AS b WHERE " + and(same, stillMasked)
	dropRestored := "DELETE FROM " + r.backup + " AS t WHERE " + and(r.free, r.existsLive(identity, oldValues("o")+" = "+oldValues("t")))
	if _, err = r.execute(ctx, []string{r.secret}, update, dropRestored); warehouse.CauseOf(err) != warehouse.Duplicate {
		return err
	}
	rows, err := r.backedUp(ctx, r.Backup)
	if err == nil {
		err = r.updateInHalves(ctx, update, identity, 1, rows)
	}
	if err == nil {
		_, err = r.execute(ctx, []string{r.secret}, dropRestored)
	}
	return err
}

// updateInHalves narrows an update that an index refused down to the rows at fault, which stay in the backup. Only the
// warehouse can say which those are when the index is partial or on an expression. The backup's rows are numbered
// from first to last, so it must not change meanwhile.
func (r restoration) updateInHalves(ctx context.Context, update string, identity []string, first, last int64) error {
	if first >= last {
		return nil
	}
	numbered := "SELECT " + r.rowText("t", identity) + " AS dpctl_identity, DENSE_RANK() OVER (ORDER BY " + r.rowText("t", identity) + ") AS dpctl_rank FROM " + r.backup + " AS t"
	middle := (first + last) / 2
	for _, half := range [][2]int64{{first, middle}, {middle + 1, last}} {
		_, err := r.execute(ctx, []string{r.secret},
			fmt.Sprintf("%s AND b.dpctl_identity IN (SELECT dpctl_identity FROM (%s) AS n WHERE dpctl_rank BETWEEN %d AND %d)", update, numbered, half[0], half[1]))
		if warehouse.CauseOf(err) == warehouse.Duplicate {
			err = r.updateInHalves(ctx, update, identity, half[0], half[1])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
