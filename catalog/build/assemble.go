package build

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// checkBundles reports what stands in the way of linking.
func (r *Result) checkBundles() {
	first := map[string]*bundle.Bundle{}
	for _, b := range r.Bundles {
		if other := first[b.Name]; other != nil {
			r.add(orExclude(finding.Finding{
				Rule: "duplicate-name", Severity: finding.Error, Position: b.Pos.Name, Bundle: b.Name,
				Message: fmt.Sprintf("two bundles are named %s", b.Name), Detail: fmt.Sprintf("The other is in %s.", other.Dir),
				Fix: "give each release a name of its own",
			}, b))
		}
		first[b.Name] = b
		// The old layout has no annotations; there a bundle is merely dropped.
		if len(b.Channels) == 0 && b.Annotations != nil {
			r.add(orExclude(finding.Finding{
				Rule: "unlisted-bundle", Severity: finding.Error, Position: b.Pos.Channels, Bundle: b.Name,
				Message: fmt.Sprintf("%s declares no channel", b.Name), Fix: "add the annotation operators.operatorframework.io.bundle.channels.v1",
			}, b))
		}
	}
}

// assemble makes the package, with positions in the bundles' own files.
func (r *Result) assemble(ctx context.Context, o Options) error {
	byName := map[string]*bundle.Bundle{}
	for _, read := range r.Bundles {
		byName[read.Name] = read
	}
	// The caller of Read may have added to the bundles, or changed their order.
	slices.SortStableFunc(r.Bundles, func(a, b *bundle.Bundle) int { return a.Compare(b.Bundle) })
	plan := r.plan(o)
	linked, err := plan.linkReleases()
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, c := range linked.Channels {
		for _, e := range c.Entries {
			listed[e.Name] = true
		}
	}
	p := &catalog.Package{Name: r.Name, Pos: r.Bundles[len(r.Bundles)-1].Pos.Package}
	all := r.Bundles
	r.Bundles = slices.DeleteFunc(slices.Clone(all), func(read *bundle.Bundle) bool {
		inChannel := listed[read.Name] || plan.promoted[read.Name] != nil
		return !inChannel || o.drops(read.Bundle)
	})
	if p.Bundles, err = Render(ctx, r.Bundles, r.existing(), o); err != nil {
		return err
	}
	linked = plan.carryOut(p, linked, listed)
	if len(p.Channels) == 0 && len(plan.withdraw)+len(plan.prune) > 0 {
		r.add(finding.Finding{
			Rule: "empty-catalog", Severity: finding.Error, Position: p.Pos,
			Message: fmt.Sprintf("every release of %s is withdrawn or pruned", r.Name), Fix: "keep one, and deprecate it if need be",
		})
		return nil
	}
	for _, c := range p.Channels {
		for i, e := range c.Entries {
			c.Entries[i], c.Pos = entry(e.Entry, byName[e.Name]), byName[e.Name].Pos.Channels
		}
	}
	g := p.Graph()
	r.Package, r.Bridges = p, linked.Bridges
	r.reportLinking(linked, g, slices.DeleteFunc(slices.Clone(all), func(read *bundle.Bundle) bool { return o.drops(read.Bundle) }))
	if o.Image != nil {
		r.checkImagesDiffer()
	}
	r.describe(g, o, byName)
	r.deprecate(g, o, plan)
	return nil
}

// describe sets the default channel, and the description and icon of its head.
func (r *Result) describe(g *graph.Graph, o Options, byName map[string]*bundle.Bundle) {
	chain := r.chooseDefaultChannel(g, o)
	if chain == nil || len(chain.Heads()) == 0 {
		return
	}
	head := byName[chain.Heads()[len(chain.Heads())-1]]
	relink.Describe(r.Package, r.existing(), head.Description, head.Icon)
}

// entry returns e with the positions at which its bundle declares the edges.
func entry(e graph.Entry, b *bundle.Bundle) catalog.Entry {
	entry := catalog.Entry{Entry: e, Pos: b.Pos.Name, SkipRangePos: b.Pos.SkipRange, ReplacesPos: declaredAt(b, e.Replaces)}
	for _, name := range e.Skips {
		entry.SkipsPos = append(entry.SkipsPos, declaredAt(b, name))
	}
	return entry
}

// declaredAt returns where the bundle's CSV replaces or skips name, if it does.
// Skips that were added after the CSV was read have no position.
func declaredAt(b *bundle.Bundle, name string) finding.Position {
	if name == b.Replaces {
		return b.Pos.Replaces
	}
	if i := slices.Index(b.Skips, name); i >= 0 && i < len(b.Pos.Skips) {
		return b.Pos.Skips[i]
	}
	return finding.Position{}
}

// Render returns bundles as a catalog holds them, in the form that the options
// ask for and with positions in the bundles' own files. One that the published
// package, which may be nil, has by digest keeps that digest.
func Render(ctx context.Context, bundles []*bundle.Bundle, published *catalog.Package, o Options) ([]*catalog.Bundle, error) {
	images, err := o.images(ctx, bundles, published)
	if err != nil {
		return nil, err
	}
	rendered := make([]*catalog.Bundle, len(bundles))
	for i, b := range bundles {
		if rendered[i], err = render(b, images[i], o.For(b.Package).BundleObjects); err != nil {
			return nil, err
		}
	}
	return rendered, nil
}

func render(b *bundle.Bundle, image string, objects bool) (*catalog.Bundle, error) {
	blob := b.Render(bundle.RenderOptions{Image: image, Objects: objects})
	rendered := &catalog.Bundle{Name: b.Name, Image: image, Unpacked: b, Pos: b.Pos.Name, VersionPos: b.Pos.Version}
	for _, p := range blob.Properties {
		if p.Type == property.TypePackage {
			if err := json.Unmarshal(p.Value, &rendered.Identity); err != nil {
				return nil, fmt.Errorf("rendering %q: %w", b.Name, err)
			}
		}
		rendered.Properties = append(rendered.Properties, catalog.Property{Type: p.Type, Value: p.Value, Pos: cmp.Or(b.Pos.Properties[string(p.Value)], b.Pos.Name)})
	}
	for _, related := range blob.RelatedImages {
		rendered.RelatedImages = append(rendered.RelatedImages, catalog.RelatedImage{Name: related.Name, Image: related.Image, Pos: b.Pos.Images[related.Image]})
	}
	return rendered, nil
}

// checkImagesDiffer catches a template that leaves out the version, with which
// every upgrade would install the same content.
func (r *Result) checkImagesDiffer() {
	owners := map[string]*catalog.Bundle{}
	for _, b := range r.Package.Bundles {
		if other := owners[b.Image]; other != nil && other.Identity != b.Identity {
			r.add(finding.Finding{
				Rule: "invalid-image", Severity: finding.Error, Position: b.Pos,
				Message: fmt.Sprintf("%s and %s would both have the image %s", other.Name, b.Name, b.Image),
				Fix:     "use {{.Version}} or {{.Name}} in the image template",
			})
			return
		}
		owners[b.Image] = b
	}
}
