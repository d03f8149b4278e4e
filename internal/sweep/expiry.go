package sweep

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dpctl/dpctl/plan"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// expires reports whether an object has an expiry that this repository set.
func (s *Sweeper) expires(o *warehouse.Object) bool {
	return o.Mark == s.Project.Warehouse.Name && !o.Expires.IsZero()
}

// expiries drops what is due, and warns of what will go from under a reader. alsoDue have expired by a dataset's default.
func (s *Sweeper) expiries(alsoDue []schema.Name) (tasks []*Task) {
	due, retiring := alsoDue, slices.Clone(alsoDue)
	for name, o := range s.Snapshot.Objects {
		if !s.expires(o) {
			continue
		}
		isDue := !s.Rules.ExpiresObjects && !o.Expires.After(s.Now)
		switch declared := s.Project.Object(name); {
		case declared != nil && (o.Retiring || isDue && (declared.ExpiresAt.IsZero() || declared.ExpiresAt.After(s.Now))):
			tasks = append(tasks, s.held(o, Drop, "it expires on "+day(o.Expires)+", but the checkout declares it; apply to clear the expiry"))
		case isDue:
			due, retiring = append(due, name), append(retiring, name)
		case o.Retiring:
			retiring = append(retiring, name)
		}
	}

	gainedReaders, stillRead := plan.Holders(s.Input, retiring), plan.Holders(s.Input, due)
	for _, name := range retiring {
		o, isDue := s.Snapshot.Objects[name], slices.Contains(due, name)
		switch {
		case isDue && stillRead[name] != nil:
			tasks = append(tasks, s.held(o, Drop, "it is due, and stays while it is read by "+strings.Join(stillRead[name], ", ")))
		case isDue:
			tasks = append(tasks, s.drop(o))
		case gainedReaders[name] != nil:
			tasks = append(tasks, s.held(o, Watch, "it is retiring on "+day(o.Expires)+", and is now read by "+strings.Join(gainedReaders[name], ", ")+
				"; to save it, apply, or run dpctl keep "+name.String()))
		}
	}
	return tasks
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func ownersOf(o *warehouse.Object) []string {
	if o.Record == nil {
		return nil
	}
	return o.Record.Owners
}

func (s *Sweeper) held(o *warehouse.Object, action Action, message string) *Task {
	return &Task{Object: o.Name, Action: action, Status: Held, Message: message, Owners: ownersOf(o)}
}

func (s *Sweeper) drop(o *warehouse.Object) *Task {
	message := "the " + string(o.Kind) + " expired by its dataset's default"
	if !o.Expires.IsZero() {
		message = "the " + string(o.Kind) + " expired on " + day(o.Expires)
	}
	task := &Task{Object: o.Name, Action: Drop, Status: Pending, Message: message, Owners: ownersOf(o)}
	task.run = func(ctx context.Context) error {
		task.Message = message
		change := &warehouse.Change{Name: o.Name, Operation: warehouse.Drop, Expired: true, Kind: o.Kind, Live: o}
		return s.Warehouse.Apply(ctx, warehouse.Batch{Changes: []*warehouse.Change{change}}, warehouse.Progress{})
	}
	return task
}
