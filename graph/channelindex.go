package graph

import (
	"cmp"
	"slices"
)

// channelIndex spares a question about one bundle a look at every channel.
type channelIndex struct {
	// listing has, by a bundle's name, the channels with an entry for it.
	listing map[string][]*Chain
	// edges takes each channel for one entry, which has the edges of all its own.
	edges *edgeIndex
}

func (g *Graph) indexChannels() *channelIndex {
	x := &channelIndex{listing: make(map[string][]*Chain, len(g.bundles))}
	merged, ranges := make([]Entry, len(g.chains)), make([]Range, len(g.chains))
	for i, c := range g.chains {
		for _, e := range c.entries {
			x.listing[e.Name] = append(x.listing[e.Name], c)
			merged[i].Skips = append(append(merged[i].Skips, e.Replaces), e.Skips...)
		}
		ranges[i] = newRangeIndex(c.ranges).union()
	}
	x.edges = newEdgeIndex(merged, ranges)
	return x
}

// fewChannels is the most that are quicker to look at than to index.
const fewChannels = 8

// chainsListing returns, by name, channels among which are all with an entry for the bundle.
func (g *Graph) chainsListing(name string) []*Chain {
	if len(g.chains) <= fewChannels {
		return g.chains
	}
	return g.channels().listing[name]
}

// ChainsNear returns, by name, channels among which are all that have an edge from the
// bundle, or an entry of its name or version. In any other, neither version of OLM has a
// hop for it.
func (g *Graph) ChainsNear(b Bundle) []*Chain {
	if len(g.chains) <= fewChannels {
		return g.chains
	}
	x := g.channels()
	near := slices.Clone(x.listing[b.Name])
	for _, twin := range g.within(below(b.Version.Semver), above(b.Version.Semver)) {
		if twin.Name != b.Name {
			near = append(near, x.listing[twin.Name]...)
		}
	}
	for i := x.edges.first(b); i >= 0; i = x.edges.after(b, i) {
		near = append(near, g.chains[i])
	}
	slices.SortFunc(near, func(a, b *Chain) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(near)
}
