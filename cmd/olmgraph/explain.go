package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/rules"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

func init() { register(groupCheck, newExplain) }

func newExplain() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Describe a rule, with an example",
		Long: `Explain says what a rule finds, why that matters and how to mend it. RULE is the
ID in brackets at the end of a finding. Without one, it lists every rule.`,
		Example: `  olmgraph explain stranded
  olmgraph explain`,
		Args:              positional,
		ValidArgsFunction: completeRules,
		RunE: func(cmd *cobra.Command, args []string) error {
			out := cmd.OutOrStdout()
			if len(args) == 0 && format == "json" {
				return report.JSON(out, map[string][]*rules.Rule{"rules": rules.All()})
			} else if len(args) == 0 {
				listRules(out)
				return nil
			}
			r, err := findRule(strings.Trim(args[0], "[]"))
			if err != nil {
				return err
			}
			if format == "json" {
				return report.JSON(out, r)
			}
			_, err = io.WriteString(out, r.Text())
			return err
		},
	}
	outputFlag(cmd, &format, "text", "json")
	return cmd
}

func completeRules(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var all []cobra.Completion
	for _, r := range rules.All() {
		all = append(all, cobra.CompletionWithDesc(r.ID, r.Summary))
	}
	return all, cobra.ShellCompDirectiveNoFileComp
}

// findRule returns the rule that a command line names.
func findRule(id string) (*rules.Rule, error) {
	if r, ok := rules.Lookup(id); ok {
		return r, nil
	}
	if likely, ok := printable.Closest(id, rules.IDs()); ok {
		return nil, usagef("there is no rule %q; did you mean %q?", id, likely)
	}
	if near := slices.DeleteFunc(rules.IDs(), func(known string) bool { return !strings.Contains(known, id) }); len(near) > 0 && id != "" {
		return nil, usagef("there is no rule %q, but see %s", id, printable.List(near))
	}
	return nil, usagef("there is no rule %q; olmgraph explain lists them", id)
}

func listRules(w io.Writer) {
	all, width := rules.All(), 0
	for _, r := range all {
		width = max(width, len(r.ID))
	}
	for i, r := range all {
		if i == 0 || r.Topic != all[i-1].Topic {
			fmt.Fprintln(w, report.Bold.Paint(useColor(w), r.Topic+":"))
		}
		level := string(r.Severity)
		if r.OptIn {
			level = "off"
		}
		fmt.Fprintf(w, "  %-*s  %-7s  %s\n", width, r.ID, level, r.Summary)
	}
}
