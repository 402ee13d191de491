package main

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/manifests"
)

func newManifestsMigration() *cobra.Command {
	var input manifestsFlags
	var format string
	var strict bool
	cmd := &cobra.Command{
		Use:   "migration PATH... --catalog [SOURCE=]CATALOG...",
		Short: "Say which Subscriptions OLM v1 could take over",
		Long: `Migration says, for each Subscription in manifests or in a dump of a cluster,
whether a ClusterExtension could take its place, and if not why. It also says what
would change, and whether OLM v1 would then follow another path. It changes nothing.

` + boundHelp,
		Example: `  olmgraph manifests migration overlays/prod --catalog catalog
  kubectl get subscriptions.operators.coreos.com,csv,operatorgroups -A -o yaml |
    olmgraph manifests migration - --catalog community-operators=catalog`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(input.catalogs) == 0 {
				return usagef("--catalog is missing")
			}
			m, opts, err := input.load(cmd, args, "")
			if err != nil {
				return err
			}
			result, err := m.Migration(cmd.Context(), opts)
			if err != nil {
				return err
			}
			if format == "json" {
				err = report.JSON(cmd.OutOrStdout(), result)
			} else if err = showFindings(cmd, result.Findings); err == nil {
				printMigration(cmd.OutOrStdout(), result)
			}
			if err := cmp.Or(err, verdict(result.Findings, strict)); err != nil {
				return err
			}
			if strict && slices.ContainsFunc(result.Subscriptions, func(m manifests.Move) bool { return m.Readiness != manifests.Ready }) {
				return errFindings
			}
			return nil
		},
	}
	input.add(cmd)
	outputFlag(cmd, &format, "text", "json")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail unless OLM v1 could take them all over")
	return cmd
}

func printMigration(w io.Writer, result *manifests.Migration) {
	verdicts := map[manifests.Readiness]string{
		manifests.Ready: "OLM v1 can take it over", manifests.Blocked: "OLM v1 cannot take it over", manifests.Undecided: "not known",
	}
	counts, set := map[manifests.Readiness]int{}, ""
	for _, m := range result.Subscriptions {
		if result.Checked.Sets > 1 && m.Set != set {
			say(w, "In %s:", m.Set)
		}
		set = m.Set
		counts[m.Readiness]++
		say(w, "%s (%s): %s", strings.TrimPrefix(m.Namespace+"/"+m.Name, "/"), cmp.Or(m.Bundle, m.Package), verdicts[m.Readiness])
		for _, reason := range m.Reasons {
			say(w, "  %s", reason)
		}
		if m.Readiness != manifests.Ready {
			continue
		}
		for _, change := range m.Changes {
			say(w, "  %s", change)
		}
		if m.V1 == nil {
			say(w, "  Both versions of OLM %s.", wayOf(m.V0, "stay on", "go"))
			continue
		}
		say(w, "  It would then follow another path. OLM v0 %s; OLM v1 %s.", wayOf(m.V0, "stays on", "goes"), wayOf(m.V1, "stays on", "goes"))
		if m.V1.Reason != "" {
			say(w, "  %s", m.V1.Reason)
		}
	}
	showUnchecked(w, result.Checked)
	unknown := ""
	if n := counts[manifests.Undecided]; n > 0 {
		unknown = " For " + printable.Count(n, "other") + " that is not known."
	}
	say(w, "OLM v1 can take over %d of %s.%s", counts[manifests.Ready], printable.Count(len(result.Subscriptions), "Subscription"), unknown)
}

// wayOf words a course, with one of two verbs.
func wayOf(c *route.Course, stays, goes string) string {
	if len(c.Hops) == 0 {
		return stays + " it"
	}
	names := make([]string, len(c.Hops))
	for i, hop := range c.Hops {
		names[i] = hop.Bundle
	}
	return goes + " on to " + printable.Route(names)
}
