package report

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Text prints each finding as a compiler would, with its line underlined.
func Text(w io.Writer, r Report) error {
	out := bufio.NewWriter(w)
	var last cursor
	for _, f := range r.Findings {
		style := severityStyle(f.Severity)
		if f.File != "" {
			fmt.Fprint(out, Bold.Paint(r.Color, printable.Line(f.Location())+":"), " ")
		}
		fmt.Fprintln(out, style.Paint(r.Color, string(f.Severity)+":"), printable.Line(f.Message), Faint.Paint(r.Color, "["+f.Rule+"]"))
		if strings.TrimSpace(f.Source) != "" {
			line, pad, width := last.snippet(f.Position)
			number := fmt.Sprintf("%4s", strconv.Itoa(f.Line))
			fmt.Fprintln(out, Faint.Paint(r.Color, number+" |"), line)
			fmt.Fprintln(out, Faint.Paint(r.Color, strings.Repeat(" ", len(number))+" |"),
				strings.Repeat(" ", pad)+style.Paint(r.Color, strings.Repeat("^", width)))
		}
		paragraph(out, "  ", "  ", f.Detail, f.Multiline)
		paragraph(out, "  "+Green.Paint(r.Color, "fix:")+" ", "       ", f.Fix, f.Multiline)
	}
	return out.Flush()
}

func severityStyle(s finding.Severity) Style {
	switch s {
	case finding.Error:
		return Red
	case finding.Warning:
		return Yellow
	default:
		return Cyan
	}
}

// paragraph indents every line of text, so that none can pass for a finding.
func paragraph(out io.Writer, first, rest, text string, multiline bool) {
	if !multiline {
		text = printable.Line(text)
	}
	for line := range strings.Lines(text) {
		fmt.Fprintln(out, first+printable.Line(strings.TrimSuffix(line, "\n")))
		first = rest
	}
}

// cursor is a place in a source line. Findings come in order, so going on from the
// last one keeps many in one long line from each reading it from its start.
type cursor struct {
	file           string
	line, size     int
	column, offset int
}

// from returns the source line from a column on, which counts from 0.
func (c *cursor) from(p finding.Position, column int) string {
	if c.file != p.File || c.line != p.Line || c.size != len(p.Source) || c.column > column {
		*c = cursor{file: p.File, line: p.Line, size: len(p.Source)}
	}
	passed, rest := cut(p.Source[c.offset:], column-c.column)
	c.column, c.offset = c.column+utf8.RuneCountInString(passed), c.offset+len(passed)
	return rest
}

// snippet returns the part of the source line around the position, and the
// offset and width of its underline.
func (c *cursor) snippet(p finding.Position) (line string, pad, width int) {
	const context, widest = 60, 80
	column, start := max(p.Column-1, 0), 0
	if column > context {
		start = column - context/2
	}
	before, rest := cut(c.from(p, start), column-start)
	if start > 0 {
		before = "..." + before
	}
	marked, rest := cut(rest, min(p.Width, widest))
	after, rest := cut(rest, context)
	if rest != "" {
		after += "..."
	}
	show := func(s string) string { return printable.Line(strings.ReplaceAll(s, "\t", " ")) }
	before, marked = show(before), show(marked)
	// A command to a CI system may span the parts.
	return printable.Line(before + marked + show(after)), len([]rune(before)), max(len([]rune(marked)), 1)
}

// cut splits s after n characters.
func cut(s string, n int) (head, tail string) {
	for i := range s {
		if n == 0 {
			return s[:i], s[i:]
		}
		n--
	}
	return s, ""
}
