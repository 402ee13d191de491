package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// The runner undoes these escapes in a workflow command's data and properties.
var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// github prints GitHub Actions annotations. Only a few are shown for each step,
// so preexisting problems go to the log and leave the room to new ones.
func github(w io.Writer, r Report) error {
	out, places := bufio.NewWriter(w), places{}
	for _, g := range groups(r.Findings) {
		if !tolerated(g.findings[0]) {
			for _, f := range g.findings {
				annotate(out, f, places.of(f.File))
			}
			continue
		}
		fmt.Fprintln(out, "::group::"+g.title)
		for _, f := range g.findings {
			fmt.Fprintln(out, "["+f.Rule+"]", printable.Line(located(f, f.Message)))
		}
		fmt.Fprintln(out, "::endgroup::")
	}
	for _, gap := range Gaps(r.Checked) {
		fmt.Fprintln(out, printable.Line(gap))
	}
	fmt.Fprintln(out, printable.Line(r.Closing()))
	return out.Flush()
}

func located(f finding.Finding, text string) string {
	if f.File == "" {
		return text
	}
	return printable.Line(f.Location()) + ": " + text
}

func annotate(out io.Writer, f finding.Finding, at place) {
	var properties []string
	add := func(name string, value any) {
		properties = append(properties, name+"="+commandProperty.Replace(printable.Line(fmt.Sprint(value))))
	}
	if at.onDisk {
		add("file", at.path)
		if f.Line > 0 {
			add("line", f.Line)
		}
		if f.Line > 0 && f.Column > 0 {
			add("col", f.Column)
			add("endColumn", f.Column+max(f.Width, 1)-1)
		}
	}
	add("title", f.Rule)
	level := string(f.Severity)
	if f.Severity == finding.Note {
		level = "notice"
	}
	// The log shows only the data, so that names the place too.
	fmt.Fprintf(out, "::%s %s::%s\n", level, strings.Join(properties, ","), commandData.Replace(located(f, explanation(f))))
}
