package postgres

import (
	"context"
	"slices"

	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// group is changes that must commit together.
type group struct {
	members []int // indexes into the batch
	locks   int
}

// groupChanges splits a batch into the smallest groups that can commit one after another, in the order to do so.
// A view that lets go of what it reads needs the change that forces it to, and that change needs the view, so
// those two and every cycle that they close over After form a strongly connected component.
func groupChanges(changes []*warehouse.Change, partitions map[schema.Name]int) []group {
	position, needs := positions(changes), prerequisites(changes)
	for i, change := range changes {
		if !evictsReaders(change) {
			continue
		}
		for _, name := range dependentViews(change.Live) {
			if j, ok := position[name]; ok && (dropsView(changes[j]) || changes[j].Operation == warehouse.Reattach) {
				needs[i], needs[j] = append(needs[i], j), append(needs[j], i)
			}
		}
	}
	var groups []group
	for _, members := range components(needs) {
		g := group{members: members}
		for _, i := range members {
			g.locks += estimateLocks(changes[i], partitions[changes[i].Name])
		}
		groups = append(groups, g)
	}
	return groups
}

// evictsReaders reports whether the server can refuse the change while views depend on the object.
func evictsReaders(change *warehouse.Change) bool {
	return dropsView(change) || change.PrimaryKey != nil || slices.ContainsFunc(change.Columns, func(c warehouse.ColumnChange) bool {
		return c.Operation == warehouse.DropColumn || c.Operation == warehouse.RetypeColumn
	})
}

// components is Tarjan's algorithm. It lists each component after all that it needs, and otherwise in node order.
func components(needs [][]int) [][]int {
	var result [][]int
	var stack []int
	low, finished := make([]int, len(needs)), make([]bool, len(needs))
	var visit func(node int)
	visit = func(node int) {
		stack = append(stack, node)
		depth := len(stack)
		low[node] = depth
		for _, next := range needs[node] {
			if low[next] == 0 {
				visit(next)
			}
			if !finished[next] {
				low[node] = min(low[node], low[next])
			}
		}
		if low[node] == depth {
			result = append(result, slices.Clone(stack[depth-1:]))
			for _, member := range stack[depth-1:] {
				finished[member] = true
			}
			stack = stack[:depth-1]
		}
	}
	for node := range needs {
		if low[node] == 0 {
			visit(node)
		}
	}
	return result
}

// The entries that a statement leaves in the lock table until its transaction ends.
const (
	locksToDefineView = 3 // the view, its row type, and on average one more relation that it reads
	locksToDropView   = 4 // the view, its rule, its row type and the array of that
	locksToStore      = 5 // a heap, its row type, its TOAST table with an index, and a key
	locksToRewrite    = 2 * locksToStore
)

func estimateLocks(change *warehouse.Change, partitions int) int {
	locks := 1
	if definesView(change) {
		locks = locksToDefineView
	}
	if dropsView(change) {
		locks += locksToDropView
	}
	attached := 0
	if change.Live != nil {
		attached = len(change.Live.Dependants) - len(dependentViews(change.Live))
	}
	switch {
	case definesView(change) && change.Kind == warehouse.MaterializedView:
		locks += locksToStore + locksToRewrite + 2*attached
	case change.Operation == warehouse.Create && change.Kind == warehouse.Table:
		if change.Partition != nil {
			partitions = 3 + int(bucketCount(change.Partition.Range))
		}
		locks += locksToStore * (1 + partitions)
	case len(change.Columns) > 0 || change.PrimaryKey != nil || change.Cluster != nil:
		locks += (locksToRewrite + 2*attached) * (1 + partitions)
	}
	return locks
}

// countPartitions returns how many partitions each of the altered tables has.
func (w *Warehouse) countPartitions(ctx context.Context, changes []*warehouse.Change) (map[schema.Name]int, error) {
	var tables []schema.Name
	for _, change := range changes {
		if change.Operation == warehouse.Alter && change.Kind == warehouse.Table {
			tables = append(tables, change.Name)
		}
	}
	found, err := findRelations(ctx, w.conn, tables, nil)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	counts := map[schema.Name]int{}
	var name schema.Name
	var count int
	err = scanEach(ctx, w.conn, withDescendants+`
		SELECT n.nspname, c.relname, count(*) - 1
		FROM tree JOIN pg_class c ON c.oid = tree.root JOIN pg_namespace n ON n.oid = c.relnamespace GROUP BY 1, 2`,
		[]any{oidsOf(found)}, []any{&name.Dataset, &name.Object, &count}, func() { counts[name] = count })
	return counts, err
}

// groupsWithin returns how many of the leading groups fit in the budget. One that is too large alone is tried anyway.
func groupsWithin(groups []group, budget int) (count, locks int) {
	for count < len(groups) && (count == 0 || locks+groups[count].locks <= budget) {
		locks += groups[count].locks
		count++
	}
	return count, locks
}

// changesOf returns the groups' changes in the order of the batch.
func changesOf(groups []group, batch []*warehouse.Change) []*warehouse.Change {
	var members []int
	for _, g := range groups {
		members = append(members, g.members...)
	}
	slices.Sort(members)
	changes := make([]*warehouse.Change, len(members))
	for i, member := range members {
		changes[i] = batch[member]
	}
	return changes
}
