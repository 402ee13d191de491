package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// withHints returns the findings with their hints added to their fixes, as flags,
// and their targets to their details.
func withHints(cmd *cobra.Command, findings []finding.Finding) []finding.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if len(f.Targets) == 1 {
			findings[i].AppendDetail("This is in target " + f.Targets[0] + ".")
		} else if len(f.Targets) > 1 {
			findings[i].AppendDetail("This is in the targets " + strings.Join(f.Targets, ", ") + ".")
		}
		for _, hint := range f.Hints {
			if advice, ok := asFlag(cmd, hint); ok {
				findings[i].AppendFix(advice)
			}
		}
	}
	return findings
}

// errorText returns the error's message and, after it, its hint.
func errorText(cmd *cobra.Command, err error) string {
	if hinted, ok := errors.AsType[*finding.HintError](err); ok {
		if advice, ok := asFlag(cmd, hinted.Hint); ok {
			return printable.Error(err) + "; " + advice
		}
	}
	if wrong, ok := errors.AsType[*source.KindError](err); ok {
		return printable.Error(err) + printable.Line(whatToRun(cmd, wrong.Input))
	}
	return printable.Error(err)
}

// asFlag words a hint for the command line. It is false if the command has no
// such flag, as the user could not follow that advice.
func asFlag(cmd *cobra.Command, hint finding.Hint) (string, bool) {
	flag := cmd.Flags().Lookup(hint.Option)
	if flag == nil || flag.Hidden {
		return "", false
	}
	words := []string{hint.Text, "with"}
	for _, value := range hint.Values {
		words = append(words, "--"+flag.Name, printable.Shell(value))
	}
	if len(hint.Values) == 0 {
		words = append(words, "--"+flag.Name)
	}
	return printable.Line(strings.Join(words, " ")), true
}
