package postgres

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dpctl/dpctl/schema"
)

// mostBuckets keeps the creation of one table well inside a default lock table.
const mostBuckets = 500

// ownedName names something that dpctl makes for a table. Where the table's name must be cut to fit in 63 bytes, a
// hash of the whole keeps it apart from the others that begin alike.
func ownedName(table, suffix string) string {
	const longest = 63
	suffix = "_dpctl_" + suffix
	if len(table)+len(suffix) <= longest {
		return table + suffix
	}
	sum := sha256.Sum256([]byte(table))
	suffix = fmt.Sprintf("_%x%s", sum[:6], suffix)
	return strings.ToValidUTF8(table[:longest-len(suffix)], "") + suffix
}

// period is the calendar arithmetic of one granularity.
type period struct {
	layout string // prints a time down to this granularity
	next   func(time.Time) time.Time
}

var periods = map[schema.Granularity]period{
	schema.Hour:  {"2006010215", func(t time.Time) time.Time { return t.Add(time.Hour) }},
	schema.Day:   {"20060102", func(t time.Time) time.Time { return t.AddDate(0, 0, 1) }},
	schema.Month: {"200601", func(t time.Time) time.Time { return t.AddDate(0, 1, 0) }},
	schema.Year:  {"2006", func(t time.Time) time.Time { return t.AddDate(1, 0, 0) }},
}

func (p period) start(t time.Time) time.Time {
	start, _ := time.Parse(p.layout, t.UTC().Format(p.layout)) // a layout reads what it printed
	return start
}

// bucketCount is unsigned because the span of a range can exceed an int64.
func bucketCount(r schema.IntRange) uint64 {
	if r.Interval <= 0 || r.End <= r.Start {
		return 0
	}
	return (uint64(r.End-r.Start)-1)/uint64(r.Interval) + 1
}

// createPartitions makes a new table's partitions. The default one takes every row that no other does.
func createPartitions(table schema.Name, partition *schema.Partition, now time.Time) []string {
	var statements []string
	create := func(suffix, bounds string) {
		child := schema.Name{Dataset: table.Dataset, Object: ownedName(table.Object, suffix)}
		statements = append(statements, "CREATE TABLE "+qualified(child)+" PARTITION OF "+qualified(table)+" "+bounds)
	}
	if p, ok := periods[partition.By]; ok {
		current := p.start(now)
		for _, from := range []time.Time{current, p.next(current)} {
			create(from.Format(p.layout), fmt.Sprintf("FOR VALUES FROM ('%s') TO ('%s')", from.Format(time.RFC3339), p.next(from).Format(time.RFC3339)))
		}
	}
	count, from := bucketCount(partition.Range), partition.Range.Start
	for i := range count {
		to := from + partition.Range.Interval
		if i == count-1 {
			to = partition.Range.End
		}
		create(strings.Replace(strconv.FormatInt(from, 10), "-", "minus", 1), fmt.Sprintf("FOR VALUES FROM ('%d') TO ('%d')", from, to))
		from = to
	}
	create("default", "DEFAULT")
	return statements
}

// readPartitioning describes the tables that are partitioned by a range of one column.
func (r *reader) readPartitioning(ctx context.Context) error {
	if len(r.partitioned) == 0 {
		return nil
	}
	var oid uint32
	var column string
	var bounds []string
	return scanEach(ctx, r.conn, `
		SELECT p.partrelid, a.attname,
		       ARRAY(SELECT coalesce(pg_get_expr(c.relpartbound, 0), '') FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid
		             WHERE i.inhparent = p.partrelid AND c.oid <> p.partdefid)
		FROM pg_partitioned_table p JOIN pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = p.partattrs[0]
		WHERE p.partrelid = ANY ($1) AND p.partstrat = 'r' AND p.partnatts = 1`,
		[]any{r.partitioned}, []any{&oid, &column, &bounds}, func() {
			table := r.objects[oid]
			if table.Partition = r.row(table.Name).partition; table.Partition == nil {
				table.Partition = inferPartition(bounds)
			}
			if table.Partition != nil {
				table.Partition.Column = column
			}
		})
}

var rangeBound = regexp.MustCompile(`^FOR VALUES FROM \('?([^')]*)'?\) TO \('?([^')]*)'?\)$`)

// inferPartition returns the declaration that these bounds follow, or nil if there is none.
func inferPartition(bounds []string) *schema.Partition {
	var spans [][2]string
	for _, bound := range bounds {
		match := rangeBound.FindStringSubmatch(bound)
		if match == nil {
			return nil
		}
		// A partition that is open at one end catches the rest, as a default one does.
		if match[1] != "MINVALUE" && match[2] != "MAXVALUE" {
			spans = append(spans, [2]string{match[1], match[2]})
		}
	}
	if len(spans) == 0 {
		return nil
	}
	for by, p := range periods {
		if !slices.ContainsFunc(spans, func(span [2]string) bool { return !p.spans(span[0], span[1]) }) {
			return &schema.Partition{By: by}
		}
	}
	return inferRange(spans)
}

func (p period) spans(from, to string) bool {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + "-07"} {
		if start, err := time.Parse(layout, from); err == nil {
			return p.start(start).Equal(start) && p.next(start).Format(layout) == to
		}
	}
	return false
}

func inferRange(spans [][2]string) *schema.Partition {
	buckets := make([]schema.IntRange, len(spans))
	for i, span := range spans {
		start, startErr := strconv.ParseInt(span[0], 10, 64)
		end, endErr := strconv.ParseInt(span[1], 10, 64)
		if startErr != nil || endErr != nil {
			return nil
		}
		buckets[i] = schema.IntRange{Start: start, End: end, Interval: end - start}
	}
	slices.SortFunc(buckets, func(a, b schema.IntRange) int { return cmp.Compare(a.Start, b.Start) })
	whole := buckets[0]
	for i, bucket := range buckets[1:] {
		// Only the last bucket may be narrower.
		if bucket.Start != whole.End || buckets[i].Interval != whole.Interval || bucket.Interval > whole.Interval {
			return nil
		}
		whole.End = bucket.End
	}
	return &schema.Partition{Range: whole}
}
