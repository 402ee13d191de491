package relink

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// Habit returns the way in which p appears to be linked, since a catalog does not
// record that. A package that lacks a bridge is taken to want none. Where nothing
// says otherwise, the result is the default.
//
// The result is never graph.Declared: such a package looks like one that is linked
// by version without bridges, and an edit that takes it for one keeps its edges.
func Habit(p *catalog.Package) graph.LinkOptions {
	g := p.Graph()
	lacking, _ := g.Bridges()
	o := graph.LinkOptions{Mode: graph.Semver, NoBridges: len(lacking) > 0}
	if skipsPatches(p, g) {
		o.Mode = graph.SemverSkipPatch
	}
	return o
}

// skipsPatches reports whether every patch that graph.SemverSkipPatch would skip
// is skipped, and the CSVs do not account for that. Where the catalog does not show
// a CSV's skips, one skipped patch is too little to go by: it may have been faulty.
func skipsPatches(p *catalog.Package, g *graph.Graph) bool {
	channels := map[string][]string{}
	for _, c := range g.Chains() {
		for _, e := range c.Entries() {
			channels[e.Name] = append(channels[e.Name], c.Name)
		}
	}
	var releases []graph.Release
	for _, b := range g.Bundles() {
		releases = append(releases, graph.Release{Bundle: b, Channels: channels[b.Name]})
	}
	linked, err := graph.Link(releases, graph.LinkOptions{Mode: graph.SemverSkipPatch, NoBridges: true})
	if err != nil {
		return false
	}
	evident, unexplained := false, map[string]bool{}
	for _, c := range linked.Channels {
		for _, e := range c.Entries {
			for _, patch := range e.Skips {
				skippers := g.Chain(c.Name).SkippedBy(patch)
				if len(skippers) == 0 {
					return false
				}
				if evident || couldBeBridge(g, patch, e.Name) {
					continue
				}
				if declared, known := declareSkip(p, skippers, patch); !declared {
					unexplained[patch] = true
					evident = known || len(unexplained) > 1
				}
			}
		}
	}
	return evident
}

// couldBeBridge reports whether a bridge between two bundles would be a skip, as
// it is where no skipRange can say it.
func couldBeBridge(g *graph.Graph, from, to string) bool {
	older, _ := g.Bundle(from)
	newer, _ := g.Bundle(to)
	return newer.Version.Prerelease() || newer.Version.Semver.EQ(older.Version.Semver)
}

// declareSkip reports whether the CSV of any of the skippers skips the name, and
// whether the catalog shows enough of them all to know.
func declareSkip(p *catalog.Package, skippers []string, name string) (declared, known bool) {
	known = true
	for _, skipper := range skippers {
		b := p.Bundle(skipper)
		if b == nil {
			return false, false
		}
		csv := csvOf(b)
		if csv != nil && slices.Contains(csv.Skips, name) {
			return true, true
		}
		known = known && csv != nil && csv.whole
	}
	return false, known
}
