package notation

import (
	"fmt"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// Brief reads entries parted by semicolons, "N [r=N] [s=N] [<N]", into each
// of the channels. N stands for the bundle vN.0.0.
func Brief(text string, channels ...string) *catalog.Catalog {
	p := &catalog.Package{Name: "w"}
	var all []catalog.Entry
	for item := range strings.SplitSeq(text, ";") {
		words := strings.Fields(item)
		e := graph.Entry{Name: "v" + words[0] + ".0.0"}
		for _, word := range words[1:] {
			switch word[0] {
			case 'r':
				e.Replaces = "v" + word[2:] + ".0.0"
			case 's':
				e.Skips = append(e.Skips, "v"+word[2:]+".0.0")
			case '<':
				e.SkipRange = word + ".0.0"
			}
		}
		all, p.Bundles = append(all, catalog.Entry{Entry: e}), append(p.Bundles, &catalog.Bundle{Name: e.Name})
	}
	for _, name := range channels {
		p.Channels = append(p.Channels, &catalog.Channel{Name: name, Entries: all})
	}
	return &catalog.Catalog{Packages: []*catalog.Package{p}}
}

// Rerouted returns a long channel, and one in which every entry is rerouted.
func Rerouted(n int) (before, after *catalog.Catalog) {
	var old, rerouted []string
	for i := 1; i <= n; i++ {
		old = append(old, fmt.Sprintf("%d r=%d", 2*i, 2*i-2))
		rerouted = append(rerouted, fmt.Sprintf("%d r=%d; %d r=%d", 2*i-1, 2*i-2, 2*i, 2*i-1))
	}
	return Brief(strings.Join(old, ";"), "c"), Brief(strings.Join(rerouted, ";"), "c")
}
