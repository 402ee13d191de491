package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/manifests"
)

// againstFlags name what manifests are judged against.
type againstFlags struct {
	catalog string
	bundles []string
}

func (f *againstFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.catalog, "catalog", "", "the `CATALOG` that the Subscriptions draw on")
	cmd.Flags().StringArrayVar(&f.bundles, "bundles", nil, "a `SOURCE` of bundles, for the CSVs that a catalog of images lacks; may be repeated")
}

func (f *againstFlags) load(cmd *cobra.Command, paths []string, exclude string) (m *manifests.Manifests, opts manifests.Options, err error) {
	switch {
	case f.catalog == "-" && slices.Contains(paths, "-"):
		return nil, opts, usagef("standard input can hold the manifests or the catalog, not both")
	case f.catalog == "" && (len(f.bundles) > 0 || cmd.Flags().Changed("catalog")):
		return nil, opts, usagef("--catalog is missing")
	case f.catalog != "":
		if opts.Catalog, err = readCatalog(cmd, f.catalog); err != nil {
			return nil, opts, err
		}
	}
	if m, err = manifests.Load(cmd.Context(), paths, manifests.LoadOptions{Stdin: cmd.InOrStdin(), Exclude: exclude}); err != nil || len(f.bundles) == 0 {
		return m, opts, err
	}
	sources, err := openBundles(cmd, f.bundles)
	if err != nil {
		return nil, opts, err
	}
	var reader bundle.Reader
	for _, s := range sources {
		if opts.Catalog.Package(s.Package) == nil {
			continue
		}
		// Where a broken bundle matters, a note says what was not checked.
		if b, faults := reader.Read(s); verdict(faults, false) == nil {
			opts.Bundles = append(opts.Bundles, b)
		}
	}
	return m, opts, nil
}

func newManifestsCheck() *cobra.Command {
	var against againstFlags
	var out reportFlags
	cmd := &cobra.Command{
		Use:   "check PATH... [--catalog CATALOG]",
		Short: "Find what would keep OLM from taking the operator over",
		Long: `Check finds a CSV applied beside its Subscription, a namespace without exactly
one OperatorGroup, and approval modes that hold more than was meant.

With --catalog it also resolves each Subscription as OLM v0 would, and compares
the bootstrap Deployments with the bundle that is to adopt them. A catalog of
bundle images does not hold their CSVs; --bundles supplies those.`,
		Example: `  olmgraph manifests check manifests
  olmgraph manifests check manifests --catalog catalog --bundles bundles
  helm template ./chart | olmgraph manifests check - --catalog catalog -o json`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := loadProject(cmd)
			if err != nil {
				return err
			}
			m, opts, err := against.load(cmd, args, "")
			if err != nil {
				return err
			}
			checked := finding.Checked{Sets: len(m.Sets())}
			if opts.Catalog == nil {
				checked.Unchecked = []finding.Unchecked{{What: "Subscriptions not resolved", Why: "no catalog is given"}}
			}
			return out.finish(cmd, finding.Report{Findings: settings.Options.Lint.Adjust(m.Check(opts)), Checked: checked})
		},
	}
	against.add(cmd)
	addConfigFlag(cmd)
	out.add(cmd)
	return cmd
}
