package bqfake

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rest "google.golang.org/api/bigquery/v2"
)

// Statement is SQL that a client asked to run.
type Statement struct {
	SQL        string            `json:"sql"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Project    string            `json:"project"`
	// Tables are those that existed at the time, for checking the statement with Google's analyser.
	Tables []*rest.Table `json:"tables"`
}

// Reply is what a test says that a statement gives, since the fake evaluates no SQL.
type Reply struct {
	// Rows hold each cell as the API sends it, and nil for NULL. A TIMESTAMP is microseconds.
	Rows [][]*string
	// Columns are "name TYPE". Without them, those of a SELECT are derived, and any others are text.
	Columns []string
	// Changed is the rows that each DML statement changed. In a transaction, a missing count is 0.
	Changed []int64
	// Reason, if set, fails the job with Message.
	Reason, Message string
}

// Row is a convenience for Reply.Rows, in which the text NULL stands for NULL.
func Row(cells ...string) []*string {
	row := make([]*string, len(cells))
	for i, cell := range cells {
		if cell != "NULL" {
			row[i] = &cell
		}
	}
	return row
}

type answer struct {
	pattern *regexp.Regexp
	reply   func(Statement) Reply
}

// Answer has statements that match a pattern get a reply. The latest answer that matches wins, and a statement with
// none fails. reply must not call the server.
func (s *Server) Answer(pattern string, reply func(Statement) Reply) {
	s.locked(func() { s.answers = append(s.answers, answer{regexp.MustCompile("(?s)" + pattern), reply}) })
}

// Statements returns all that clients have asked to run, but for the ALTER TABLE that the fake executes itself.
func (s *Server) Statements() (statements []Statement) {
	s.locked(func() { statements = slices.Clone(s.statements) })
	return statements
}

var (
	isQuery      = regexp.MustCompile(`(?is)^(\s|\(|--[^\n]*|#[^\n]*|/\*.*?\*/)*(SELECT|WITH|FROM)\b`)
	parameterUse = regexp.MustCompile(`[^@]@(p\d+)\b`)
	dmlTarget    = regexp.MustCompile("(?i)\\b(?:DELETE FROM|UPDATE|MERGE INTO|MERGE) (?:`[^`]+`\\.)?`([^`]+)`\\.`([^`]+)`")
)

// runStatement checks what it can of a statement, and looks up its answer.
func (s *Server) runStatement(r *Request, j *rest.Job) *refusal {
	query := j.Configuration.Query
	if usesLegacySQL(query) {
		return invalidQuery("The fake runs no legacy SQL")
	}
	statement := Statement{SQL: query.Query, Project: j.JobReference.ProjectId, Parameters: map[string]string{}, Tables: s.allTables()}
	for _, p := range query.QueryParameters {
		statement.Parameters[p.Name] = p.ParameterValue.Value
	}
	s.statements = append(s.statements, statement)
	for _, use := range parameterUse.FindAllStringSubmatch(query.Query, -1) {
		if _, given := statement.Parameters[use[1]]; !given {
			return invalidQuery("Query parameter '%s' not found", use[1])
		}
	}
	if refused := s.checkStatement(r, j); refused != nil {
		return refused
	}

	if refused, executed := s.runTableStatement(r, j); executed {
		return refused
	}
	for _, a := range slices.Backward(s.answers) {
		if !a.pattern.MatchString(query.Query) {
			continue
		}
		reply := a.reply(statement)
		if reply.Reason != "" {
			return &refusal{status: 400, reason: reply.Reason, message: reply.Message}
		}
		s.results[j.Id] = newResult(j, reply)
		return nil
	}
	return invalidQuery("The fake has no answer for this statement")
}

func (s *Server) allTables() (tables []*rest.Table) {
	for _, d := range s.datasets {
		for _, t := range d.tables {
			tables = append(tables, &rest.Table{TableReference: t.TableReference, Schema: clone(t.Table).Schema, TimePartitioning: t.TimePartitioning})
		}
	}
	return tables
}

func (s *Server) checkStatement(r *Request, j *rest.Job) *refusal {
	query := j.Configuration.Query
	if isQuery.MatchString(query.Query) {
		if refused := s.dryRun(r, j); refused != nil {
			return refused
		}
		if limit := query.MaximumBytesBilled; limit > 0 && j.Statistics.TotalBytesProcessed > limit {
			return &refusal{status: 400, reason: "bytesBilledLimitExceeded", message: "Query exceeded limit for bytes billed: " + strconv.FormatInt(limit, 10) + "."}
		}
		return nil
	}
	j.Statistics.Query = &rest.JobStatistics2{StatementType: "SCRIPT"}
	for _, match := range dmlTarget.FindAllStringSubmatch(query.Query, -1) {
		t, refused := s.findTableIn(id{r.id.project, match[1], match[2]}, j.JobReference.Location)
		if refused != nil {
			return refused
		}
		if column := cmp.Or(partitionColumn(t.Table), "_PARTITION"); requiresFilter(t.Table) && !strings.Contains(query.Query, column) {
			return invalidQuery("Cannot query over table '%s' without a filter over column(s) '%s' that can be used for partition elimination", t.Id, column)
		}
	}
	return nil
}

// result is what getQueryResults serves for one job.
type result struct {
	schema *rest.TableSchema
	rows   [][]*string
	asked  bool
}

func newResult(j *rest.Job, reply Reply) result {
	statistics := j.Statistics.Query
	if counted := strings.Count(j.Configuration.Query.Query, "@@row_count"); counted > 0 {
		reply.Columns, reply.Rows = []string{"changed INTEGER"}, nil
		for _, changed := range append(slices.Clone(reply.Changed), make([]int64, counted)...)[:counted] {
			reply.Rows = append(reply.Rows, Row(strconv.FormatInt(changed, 10)))
		}
	} else if len(reply.Changed) > 0 {
		statistics.NumDmlAffectedRows = reply.Changed[0]
	}
	found := result{schema: statistics.Schema, rows: reply.Rows}
	if reply.Columns != nil {
		found.schema = &rest.TableSchema{}
		for _, column := range reply.Columns {
			name, kind, _ := strings.Cut(column, " ")
			found.schema.Fields = append(found.schema.Fields, &rest.TableFieldSchema{Name: name, Type: cmp.Or(kind, "STRING")})
		}
	}
	return found
}

func (s *Server) getQueryResults(r *Request) (json.Marshaler, *refusal) {
	j, refused := s.findJob(r)
	if refused != nil {
		return nil, refused
	}
	if failure := j.Status.ErrorResult; failure != nil {
		return nil, &refusal{status: 400, reason: failure.Reason, message: failure.Message}
	}
	found := s.results[j.Id]
	if s.sparse && !found.asked {
		found.asked = true
		s.results[j.Id] = found
		return &rest.GetQueryResultsResponse{Kind: "bigquery#getQueryResultsResponse", JobReference: j.JobReference, ForceSendFields: []string{"JobComplete"}}, nil
	}
	start, end, token := s.rowPage(r, len(found.rows))
	page := &rest.GetQueryResultsResponse{
		Kind: "bigquery#getQueryResultsResponse", JobReference: j.JobReference, JobComplete: true, Schema: found.schema, TotalRows: uint64(len(found.rows)),
		PageToken: token,
	}
	for _, row := range found.rows[start:end] {
		cells := &rest.TableRow{}
		for _, value := range row {
			cell := &rest.TableCell{NullFields: []string{"V"}}
			if value != nil {
				cell = &rest.TableCell{V: *value}
			}
			cells.F = append(cells.F, cell)
		}
		page.Rows = append(page.Rows, cells)
	}
	return page, nil
}
