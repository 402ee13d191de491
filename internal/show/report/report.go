// Package report prints findings, for people and for programs.
package report

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Report is the result of a check.
type Report struct {
	// Findings are printed in the order given.
	Findings []finding.Finding
	// Color allows terminal colours in the text format.
	Color bool
	// Checked says what the findings cover.
	Checked finding.Checked
	// Version is olmgraph's.
	Version string
	// Impact, if not nil, is what the checked change means for clusters. Only
	// Markdown shows it.
	Impact *diff.Impact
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
	{"github", github},
	{"sarif", sarif},
	{"gitlab", gitlab},
	{"markdown", markdown},
}

func findingsJSON(w io.Writer, r Report) error {
	return JSON(w, finding.Report{Findings: append([]finding.Finding{}, r.Findings...), Checked: r.Checked})
}

// JSON prints any command's result as indented JSON. What a CI system would take
// for a command in its log is written with an escape, which keeps the value.
func JSON(w io.Writer, result any) error {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	if err := enc.Encode(result); err != nil {
		return err
	}
	_, err := strings.NewReplacer("##[", `##\u005b`, "##vso[", `##vso\u005b`).WriteString(w, text.String())
	return err
}

// Tally returns the number of findings by severity, as in "2 errors, 1 note".
// Faults that are let pass because they were published before are counted apart.
func Tally(findings []finding.Finding) string {
	var parts []string
	for _, g := range groups(findings) {
		parts = append(parts, g.title)
	}
	if len(parts) == 0 {
		return "no problems"
	}
	return strings.Join(parts, ", ")
}

// Closing is the sentence that sums up a report.
func (r Report) Closing() string {
	return "Checked " + Covered(r.Checked) + ": " + Tally(r.Findings) + "." + installable(r.Checked)
}

// explanation is the message, detail and fix, on safe lines.
func explanation(f finding.Finding) string {
	var b strings.Builder
	b.WriteString(printable.Line(f.Message) + "\n")
	paragraph(&b, "", "", f.Detail, f.Multiline)
	paragraph(&b, "fix: ", "     ", f.Fix, f.Multiline)
	return strings.TrimSuffix(b.String(), "\n")
}

// tolerated reports whether f was made a note because it was published before.
func tolerated(f finding.Finding) bool { return f.Preexisting && f.Severity == finding.Note }

// group is the findings that matter alike, under a title such as "2 errors".
type group struct {
	title    string
	findings []finding.Finding
}

// groups returns those that are not empty, the gravest first.
func groups(findings []finding.Finding) []group {
	var all []group
	add := func(noun string, member func(finding.Finding) bool) {
		if members := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !member(f) }); len(members) > 0 {
			all = append(all, group{printable.Count(len(members), noun), members})
		}
	}
	for _, s := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		add(string(s), func(f finding.Finding) bool { return f.Severity == s && !tolerated(f) })
	}
	add("pre-existing problem", tolerated)
	return all
}
