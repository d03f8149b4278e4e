package render

import (
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/dpctl/dpctl/lint"
	"github.com/dpctl/dpctl/schema"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations writes findings as GitHub workflow commands. folder is the project's path in its repository.
func Annotations(w io.Writer, findings schema.Diagnostics, folder string) error {
	var out strings.Builder
	for _, d := range findings {
		properties := "title=" + commandProperty.Replace("dpctl: "+d.Rule)
		if d.Range.File != nil {
			r := regionOf(d.Range)
			properties = fmt.Sprintf("file=%s,line=%d,col=%d,endColumn=%d,%s",
				commandProperty.Replace(path.Join(folder, d.Range.Path())), r.StartLine, r.StartColumn, r.EndColumn, properties)
		}
		fmt.Fprintf(&out, "::%s %s::%s\n", d.Severity, properties, commandData.Replace(Clean(d.Message)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// The parts of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     schema.Severity `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndColumn   int `json:"endColumn"`
	}
)

func regionOf(r schema.Range) sarifRegion {
	line, column := r.Position()
	_, covered, _ := r.Excerpt()
	return sarifRegion{max(line, 1), max(column, 1), max(column, 1) + utf8.RuneCountInString(covered)}
}

// SARIF writes findings for code scanning. folder is the project's path in its repository.
func SARIF(w io.Writer, findings schema.Diagnostics, folder string) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver.Name = "dpctl"
	for _, rule := range lint.Rules() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{rule.Name, sarifText{rule.Summary}})
	}
	for _, d := range findings {
		file := d.Range.Path()
		if file == "" {
			file = schema.RootFile // code scanning refuses a result with no place
		}
		var location sarifLocation
		location.Physical.Artifact.URI = (&url.URL{Path: path.Join(folder, file)}).String()
		location.Physical.Region = regionOf(d.Range)
		run.Results = append(run.Results, sarifResult{d.Rule, d.Severity, sarifText{d.Message}, []sarifLocation{location}})
	}
	return JSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
