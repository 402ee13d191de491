package edittest

import (
	"fmt"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// Unused draws a bundle that p, which may be nil, has never had. A plain one is no
// prerelease, and has neither build metadata nor a release.
func Unused(t *rapid.T, p *catalog.Package, plain bool) graph.Bundle {
	bundles := anyBundle
	if plain {
		bundles = rapid.Map(rapid.IntRange(0, 15), func(n int) graph.Bundle {
			v, _ := graph.ParseVersion(fmt.Sprintf("1.%d.%d", n/4, n%4), "") // it parses
			return graph.Bundle{Name: "widget.v" + v.String(), Version: v}
		})
	}
	return bundles.Filter(func(b graph.Bundle) bool { return len(graph.Lookup(p.KnownBundles(), b.Name)) == 0 }).Draw(t, "unused")
}

// Declare draws the channels and edges of a bundle that is to be added to p, which
// may be nil.
func Declare(t *rapid.T, b graph.Bundle, p *catalog.Package, mode graph.Mode) graph.Release {
	r := graph.Release{Bundle: b, Channels: anyChannels.Draw(t, "channels")}
	if p == nil {
		return r
	}
	n := teller{Story: &Story{}, t: t, all: p.KnownBundles()}
	n.drawEdges(&r)
	if c := p.Graph().Chain(r.Channels[0]); c != nil && mode == graph.Declared {
		head, _ := c.Head()
		r.Replaces = head.Name
	}
	return r
}
