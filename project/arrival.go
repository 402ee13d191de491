package project

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
)

// This file checks, during a build, the upgrade of OpenShift that takes a
// package's clusters from one catalog to the next.

// earlierPackage is a package in the catalog for an earlier OpenShift version.
type earlierPackage struct {
	job Job
	// built is the package now, and existing what its output had, or nil.
	built, existing *catalog.Catalog
}

// checkArrival adds to a package's findings those about the clusters that come to
// it from the earlier catalog. What the outputs had before is pre-existing. Where
// one of the two is built for the first time, history is at fault and no new
// release, so errors are warnings.
func (b *builder) checkArrival(ctx context.Context, job Job, outcome *Outcome) error {
	t, r := job.Target, outcome.Result
	if len(t.OpenShift) == 0 || r.Package == nil || r.Failed() {
		return nil
	}
	now := earlierPackage{job: job, built: slim(&catalog.Catalog{Name: t.Output, Packages: []*catalog.Package{r.Package}}), existing: slim(r.Existing)}
	before, found := b.earlier[r.Name]
	b.earlier[r.Name] = now
	if !found || !before.job.precedes(t) {
		return nil
	}
	from, to := before.job.newest(), t.oldest()
	step := platformUpgrade{versionCatalog{from, before.built}, versionCatalog{to, now.built}}
	var existing platformUpgrade
	firstBuild := before.existing == nil || now.existing == nil
	if !firstBuild {
		existing = platformUpgrade{versionCatalog{from, before.existing}, versionCatalog{to, now.existing}}
	}
	o := b.Options.Lint
	o.Excerpt = true
	findings, err := checkUpgrade(ctx, step, existing, o)
	for _, f := range findings {
		if firstBuild && f.Severity == finding.Error {
			f.Severity = finding.Warning
		}
		if versions, ok := outcome.Omitted[f.Bundle]; ok && f.Rule != ruleHeldBack {
			f.Detail += fmt.Sprintf(" %s is left out of %s, as its com.redhat.openshift.versions is %q.", f.Bundle, to, versions)
			f.Fix = "release a newer bundle for " + to.String() + " that replaces or skips it"
		}
		if outcome.Schema == "olm.semver" && f.Rule == "stranded" {
			f.Fix = "offer it for " + to.String() + " too, or withdraw it there"
		}
		f.Edits = nil // they would be made in the sources
		r.Findings = append(r.Findings, f)
	}
	return err
}

// checkDepartures warns of the packages that an earlier job linked from the same
// bundles, and of which this job has made nothing.
func (b *builder) checkDepartures(job Job, made map[string]bool) []finding.Finding {
	var findings []finding.Finding
	for _, name := range slices.Sorted(maps.Keys(b.earlier)) {
		before := b.earlier[name]
		offered := slices.ContainsFunc(job.Recipe.Bundles, func(s *bundle.Source) bool { return s.Package == name })
		if made[name] || !offered || job.Recipe.UsesTemplates() || !before.job.precedes(job.Target) {
			continue
		}
		delete(b.earlier, name)
		was := before.built.Packages[0]
		u := upgrade{to: versionCatalog{Version: job.oldest()}}
		if f := (finding.Finding{Rule: "package-removed", Severity: finding.Warning, Package: name}); u.restate(&f, was) {
			f.Message = fmt.Sprintf("from OpenShift %s to %s: %s", before.job.newest(), job.oldest(), f.Message)
			f.Detail = "The com.redhat.openshift.versions of every bundle leaves that version out."
			findings = append(findings, f)
		}
	}
	return b.Options.Lint.Adjust(findings)
}

// slim returns c, which may be nil, without the files and manifests that make it large.
func slim(c *catalog.Catalog) *catalog.Catalog {
	if c == nil {
		return nil
	}
	small := &catalog.Catalog{Name: c.Name}
	for _, p := range c.Packages {
		pkg := *p
		pkg.Bundles = nil
		for _, b := range p.Bundles {
			own := *b
			own.Unpacked = nil
			own.Properties = slices.DeleteFunc(slices.Clone(b.Properties), func(p catalog.Property) bool {
				return p.Type == property.TypeBundleObject || p.Type == property.TypeCSVMetadata
			})
			pkg.Bundles = append(pkg.Bundles, &own)
		}
		small.Packages = append(small.Packages, &pkg)
	}
	return small
}
