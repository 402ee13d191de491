package report

import (
	"cmp"
	"io"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

var gitlabSeverities = map[finding.Severity]string{finding.Error: "critical", finding.Warning: "minor", finding.Note: "info"}

// gitlab prints a Code Quality report. GitLab rejects the whole of one in which
// an issue lacks a path or a line.
func gitlab(w io.Writer, r Report) error {
	type issue struct {
		Description string `json:"description"`
		CheckName   string `json:"check_name"`
		Fingerprint string `json:"fingerprint"`
		Severity    string `json:"severity"`
		Content     struct {
			Body string `json:"body"`
		} `json:"content"`
		Location struct {
			Path  string `json:"path"`
			Lines struct {
				Begin int `json:"begin"`
			} `json:"lines"`
		} `json:"location"`
	}
	issues, places, seen := make([]issue, len(r.Findings)), places{}, fingerprints{}
	for i, f := range r.Findings {
		at := places.of(f.File)
		issues[i] = issue{Description: printable.Line(f.Message), CheckName: f.Rule, Fingerprint: seen.next(f, at), Severity: gitlabSeverities[f.Severity]}
		issues[i].Content.Body = fenced("text", explanation(f)+"\n")
		issues[i].Location.Path, issues[i].Location.Lines.Begin = cmp.Or(at.path, "."), max(f.Line, 1)
	}
	return JSON(w, issues)
}
