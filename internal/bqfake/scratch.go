package bqfake

import (
	"regexp"

	rest "google.golang.org/api/bigquery/v2"
)

var (
	createAs  = regexp.MustCompile("(?s)^CREATE TABLE IF NOT EXISTS `([^`]+)`\\.`([^`]+)` AS (.*)")
	dropTable = regexp.MustCompile("^DROP TABLE IF EXISTS `([^`]+)`\\.`([^`]+)`$")
)

// runTableStatement executes the statements that make and drop a working table, and reports whether this was one.
func (s *Server) runTableStatement(r *Request, j *rest.Job) (*refusal, bool) {
	sql := j.Configuration.Query.Query
	if match := dropTable.FindStringSubmatch(sql); match != nil {
		if t, missing := s.findTable(id{r.id.project, match[1], match[2]}); missing == nil {
			s.remove(t)
		}
		return nil, true
	}
	match := createAs.FindStringSubmatch(sql)
	if match == nil {
		return nil, false
	}
	target := id{r.id.project, match[1], match[2]}
	a, refused := s.analyze(r.id.project, j.JobReference.Location, match[3])
	if _, missing := s.findTable(target); refused == nil && missing != nil {
		_, refused = s.createTable(target, &rest.Table{Schema: &rest.TableSchema{Fields: a.fields}})
	}
	return refused, true
}
