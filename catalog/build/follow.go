package build

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/graph"
)

// splice repeats what add did to the chain for a bundle that was given its
// replaces: a newer release that replaces the same bundle replaces it instead.
// The semver modes come to that by themselves.
func (p *plan) splice() {
	if p.link.Mode != graph.Declared {
		return
	}
	given := relink.GivenIn(p.was)
	for i, r := range p.releases {
		if given[r.Name].Replaces == "" {
			continue
		}
		for j := i + 1; j < len(p.releases); j++ {
			if newer := &p.releases[j]; newer.Replaces == r.Replaces && p.shareChain(r.Name, newer.Name) {
				newer.Replaces = r.Name
			}
		}
	}
}

// shareChain reports whether a published channel has both bundles on its chain.
func (p *plan) shareChain(a, b string) bool {
	return slices.ContainsFunc(p.published.Chains(), func(c *graph.Chain) bool { return c.OnChain(a) && c.OnChain(b) })
}

// followExisting adds what only the existing package knows: the channels that
// bundles were promoted to, and bundles to drop whose folders are gone.
func (p *plan) followExisting() {
	channels := map[string][]string{}
	for _, c := range p.published.Chains() {
		for _, e := range c.Entries() {
			channels[e.Name] = append(channels[e.Name], c.Name)
		}
	}
	wasDropped, read := droppedFrom(p.was), map[string]bool{}
	p.unasked = map[graph.Membership]string{}
	for i := range p.releases {
		r := &p.releases[i]
		if read[r.Name] = true; p.link.Mode != graph.Declared {
			for _, c := range channels[r.Name] {
				if _, listed := p.published.Chain(c).Entry(r.Replaces); !listed && !slices.Contains(r.Channels, c) && !slices.Contains(r.Skips, r.Replaces) {
					p.unasked[graph.Membership{Bundle: r.Name, Channel: c}] = r.Replaces
				}
			}
			r.Channels = slices.Concat(r.Channels, channels[r.Name])
			continue
		}
		p.promoted[r.Name] = slices.DeleteFunc(channels[r.Name], func(c string) bool { return slices.Contains(r.Channels, c) })
		// The chain goes around a release that is gone, as it does already.
		if v, _ := graph.VersionInName(r.Replaces); len(r.Channels) > 0 && wasDropped(graph.Bundle{Name: r.Replaces, Version: v}) {
			r.Skips, r.Replaces = append(slices.Clip(r.Skips), r.Replaces), predecessor(p.published, r.Channels[0], r.Bundle)
		}
	}
	for _, b := range p.published.Bundles() {
		if !read[b.Name] && p.options.drops(b) && len(channels[b.Name]) > 0 {
			e, _ := p.published.Chain(channels[b.Name][0]).Entry(b.Name)
			release := graph.Release{Bundle: b, Channels: channels[b.Name]}
			if p.link.Mode == graph.Declared {
				release.Replaces, release.Skips, release.SkipRange = e.Replaces, e.Skips, e.SkipRange
			}
			p.releases = append(p.releases, release)
		}
	}
}

// predecessor returns the newest entry below b on a channel's chain, if any.
func predecessor(g *graph.Graph, channel string, b graph.Bundle) string {
	if c := g.Chain(channel); c != nil {
		for _, e := range c.Order() {
			if other, _ := g.Bundle(e.Name); other.Compare(b) < 0 {
				return e.Name
			}
		}
	}
	return ""
}
