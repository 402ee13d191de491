package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/manifests"
)

func newManifestsPlan() *cobra.Command {
	var input manifestsFlags
	var format string
	var strict bool
	cmd := &cobra.Command{
		Use:   "plan PATH... --catalog [SOURCE=]CATALOG...",
		Short: "List the InstallPlans that OLM will make",
		Long: `Plan lists, in order, the InstallPlans that OLM v0 will make on a new cluster,
with dependencies and the approvals needed, and what becomes of each bootstrap
object. For each ClusterExtension it gives the bundle that OLM v1 will install.
It also gives the findings of check, on standard error.

` + boundHelp,
		Example: `  olmgraph manifests plan manifests --catalog catalog
  olmgraph manifests plan overlays/prod --catalog catalog --bundles bundles -o json`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(input.catalogs) == 0 {
				return usagef("--catalog is missing")
			}
			sets, forecast, err := input.judge(cmd, args)
			if err != nil {
				return err
			}
			w := cmd.OutOrStdout()
			if format == "json" {
				forecast.Findings = withHints(cmd, forecast.Findings)
				err = report.JSON(w, forecast)
			} else if err = showFindings(cmd, forecast.Findings); err == nil {
				printForecast(w, sets, forecast)
				showUnchecked(w, forecast.Checked)
				say(w, "%s", report.Report{Findings: forecast.Findings, Checked: forecast.Checked}.Closing())
			}
			return cmp.Or(err, verdict(forecast.Findings, strict))
		},
	}
	input.add(cmd)
	outputFlag(cmd, &format, "text", "json")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return cmd
}

// groupBy returns the items of each key, in order.
func groupBy[T any](items []T, key func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}

func printForecast(w io.Writer, sets []string, f *manifests.Forecast) {
	plansOf := groupBy(f.Plans, func(p manifests.InstallPlan) string { return p.Set })
	installsOf := groupBy(f.Extensions, func(e manifests.ExtensionInstall) string { return e.Set })
	takeoversOf := groupBy(f.Objects, func(t manifests.Takeover) string { return t.Set })
	for _, set := range sets {
		plans, installs := plansOf[set], installsOf[set]
		if len(plans)+len(installs) == 0 {
			say(w, "%s: no InstallPlan is predicted.", set)
		}
		for _, e := range installs {
			say(w, "%s: ClusterExtension %s installs %s in namespace %s (%s)", set, e.Name, e.Bundle, e.Namespace, originOf(e.Step))
		}
		for len(plans) > 0 {
			n := slices.IndexFunc(plans, func(p manifests.InstallPlan) bool { return p.Namespace != plans[0].Namespace })
			if n < 0 {
				n = len(plans)
			}
			printPlans(w, plans[:n])
			plans = plans[n:]
		}
		printTakeovers(w, takeoversOf[set])
	}
}

// printPlans prints the plans of one namespace.
func printPlans(w io.Writer, plans []manifests.InstallPlan) {
	first, approval, where := plans[0], "needing no approval", ""
	if first.Approval == "Manual" {
		approval = "needing " + printable.Count(len(plans), "approval")
	}
	if first.Namespace != "" {
		where = " in namespace " + first.Namespace
	}
	say(w, "%s: %s%s, %s", first.Set, printable.Count(len(plans), "InstallPlan"), where, approval)
	for i, plan := range plans {
		number := fmt.Sprintf("%d.", i+1)
		for _, step := range plan.Steps {
			what, why := "install "+step.Bundle, originOf(step)
			if step.From != "" {
				what = "upgrade " + step.From + " -> " + step.Bundle
			}
			if step.RequiredBy != "" {
				why += ", required by " + step.RequiredBy
			}
			say(w, "%4s %s (%s)", number, what, why)
			number = ""
		}
	}
}

// originOf names the channel of a step and, if it is bound, its source.
func originOf(step manifests.Step) string {
	text := "channel " + cmp.Or(step.Channel, "(none)")
	if step.Source != "" {
		text += " of " + step.Source
	}
	return text
}

func printTakeovers(w io.Writer, all []manifests.Takeover) {
	assumed := false
	for _, group := range []struct {
		fate    manifests.Fate
		heading string
	}{
		{manifests.Conflict, "OLM cannot adopt:"},
		{manifests.Restart, "OLM adopts and restarts:"},
		{manifests.Adopt, "OLM adopts:"},
		{manifests.Update, "OLM keeps and updates:"},
		{manifests.Unowned, "OLM leaves unowned, never to be upgraded or removed:"},
	} {
		for _, t := range all {
			if t.Fate != group.fate {
				continue
			}
			if group.heading != "" {
				say(w, "  %s", group.heading)
			}
			say(w, "    %s %s", t.Kind, t.Name)
			group.heading, assumed = "", assumed || t.Assumed
		}
	}
	if assumed {
		say(w, "  That is a guess, as the catalog lacks the bundles' objects; --bundles supplies them.")
	}
}
