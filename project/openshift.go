package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// ValidateOpenShift is Validate for a folder that has a catalog for each OpenShift
// version, as has o.Against. It also checks the upgrade from each version to the
// next. The versions are such as v4.16; with none it takes all that have a folder.
// Only two are in memory at a time.
func (p *Project) ValidateOpenShift(ctx context.Context, o ValidateOptions, folder *source.Input, versions ...string) (finding.Report, error) {
	if len(versions) == 0 {
		versions = folder.OpenShiftVersions()
	}
	parsed, err := openshift.ParseList(versions...)
	if err != nil {
		return finding.Report{}, err
	}
	if len(parsed) == 0 {
		return finding.Report{}, fmt.Errorf("found no folder such as v4.16 in %s; give the folder that holds them", folder.Name)
	}
	if o.Against != nil && !o.Against.Absent && o.Against.Kind != source.Unknown && len(o.Against.OpenShiftVersions()) == 0 {
		return finding.Report{}, fmt.Errorf("found no folder such as v4.16 in %s, so there is nothing to compare with", o.Against.Name)
	}
	all := finding.Report{Checked: finding.Checked{OpenShift: openshift.Names(parsed)}}
	var last, lastPublished versionCatalog
	packages := map[string]bool{}
	for _, v := range parsed {
		now, published, own, err := p.validateVersion(ctx, o, folder, v)
		if err != nil {
			return finding.Report{}, err
		}
		addVersion(&all, own, v)
		for _, pkg := range now.Packages {
			packages[pkg.Name] = true
		}
		if last.Catalog != nil {
			step, err := checkUpgrade(ctx, platformUpgrade{last, now}, platformUpgrade{lastPublished, published}, p.Options.Lint)
			if err != nil {
				return finding.Report{}, err
			}
			all.Findings = append(all.Findings, step...)
		}
		last, lastPublished = now, published
	}
	all.Checked.Packages = len(packages)
	if o.Against != nil {
		all.Checked.Against = o.Against.Name
	}
	finding.Sort(all.Findings)
	return all, nil
}

// validateVersion checks the catalog of one version. A version that the baseline
// lacks is new.
func (p *Project) validateVersion(ctx context.Context, o ValidateOptions, folder *source.Input, v openshift.Version) (now, published versionCatalog, r finding.Report, err error) {
	now, published = versionCatalog{Version: v}, versionCatalog{Version: v}
	if now.Catalog, err = folder.OpenShiftCatalog(ctx, v.String()); err != nil {
		return now, published, r, err
	}
	if o.Against != nil {
		published.Catalog, err = o.Against.OpenShiftCatalog(ctx, v.String())
		if errors.Is(err, fs.ErrNotExist) {
			published.Catalog, err = &catalog.Catalog{Name: o.Against.Name}, nil
		}
		if err != nil {
			return now, published, r, err
		}
	}
	check := p.Options.Lint
	check.Against = published.Catalog
	r, err = lint.Run(ctx, now.Catalog, check)
	return now, published, r, err
}

func addVersion(all *finding.Report, own finding.Report, v openshift.Version) {
	all.Findings = append(all.Findings, own.Findings...)
	all.Checked.Bundles += own.Checked.Bundles
	all.Checked.Published += own.Checked.Published
	for _, gap := range own.Checked.Unchecked {
		gap.What = "in " + v.String() + ", " + gap.What
		all.Checked.Unchecked = append(all.Checked.Unchecked, gap)
	}
}
