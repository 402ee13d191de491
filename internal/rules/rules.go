// Package rules is the one description of every rule ID that olmgraph prints.
// Usual severities, olmgraph explain and docs/rules.md all come from it.
//
// A rule is the file pages/ID.txtar. Its comment is a header, a one-sentence
// summary and further paragraphs:
//
//	Severity: error
//	Topic: Edges
//	Default: off (only for a rule that must be asked for)
//	Only: library (only for a rule that no command gives, which has no example)
//
//	A skipRange does not parse.
//
//	Why that matters, and what to do.
//
// Its files are an example, except for three names. "console" holds commands
// after "$ " with their real output, which must show the rule. "mended" holds
// changes after which they must not, one to a line, as "FILE: OLD => NEW" with
// \n for a line break, or "FILE: deleted". An empty file named "FOLDER/..."
// stands for whatever else makes FOLDER a plain catalog or, if the folder is
// named as a version, a plain bundle. TestRules in cmd/olmgraph runs all that,
// and with -update rewrites the output and docs/rules.md.
package rules

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/olmgraph/olmgraph/finding"
)

// Topics are the headings under which rules are listed, in order.
var Topics = []string{
	"Text", "Structure", "Edges", "Hops", "Installs", "Dependencies", "Changes", "Policy",
	"Bundles", "Edits", "Templates", "Manifests", "Status", "Fleet",
}

// Rule describes one kind of finding.
type Rule struct {
	ID string `json:"rule"`
	// Severity is that of its findings, unless Doc says when it differs.
	Severity finding.Severity `json:"severity"`
	Topic    string           `json:"topic"`
	// OptIn is true of a rule that is off unless asked for.
	OptIn bool `json:"optIn,omitempty"`
	// LibraryOnly is true of a rule that no command gives.
	LibraryOnly bool `json:"-"`
	// Summary is one sentence, and Doc is Markdown paragraphs.
	Summary string  `json:"summary"`
	Doc     string  `json:"doc,omitempty"`
	Example Example `json:"example"`
}

// Allows reports whether the page accounts for a finding of that severity, before
// any setting: it is the rule's usual one, or Doc names it.
func (r *Rule) Allows(s finding.Severity) bool {
	return s == r.Severity || strings.Contains(r.Doc, string(s))
}

// Example is input that breaks a rule, and what olmgraph says to it.
type Example struct {
	Files []File `json:"files"`
	// Sketched are the folders of which Files gives only what matters.
	Sketched []string `json:"-"`
	Console  string   `json:"console"`
	Mended   string   `json:"-"`
}

// File is a file of an Example.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

//go:embed pages/*.txtar
var pages embed.FS

// Lookup returns the rule that has the ID.
func Lookup(id string) (*Rule, bool) {
	if r, ok := parsed.Load(id); ok {
		return r.(*Rule), true
	}
	data, err := pages.ReadFile("pages/" + id + ".txtar")
	if err != nil {
		return nil, false
	}
	r, _ := parsed.LoadOrStore(id, Parse(id, data))
	return r.(*Rule), true
}

var parsed sync.Map // ID to *Rule

// Must is Lookup for an ID that is written in the code.
func Must(id string) *Rule {
	r, ok := Lookup(id)
	if !ok {
		panic(fmt.Sprintf("rule %q has no page in internal/rules/pages", id))
	}
	return r
}

// IDs returns every ID, sorted.
func IDs() []string {
	entries, _ := pages.ReadDir("pages") // it is embedded
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = strings.TrimSuffix(e.Name(), ".txtar")
	}
	slices.Sort(ids)
	return ids
}

// All returns every rule, by topic and then by ID.
func All() []*Rule {
	var all []*Rule
	for _, id := range IDs() {
		all = append(all, Must(id))
	}
	slices.SortStableFunc(all, func(a, b *Rule) int {
		return cmp.Compare(slices.Index(Topics, a.Topic), slices.Index(Topics, b.Topic))
	})
	return all
}

// Parse reads a page. What the page lacks is left empty.
func Parse(id string, page []byte) *Rule {
	archive := txtar.Parse([]byte(strings.ReplaceAll(string(page), "\r\n", "\n")))
	header, text, _ := strings.Cut(string(archive.Comment), "\n\n")
	summary, doc, _ := strings.Cut(strings.TrimSpace(text), "\n\n")
	r := &Rule{ID: id, Summary: strings.ReplaceAll(summary, "\n", " "), Doc: doc}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "Severity":
			r.Severity = finding.Severity(value)
		case "Topic":
			r.Topic = value
		case "Default":
			r.OptIn = value == "off"
		case "Only":
			r.LibraryOnly = value == "library"
		}
	}
	for _, f := range archive.Files {
		switch folder, sketched := strings.CutSuffix(f.Name, "/..."); {
		case f.Name == "console":
			r.Example.Console = string(f.Data)
		case f.Name == "mended":
			r.Example.Mended = string(f.Data)
		case sketched:
			r.Example.Sketched = append(r.Example.Sketched, folder)
		default:
			r.Example.Files = append(r.Example.Files, File{f.Name, string(f.Data)})
		}
	}
	return r
}
