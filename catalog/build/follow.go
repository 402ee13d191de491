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
	read := map[string]bool{}
	for i := range p.releases {
		r := &p.releases[i]
		read[r.Name] = true
		for _, channel := range channels[r.Name] {
			if !slices.Contains(r.Channels, channel) {
				p.keepPromotion(r, channel)
			}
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

// keepPromotion keeps r in a published channel that it does not declare.
func (p *plan) keepPromotion(r *graph.Release, channel string) {
	if p.link.Mode == graph.Declared {
		p.promoted[r.Name] = append(p.promoted[r.Name], channel)
		return
	}
	r.Channels = append(slices.Clip(r.Channels), channel)
	if r.Replaces != "" && !slices.Contains(r.Skips, r.Replaces) && !lists(p.published, channel, r.Replaces) {
		p.unseen[graph.Membership{Bundle: r.Name, Channel: channel}] = r.Replaces
	}
}

// leaveOutUnseen takes the edges of p.unseen off the linked entries, so that a
// build does not add them to what a promotion wrote. Draft.Keep brings back those
// that the published entries do have.
func (p *plan) leaveOutUnseen(channels []graph.Channel) {
	for _, c := range channels {
		for i := range c.Entries {
			e := &c.Entries[i]
			name := p.unseen[graph.Membership{Bundle: e.Name, Channel: c.Name}]
			if name == "" || slices.ContainsFunc(c.Entries, func(other graph.Entry) bool { return other.Name == name }) {
				continue
			}
			e.Skips = slices.DeleteFunc(e.Skips, func(skip string) bool { return skip == name })
			if e.Replaces == name {
				e.Replaces = ""
			}
		}
	}
}

// lists reports whether g has the channel, and the bundle is in it.
func lists(g *graph.Graph, channel, bundle string) bool {
	c := g.Chain(channel)
	if c == nil {
		return false
	}
	_, listed := c.Entry(bundle)
	return listed
}
