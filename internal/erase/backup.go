package erase

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// Backup is a private table with rows as they were just before a deletion or a mask.
type Backup struct {
	Dataset string        `json:"dataset"`
	Object  string        `json:"object"`
	Table   string        `json:"table"` // its purpose, as PrivateTable takes it
	Columns []string      `json:"columns"`
	Mask    []schema.Mask `json:"mask,omitempty"`
	// IngestionTime means that a last column holds each row's _PARTITIONTIME.
	IngestionTime bool `json:"ingestion_time,omitempty"`
}

const (
	ingestionTime       = "_PARTITIONTIME"
	ingestionTimeColumn = "dpctl_partition_time"
)

func (b Backup) of() schema.Name { return schema.Name{Dataset: b.Dataset, Object: b.Object} }

// backupOf names a step's backup by what it holds, so that a run which resumes adds to it while that is unchanged.
func (r *run) backupOf(s *step) Backup {
	b := Backup{Dataset: s.Object.Dataset, Object: s.Object.Object, Mask: s.Mask, IngestionTime: s.target.PartitionColumn == ingestionTime}
	contents := []string{s.Object.String()}
	for _, c := range s.live.Columns {
		b.Columns, contents = append(b.Columns, c.Name), append(contents, c.Name, c.Type.String())
	}
	for _, m := range s.Mask {
		contents = append(contents, fmt.Sprint(m.Column, m.Null, m.Text))
	}
	b.Table = r.request.purpose(fmt.Sprintf("b%.5x", sha256.Sum256([]byte(strings.Join(contents, "\x00")))))
	return b
}

// change backs up a step's rows and changes them, each portion in one transaction. It returns how many there were.
func (r *run) change(ctx context.Context, s *step) (total int64, err error) {
	if s.idle() {
		return 0, nil
	}
	b := r.backupOf(s)
	backup, values := r.quoted(r.private(b.Table)), each(b.Columns, func(name string) string { return r.valueAt("t", []string{name}) })
	if b.IngestionTime {
		values = append(values, "CAST(t."+ingestionTime+" AS TIMESTAMP) AS "+ingestionTimeColumn)
	}
	selection := "SELECT " + strings.Join(values, ", ") + " FROM "
	if _, err := r.execute(ctx, nil, "CREATE TABLE IF NOT EXISTS "+backup+" AS "+selection+s.target.Table+" AS t WHERE FALSE AND "+r.SQL.EveryPartition(s.target, "t")); err != nil {
		return 0, err
	}
	for _, portion := range s.portions {
		condition := and(portion.Filter, r.outstanding(s))
		statements := r.SQL.DeleteInto(backup, values, portion.Table, condition)
		if !s.Delete {
			set := r.assignments(s.masks, func(m mask) string { return r.SQL.MaskValue(r.valueAt("t", m.path), m.text, m.typeName) })
			statements = []string{
				r.SQL.SameSnapshot(),
				"INSERT INTO " + backup + " " + selection + portion.Table + " AS t WHERE " + condition,
				"UPDATE " + portion.Table + " AS t SET " + set + " WHERE " + condition,
			}
		}
		rows, err := r.executePatiently(ctx, statements)
		if total += rows; err != nil {
			return total, err
		}
	}
	return total, nil
}

// executePatiently tries a transaction again when another writer, or the queue of a table's DML, was in its way.
func (e *Eraser) executePatiently(ctx context.Context, statements []string) (int64, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		if rows, err := e.execute(ctx, nil, slices.Clone(statements)...); warehouse.CauseOf(err) != warehouse.Contended || attempt == attempts {
			return rows, err
		}
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(time.Duration(attempt*attempt) * time.Second):
		}
	}
}

// backedUp returns the rows in a backup. One that was never made has none.
func (e *Eraser) backedUp(ctx context.Context, b Backup) (int64, error) {
	rows, err := e.count(ctx, e.quoted(e.private(b.Table)))
	if warehouse.CauseOf(err) == warehouse.MissingObject {
		return 0, nil
	}
	return rows, err
}
