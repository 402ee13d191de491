package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Text from the input appears only as code. Escaping would not do: GitHub and
// GitLab find mentions, references and links in the text after rendering it.

// The room in bytes for each part of a page. Together they stay below the
// 65,536 characters that GitHub allows in a comment.
const (
	roomForGrave  = 14_000 // errors, and again warnings
	roomForMinor  = 4_000  // notes, and again preexisting problems
	roomForImpact = 24_000
	roomForGaps   = 2_000
	longestLine   = 400 // in characters
)

// fenced returns whole lines as a block of code that none of them can close.
func fenced(language, lines string) string {
	fence := strings.Repeat("`", max(3, longestRun(lines)+1))
	return fence + language + "\n" + lines + fence + "\n"
}

// codeSpan is fenced for text within a line.
func codeSpan(text string) string {
	text = shorten(printable.Line(text))
	ticks := strings.Repeat("`", longestRun(text)+1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

var plainWords = regexp.MustCompile(`^[a-zA-Z0-9, ]*$`)

// prose is codeSpan unless text is plain words.
func prose(text string) string {
	if plainWords.MatchString(text) {
		return text
	}
	return codeSpan(text)
}

func longestRun(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}

func shorten(line string) string {
	if head, tail := cut(line, longestLine); tail != "" {
		return head + "..."
	}
	return line
}

// block returns as many of the items as fit the room as one block of code, and
// says how many are left out.
func block(language string, room, items int, item func(i int) string) string {
	var b strings.Builder
	shown := 0
	for ; shown < items; shown++ {
		var lines strings.Builder
		for line := range strings.Lines(item(shown)) {
			lines.WriteString(shorten(strings.TrimSuffix(line, "\n")) + "\n")
		}
		if room -= lines.Len() + 2*longestRun(lines.String()); room < 0 {
			break
		}
		b.WriteString(lines.String())
	}
	if shown < items {
		fmt.Fprintf(&b, "... and %d more; the text format lists them all\n", items-shown)
	}
	return fenced(language, b.String())
}

// markdown prints a page for a job summary or a comment.
func markdown(w io.Writer, r Report) error {
	var page strings.Builder
	fmt.Fprintf(&page, "## olmgraph: %s\n\nChecked %s.%s\n", Tally(r.Findings), prose(Covered(r.Checked)), installable(r.Checked))
	if gaps := Gaps(r.Checked); len(gaps) > 0 {
		page.WriteString("\n" + block("text", roomForGaps, len(gaps), func(i int) string { return printable.Line(gaps[i]) }))
	}
	page.WriteString(findingSections(r.Findings))
	if r.Impact != nil {
		page.WriteString("\n" + impactPage(*r.Impact))
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// findingSections returns a section for each group of findings, with the minor ones folded.
func findingSections(findings []finding.Finding) string {
	var page, minor strings.Builder
	for _, g := range groups(findings) {
		item := func(i int) string {
			var text strings.Builder
			_ = Text(&text, Report{Findings: g.findings[i : i+1]}) // a Builder never fails
			return text.String()
		}
		if g.findings[0].Severity == finding.Note {
			fmt.Fprintf(&minor, "\n<details><summary>%s</summary>\n\n%s\n</details>\n", g.title, block("text", roomForMinor, len(g.findings), item))
		} else {
			fmt.Fprintf(&page, "\n### %s\n\n%s", g.title, block("text", roomForGrave, len(g.findings), item))
		}
	}
	return page.String() + minor.String()
}
