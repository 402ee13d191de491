// Package finding describes a problem as data: the rule that was broken, how
// much it matters, where it is and how to mend it. Every part of olmgraph
// reports through this one type.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Severity says how much a finding matters.
type Severity string

const (
	// Error means that opm would refuse the input, or that a cluster would be
	// stranded, downgraded, looped, or fail to resolve or install.
	Error Severity = "error"
	// Warning marks what is probably a mistake.
	Warning Severity = "warning"
	// Note marks what is worth knowing.
	Note Severity = "note"
)

// Position is a place in a file. Lines and columns count from 1, columns in
// characters; 0 means unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Width is the number of characters to underline from Column.
	Width int `json:"-"`
	// Source is the text of the line, so that a snippet can be shown for
	// input that cannot be read twice.
	Source string `json:"-"`
}

// Location returns "file:line:column", leaving out what is unknown.
func (p Position) Location() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Finding is one problem. Fields that do not apply are empty.
type Finding struct {
	// Rule is a permanent kebab-case ID.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Message names the cause in one line.
	Message string `json:"message"`
	Position
	Package string `json:"package,omitempty"`
	Channel string `json:"channel,omitempty"`
	Bundle  string `json:"bundle,omitempty"`
	// Targets are the catalogs of a project that have the problem.
	Targets []string `json:"targets,omitempty"`
	// Detail gives the proof, and says who is hurt: opm, clusters or both.
	Detail string `json:"detail,omitempty"`
	// Fix describes the edit that mends the problem.
	Fix string `json:"fix,omitempty"`
	// Multiline is true if the line breaks in Detail and Fix are layout, as
	// AppendDetail and AppendFix make them. Otherwise they come from the input,
	// and should be shown spelt out like those in any other field.
	Multiline bool `json:"-"`
	// Hints are ways past it that take another option and no edit.
	Hints []Hint `json:"-"`
	// Edits carry out the fix, where it has only one reading.
	Edits []Edit `json:"edits,omitempty"`
	// Refused is true if opm rejects the catalog for this problem.
	Refused bool `json:"refused,omitempty"`
	// Preexisting marks a problem that the baseline of a comparison has too.
	// Such a finding is a note, unless it is Refused or kept work from being done.
	Preexisting bool `json:"preexisting,omitempty"`
	// Adjusted says what has been done to the finding since its rule made it.
	Adjusted Adjustment `json:"-"`
}

// Adjustment records the changes that must be made to a finding only once,
// however many steps pass it on.
type Adjustment struct {
	// From is the severity that the finding had when a setting was applied to
	// it. It is empty if none has been.
	From Severity
	// Preexisting is true once its message and severity show that it is.
	Preexisting bool
}

// AppendDetail adds lines to Detail. A line break within one is spelt out.
func (f *Finding) AppendDetail(lines ...string) { f.appendLines(&f.Detail, lines) }

// AppendFix adds lines to Fix. A line break within one is spelt out.
func (f *Finding) AppendFix(lines ...string) { f.appendLines(&f.Fix, lines) }

func (f *Finding) appendLines(text *string, lines []string) {
	spellOut := func(s string) string { return strings.ReplaceAll(s, "\n", `\n`) }
	for _, line := range lines {
		if !f.Multiline {
			f.Detail, f.Fix, f.Multiline = spellOut(f.Detail), spellOut(f.Fix), true
		}
		if *text != "" {
			*text += "\n"
		}
		*text += spellOut(line)
	}
}

// Sort puts findings in the order in which they are reported: by position,
// then by subject and rule. The result does not depend on the order given.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		if c := cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column)); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Channel, b.Channel),
			cmp.Compare(a.Bundle, b.Bundle), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
}

// Count returns how many of the findings have the given severity.
func Count(findings []Finding, s Severity) int {
	n := 0
	for i := range findings {
		if findings[i].Severity == s {
			n++
		}
	}
	return n
}

// Key is equal for findings that are the same fault in two versions of a file,
// wherever each has it.
type Key struct {
	rule, pkg, channel, bundle, message string
	severity                            Severity
}

// Key returns the finding's Key.
func (f *Finding) Key() Key {
	k := Key{f.Rule, f.Package, f.Channel, f.Bundle, f.Message, f.Severity}
	// There is one of these for a channel and bundle, however its route changes.
	if f.Rule == "stranded" || f.Rule == "downgrade" {
		k.message = ""
	}
	return k
}
