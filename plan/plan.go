// Package plan compares a project with a warehouse. It is pure: the same input gives the same plan.
package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
	"github.com/dpctl/dpctl/warehouse"
)

// Input is all that a plan depends on.
type Input struct {
	Project *schema.Project
	// Graph is the project's lineage, as Resolve returns it for this Snapshot.
	Graph    *lineage.Graph
	Snapshot *warehouse.Snapshot
	Rules    warehouse.Rules
	Now      time.Time
	// Folder is the project's path within its git repository, for links to definitions.
	Folder string
	// DryRuns holds what the function DryRuns returned.
	DryRuns map[schema.Name]warehouse.DryRun
	// Rebuild names views to drop and create even where replacing them in place looks possible.
	Rebuild []schema.Name
	// Allow holds consent given besides the project's allow blocks.
	Allow []schema.HazardID
	// Findings are lint's. The plan includes them, and does not say the same again.
	Findings schema.Diagnostics
	// Offline means that the Snapshot is one that Assume made, and that nothing was dry-run.
	Offline bool
	// BaseGraph is the lineage that an offline Snapshot was assumed from. It saves working that out again.
	BaseGraph *lineage.Graph
}

// Plan is what an apply would do.
type Plan struct {
	// Changes are in an order in which they can be applied.
	Changes []*Change
	// Findings are refusals, as errors, and things worth knowing, as warnings.
	Findings schema.Diagnostics
	// Impact lists all that is downstream of the changes: what breaks first, then what might.
	Impact []Impact
	// Spread lists the columns that newly hold personal data.
	Spread []Spread
	// Offline means that the plan compares two versions of the project, and has not seen the warehouse.
	Offline bool
	// Retiring lists the objects that earlier applies retired, and that this plan leaves as they are.
	Retiring []Retiring
}

// Action says what a change does, in one word.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Adopt   Action = "adopt"   // mark what exists as this repository's
	Release Action = "release" // stop managing, and leave in place
	Retire  Action = "retire"  // let expire after a grace period
	Drop    Action = "drop"    // drop a view at once
)

// Change is all that happens to one dataset or object.
type Change struct {
	Object  schema.Name `json:"object"`
	Kind    string      `json:"kind"` // "dataset", "table", "view", "materialized view" or "source"
	Action  Action      `json:"action"`
	Details []Detail    `json:"details"`
	Hazards []Hazard    `json:"hazards"`
	// Drift means that the change only undoes what was done to the warehouse outside dpctl.
	Drift bool `json:"drift"`

	Write *warehouse.Change `json:"-"`
	Range schema.Range      `json:"-"`
}

// Detail is one difference. An empty Before is an addition, and an empty After a removal.
type Detail struct {
	Attribute Attribute `json:"attribute"`
	Name      string    `json:"name,omitempty"` // of the column or the label
	Before    string    `json:"before,omitempty"`
	After     string    `json:"after,omitempty"`
	Drift     bool      `json:"drift,omitempty"`
}

// Attribute says what a Detail is about.
type Attribute string

// The attributes that renderers treat specially. The others are named as in HCL.
const (
	SQL    Attribute = "sql"
	Column Attribute = "column"
	Label  Attribute = "label"
	Mark   Attribute = "owner mark"
	// Footer is the generated end of a description.
	Footer Attribute = "footer"
	// Note explains a change, in After, rather than describing a difference.
	Note Attribute = "note"

	outputs Attribute = "columns" // of a view
)

// Retiring is an object on its way out.
type Retiring struct {
	Object  schema.Name `json:"object"`
	Expires time.Time   `json:"expires,omitzero"`
	// Kept means that someone cleared the expiry, which dpctl never sets again.
	Kept bool `json:"kept"`
}

// Make returns the changes that bring the warehouse to what the project declares.
func Make(in Input) *Plan {
	p := newPlanner(in)
	p.draftChanges()
	if !in.Offline {
		p.checkReads()
		p.reportInvalidChecks()
	}
	impact := p.planImpact()
	plan := p.assemble()
	plan.Impact = impact
	return plan
}

func (p *planner) draftChanges() {
	p.planDatasets()
	for _, s := range p.subjects {
		p.planDefinition(s)
	}
	p.planLeftovers()
	p.freeDependants()
	for _, s := range p.subjects {
		p.planMetadata(s)
	}
}

// Batch returns the writes of the plan.
func (p *Plan) Batch(revision warehouse.Revision) warehouse.Batch {
	batch := warehouse.Batch{Revision: revision}
	for _, c := range p.Changes {
		batch.Changes = append(batch.Changes, c.Write)
	}
	return batch
}

type planner struct {
	Input
	owner   string
	dialect schema.Dialect

	datasets  []*draft
	subjects  []*subject // the declared objects, each after all that it reads
	leftovers []*subject // the objects that dpctl holds and that no block declares
	byName    map[schema.Name]*subject

	withLiveSQL *lineage.Graph  // see liveGraph
	compared    map[edit][]bool // see compareEdits

	opaqueSQL, replacedSQL map[schema.Name]string // in lower case; built when a retirement first needs them

	// obstacles are the views that stand in the way of a change, each with the object that changes.
	obstacles map[schema.Name]string

	findings      schema.Diagnostics
	faultyObjects map[string]bool
	retiring      []Retiring
	spread        []Spread
	hazyViews     *bool // whether another tool's view has incomplete lineage, once that is asked
}

func newPlanner(in Input) *planner {
	p := &planner{Input: in, owner: in.Project.Warehouse.Name, dialect: in.Project.Warehouse.Dialect, byName: map[schema.Name]*subject{}}
	p.obstacles = map[schema.Name]string{}
	for _, node := range in.Graph.Nodes {
		if node.Object != nil {
			s := newSubject(node.Name, in.Snapshot.Objects[node.Name])
			s.want, s.node, s.Range = node.Object, node, node.Object.Range
			p.subjects, p.byName[node.Name] = append(p.subjects, s), s
		}
	}
	for _, r := range in.Project.Retentions {
		if s := p.byName[r.Object]; s != nil {
			s.retention = r
		}
	}
	return p
}

// The rules of a plan's findings.
const (
	RuleRefused    = "refused"
	RuleInvalidSQL = "invalid-sql"
	RuleMissing    = "missing-object"
	RuleHeld       = "retirement-held"
	RuleNotice     = "notice"
)

func (p *planner) report(d *draft, severity schema.Severity, rule, format string, args ...any) {
	p.findings = append(p.findings, schema.Diagnostic{
		Rule: rule, Severity: severity, Object: d.Object.String(), Range: d.Range, Message: fmt.Sprintf(format, args...),
	})
}

func (p *planner) refuse(d *draft, format string, args ...any) {
	p.report(d, schema.Error, RuleRefused, format, args...)
}

func (p *planner) notice(d *draft, format string, args ...any) {
	p.report(d, schema.Warning, RuleNotice, format, args...)
}

// faulty returns the objects that have an error. It is for use once the changes are drafted.
func (p *planner) faulty() map[string]bool {
	if p.faultyObjects == nil {
		p.faultyObjects = map[string]bool{}
		for _, f := range slices.Concat(p.findings, p.Findings) {
			p.faultyObjects[f.Object] = p.faultyObjects[f.Object] || f.Severity == schema.Error
		}
	}
	return p.faultyObjects
}

// assemble keeps the drafts that change something, and orders them.
func (p *planner) assemble() *Plan {
	plan := &Plan{Changes: []*Change{}, Retiring: p.retiring, Spread: p.spread, Offline: p.Offline}
	changed := map[schema.Name]bool{}
	add := func(d *draft, after []schema.Name) {
		if dataset := (schema.Name{Dataset: d.Object.Dataset}); changed[dataset] {
			after = append(after, dataset)
		}
		d.Write.After, changed[d.Object] = after, true
		plan.Changes = append(plan.Changes, d.finish())
		for _, reason := range p.Rules.Refusals(d.Write) {
			p.refuse(d, "%s: %s", d.Object, reason)
		}
	}
	for _, d := range p.datasets {
		if d.changes() {
			add(d, nil)
		}
	}

	// What a reader of each node must wait for: the node if its definition changes, or else what the node waits for.
	gates := map[schema.Name][]schema.Name{}
	for _, node := range p.Graph.Nodes {
		after := p.redefinedAncestors(node.Name)
		for _, read := range node.Reads {
			after = append(after, gates[read]...)
		}
		slices.SortFunc(after, schema.Name.Compare)
		gates[node.Name] = slices.Compact(after)
		s := p.byName[node.Name]
		if s == nil || s.want == nil || !s.changes() {
			continue
		}
		add(&s.draft, slices.Clone(gates[node.Name]))
		if s.redefined() {
			gates[node.Name] = []schema.Name{node.Name}
		}
	}
	for _, s := range p.leftovers {
		if s.changes() {
			add(&s.draft, p.formerReaders(s))
		}
	}

	p.markConsent(plan)
	// Where an error points at the very place, the warehouse's word on the same SQL adds nothing.
	findings := slices.Concat(p.findings, p.Findings)
	located := map[string]bool{}
	for _, f := range findings {
		located[f.Object] = located[f.Object] || f.Severity == schema.Error && f.Rule != RuleInvalidSQL && f.Rule != RuleRefused
	}
	plan.Findings = slices.DeleteFunc(findings, func(f schema.Diagnostic) bool { return f.Rule == RuleInvalidSQL && located[f.Object] }).Sorted()
	if p.Offline {
		plan.Retiring = nil // their dates are only assumed
	}
	return plan
}
