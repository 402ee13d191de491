package project

import (
	"context"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// withBundleFaults returns the findings of a package that is checked as sources. If it
// could not be built, that includes what is wrong with each bundle that could be read.
func withBundleFaults(ctx context.Context, r *build.Result, o lint.Options) ([]finding.Finding, error) {
	findings := r.Findings
	if o.Against != nil && o.Against.Package(r.Name) != nil {
		// A bundle that is published cannot be mended any more.
		published := o.Against.Package(r.Name).Graph()
		for i, f := range findings {
			if _, known := published.Bundle(f.Bundle); known && rules.Must(f.Rule).Topic == "Bundles" && f.Severity == finding.Warning {
				findings[i].Preexisting = true
			}
		}
	}
	if r.Package != nil {
		return o.Adjust(findings), nil
	}
	readable := slices.DeleteFunc(slices.Clone(r.Bundles), func(b *bundle.Bundle) bool {
		return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Bundle == b.Name && f.Severity == finding.Error })
	})
	rendered, err := build.Render(ctx, readable, nil, build.Options{})
	if err != nil {
		return nil, err
	}
	o.Excerpt = true
	alone, err := lint.Check(ctx, &catalog.Catalog{Packages: []*catalog.Package{{Name: r.Name, Bundles: rendered}}}, o)
	alone = slices.DeleteFunc(alone, func(f finding.Finding) bool { return rules.Must(f.Rule).Topic != "Installs" })
	return o.Adjust(append(findings, alone...)), err
}

// dropObjects takes out of p what makes a package large, so that all fit in memory.
// It returns a copy of p in which the bundles that had objects have no image either.
// The bundles that are named in whole keep everything in the copy.
func dropObjects(p *catalog.Package, whole []string) *catalog.Package {
	bare := *p
	bare.Bundles = nil
	for _, b := range p.Bundles {
		hadObjects, intact := len(b.Manifests()) > 0, *b
		b.Unpacked = nil
		b.Properties = slices.DeleteFunc(slices.Clone(b.Properties), func(p catalog.Property) bool { return p.Type == property.TypeBundleObject })
		own := *b
		if slices.Contains(whole, b.Name) {
			own = intact
		} else if hadObjects {
			own.Image = ""
		}
		bare.Bundles = append(bare.Bundles, &own)
	}
	return &bare
}

// installedByV1 returns the bundles that OLM v1 picks for a fresh install, from any
// one channel or from all, if its rules are on. They are compared across packages.
func installedByV1(p *catalog.Package, o lint.Options) []string {
	if !o.OLMv1 && o.Severities[ruleV1Refuses] == "" {
		return nil
	}
	specs := []graph.ExtensionSpec{{}}
	for _, c := range p.Channels {
		specs = append(specs, graph.ExtensionSpec{Channels: []string{c.Name}})
	}
	var names []string
	g := p.Graph()
	for _, spec := range specs {
		if x, err := g.Extension(spec); err == nil && len(x.Pool()) > 0 {
			names = append(names, x.Pool()[0].Name)
		}
	}
	return names
}

const ruleV1Refuses = "olm-v1-refuses"
