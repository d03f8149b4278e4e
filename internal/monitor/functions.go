package monitor

import (
	"context"

	warehousecatalog "github.com/dpctl/dpctl/internal/catalog"
)

type functions = warehousecatalog.Functions

func (r *run) newFunctions(ctx context.Context) functions {
	return warehousecatalog.NewFunctions(r.Project.Warehouse.Dialect, r.SQL, func(query string) (names [][]string, err error) {
		if query == "" {
			return nil, nil
		}
		rows, _, err := r.rowsOf(ctx, query, 1)
		for _, row := range rows {
			names = append(names, []string{row[0].Text})
		}
		return names, err
	})
}
