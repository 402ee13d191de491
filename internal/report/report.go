// Package report prints findings, for people and for programs.
package report

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/printable"
)

// Report is the result of a check.
type Report struct {
	// Findings are printed in the order given.
	Findings []finding.Finding
	// Color allows terminal colours in the text format.
	Color bool
}

// Format is one way to print a Report.
type Format struct {
	Name  string
	Write func(io.Writer, Report) error
}

// Formats lists the formats, the default first.
var Formats = []Format{
	{"text", Text},
	{"json", findingsJSON},
}

func findingsJSON(w io.Writer, r Report) error {
	return JSON(w, struct {
		Findings []finding.Finding `json:"findings"`
	}{append([]finding.Finding{}, r.Findings...)})
}

// JSON prints any command's result as indented JSON.
func JSON(w io.Writer, result any) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(result)
}

// Tally returns the number of findings by severity, as in "2 errors, 1 note".
func Tally(findings []finding.Finding) string {
	var parts []string
	for _, s := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		if n := finding.Count(findings, s); n > 0 {
			parts = append(parts, printable.Count(n, string(s)))
		}
	}
	if len(parts) == 0 {
		return "no problems"
	}
	return strings.Join(parts, ", ")
}
