package warehouse

import (
	"time"

	"github.com/dpctl/dpctl/schema"
)

// UsageRequest asks who has read what.
type UsageRequest struct {
	Since, Now time.Time
	AuditLog   schema.Name // as in schema.Usage
	// Objects are those to describe, and to look for in the text of statements. With none, only costs are complete.
	Objects []schema.Name
	// Touches finds the objects in a statement's SQL, which can hold personal data and goes nowhere else.
	Touches func(sql string) (reads, writes []schema.Name)
	Timeout time.Duration // 0 for none
	// ReadOnly forbids keeping this look at the evidence for a later one to compare with.
	ReadOnly bool
}

// Usage is what a warehouse remembers of its statements, without dpctl's own.
type Usage struct {
	Activity []Activity // in no order; some may lie before the request's Since
	Objects  map[schema.Name]Storage
	// Tables, Views and Bytes say how far back every read of a table, every read of a view and every cost is known.
	Tables, Views, Bytes Evidence
	// Measure says what Activity.Bytes counts.
	Measure string
	// Gaps say, a sentence each, what the evidence cannot see.
	Gaps []string
}

// Evidence is an unbroken record that runs up to now.
type Evidence struct {
	Source string    `json:"source"`
	Since  time.Time `json:"since,omitzero"` // zero when there is none
}

// Activity is some statements of one principal that touched the same objects.
type Activity struct {
	Principal string // empty when unknown
	// All of them ran between From and To, and the last no earlier than LastFrom. Where the service keeps the time
	// of each statement, LastFrom equals To, and all of them ended on that day.
	From, LastFrom, To time.Time
	Count, Bytes       int64
	// Tables are the stored tables that they read. A name that ends in * is a BigQuery wildcard.
	Tables []schema.Name
	// Named are the objects that they asked for. A name with no dataset can be in any. One of Tables that these
	// do not lead to was reached in a way that the evidence does not show, and so perhaps through any view of it.
	Named []schema.Name
	// Written are their own destinations, which are in the other lists only when they return rows from them.
	Written []schema.Name
}

// Storage is what is known of one object beside its reads.
type Storage struct {
	Bytes int64
	// Existed is when the object was created, or else the earliest time at which it is known to have been there.
	Existed time.Time
	Creator string // empty when unknown
	// LastScan, unless zero, is a time after which nobody at all has read it.
	LastScan time.Time
	// Logical means that the evidence for views covers it, and not that for tables.
	Logical bool
	// Unseen says why that evidence misses some reads of this object, or is empty.
	Unseen string
	// Routines are the functions and procedures whose text names it.
	Routines []string
}
