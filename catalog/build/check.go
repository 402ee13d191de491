package build

import (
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
// template. It applies PruneBelow, Heads and Without. A complete package that brings
// back any other withdrawn or pruned bundle fails. From one that is not, as a semver
// template's, such a bundle is taken out, and its successor gets its edges.
//
// The existing package's records of those are added to p, and so are its
// deprecations and unknown blobs. If p is complete, it speaks for these itself,
// and only those that have a file of their own are added. Properties and related
// images that only the existing package has are kept. The options' Icon applies,
// and unless p is complete so does their SkipRange.
func Check(ctx context.Context, p *catalog.Package, complete bool, o Options) (*Result, error) {
	return new(Checker).Check(ctx, p, complete, o)
}

// A Checker checks many packages. It reads through each folder that they continue
// or are written to only once, so nothing else may write there while it is in
// use. The zero Checker is ready.
type Checker struct{ outputs outputs }

// Check does what the function Check does.
func (c *Checker) Check(ctx context.Context, p *catalog.Package, complete bool, o Options) (*Result, error) {
	_, listed := o.Packages[p.Name]
	r, o := &Result{Name: p.Name, Package: p}, o.For(p.Name)
	defer r.tidy()
	if err := (&folder{dir: o.Over, like: o.Like, outputs: &c.outputs}).load(ctx, r); err != nil {
		return nil, err
	}
	r.known = p.KnownBundles()
	r.remember(o)
	o = r.Resolve(o)
	hadDefault := p.Channel(p.DefaultChannel) != nil
	r.pruneListed(o)
	if !complete {
		r.supplement(o)
	}
	r.trim(o, hadDefault)
	g := p.Graph()
	r.refuseDropped(g, o)
	r.addDeprecations(g, o)
	if was := r.existing(); was != nil {
		relink.KeepRecords(p, was)
		r.keepProperties(was, complete)
		r.keepOthers(was, complete)
		if complete && !was.Undeclared && len(was.Deprecations) > 0 && was.Deprecations[0].Pos.File == was.Pos.File {
			r.dropDeprecations(was.Deprecations)
		} else {
			r.keepDeprecations(was.Deprecations)
		}
	}
	if !complete {
		r.giveRanges(o)
	}
	err := r.check(ctx, o)
	if !complete {
		r.adviseWithoutEdges(!listed)
	}
	return r, err
}

func (r *Result) refuseDropped(g *graph.Graph, o Options) {
	wasDropped := droppedFrom(r.existing())
	for _, blob := range r.Package.Bundles {
		b, _ := g.Bundle(blob.Name)
		f := finding.Finding{Rule: "withdrawn-bundle", Severity: finding.Error, Position: blob.Pos, Bundle: b.Name}
		switch {
		case wasDropped(b):
			f.Message = fmt.Sprintf("%s was withdrawn or pruned from %s, and this would bring it back", b.Name, r.existing().Pos.File)
			f.Fix = "take it out here too, and copy the edges that the catalog has now"
			f.Hints = []finding.Hint{{Text: "bring it back, and forget every other edit,", Option: "fresh"}}
		case o.drops(b):
			f.Message = fmt.Sprintf("%s is withdrawn in olmgraph.yaml, but is still listed here", b.Name)
			f.Fix = "take it out here too, and have its successor skip it"
		default:
			continue
		}
		r.add(f)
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

// lacking returns the deprecations that the package lacks, of what it still has.
func (r *Result) lacking(deprecations []catalog.Deprecation) []catalog.Deprecation {
	p := r.Package
	return slices.DeleteFunc(slices.Clone(deprecations), func(d catalog.Deprecation) bool {
		gone := d.Schema == declcfg.SchemaBundle && p.Bundle(d.Name) == nil || d.Schema == declcfg.SchemaChannel && p.Channel(d.Name) == nil
		return gone || slices.ContainsFunc(p.Deprecations, func(own catalog.Deprecation) bool { return own.Schema == d.Schema && own.Name == d.Name })
	})
}

func (r *Result) keepDeprecations(deprecations []catalog.Deprecation) {
	r.Package.Deprecations = slices.Concat(r.Package.Deprecations, r.lacking(deprecations))
}

func (r *Result) dropDeprecations(deprecations []catalog.Deprecation) {
	for _, d := range r.lacking(deprecations) {
		r.add(finding.Finding{
			Rule: "deprecation-dropped", Severity: finding.Warning, Position: d.Pos,
			Message: "this deprecation is not in the template, so it is dropped", Fix: "to keep it, add it to an olm.deprecations entry of the template",
		})
	}
}

func (r *Result) keepOthers(was *catalog.Package, complete bool) {
	own := slices.Clip(r.Package.Others)
	r.Package.Others = own
	for _, blob := range was.Others {
		same := func(b catalog.Blob) bool { return b.Schema == blob.Schema && b.Name == blob.Name }
		if (!complete || blob.Pos.File != was.Pos.File) && !slices.ContainsFunc(own, same) {
			r.Package.Others = append(r.Package.Others, blob)
		}
	}
}

// check lints the package, once it has what users added to its bundles.
func (r *Result) check(ctx context.Context, o Options) error {
	if was := r.existing(); was != nil {
		r.keepBundleAdditions(was)
	}
	r.Package.Icon = cmp.Or(o.Icon, r.Package.Icon)
	o.Lint.Against, o.Lint.Excerpt = cmp.Or(o.Lint.Against, r.Existing), true
	findings, err := lint.Check(ctx, &catalog.Catalog{Name: r.Name, Packages: []*catalog.Package{r.Package}}, o.Lint)
	if err == nil && r.sibling != nil && o.Lint.Against == nil {
		var shared []finding.Finding
		shared, err = lint.Check(ctx, r.sibling, o.Lint)
		finding.MarkPreexisting(findings, shared)
	}
	r.Findings = o.Lint.Adjust(append(r.Findings, findings...))
	return err
}
