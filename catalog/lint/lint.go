// Package lint holds the rules that a catalog is checked against: whatever opm
// rejects, and what would hurt a cluster although opm accepts it.
package lint

import (
	"context"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
)

// Check returns the findings of Run.
func Check(ctx context.Context, c *catalog.Catalog, o Options) ([]finding.Finding, error) {
	report, err := Run(ctx, c, o)
	return report.Findings, err
}

// Run returns every finding about the catalog, those from loading it included,
// sorted, and says what was and was not checked. The only error is that of ctx.
func Run(ctx context.Context, c *catalog.Catalog, o Options) (finding.Report, error) {
	now, err := newPasses(ctx, c, o)
	if err != nil {
		return finding.Report{}, err
	}
	if o.Against != nil {
		published, err := newPasses(ctx, o.Against, o)
		if err != nil {
			return finding.Report{}, err
		}
		for name, p := range now {
			p.published = published[name]
		}
	}
	perPackage, err := parallel.Map(ctx, c.Packages, func(pkg *catalog.Package) [2][]finding.Finding {
		p := now[pkg.Name]
		results := p.run(o)
		if p.published == nil || len(results) == 0 {
			return [2][]finding.Finding{results}
		}
		return [2][]finding.Finding{results, p.published.run(o)}
	})
	if err != nil {
		return finding.Report{}, err
	}
	results, before := slices.Concat(c.Problems, c.Remarks), []finding.Finding(nil)
	for _, both := range perPackage {
		results, before = append(results, both[0]...), append(before, both[1]...)
	}
	if len(c.Packages) == 0 && len(c.Problems) == 0 {
		results = append(results, emptyCatalogFinding(c))
	}
	for _, blob := range c.Others {
		for _, name := range []string{blob.Schema, blob.Package} {
			if f, ok := unservable(name, blob.Pos); ok && name != "" {
				f.Rule, f.Severity, f.Refused = invalidName.rule, finding.Error, true
				results = append(results, f)
			}
		}
	}
	if o.Against != nil {
		results = append(results, unreadableBaseline(c, o.Against)...)
	}
	if o.Against != nil && !o.Excerpt {
		results = append(results, removedPackages(c, o.Against)...)
	}
	results = dropEchoes(results)
	if o.Against != nil {
		finding.MarkPreexisting(results, dropEchoes(slices.Concat(o.Against.Problems, o.Against.Remarks, before)))
	}
	results = append(results, noRegistryListed(o)...)
	// A changed scalar keeps a template from being rendered, but no rule from being run.
	results, silenced := o.adjust(results, "changed-scalar")
	return finding.Report{Findings: results, Checked: account(c, now, o, silenced)}, nil
}

// newPasses indexes the catalog's packages, by name.
func newPasses(ctx context.Context, c *catalog.Catalog, o Options) (map[string]*pass, error) {
	all, err := parallel.Map(ctx, c.Packages, newPass)
	if err != nil {
		return nil, err
	}
	around := &providers{passes: make(map[string]*pass, len(all)), complete: !o.Excerpt && len(c.Problems) == 0}
	for _, p := range all {
		p.providers, around.passes[p.pkg.Name] = around, p
		p.allowedRegistries = o.AllowedRegistries
	}
	return around.passes, nil
}
