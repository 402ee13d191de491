// Package lint holds the rules that a catalog is checked against: whatever opm
// rejects, and what would hurt a cluster although opm accepts it.
package lint

import (
	"context"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/parallel"
)

// Options adjust a check. The zero value applies the default rules.
type Options struct {
	// Against is the catalog as it is published. With it the change is checked
	// too, and a finding that both catalogs have is marked Preexisting. A
	// package that only Against holds counts as removed.
	Against *catalog.Catalog
}

// result is a finding with what only the check needs to know of it.
type result struct {
	finding.Finding
	// refused is true if opm rejects the catalog for it. Nothing excuses that.
	refused bool
}

// Check returns every finding about the catalog, those from loading it
// included, sorted. The only error is that of ctx.
func Check(ctx context.Context, c *catalog.Catalog, o Options) ([]finding.Finding, error) {
	perPackage, err := parallel.Map(ctx, c.Packages, func(pkg *catalog.Package) []result {
		p := newPass(pkg)
		if o.Against != nil {
			if was := o.Against.Package(pkg.Name); was != nil {
				p.published = newPass(was)
			}
		}
		results := p.run()
		if p.published != nil && len(results) > 0 {
			markPreexisting(results, p.published.run())
		}
		return results
	})
	if err != nil {
		return nil, err
	}
	results := loaded(c)
	if o.Against != nil {
		markPreexisting(results, loaded(o.Against))
		results = append(results, comparePackages(c, o.Against)...)
	}
	if len(c.Packages) == 0 && len(c.Problems) == 0 {
		results = append(results, result{Finding: emptyCatalogFinding(c)})
	}
	var all []finding.Finding
	for _, r := range append(results, slices.Concat(perPackage...)...) {
		all = append(all, r.excused())
	}
	finding.Sort(all)
	return all, nil
}

// loaded returns the findings from reading the catalog.
func loaded(c *catalog.Catalog) []result {
	var results []result
	for _, f := range slices.Concat(c.Problems, c.Remarks) {
		results = append(results, result{f, f.Severity == finding.Error})
	}
	return results
}
