package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/status"
)

// mostAlike is how many objects of a kind in a row, or findings of a cause, the
// text shows. JSON has them all.
const mostAlike = 5

// printStatus prints one operator: its conditions, its objects, its findings.
func printStatus(w io.Writer, r *status.Report, color bool) error {
	var b strings.Builder
	title := statusName(r)
	about := slices.DeleteFunc([]string{r.Version, "channel " + r.Channel}, func(s string) bool { return s == "" || s == "channel " })
	if r.Cluster != "" {
		about = append(about, "in "+r.Cluster)
	}
	fmt.Fprintln(&b, strings.TrimSpace(report.Bold.Paint(color, title)+"  "+printable.Line(strings.Join(about, ", "))))
	for _, c := range r.Conditions {
		value := conditionStyle(c).Paint(color, string(c.Status))
		if c.Reason != status.AsExpected {
			value += strings.Repeat(" ", len("Unknown ")-len(c.Status)) + printable.Line(c.Reason)
		}
		fmt.Fprintf(&b, "  %-12s %s\n", c.Type, value)
	}
	printTree(&b, r, color)

	findings, omitted := distinctFindings(r.Findings)
	var text strings.Builder
	if err := report.Text(&text, report.Report{Findings: findings, Color: color}); err != nil {
		return err
	}
	for line := range strings.Lines(text.String()) {
		b.WriteString("  " + line)
	}
	if omitted > 0 {
		fmt.Fprintf(&b, "  ... and %d more like these; -o json lists them\n", omitted)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// withStatusHints is withHints for the findings of reports.
func withStatusHints(cmd *cobra.Command, reports []status.Report) []status.Report {
	reports = slices.Clone(reports)
	for i := range reports {
		findings := slices.Clone(reports[i].Findings)
		for j, f := range findings {
			findings[j].Finding = withHints(cmd, []finding.Finding{f.Finding})[0]
		}
		reports[i].Findings = findings
	}
	return reports
}

func conditionStyle(c metav1.Condition) report.Style {
	switch {
	case c.Reason == status.AsExpected:
		return report.Green
	case c.Status == metav1.ConditionUnknown || c.Type == status.Progressing:
		return report.Yellow
	}
	return report.Red
}

// bySeverity puts the most severe first and, of the errors, a stall after its causes.
func bySeverity(a, b status.Finding) int {
	rank := func(f status.Finding) int {
		if f.Rule == "stalled" {
			return 1
		}
		return 2 * slices.Index([]finding.Severity{finding.Error, finding.Warning, finding.Note}, f.Severity)
	}
	return cmp.Compare(rank(a), rank(b))
}

// distinctFindings lists once what bears on several conditions, the most severe
// first. The message names the object, so its place in a dump is left to JSON.
func distinctFindings(all []status.Finding) (shown []finding.Finding, omitted int) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, bySeverity)
	seen, alike := map[string]bool{}, map[string]int{}
	for _, f := range all {
		// Under another condition the same fact may have another severity.
		if seen[f.Message] {
			continue
		}
		seen[f.Message] = true
		if alike[f.Cause]++; alike[f.Cause] > mostAlike {
			omitted++
			continue
		}
		f.Position = finding.Position{}
		shown = append(shown, f.Finding)
	}
	return shown, omitted
}

// treeLine is a line of the tree before its branches are drawn.
type treeLine struct {
	level int
	text  string
}

func printTree(w io.Writer, r *status.Report, color bool) {
	lines := treeLines(r, color)
	// Going up, open says at which levels a later sibling has been met.
	var open []bool
	for i, line := range slices.Backward(lines) {
		open = append(open, make([]bool, line.level+1)...)[:line.level+1]
		branch := ""
		for level := 1; level <= line.level; level++ {
			shapes := [2]string{"   ", "│  "}
			if level == line.level {
				shapes = [2]string{"└─ ", "├─ "}
			}
			if open[level] {
				branch += shapes[1]
			} else {
				branch += shapes[0]
			}
		}
		open[line.level] = true
		lines[i].text = report.Faint.Paint(color, branch) + line.text
	}
	for _, line := range lines {
		fmt.Fprintln(w, "  "+line.text)
	}
}

// treeLines abridges long runs of pods or operands, keeping those at fault.
func treeLines(r *status.Report, color bool) []treeLine {
	faulty := map[status.Object]bool{}
	for _, f := range r.Findings {
		faulty[f.Object] = faulty[f.Object] || f.Severity == finding.Error
	}
	var lines []treeLine
	for steps := r.Objects; len(steps) > 0; {
		first, n := steps[0], 1
		for n < len(steps) && steps[n].Kind == first.Kind && steps[n].Level == first.Level {
			n++
		}
		run := steps[:n]
		steps = steps[n:]
		if leaves := len(steps) == 0 || steps[0].Level <= first.Level; leaves && n > mostAlike+1 {
			bad := slices.DeleteFunc(slices.Clone(run), func(s status.Step) bool { return !faulty[s.Object] })
			good := slices.DeleteFunc(slices.Clone(run), func(s status.Step) bool { return faulty[s.Object] })
			run = slices.Concat(bad, good)[:mostAlike]
		}
		for _, s := range run {
			name := s.Name
			if s.Namespace != r.Namespace && s.Namespace != "" && name != "" {
				name = s.Namespace + "/" + name
			}
			state := printable.Line(s.State)
			if faulty[s.Object] {
				state = report.Red.Paint(color, state)
			}
			kind := strings.Replace(s.Kind, "ClusterServiceVersion", "CSV", 1)
			lines = append(lines, treeLine{s.Level, printable.Line(strings.TrimSpace(kind+" "+name)) + ": " + state})
		}
		if n > len(run) {
			lines = append(lines, treeLine{first.Level, fmt.Sprintf("... and %d more", n-len(run))})
		}
	}
	return lines
}
