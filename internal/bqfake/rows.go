package bqfake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"

	rest "google.golang.org/api/bigquery/v2"
)

func (r *Request) readUpload(from *http.Request) *refusal {
	_, parameters, err := mime.ParseMediaType(from.Header.Get("Content-Type"))
	if err != nil || from.URL.Query().Get("uploadType") != "multipart" {
		return invalid("The fake takes only multipart uploads")
	}
	parts := multipart.NewReader(from.Body, parameters["boundary"])
	for _, into := range []*[]byte{&r.Body, &r.media} {
		part, err := parts.NextPart()
		if err == nil {
			*into, err = io.ReadAll(part)
		}
		if err != nil {
			return invalid("Cannot read the upload: %v", err)
		}
	}
	return nil
}

// load takes lines of JSON, for a table that exists and has only scalar columns.
func (s *Server) load(t *table, c *rest.JobConfigurationLoad, media []byte) *refusal {
	if c.SourceFormat != "NEWLINE_DELIMITED_JSON" || t.Type != typeTable {
		return invalid("The fake loads only NEWLINE_DELIMITED_JSON, and only into a table")
	}
	loaded, rows := clone(t.Table), t.rows
	switch {
	case c.WriteDisposition == "WRITE_EMPTY" && t.NumRows > 0:
		return duplicate("Table " + t.Id)
	case c.WriteDisposition == "WRITE_TRUNCATE":
		rows, loaded.NumRows = nil, 0
		if c.Schema != nil {
			loaded.Schema = clone(c.Schema)
			normalizeFields(fieldsOf(loaded))
		}
	case c.Schema != nil:
		sent := clone(c.Schema).Fields
		normalizeFields(sent)
		if _, refused := patchFields(loaded, fieldsOf(loaded), sent, ""); refused != nil {
			return refused
		}
	}
	count := loaded.NumRows
	for line := range bytes.Lines(media) {
		parsed, err := parseRow(line, fieldsOf(loaded))
		if err != nil {
			return invalid("Error while reading data: %v", err)
		}
		rows, count = append(rows, parsed), count+1
	}
	setRowCount(loaded, count)
	t.Table, t.rows = loaded, rows
	s.touchTable(t)
	return nil
}

func parseRow(line []byte, fields []*rest.TableFieldSchema) (row, error) {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(line, &values); err != nil {
		return nil, err
	}
	parsed := row{}
	for name, value := range values {
		f, text := findField(fields, name), string(value)
		if f == nil {
			return nil, fmt.Errorf("no such field: %s", name)
		}
		if text == "null" {
			continue
		}
		var err error
		if strings.HasPrefix(text, `"`) {
			err = json.Unmarshal(value, &text)
		}
		switch {
		case f.Type == "RECORD" || f.Mode == "REPEATED":
			err = fmt.Errorf("the fake loads no nested field: %s", name)
		case f.Type == "INTEGER":
			_, err = strconv.ParseInt(text, 10, 64)
		case f.Type == "TIMESTAMP":
			var at time.Time
			at, err = time.Parse(time.RFC3339, text)
			text = strconv.FormatFloat(float64(at.UnixMicro())/1e6, 'E', -1, 64)
		}
		if err != nil {
			return nil, err
		}
		parsed[f.Name] = text
	}
	for _, f := range fields {
		if _, found := parsed[f.Name]; !found && f.Mode == "REQUIRED" {
			return nil, fmt.Errorf("missing required field: %s", f.Name)
		}
	}
	return parsed, nil
}

// listRows returns the rows last first, since the service promises no order. Its tokens are mere positions, so a load
// between two pages goes unnoticed.
func (s *Server) listRows(r *Request) (json.Marshaler, *refusal) {
	t, refused := s.findTable(r.id)
	if refused != nil {
		return nil, refused
	}
	if t.Type != typeTable {
		return nil, invalid("Cannot list a table of type %s.", t.Type)
	}
	start, end, token := s.rowPage(r, len(t.rows))
	list := &rest.TableDataList{Kind: "bigquery#tableDataList", Etag: t.Etag, PageToken: token, TotalRows: int64(len(t.rows)), ForceSendFields: []string{"TotalRows"}}
	for i := start; i < end; i++ {
		cells := &rest.TableRow{}
		for _, f := range fieldsOf(t.Table) {
			cell := &rest.TableCell{NullFields: []string{"V"}}
			if value, found := t.rows[len(t.rows)-1-i][f.Name]; found {
				cell = &rest.TableCell{V: value}
			}
			cells.F = append(cells.F, cell)
		}
		list.Rows = append(list.Rows, cells)
	}
	return list, nil
}
