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
// sorted, and says what was and was not checked. The error is that of ctx, or of
// Options.Unpack.
func Run(ctx context.Context, c *catalog.Catalog, o Options) (finding.Report, error) {
	now, err := newPasses(ctx, c, o)
	if err != nil {
		return finding.Report{}, err
	}
	var published map[string]*pass
	if o.Against != nil {
		if published, err = newPasses(ctx, o.Against, o); err != nil {
			return finding.Report{}, err
		}
		for name, p := range now {
			p.published = published[name]
		}
	}
	if err := unpack(ctx, c, now, o); err != nil {
		return finding.Report{}, err
	}
	outcomes, err := parallel.Map(ctx, c.Packages, func(pkg *catalog.Package) outcome { return now[pkg.Name].examine(ctx, o) })
	if err != nil {
		return finding.Report{}, err
	}
	results := slices.Concat(c.Problems, c.Remarks)
	var before, installs []finding.Finding
	for _, out := range outcomes {
		results, before, installs = append(results, out.compared...), append(before, out.before...), append(installs, out.installs...)
	}
	if o.wants(v1Refusal.rule) && len(now) > 1 {
		results, before = append(results, sharedObjects(now)...), append(before, sharedObjects(published)...)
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
	results = slices.Concat(results, installs, noRegistryListed(o))
	// A changed scalar keeps a template from being rendered, but no rule from being run.
	results, silenced := o.adjust(results, "changed-scalar")
	return finding.Report{Findings: results, Checked: account(c, now, o, silenced)}, nil
}

// Refusals returns why opm refuses a package of c, or the files that c was read from.
// They are findings of Run, at a fraction of its work. The error is that of ctx.
func Refusals(ctx context.Context, c *catalog.Catalog, pkg *catalog.Package) ([]finding.Finding, error) {
	p := newPass(pkg)
	found := p.run(ctx, func(c *check) bool { return c.mayRefuse })
	found = slices.DeleteFunc(dropEchoes(slices.Concat(c.Remarks, found)), func(f finding.Finding) bool { return !f.Refused })
	finding.Sort(found)
	return found, ctx.Err()
}

// newPasses indexes the catalog's packages, by name.
func newPasses(ctx context.Context, c *catalog.Catalog, o Options) (map[string]*pass, error) {
	all, err := parallel.Map(ctx, c.Packages, newPass)
	if err != nil {
		return nil, err
	}
	around := &providers{passes: make(map[string]*pass, len(all)), complete: !o.Excerpt && len(c.Problems) == 0, interrupt: ctx.Err}
	for _, p := range all {
		p.providers, around.passes[p.pkg.Name] = around, p
		p.allowedRegistries = o.AllowedRegistries
	}
	return around.passes, nil
}
