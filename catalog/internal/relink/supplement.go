package relink

import (
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// Supplement gives a package that a semver template has made what such a template
// cannot say, from the package as it was: the records of withdrawals and prunes, and
// the edges from those releases. Any of them that p still has go. Records that p has
// already count too.
func Supplement(p, was *catalog.Package) {
	KeepRecords(p, was)
	below, pruned := p.PrunedBelow()
	records := map[string]catalog.Withdrawal{}
	for _, w := range p.Withdrawals() {
		records[w.Name] = w
	}
	if !pruned && len(records) == 0 {
		return
	}
	var withdrawn, old []string
	for _, b := range p.Graph().Bundles() {
		if _, ok := records[b.Name]; ok {
			withdrawn = append(withdrawn, b.Name)
		} else if pruned && b.Version.Compare(below) < 0 && was.Bundle(b.Name) == nil {
			old = append(old, b.Name)
		}
	}
	Drop(p, func(_, name string) bool { return slices.Contains(old, name) })
	if len(withdrawn) > 0 {
		options := DraftOptions(p, Habit(p))
		options.Withdrawn = nil
		d := p.Graph().Draft(options)
		d.Withdraw(withdrawn...)
		linked, _ := d.Finish()
		setChannels(p, Channels(p, linked.Channels), asSet(withdrawn))
	}
	LeadOn(p, lostEdges(p, was, records, pruned))
}

// LeadOn has the successors of releases that p lacks skip them, in each of their
// channels. It does so for the withdrawn ones too.
func LeadOn(p *catalog.Package, absent []graph.Release) {
	// A draft gives a successor to each release that it is told is withdrawn.
	options := DraftOptions(p, graph.LinkOptions{Mode: graph.Semver})
	options.Withdrawn = append(options.Withdrawn, absent...)
	linked, _ := p.Graph().Draft(options).Finish()
	p.Channels = Channels(p, linked.Channels)
}

func asSet(names []string) map[string]bool {
	members := map[string]bool{}
	for _, name := range names {
		members[name] = true
	}
	return members
}

// lostEdges returns the withdrawn and pruned releases that have an edge in a channel
// of was and none in that of p, each with those channels.
func lostEdges(p, was *catalog.Package, records map[string]catalog.Withdrawal, pruned bool) []graph.Release {
	g, before := p.Graph(), was.Graph()
	channels := map[string][]string{}
	for _, c := range before.Chains() {
		now := g.Chain(c.Name)
		if now == nil {
			continue
		}
		kept := edgesOf(now)
		for name := range edgesOf(c) {
			_, withdrawn := records[name]
			_, present := g.Bundle(name)
			_, wasPresent := before.Bundle(name)
			if !present && !kept[name] && (withdrawn || pruned && !wasPresent) {
				channels[name] = append(channels[name], c.Name)
			}
		}
	}
	var lost []graph.Release
	for _, name := range slices.Sorted(maps.Keys(channels)) {
		b, err := records[name].Bundle()
		if err != nil {
			// A pruned release of unknown version is older than all that stay.
			b.Name = name
			b.Version, _ = graph.VersionInName(name)
		}
		lost = append(lost, graph.Release{Bundle: b, Channels: channels[name]})
	}
	return lost
}

// edgesOf returns the names that the entries on a chain replace or skip.
func edgesOf(c *graph.Chain) map[string]bool {
	var names []string
	for _, e := range c.Entries() {
		if c.OnChain(e.Name) {
			names = append(append(names, e.Skips...), e.Replaces)
		}
	}
	return asSet(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
}
