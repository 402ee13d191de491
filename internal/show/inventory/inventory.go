// Package inventory lists what a package holds. Its JSON is the output of
// olmgraph list, so its keys are permanent.
package inventory

import (
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// Package is a package with its channels and bundles, each oldest first.
type Package struct {
	Name           string       `json:"name"`
	DefaultChannel string       `json:"defaultChannel"`
	Deprecation    *Deprecation `json:"deprecation,omitempty"`
	Channels       []Channel    `json:"channels"`
	Bundles        []Bundle     `json:"bundles"`
}

// Channel is a channel with its entries, oldest first.
type Channel struct {
	Name string `json:"name"`
	// Head is set if OLM can resolve the channel, and Problem otherwise.
	Head    string `json:"head,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Heads are all the entries that nothing replaces or skips.
	Heads       []string      `json:"heads"`
	Deprecation *Deprecation  `json:"deprecation,omitempty"`
	Entries     []graph.Entry `json:"entries"`
}

// Bundle is a bundle, with its version as the catalog writes it.
type Bundle struct {
	Name          string         `json:"name"`
	Version       string         `json:"version"`
	Release       string         `json:"release,omitempty"`
	Image         string         `json:"image"`
	RelatedImages []RelatedImage `json:"relatedImages"`
	Channels      []string       `json:"channels"`
	Deprecation   *Deprecation   `json:"deprecation,omitempty"`
}

// RelatedImage is an image that a bundle needs.
type RelatedImage struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

// Images returns the bundle images and related images of the packages, sorted and
// each once. If any channels are named, it returns only those of their bundles.
func Images(packages []*catalog.Package, channels []string) []string {
	part := &catalog.Catalog{}
	for _, p := range packages {
		listed := map[string]bool{}
		for _, c := range p.Channels {
			for _, e := range c.Entries {
				listed[e.Name] = listed[e.Name] || slices.Contains(channels, c.Name)
			}
		}
		bundles := slices.DeleteFunc(slices.Clone(p.Bundles), func(b *catalog.Bundle) bool { return len(channels) > 0 && !listed[b.Name] })
		part.Packages = append(part.Packages, &catalog.Package{Bundles: bundles})
	}
	return part.Images()
}

// Deprecation is what olm.deprecations says of something.
type Deprecation struct {
	Message string `json:"message"`
}

// Deprecations are those of one package, by name.
type Deprecations struct {
	Package           *Deprecation
	Channels, Bundles map[string]*Deprecation
}

// DeprecationsOf indexes the deprecations of p.
func DeprecationsOf(p *catalog.Package) Deprecations {
	all := Deprecations{Channels: map[string]*Deprecation{}, Bundles: map[string]*Deprecation{}}
	for _, d := range slices.Backward(p.Deprecations) {
		switch d.Schema {
		case declcfg.SchemaPackage:
			all.Package = &Deprecation{d.Message}
		case declcfg.SchemaChannel:
			all.Channels[d.Name] = &Deprecation{d.Message}
		case declcfg.SchemaBundle:
			all.Bundles[d.Name] = &Deprecation{d.Message}
		}
	}
	return all
}

// Of lists p. If any channels are named, it lists only those and their bundles.
func Of(p *catalog.Package, channels []string) Package {
	g, deprecations := p.Graph(), DeprecationsOf(p)
	list := Package{p.Name, p.DefaultChannel, deprecations.Package, []Channel{}, []Bundle{}}
	rank := make(map[string]int, len(g.Bundles())) // 0 for an entry without a bundle
	for i, b := range g.Bundles() {
		rank[b.Name] = i + 1
	}
	memberships := make([][]string, len(g.Bundles())+1)
	for _, c := range ByVersion(g) {
		if len(channels) > 0 && !slices.Contains(channels, c.Name) {
			continue
		}
		channel := Channel{Name: c.Name, Heads: append([]string{}, c.Heads()...), Deprecation: deprecations.Channels[c.Name]}
		if head, ok := c.Head(); ok {
			channel.Head = head.Name
		} else {
			channel.Problem = c.Err().Error()
		}
		channel.Entries = append([]graph.Entry{}, c.Entries()...)
		slices.SortFunc(channel.Entries, func(a, b graph.Entry) int { return rank[a.Name] - rank[b.Name] })
		for _, e := range channel.Entries {
			memberships[rank[e.Name]] = append(memberships[rank[e.Name]], c.Name)
		}
		list.Channels = append(list.Channels, channel)
	}
	declared := make([]*catalog.Bundle, len(memberships))
	for _, b := range slices.Backward(p.Bundles) {
		declared[rank[b.Name]] = b
	}
	for i, b := range declared {
		if b != nil && (len(channels) == 0 || memberships[i] != nil) {
			in := append([]string{}, memberships[i]...)
			related := make([]RelatedImage, len(b.RelatedImages))
			for j, r := range b.RelatedImages {
				related[j] = RelatedImage{r.Name, r.Image}
			}
			list.Bundles = append(list.Bundles, Bundle{b.Name, b.Identity.Version, b.Identity.Release, b.Image, related, in, deprecations.Bundles[b.Name]})
		}
	}
	return list
}

// ByVersion returns the channels in the order of their newest entries.
func ByVersion(g *graph.Graph) []*graph.Chain {
	newest := map[*graph.Chain]graph.Bundle{}
	for _, c := range g.Chains() {
		var top graph.Bundle
		for _, e := range c.Entries() {
			if b, _ := g.Bundle(e.Name); b.Compare(top) > 0 {
				top = b
			}
		}
		newest[c] = top
	}
	return slices.SortedStableFunc(slices.Values(g.Chains()), func(a, b *graph.Chain) int { return newest[a].Compare(newest[b]) })
}
