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
type Options struct{}

// Check returns every finding about the catalog, those from loading it
// included, sorted. The only error is that of ctx.
func Check(ctx context.Context, c *catalog.Catalog, _ Options) ([]finding.Finding, error) {
	perPackage, err := parallel.Map(ctx, c.Packages, func(pkg *catalog.Package) []finding.Finding {
		p := newPass(pkg)
		for _, p.rule = range rules {
			if p.rule.check != nil {
				p.rule.check(p)
			}
		}
		return p.findings
	})
	if err != nil {
		return nil, err
	}
	all := slices.Concat(c.Problems, c.Remarks, slices.Concat(perPackage...))
	if len(c.Packages) == 0 && len(c.Problems) == 0 {
		all = append(all, emptyCatalogFinding(c))
	}
	finding.Sort(all)
	return all, nil
}
