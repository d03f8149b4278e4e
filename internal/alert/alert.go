// Package alert tells a Slack channel when something starts failing and when it recovers, and not in between.
package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// Condition is the present state of one thing that is watched.
type Condition struct {
	// Key names it from run to run, and starts with its watcher's word, as in "check:users".
	Key     string
	Failing bool
	// Notice means that it is news rather than a fault: it is sent once while Failing, and never recovers.
	Notice bool
	Title  string // "check users"
	Reason string // one line, which is stored and so must hold no row's values
	Owners []string
	// Detail goes out with the first try, and is never stored.
	Detail string
}

// Store keeps what has been sent.
type Store interface {
	Read(ctx context.Context, table schema.Name, visit warehouse.Visit) error
	Load(context.Context, warehouse.Load) error
}

// Channel sends one repository's alerts. With no Webhook it does nothing, and writes nothing.
type Channel struct {
	Webhook   string
	Warehouse schema.Warehouse
}

// event is a change of state. The log only grows, so that runs which overlap cannot lose each other's.
type event struct {
	Condition
	id        string
	sequence  int // within its key
	delivered bool
}

var columns = []string{"format_version", "id", "key", "sequence", "failing", "notice", "title", "reason", "owners", "delivered"}

// Update sends one message with all that changed, and all that an earlier run could not deliver.
// A failing key that retired accepts and no condition names is closed. retired may be nil.
// With no store, what is failing is sent all the same, since silence would be worse than a repeat.
func (c Channel) Update(ctx context.Context, store Store, conditions []Condition, retired func(key string) bool) error {
	if c.Webhook == "" {
		return nil
	}
	var log []event
	var storeErr error
	if store != nil {
		log, storeErr = c.readLog(ctx, store)
	}
	undelivered := slices.DeleteFunc(slices.Clone(log), func(e event) bool { return e.delivered })
	fresh := changes(log, conditions, retired)
	if len(undelivered)+len(fresh) == 0 {
		return storeErr
	}

	all := slices.Concat(undelivered, fresh)
	sendErr := post(ctx, c.Webhook, message(c.Warehouse.Name, all))
	if sendErr != nil {
		all = fresh
	}
	if store != nil && storeErr == nil && len(all) > 0 {
		storeErr = store.Load(ctx, warehouse.Load{Table: c.table(), Columns: columns, Rows: func(yield func([]warehouse.Value, error) bool) {
			for _, e := range all {
				if e.delivered = sendErr == nil; !yield(e.row(), nil) {
					return
				}
			}
		}})
	}
	if storeErr != nil {
		storeErr = fmt.Errorf("cannot keep track of alerts, so one may come twice: %w", storeErr)
	}
	return errors.Join(sendErr, storeErr)
}

func changes(log []event, conditions []Condition, retired func(string) bool) (fresh []event) {
	latest := map[string]event{}
	for _, e := range log {
		latest[e.Key] = e
	}
	for _, c := range conditions {
		if last := latest[c.Key]; c.Failing != last.Failing && (c.Failing || !last.Notice) {
			fresh = append(fresh, event{Condition: c, id: rand.Text(), sequence: last.sequence + 1})
		}
		delete(latest, c.Key)
	}
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		if last := latest[key]; last.Failing && !last.Notice && retired != nil && retired(key) {
			last.Failing, last.Reason = false, "it is no longer watched"
			fresh = append(fresh, event{Condition: last.Condition, id: rand.Text(), sequence: last.sequence + 1})
		}
	}
	return fresh
}

func (c Channel) table() schema.Name { return warehouse.OwnTable(c.Warehouse, "alerts") }

func (e event) row() []warehouse.Value {
	return warehouse.Texts(strconv.Itoa(warehouse.FormatVersion), e.id, e.Key, strconv.Itoa(e.sequence), strconv.FormatBool(e.Failing),
		strconv.FormatBool(e.Notice), e.Title, e.Reason, strings.Join(e.Owners, "\n"), strconv.FormatBool(e.delivered))
}

// readLog returns each event once, oldest first within its key.
func (c Channel) readLog(ctx context.Context, store Store) ([]event, error) {
	byID := map[string]event{}
	err := store.Read(ctx, c.table(), func(row []warehouse.Value) error {
		if err := warehouse.CheckRow(c.table(), row, len(columns)); err != nil {
			return err
		}
		e := event{id: row[1].Text, Condition: Condition{
			Key: row[2].Text, Failing: row[4].Text == "true", Notice: row[5].Text == "true", Title: row[6].Text, Reason: row[7].Text,
			Owners: strings.FieldsFunc(row[8].Text, func(r rune) bool { return r == '\n' }),
		}}
		e.sequence, _ = strconv.Atoi(row[3].Text) // a damaged number sorts first
		e.delivered = row[9].Text == "true" || byID[e.id].delivered
		byID[e.id] = e
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b event) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), a.sequence-b.sequence, cmp.Compare(a.id, b.id))
	}), nil
}
