package main

import (
	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/internal/printable"
	"github.com/olmgraph/olmgraph/internal/report"
)

func init() { register(groupCheck, newValidate) }

func newValidate() *cobra.Command {
	var out reportFlags
	var against string
	var settings configFlag
	var perVersion openshiftFlags
	cmd := &cobra.Command{
		Use:   "validate CATALOG",
		Short: "Find what opm would refuse and what would hurt a cluster",
		Long: `Validate reports everything that opm validate rejects, and what opm misses:
bundles from which OLM never upgrades, and edges that downgrade. One run gives
every problem, with its file, line and fix.

CATALOG is a directory, a file, or - for standard input.`,
		Example: `  olmgraph validate catalog
  olmgraph validate catalog --strict -o json`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := settings.load(cmd); err != nil {
				return err
			}
			if perVersion.asked() {
				return perVersion.validate(cmd, args[0], against, lint.Options{}, &out)
			}
			c, err := openCatalog(cmd, args[0])
			if err != nil {
				return err
			}
			var o lint.Options
			if against != "" {
				if o.Against, err = openCatalog(cmd, against); err != nil {
					return err
				}
			}
			findings, err := lint.Check(cmd.Context(), c, o)
			if err != nil {
				return err
			}
			return out.finish(cmd, report.Report{Findings: findings}, printable.Count(len(c.Packages), "package"))
		},
	}
	out.add(cmd)
	settings.add(cmd)
	perVersion.add(cmd, "CATALOG has a folder for each OpenShift version: check each, and the upgrade to the next")
	cmd.Flags().StringVar(&against, "against", "", "also check the change from this published `catalog`")
	return cmd
}
