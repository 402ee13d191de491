package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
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
func (b *builder) assemble(r *Result, linked graph.Linked) error {
	byName := map[string]*bundle.Bundle{}
	for _, read := range r.Bundles {
		byName[read.Name] = read
	}
	r.Package = &catalog.Package{Name: r.Name, Pos: r.Bundles[len(r.Bundles)-1].Pos.Package}
	listed := map[string]bool{}
	for _, c := range linked.Channels {
		channel := &catalog.Channel{Name: c.Name, Pos: byName[c.Entries[len(c.Entries)-1].Name].Pos.Channels}
		for _, e := range c.Entries {
			channel.Entries, listed[e.Name] = append(channel.Entries, Entry(e, byName[e.Name])), true
		}
		r.Package.Channels = append(r.Package.Channels, channel)
	}
	for _, read := range r.Bundles {
		if !listed[read.Name] {
			continue
		}
		rendered, err := Render(read, b.Options)
		if err != nil {
			return err
		}
		r.Package.Bundles = append(r.Package.Bundles, rendered)
	}
	g := r.Package.Graph()
	r.reportLinking(linked, g, byName)
	r.Bundles = slices.DeleteFunc(r.Bundles, func(read *bundle.Bundle) bool { return !listed[read.Name] })
	if b.Image != nil {
		r.checkImagesDiffer()
	}
	if chain := r.chooseDefaultChannel(g); chain != nil && len(chain.Heads()) > 0 {
		head := byName[chain.Heads()[len(chain.Heads())-1]]
		r.Package.Description, r.Package.Icon = head.Description, head.Icon
	}
	return nil
}

// Entry returns e with the positions at which its bundle declares the edges.
func Entry(e graph.Entry, b *bundle.Bundle) catalog.Entry {
	entry := catalog.Entry{Entry: e, Pos: b.Pos.Name, SkipRangePos: b.Pos.SkipRange, ReplacesPos: declaredAt(b, e.Replaces)}
	for _, name := range e.Skips {
		entry.SkipsPos = append(entry.SkipsPos, declaredAt(b, name))
	}
	return entry
}

// declaredAt returns where the bundle replaces or skips name, if it does.
func declaredAt(b *bundle.Bundle, name string) finding.Position {
	if name == b.Replaces {
		return b.Pos.Replaces
	}
	if i := slices.Index(b.Skips, name); i >= 0 {
		return b.Pos.Skips[i]
	}
	return finding.Position{}
}

// Render returns a bundle as a catalog holds it, in the form that the options
// ask for and with positions in the bundle's own files.
func Render(b *bundle.Bundle, o Options) (*catalog.Bundle, error) {
	image := b.Image
	if image == "" && o.Image != nil {
		var err error
		if image, err = o.Image.Image(b.Package, b.Bundle); err != nil {
			return nil, err
		}
	}
	blob := b.Render(bundle.RenderOptions{Image: image, Objects: o.BundleObjects})
	rendered := &catalog.Bundle{Name: b.Name, Image: image, Pos: b.Pos.Name, VersionPos: b.Pos.Version}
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
