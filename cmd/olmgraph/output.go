package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

func useColor(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// say prints one line of text that may hold names from the input.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, printable.Line(fmt.Sprintf(format, args...)))
}

// showFindings prints, on standard error, the findings of a command whose
// result is something else.
func showFindings(cmd *cobra.Command, findings []finding.Finding) error {
	w := cmd.ErrOrStderr()
	return report.Text(w, report.Report{Findings: withHints(cmd, findings), Color: useColor(w)})
}

// showDiff prints what a change would do to its file.
func showDiff(w io.Writer, change disk.Change) {
	color := useColor(w)
	for line := range strings.Lines(change.Diff()) {
		line = printable.Line(strings.TrimRight(line, "\r\n"))
		switch {
		case strings.HasPrefix(line, "+"):
			line = report.Green.Paint(color, line)
		case strings.HasPrefix(line, "-"):
			line = report.Red.Paint(color, line)
		}
		fmt.Fprintln(w, line)
	}
}

// verdict returns errFindings if the findings fail the run. A preexisting one
// that may pass is a note, and so never does.
func verdict(findings []finding.Finding, strict bool) error {
	if finding.Count(findings, finding.Error) > 0 || strict && finding.Count(findings, finding.Warning) > 0 {
		return errFindings
	}
	return nil
}

// reportFlags are the flags of a command whose result is findings.
type reportFlags struct {
	format string
	strict bool
}

func (f *reportFlags) add(cmd *cobra.Command) {
	var names []string
	for _, format := range report.Formats {
		names = append(names, format.Name)
	}
	outputFlag(cmd, &f.format, names...)
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail on warnings too")
}

// finish prints the result of a check and returns the command's verdict.
func (f *reportFlags) finish(cmd *cobra.Command, r finding.Report) error {
	return f.print(cmd, report.Report{Findings: r.Findings, Checked: r.Checked})
}

// print is finish for a report that may hold more than findings.
func (f *reportFlags) print(cmd *cobra.Command, r report.Report) error {
	w := cmd.OutOrStdout()
	r.Findings, r.Color, r.Version = withHints(cmd, r.Findings), useColor(w), buildVersion()
	i := slices.IndexFunc(report.Formats, func(format report.Format) bool { return format.Name == f.format })
	if err := report.Formats[i].Write(w, r); err != nil {
		return err
	}
	if f.format == "text" {
		showUnchecked(w, r.Checked)
		say(w, "%s", r.Closing())
	}
	return verdict(r.Findings, f.strict)
}

// showUnchecked prints a line for each thing that could not be checked.
func showUnchecked(w io.Writer, checked finding.Checked) {
	for _, sentence := range report.Gaps(checked) {
		say(w, "%s", sentence)
	}
}

// showCheck is showFindings for a whole check, with what it covered.
func showCheck(cmd *cobra.Command, r finding.Report) error {
	err := showFindings(cmd, r.Findings)
	showUnchecked(cmd.ErrOrStderr(), r.Checked)
	say(cmd.ErrOrStderr(), "%s", report.Report{Findings: r.Findings, Checked: r.Checked}.Closing())
	return err
}
