package build

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Check returns the Result for a package that was linked elsewhere, as by a
// template. It changes no edge, so a package that brings back a withdrawn or
// pruned bundle fails.
//
// The existing package's records of those are added to p, and so are its
// deprecations and unknown blobs. If p is complete, it speaks for these itself,
// and only those that have a file of their own are added.
func Check(ctx context.Context, p *catalog.Package, complete bool, o Options) (*Result, error) {
	r, o := &Result{Name: p.Name, Package: p}, o.For(p.Name)
	defer r.tidy()
	if err := (&folder{dir: o.Over}).load(ctx, r); err != nil {
		return nil, err
	}
	r.known = p.KnownBundles()
	r.remember(o)
	g, o := p.Graph(), r.Resolve(o)
	r.refuseDropped(g, o)
	r.addDeprecations(g, o)
	if was := r.existing(); was != nil {
		r.keepRecords(was)
		r.keepDeprecations(was, g, complete)
		if err := r.keepOthers(ctx, was, complete); err != nil {
			return nil, err
		}
	}
	return r, r.check(ctx, o)
}

func (r *Result) refuseDropped(g *graph.Graph, o Options) {
	wasDropped := droppedFrom(r.existing())
	for _, blob := range r.Package.Bundles {
		b, _ := g.Bundle(blob.Name)
		f := finding.Finding{Rule: "withdrawn-bundle", Severity: finding.Error, Position: blob.Pos, Bundle: b.Name}
		switch {
		case wasDropped(b):
			f.Message = fmt.Sprintf("%s was withdrawn or pruned from %s, and this would bring it back", b.Name, r.existing().Pos.File)
			f.Fix = "take it out here too, and copy the edges that the catalog has now; to bring it back, build with --fresh"
		case o.drops(b):
			f.Message = fmt.Sprintf("%s is withdrawn or pruned in olmgraph.yaml, but is still listed here", b.Name)
			f.Fix = "take it out here too, and have its successor skip it"
		default:
			continue
		}
		r.add(f)
	}
}

func (r *Result) keepRecords(was *catalog.Package) {
	r.Package.Properties = slices.Clip(r.Package.Properties)
	for _, record := range was.Properties {
		same := func(p catalog.Property) bool {
			return p.Type == record.Type && (p.Type == catalog.TypePruned || bytes.Equal(p.Value, record.Value))
		}
		if (record.Type == catalog.TypeWithdrawn || record.Type == catalog.TypePruned) && !slices.ContainsFunc(r.Package.Properties, same) {
			r.Package.Properties = append(r.Package.Properties, record)
		}
	}
}

func (r *Result) keepDeprecations(was *catalog.Package, g *graph.Graph, complete bool) {
	for _, d := range was.Deprecations {
		_, present := g.Bundle(d.Name)
		switch {
		case d.Schema == declcfg.SchemaBundle && !present, d.Schema == declcfg.SchemaChannel && g.Chain(d.Name) == nil:
		case slices.ContainsFunc(r.Package.Deprecations, func(own catalog.Deprecation) bool { return own.Schema == d.Schema && own.Name == d.Name }):
		case !complete || d.Pos.File != was.Pos.File:
			r.Package.Deprecations = append(r.Package.Deprecations, d)
		default:
			r.add(finding.Finding{
				Rule: "deprecation-dropped", Severity: finding.Warning, Position: d.Pos,
				Message: "this deprecation is not in the template, so it is dropped", Fix: "to keep it, add it to an olm.deprecations entry of the template",
			})
		}
	}
}

// addDeprecations adds the deprecations of the options, but those of bundles
// that are not there.
func (r *Result) addDeprecations(g *graph.Graph, o Options) {
	r.Package.Deprecations = slices.Clone(r.Package.Deprecations)
	for _, d := range o.Deprecations {
		if _, present := g.Bundle(d.Name); present || d.Schema != declcfg.SchemaBundle {
			relink.Deprecate(r.Package, d)
		}
	}
}

func (r *Result) keepOthers(ctx context.Context, was *catalog.Package, complete bool) error {
	own := slices.Clip(r.Package.Others)
	r.Package.Others = own
	for _, blob := range was.Others {
		same := func(b catalog.Blob) bool { return b.Schema == blob.Schema && b.Name == blob.Name }
		if (!complete || blob.Pos.File != was.Pos.File) && !slices.ContainsFunc(own, same) {
			r.Package.Others = append(r.Package.Others, blob)
		}
	}
	if !slices.ContainsFunc(own, func(b catalog.Blob) bool { return b.Package != r.Name }) {
		return nil
	}
	// Blobs of no package are written to this one's file, so those that are
	// there must count as its own, or each build would add them again.
	i := slices.IndexFunc(r.Existing.Files, func(f catalog.File) bool { return f.Name == was.Pos.File })
	file, err := catalog.Parse(ctx, "", r.Existing.Files[i])
	if err == nil {
		was.Others = append(was.Others, file.Others...)
	}
	return err
}

func (r *Result) check(ctx context.Context, o Options) error {
	o.Lint.Against, o.Lint.Excerpt = cmp.Or(o.Lint.Against, r.Existing), true
	findings, err := lint.Check(ctx, &catalog.Catalog{Name: r.Name, Packages: []*catalog.Package{r.Package}}, o.Lint)
	r.Findings = append(o.Lint.Adjust(r.Findings), findings...)
	return err
}
