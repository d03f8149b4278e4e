package usage

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dpctl/dpctl/schema"
)

// longestQuiet is the most time without a read that a drop waits for. It takes in a weekly report.
const longestQuiet = 7 * day

// LastLook is the recent history, as sweep needs it before it drops anything.
type LastLook struct{ history *history }

// LastLook reads that history.
func (e Estate) LastLook(ctx context.Context, w Warehouse, now time.Time) (*LastLook, error) {
	h, err := readHistory(ctx, w, e, now.Add(-longestQuiet), now, noticeTimeout)
	if err != nil {
		return nil, err
	}
	return &LastLook{h}, nil
}

// NamedByRoutine says which functions would break without an object, and how that ends, or gives "".
func (l *LastLook) NamedByRoutine(object schema.Name) string {
	routines := l.history.Objects[object].Routines
	if len(routines) == 0 {
		return ""
	}
	return "the text of " + listOf(routines) + " names it; it goes once no function does"
}

// RecentRead says who may have read an object in the last stretch of so long a grace, and how that ends, or gives "".
// Unlike a warning, a drop cannot be taken back, so a read counts from the latest that it can have been.
func (l *LastLook) RecentRead(object schema.Name, grace time.Duration) string {
	last := l.history.tally(object).last
	quietAt := last.To.Add(min(grace/2, longestQuiet))
	if last.Count == 0 || !quietAt.After(l.history.now) {
		return ""
	}
	return fmt.Sprintf("%s read it, as late as %s; with no further read it goes after %s UTC",
		cmp.Or(last.Principal, "someone unknown"), last.To.UTC().Format(time.DateOnly), quietAt.UTC().Format("2006-01-02 15:04"))
}

// NoticeOf returns the notice of an expiry, with the people whom it concerns.
func (l *LastLook) NoticeOf(object schema.Name, expires time.Time) Notice {
	n := l.history.NoticeOf(object, expires)
	l.history.addPeople(&n)
	return n
}
