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
	"github.com/olmgraph/olmgraph/internal/rules"
	"github.com/olmgraph/olmgraph/project/internal/bundlecheck"
)

// withValidators returns the findings of a package with those of upstream's
// validators, which are left out where one of ours already points.
func withValidators(ctx context.Context, r *build.Result, o lint.Options) ([]finding.Finding, error) {
	var ofCatalog, ofBundles []finding.Finding
	unreadable, taken := map[string]bool{}, map[string]bool{}
	for _, f := range r.Findings {
		unreadable[f.Bundle] = unreadable[f.Bundle] || r.Package == nil && f.Severity == finding.Error
		taken[f.Location()] = taken[f.Location()] || f.Severity == finding.Error || f.Rule == "mended"
		if rules.Must(f.Rule).Topic == "Bundles" && f.Severity == finding.Warning {
			ofBundles = append(ofBundles, f)
		} else {
			ofCatalog = append(ofCatalog, f)
		}
	}
	verdicts, err := bundlecheck.Check(ctx, slices.DeleteFunc(slices.Clone(r.Bundles), func(b *bundle.Bundle) bool { return unreadable[b.Name] }))
	ofBundles = append(ofBundles, slices.DeleteFunc(verdicts, func(f finding.Finding) bool { return taken[f.Location()] })...)
	if o.Against != nil && o.Against.Package(r.Name) != nil {
		// A bundle that is published cannot be mended any more.
		published := o.Against.Package(r.Name).Graph()
		for i, f := range ofBundles {
			_, known := published.Bundle(f.Bundle)
			ofBundles[i].Preexisting = known && f.Severity != finding.Note
		}
	}
	return append(ofCatalog, o.Adjust(ofBundles)...), err
}

// dropObjects takes out of p what makes a package large, so that all fit in memory.
// It returns a copy of p in which the bundles that had objects have no image either.
func dropObjects(p *catalog.Package) *catalog.Package {
	bare := *p
	bare.Bundles = nil
	for _, b := range p.Bundles {
		hadObjects := len(b.Manifests()) > 0
		b.Unpacked = nil
		b.Properties = slices.DeleteFunc(b.Properties, func(p catalog.Property) bool { return p.Type == property.TypeBundleObject })
		own := *b
		if hadObjects {
			own.Image = ""
		}
		bare.Bundles = append(bare.Bundles, &own)
	}
	return &bare
}
