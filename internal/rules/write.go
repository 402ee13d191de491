package rules

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Level returns the severity, and says so if the rule is off by default.
func (r *Rule) Level() string {
	if r.OptIn {
		return string(r.Severity) + ", off unless asked for"
	}
	return string(r.Severity)
}

// omission says what the example leaves out, if anything.
func (e Example) omission() string {
	if len(e.Sketched) == 0 {
		return ""
	}
	return fmt.Sprintf("What is not shown of %s is ordinary and plays no part.", printable.List(e.Sketched))
}

// Text returns the rule's description for a terminal.
func (r *Rule) Text() string {
	var b strings.Builder
	indented := func(text string) {
		for line := range strings.Lines(text) {
			b.WriteString(strings.TrimRight("    "+line, " \n") + "\n")
		}
		b.WriteString("\n")
	}
	fmt.Fprintf(&b, "%s (%s)\n\n%s\n", r.ID, r.Level(), strings.TrimSpace(r.Summary+"\n\n"+r.Doc))
	if r.LibraryOnly {
		return b.String()
	}
	fmt.Fprintf(&b, "\n%s\n\n", strings.TrimSpace("Example. "+r.Example.omission()))
	for _, f := range r.Example.Files {
		fmt.Fprintf(&b, "  %s:\n", f.Name)
		indented(f.Text)
	}
	for line := range strings.Lines(r.Example.Console) {
		b.WriteString("  " + line)
	}
	return b.String()
}

const preface = `# Rules

<!-- Generated from internal/rules/pages by: go test ./cmd/olmgraph -run TestRules -update -->

Every finding ends with the ID of its rule, and ` + "`olmgraph explain RULE`" + ` prints the same text as this page.
IDs are permanent. [validate.md](validate.md) says how to change a rule's severity or silence it.
The output in each example is real: a test runs it, then mends the input and sees the finding go.
`

// Markdown returns docs/rules.md for rules in the order of All.
func Markdown(all []*Rule) string {
	var index, body strings.Builder
	for i, r := range all {
		if i == 0 || r.Topic != all[i-1].Topic {
			fmt.Fprintf(&index, "\n| %s | Severity | Summary |\n|---|---|---|\n", r.Topic)
			fmt.Fprintf(&body, "\n## %s\n", r.Topic)
		}
		fmt.Fprintf(&index, "| [%s](#%[1]s) | %s | %s |\n", r.ID, r.Level(), strings.ReplaceAll(r.Summary, "|", `\|`))
		fmt.Fprintf(&body, "\n### %s\n\nSeverity: %s. %s\n", r.ID, r.Level(), strings.TrimSpace(r.Summary+"\n\n"+r.Doc))
		for _, f := range r.Example.Files {
			fmt.Fprintf(&body, "\n`%s`:\n\n```%s\n%s```\n", f.Name, cmp.Or(strings.TrimPrefix(path.Ext(f.Name), "."), "text"), f.Text)
		}
		if note := r.Example.omission(); note != "" {
			fmt.Fprintf(&body, "\n%s\n", note)
		}
		if !r.LibraryOnly {
			fmt.Fprintf(&body, "\n```text\n%s```\n", r.Example.Console)
		}
	}
	return preface + index.String() + body.String()
}
