package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/status"
)

// mostInFull is how many reports are printed in full, with no table.
const mostInFull = 3

// standing is how an operator is doing, in a word. The worst comes first.
type standing int

const (
	standingDown standing = iota
	standingDegraded
	standingWrongVersion
	standingUnknown
	standingProgressing
	standingWarned
	standingWell
)

var standingWords = [...]string{"down", "degraded", "at another version", "unknown", "progressing", "with warnings", "well"}

func standingOf(r *status.Report) standing {
	is := func(conditionType string, value metav1.ConditionStatus) bool {
		c := r.Condition(conditionType)
		return c != nil && c.Status == value
	}
	has := func(severity finding.Severity) bool {
		return slices.ContainsFunc(r.Findings, func(f status.Finding) bool { return f.Severity == severity })
	}
	switch {
	case is(status.Available, metav1.ConditionFalse) && r.Failed():
		return standingDown
	case is(status.Degraded, metav1.ConditionTrue):
		return standingDegraded
	case has(finding.Error):
		return standingWrongVersion
	case slices.ContainsFunc(r.Conditions, func(c metav1.Condition) bool { return c.Status == metav1.ConditionUnknown }):
		return standingUnknown
	case is(status.Progressing, metav1.ConditionTrue):
		return standingProgressing
	case has(finding.Warning):
		return standingWarned
	}
	return standingWell
}

// printStatuses prints a few reports in full. Of more it prints a table, worst
// first, then those with problems, or all if asked, then a summary.
func printStatuses(w io.Writer, all []status.Report, details, color bool) error {
	var reports []*status.Report
	for i := range all {
		reports = append(reports, &all[i])
	}
	var sections []string
	many := len(reports) > mostInFull
	if many {
		slices.SortStableFunc(reports, func(a, b *status.Report) int { return cmp.Compare(standingOf(a), standingOf(b)) })
		sections = append(sections, statusTable(reports, color))
	}
	var unread []*status.Report
	for _, r := range reports {
		switch {
		case many && !details && standingOf(r) == standingWell:
		case many && !details && onlyUnread(r):
			unread = append(unread, r)
		default:
			var text strings.Builder
			if err := printStatus(&text, r, color); err != nil {
				return err
			}
			sections = append(sections, text.String())
		}
	}
	if len(unread) > 0 {
		sections = append(sections, unreadSection(unread))
	}
	if many {
		sections = append(sections, statusSummary(reports, details))
	}
	_, err := io.WriteString(w, strings.Join(sections, "\n"))
	return err
}

// onlyUnread reports whether all that is amiss is that something was not read,
// as it is for most operators of a must-gather.
func onlyUnread(r *status.Report) bool {
	return standingOf(r) == standingUnknown && !slices.ContainsFunc(r.Findings, func(f status.Finding) bool {
		return f.Rule != "not-observed" && (f.Severity != finding.Note || f.Condition != "")
	})
}

func unreadSection(reports []*status.Report) string {
	first := reports[0].Findings[slices.IndexFunc(reports[0].Findings, func(f status.Finding) bool { return f.Rule == "not-observed" })]
	return fmt.Sprintf("warning: %s could not be judged in full [not-observed]\n  %s: %s\n",
		printable.Count(len(reports), "operator"), statusName(reports[0]), printable.Line(first.Message))
}

// statusName is what the table and the summary call a report.
func statusName(r *status.Report) string {
	if r.Namespace == "" {
		return printable.Line(r.Kind + " " + r.Name)
	}
	return printable.Line(r.Namespace + "/" + r.Name)
}

// mainReason returns the reason of the weightiest condition that is not as
// expected or, failing that, of the weightiest finding.
func mainReason(r *status.Report) string {
	unknown := ""
	for _, t := range []string{status.Degraded, status.Available, status.Progressing} {
		switch c := r.Condition(t); {
		case c == nil || c.Reason == status.AsExpected:
		case c.Status == metav1.ConditionUnknown:
			unknown = cmp.Or(unknown, c.Reason)
		default:
			return c.Reason
		}
	}
	if unknown != "" || len(r.Findings) == 0 {
		return unknown
	}
	return slices.MinFunc(r.Findings, bySeverity).Reason()
}

// statusTable pads by hand, as a tabwriter would count the codes of the colours.
func statusTable(reports []*status.Report, color bool) string {
	type cell struct {
		text  string
		style report.Style
	}
	rows := [][]cell{nil}
	for _, heading := range []string{"CLUSTER", "OPERATOR", "VERSION", "AVAILABLE", "PROGRESSING", "DEGRADED", "REASON"} {
		rows[0] = append(rows[0], cell{heading, report.Bold})
	}
	for _, r := range reports {
		row := []cell{{text: printable.Line(r.Cluster)}, {text: statusName(r)}, {text: printable.Line(cmp.Or(r.Version, "-"))}}
		for _, t := range []string{status.Available, status.Progressing, status.Degraded} {
			c := r.Condition(t)
			row = append(row, cell{string(c.Status), conditionStyle(*c)})
		}
		rows = append(rows, append(row, cell{text: printable.Line(mainReason(r))}))
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(c.text))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			if i > 0 || reports[0].Cluster != "" {
				line.WriteString(c.style.Paint(color && c.style != "", c.text))
				line.WriteString(strings.Repeat(" ", widths[i]-utf8.RuneCountInString(c.text)+2))
			}
		}
		table.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return table.String()
}

// statusSummary is one line that counts the reports by standing, and names those that fail.
func statusSummary(reports []*status.Report, details bool) string {
	var names [len(standingWords)][]string
	catalogs := 0
	for _, r := range reports {
		name := statusName(r)
		if r.Cluster != "" {
			name += " in " + printable.Line(r.Cluster)
		}
		names[standingOf(r)] = append(names[standingOf(r)], name)
		if r.Kind == extension.CatalogKind {
			catalogs++
		}
	}
	var counts []string
	for s, named := range names {
		switch count := fmt.Sprintf("%d %s", len(named), standingWords[s]); {
		case len(named) == 0:
		case standing(s) < standingUnknown:
			counts = append(counts, count+" ("+printable.List(named)+")")
		default:
			counts = append(counts, count)
		}
	}
	line := printable.Count(len(reports)-catalogs, "operator")
	if catalogs > 0 {
		line += " and " + printable.Count(catalogs, extension.CatalogKind)
	}
	line += ": " + strings.Join(counts, ", ") + "."
	if !details {
		line += " --details shows each in full."
	}
	return line + "\n"
}
