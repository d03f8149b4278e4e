// Package schema turns a folder of HCL and SQL into a Project of plain values, each with its source range.
package schema

import (
	"slices"
	"time"
)

// Project is everything that a repository declares. Its lists are sorted by name.
type Project struct {
	Warehouse   Warehouse
	Datasets    []*Dataset
	Objects     []*Object
	Dashboards  []*Dashboard
	Retentions  []*Retention
	Retirements []*Retirement
	Allows      []*Allow
	Checks      []*Check
	Subjects    []*Subject
	Erasures    []*Erasure // those of one object are in the order written
	Jobs        []*Job
	Usage       *Usage // nil without the block
	Lint        Lint
}

// Object returns the table, view or source of that name, or nil.
func (p *Project) Object(name Name) *Object {
	i, found := slices.BinarySearchFunc(p.Objects, name, func(o *Object, n Name) int { return o.Name.Compare(n) })
	if !found {
		return nil
	}
	return p.Objects[i]
}

// Warehouse says which service the project targets, and how it marks what it owns.
type Warehouse struct {
	Dialect        Dialect
	Name           string
	Project        string
	Aliases        []string // project names in SQL that mean Project
	Location       string
	MaxBytesBilled int64 // 0 for no cap
	Repository     string
	Range          Range
}

// Labels are the key-value tags of a dataset or an object.
type Labels map[string]string

// Dataset is a BigQuery dataset or a PostgreSQL schema.
type Dataset struct {
	Name              string
	Description       string
	Labels            Labels
	DefaultExpiration Duration
	Range             Range
}

// Kind is the type of the block that declares something.
type Kind string

// The kinds of block that take part in lineage.
const (
	KindTable     Kind = "table"
	KindView      Kind = "view"
	KindSource    Kind = "source"
	KindDashboard Kind = "dashboard"
)

// Object is a table, a view or a source. An empty attribute is not declared, and dpctl leaves it alone.
type Object struct {
	Kind         Kind
	Name         Name
	Description  string
	Owners       []string
	Labels       Labels
	ExpiresAt    time.Time
	Columns      []*Column // the column blocks, in the order written
	SQL          *SQL
	Materialized bool
	// AssumeReads stands in for the parser where it fails on valid SQL. It is nil when not declared.
	AssumeReads []Reference
	PrimaryKey  []string
	Cluster     []string
	Partition   *Partition
	Range       Range
}

// Managed reports whether dpctl creates and alters the object.
func (o *Object) Managed() bool { return o.Kind != KindSource }

// Shape returns the columns that the column blocks define, and whether those are all that the object has.
// A block without a type only annotates a column, so it says nothing of the others.
func (o *Object) Shape() (fields []Field, complete bool) {
	complete = true
	for _, c := range o.Columns {
		if len(c.Path) > 1 {
			continue
		}
		fields = append(fields, Field{Name: c.Name, Type: c.Type, Required: c.Required})
		complete = complete && !c.Type.IsZero()
	}
	return fields, complete && len(fields) > 0
}

// Column is a column block. It defines a column when it has a type, and otherwise annotates a column or a field.
type Column struct {
	Name        string   // the label as written: "profile.phone" for a field
	Path        []string // Name split at its dots, unless the block has a type
	Type        Type
	Required    bool
	Default     *SQL // one expression
	Description string
	PII         bool
	NotPII      string // the reason why personal data stops here
	RenamedFrom string
	Range       Range
}

// Partition says how a table is split: by time when By is set, and otherwise by integer range.
// An empty Column is BigQuery's ingestion time.
type Partition struct {
	Column        string      `json:"column,omitempty"`
	By            Granularity `json:"by,omitempty"`
	Range         IntRange    `json:"range,omitzero"`
	RequireFilter bool        `json:"require_filter,omitempty"`
}

// Granularity is the width of a time partition.
type Granularity string

// The widths of a time partition.
const (
	Hour  Granularity = "hour"
	Day   Granularity = "day"
	Month Granularity = "month"
	Year  Granularity = "year"
)

// IntRange splits the integers from Start up to End into partitions of Interval.
type IntRange struct {
	Start    int64 `json:"start"`
	End      int64 `json:"end"`
	Interval int64 `json:"interval"`
}

// Reference is a name as written in HCL: an object, or one of its columns.
type Reference struct {
	Text  string
	Range Range
}

// Dashboard is a reader outside the warehouse.
type Dashboard struct {
	Name        string
	URL         string
	Description string
	Owners      []string
	Reads       []Reference
	Range       Range
}

// Retention says how long a table keeps its rows.
type Retention struct {
	Object   Name
	Column   string
	Keep     Duration
	Timezone string // of a column that has none; empty means UTC
	Range    Range
}

// DefaultGrace is how long a retiring object stays readable.
const DefaultGrace = 14 * 24 * time.Hour

// Retirement is a retire block: reviewed consent to let an object expire.
type Retirement struct {
	Object Name
	Reason string
	Grace  Duration
	Range  Range
}

// Allow is reviewed consent to one hazard.
type Allow struct {
	Hazard string
	Reason string
	Range  Range
}

// Lint holds the project's changes to the lint rules.
type Lint struct {
	Rules   []RuleSetting
	Waivers []Waiver
}

// RuleSetting sets the severity of one rule.
type RuleSetting struct {
	Rule     string
	Severity Severity
	Range    Range
}

// Waiver silences one rule for an object, or for one of its columns.
type Waiver struct {
	Rule   string
	Object string // "ds.t" or "ds.t.column"; a dataset's or a dashboard's name
	Reason string
	Range  Range
}
