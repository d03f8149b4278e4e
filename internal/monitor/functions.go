package monitor

import (
	"context"
	"slices"
	"sync"

	"github.com/dpctl/dpctl/lineage"
)

// functions tells which SQL calls a function that can read tables unseen by lineage, which follows only its arguments.
type functions struct {
	sql Dialect
	// reading gives the names that look built in and are not to be trusted. It asks the warehouse once, and only if need be.
	reading func() ([]string, error)
}

func (r *run) newFunctions(ctx context.Context) functions {
	return functions{r.SQL, sync.OnceValues(func() (names []string, err error) {
		query := r.SQL.ReadingFunctions()
		if query == "" {
			return nil, nil
		}
		rows, _, err := r.rowsOf(ctx, query, 1)
		for _, row := range rows {
			names = append(names, row[0].Text)
		}
		return names, err
	})}
}

// callsUnknownFunction is true when in doubt.
func (c *catalog) callsUnknownFunction(node *lineage.Node) bool {
	sql := node.Query
	if sql == "" && node.Object != nil && node.Object.SQL != nil {
		sql = node.Object.SQL.Text
	}
	if sql == "" {
		return false
	}
	paths, ok := lineage.Calls(c.dialect, sql)
	return !ok || slices.ContainsFunc(paths, func(path []string) bool {
		reading, err := c.functions.reading()
		return err != nil || !c.functions.sql.MayBeBuiltIn(path) || slices.Contains(reading, path[len(path)-1])
	})
}
