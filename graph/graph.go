// Package graph is the model of OLM's upgrade rules: versions, channels and
// edges, what OLM picks next, and generators that link bundles into channels.
//
// It does no I/O, and holds broken graphs as readily as sound ones.
package graph

import (
	"cmp"
	"slices"
	"sync"
)

// Bundle is what the upgrade rules know about one bundle.
type Bundle struct {
	Name    string
	Version Version
	// Deprecated is set by olm.deprecations, which only OLM v1 acts on.
	Deprecated bool
	// Prohibited is set by the legacy olm.deprecated property: OLM v0 never
	// installs such a bundle.
	Prohibited bool
	// Content is nil for a bundle of which no more is known.
	Content Content `json:"-"`
}

// Compare is the order in which bundles are linked and listed: by version and
// release, then by build metadata, then by name.
func (b Bundle) Compare(c Bundle) int {
	if order := b.Version.Compare(c.Version); order != 0 {
		return order
	}
	return cmp.Or(compareIdentifiers(b.Version.Semver.Build, c.Version.Semver.Build), cmp.Compare(b.Name, c.Name))
}

// Entry is a bundle's membership of a channel, with the edges that lead to it
// there.
type Entry struct {
	Name      string   `json:"name"`
	Replaces  string   `json:"replaces,omitempty"`
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`
}

// Channel is a named list of entries. Their order means nothing.
type Channel struct {
	Name    string
	Entries []Entry
}

// Package is an operator's bundles and channels as a catalog declares them.
type Package struct {
	Name           string
	DefaultChannel string
	Bundles        []Bundle
	Channels       []Channel
}

// Edge is one of the three ways in which an entry names what it upgrades.
type Edge string

// The kinds of edge, spelt as their keys in a catalog.
const (
	Replaces  Edge = "replaces"
	Skips     Edge = "skips"
	SkipRange Edge = "skipRange"
)

// The causes of a hop that follows no edge.
const (
	// Install is the first installation.
	Install Edge = "install"
	// SameVersion is OLM v1's move between bundles that it cannot tell apart.
	SameVersion Edge = "sameVersion"
)

// Graph is a Package indexed for questions about upgrades. It never changes
// and is safe for concurrent use; callers must not change the slices that it
// was given or returns.
type Graph struct {
	Name           string
	DefaultChannel string

	bundles  []Bundle
	byName   map[string]int
	chains   []*Chain
	channels func() *channelIndex
}

// New indexes p. Of bundles, channels or entries that share a name, the first
// counts.
func New(p Package) *Graph {
	g := &Graph{Name: p.Name, DefaultChannel: p.DefaultChannel}
	g.bundles, g.byName = distinct(p.Bundles, func(b Bundle) string { return b.Name })
	slices.SortFunc(g.bundles, Bundle.Compare)
	for i, b := range g.bundles {
		g.byName[b.Name] = i
	}
	channels, _ := distinct(p.Channels, func(c Channel) string { return c.Name })
	slices.SortFunc(channels, func(a, b Channel) int { return cmp.Compare(a.Name, b.Name) })
	for _, c := range channels {
		g.chains = append(g.chains, newChain(g, c))
	}
	g.channels = sync.OnceValue(g.indexChannels)
	return g
}

// distinct returns a copy of items with the first of each name, and the index
// of each name in it.
func distinct[T any](items []T, name func(T) string) ([]T, map[string]int) {
	kept, index := make([]T, 0, len(items)), make(map[string]int, len(items))
	for _, item := range items {
		if _, seen := index[name(item)]; !seen {
			index[name(item)] = len(kept)
			kept = append(kept, item)
		}
	}
	return kept, index
}

// Bundles returns the package's bundles, oldest first.
func (g *Graph) Bundles() []Bundle { return g.bundles }

// Bundle returns the bundle of that name.
func (g *Graph) Bundle(name string) (Bundle, bool) {
	if i, ok := g.byName[name]; ok {
		return g.bundles[i], true
	}
	return Bundle{Name: name}, false
}

// Newest returns the newest release, or the newest prerelease of a package
// that has nothing else.
func (g *Graph) Newest() (Bundle, bool) {
	if len(g.bundles) == 0 {
		return Bundle{}, false
	}
	for _, b := range slices.Backward(g.bundles) {
		if !b.Version.Prerelease() {
			return b, true
		}
	}
	return g.bundles[len(g.bundles)-1], true
}

// Chains returns the package's channels by name.
func (g *Graph) Chains() []*Chain { return g.chains }

// Chain returns the channel of that name, or nil.
func (g *Graph) Chain(channel string) *Chain {
	if i, ok := slices.BinarySearchFunc(g.chains, channel, func(c *Chain, name string) int { return cmp.Compare(c.Name, name) }); ok {
		return g.chains[i]
	}
	return nil
}
