package main

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/manifests"
)

func newManifestsMigration() *cobra.Command {
	var input manifestsFlags
	var format string
	var strict bool
	var dumps []string
	cmd := &cobra.Command{
		Use:   "migration [PATH...] [-f DUMP]... --catalog [SOURCE=]CATALOG...",
		Short: "Say which Subscriptions OLM v1 could take over",
		Long: `Migration says, for each Subscription in manifests or in a dump of a cluster,
whether a ClusterExtension could take its place, and if not why. It also says what
would change, and whether OLM v1 would then follow another path. It changes nothing.

` + boundHelp,
		Example: `  olmgraph manifests migration overlays/prod --catalog catalog
  kubectl get subscriptions.operators.coreos.com,csv,operatorgroups -A -o yaml |
    olmgraph manifests migration -f - --catalog community-operators=catalog`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(input.catalogs) == 0 {
				return usagef("--catalog is missing")
			}
			result, err := input.migration(cmd, args, dumps)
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
	cmd.Flags().StringArrayVarP(&dumps, "filename", "f", nil, "read this `dump` of a cluster, as status does, and no manifests; may be repeated")
	outputFlag(cmd, &format, "text", "json")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail unless OLM v1 could take them all over")
	return cmd
}

func (f *manifestsFlags) migration(cmd *cobra.Command, paths, dumps []string) (*manifests.Migration, error) {
	if (len(paths) == 0) == (len(dumps) == 0) {
		return nil, usagef("give either the PATH of manifests, or a dump with -f")
	}
	if len(dumps) > 0 {
		opts, err := f.options(cmd, dumps)
		if err != nil {
			return nil, err
		}
		return manifests.DumpMigration(cmd.Context(), dumps, cmd.InOrStdin(), opts)
	}
	m, opts, err := f.load(cmd, paths, "")
	if err != nil {
		return nil, err
	}
	return m.Migration(cmd.Context(), opts)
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
		} else {
			say(w, "  It would then follow another path. OLM v0 %s; OLM v1 %s.", wayOf(m.V0, "stays on", "goes"), wayOf(m.V1, "stays on", "goes"))
		}
		for _, reason := range slices.Compact([]string{whyItEnds(m.V0), whyItEnds(cmp.Or(m.V1, m.V0))}) {
			if reason != "" {
				say(w, "  %s", reason)
			}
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
	var names []string
	for _, hop := range c.Hops {
		if hop.Fails() {
			break
		}
		names = append(names, hop.Bundle)
	}
	if len(names) == 0 {
		return stays + " it"
	}
	return goes + " on to " + printable.Route(names)
}

// whyItEnds says why a course stops short of the head, if it does.
func whyItEnds(c *route.Course) string {
	if i := slices.IndexFunc(c.Hops, route.Hop.Fails); i >= 0 {
		var causes []string
		for _, f := range c.Hops[i].Failures {
			if f.Severity == finding.Error {
				causes = append(causes, f.Message)
			}
		}
		return "The next hop fails: " + strings.Join(causes, "; ") + "."
	}
	return c.Reason
}
