package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/manifests"
)

// manifestsFlags say how manifests are loaded, and what they are judged against.
type manifestsFlags struct {
	catalogs, bundles []string
}

func (f *manifestsFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.catalogs, "catalog", nil, "a catalog that the manifests draw on, as `[SOURCE=]CATALOG`; may be repeated")
	cmd.Flags().StringArrayVar(&f.bundles, "bundles", nil, "a `SOURCE` of bundles, for the CSVs that a catalog of images lacks; may be repeated")
	addConfigFlag(cmd)
	addOfflineFlag(cmd)
}

func (f *manifestsFlags) load(cmd *cobra.Command, paths []string, exclude string) (*manifests.Manifests, manifests.Options, error) {
	opts, err := f.options(cmd, paths)
	if err != nil {
		return nil, opts, err
	}
	m, err := manifests.Load(cmd.Context(), paths, manifests.LoadOptions{Stdin: cmd.InOrStdin(), Exclude: exclude})
	return m, opts, err
}

// options checks that the paths hold Kubernetes objects, and reads the catalogs and bundles.
func (f *manifestsFlags) options(cmd *cobra.Command, paths []string) (opts manifests.Options, err error) {
	catalogs, err := parseBound(f.catalogs)
	switch {
	case err != nil:
		return opts, err
	case catalogs.readsStdin() && slices.Contains(paths, "-"):
		return opts, usagef("standard input can hold the manifests or the catalog, not both")
	case slices.Contains(f.catalogs, ""), len(f.catalogs) == 0 && len(f.bundles) > 0:
		return opts, usagef("--catalog is missing")
	}
	// A whole repository may be given to strip, which leaves its bundles alone.
	var tolerated []source.Kind
	if cmd.Name() == "strip" {
		tolerated = append(tolerated, source.Bundles)
	}
	if err := checkManifests(cmd, paths, tolerated...); err != nil {
		return opts, err
	}
	if opts.Catalog, opts.Sources, err = catalogs.read(cmd); err != nil || len(f.bundles) == 0 {
		return opts, err
	}
	sources, err := openBundles(cmd, f.bundles)
	if err != nil {
		return opts, err
	}
	packages := map[string][]*catalog.Package{}
	for _, c := range append(slices.Collect(maps.Values(opts.Sources)), cmp.Or(opts.Catalog, &catalog.Catalog{})) {
		for _, p := range c.Packages {
			packages[p.Name] = append(packages[p.Name], p)
		}
	}
	var reader bundle.Reader
	for _, s := range sources {
		if packages[s.Package] == nil {
			continue
		}
		// Where a broken bundle matters, a note says what was not checked.
		b, faults := reader.Read(s)
		if verdict(faults, false) == nil && slices.ContainsFunc(packages[s.Package], func(p *catalog.Package) bool { return p.Bundle(b.Name) != nil }) {
			opts.Bundles = append(opts.Bundles, b)
		}
	}
	if len(opts.Bundles) == 0 {
		say(cmd.ErrOrStderr(), "warning: --bundles has no effect, as it gives no readable bundle that is in %s", printable.List(f.catalogs))
	}
	return opts, nil
}

// judge returns the names of the sets and their forecast, with the findings as
// the settings have them.
func (f *manifestsFlags) judge(cmd *cobra.Command, paths []string) ([]string, *manifests.Forecast, error) {
	settings, err := loadProject(cmd)
	if err != nil {
		return nil, nil, err
	}
	m, opts, err := f.load(cmd, paths, "")
	if err != nil {
		return nil, nil, err
	}
	forecast, err := m.PlanContext(cmd.Context(), opts)
	if err != nil {
		return nil, nil, err
	}
	// No setting turns a run that read nothing into one with no problems.
	adjusted := settings.Options.Lint.Adjust(slices.Clone(forecast.Findings))
	if len(adjusted) > 0 || forecast.Checked.Sets > 0 {
		forecast.Findings = append([]finding.Finding{}, adjusted...)
	}
	return m.Sets(), forecast, nil
}

func newManifestsCheck() *cobra.Command {
	var input manifestsFlags
	var out reportFlags
	cmd := &cobra.Command{
		Use:   "check PATH... [--catalog [SOURCE=]CATALOG]...",
		Short: "Find what would keep OLM from taking the operator over",
		Long: `Check finds a CSV applied beside its Subscription, a namespace without exactly
one OperatorGroup, a CatalogSource that a Subscription cannot see, and approval
modes that hold more than was meant.

With --catalog it also resolves each Subscription as OLM v0 would, and each
ClusterExtension as OLM v1 would. It finds operators that collide on one cluster,
and compares the bootstrap Deployments with the bundle that is to adopt them. A
catalog of bundle images does not hold their CSVs; --bundles supplies those.

` + boundHelp,
		Example: `  olmgraph manifests check manifests
  olmgraph manifests check manifests --catalog catalog --bundles bundles
  olmgraph manifests check git:origin/main:overlays/prod --catalog catalog
  helm template ./chart | olmgraph manifests check - --catalog catalog -o json`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			_, forecast, err := input.judge(cmd, args)
			if err != nil {
				return err
			}
			return out.finish(cmd, finding.Report{Findings: forecast.Findings, Checked: forecast.Checked})
		},
	}
	input.add(cmd)
	out.add(cmd)
	return cmd
}
