package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"
	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/bundlecheck"
	"github.com/olmgraph/olmgraph/internal/rules"
	"github.com/olmgraph/olmgraph/internal/source"
)

// holdsBundles reports whether a folder is a SOURCE and not a CATALOG. Names
// alone rule out nearly every catalog, so that none is read twice.
func holdsBundles(ctx context.Context, ref string) bool {
	if !source.OnDisk(ref) {
		return false
	}
	likely := false
	// A folder that cannot be read is reported when it is loaded.
	_ = fs.WalkDir(os.DirFS(ref), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}
		if _, err := os.Stat(filepath.Join(ref, path, ".indexignore")); d.IsDir() && err == nil {
			return fs.SkipDir
		}
		old, _ := filepath.Match("*clusterserviceversion*", d.Name())
		if likely = old || d.Name() == "manifests" || d.Name() == "metadata" || d.Type() == fs.ModeSymlink; likely {
			return fs.SkipAll
		}
		return nil
	})
	return likely && hasBundles(ctx, ref)
}

func hasBundles(ctx context.Context, path string) bool {
	sources, err := bundle.Find(ctx, path)
	return err == nil && len(sources) > 0
}

// checkBundles checks the bundles, and the catalog that they would build.
func (v *validateCommand) checkBundles(cmd *cobra.Command, args []string, o build.Options) error {
	if v.fix {
		return usagef("--fix edits catalogs, and %s holds bundles, which are fixed in their next release", args[0])
	}
	sources, err := v.findSome(cmd, args)
	if err != nil {
		return err
	}
	// The rules about CRDs need the objects, even where the catalog would not hold them.
	o.BundleObjects = true
	for name, own := range o.Packages {
		own.BundleObjects = true
		o.Packages[name] = own
	}
	bar := newProgress(cmd.ErrOrStderr(), "Reading bundles")
	defer bar.clear()
	o.Progress = bar.update

	var findings []finding.Finding
	built, packages := &catalog.Catalog{Name: args[0]}, 0
	for r, err := range build.Packages(cmd.Context(), sources, o) {
		if err != nil {
			return err
		}
		own, err := withValidators(cmd.Context(), r, o.Lint)
		if err != nil {
			return err
		}
		if findings = append(findings, own...); r.Name != "" {
			packages++
		}
		if r.Package != nil {
			built.Packages = append(built.Packages, withoutObjects(r.Package))
		}
	}
	bar.clear()
	if len(built.Packages) == packages {
		unmet, err := unmetDependencies(cmd.Context(), built, o.Lint)
		if err != nil {
			return err
		}
		findings = append(findings, unmet...)
	}
	finding.Sort(findings)
	if published := o.Lint.Against; published != nil {
		// Building leaves other packages as they are.
		o.Lint.Against = &catalog.Catalog{Name: published.Name, Packages: slices.DeleteFunc(slices.Clone(published.Packages),
			func(p *catalog.Package) bool { return built.Package(p.Name) == nil })}
	}
	return v.finish(cmd, built, o.Lint, findings, finding.Checked{Packages: packages, Bundles: len(sources)})
}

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

// withoutObjects drops what makes a package large, so that all fit in memory.
func withoutObjects(p *catalog.Package) *catalog.Package {
	for _, b := range p.Bundles {
		b.Properties = slices.DeleteFunc(b.Properties, func(p catalog.Property) bool { return p.Type == property.TypeBundleObject })
	}
	return p
}

// unmetDependencies judges what building one package at a time cannot.
func unmetDependencies(ctx context.Context, built *catalog.Catalog, o lint.Options) ([]finding.Finding, error) {
	findings, err := lint.Check(ctx, built, o)
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Rule != "unmet-dependency" }), err
}
