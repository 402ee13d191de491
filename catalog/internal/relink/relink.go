// Package relink changes a catalog's package in memory, for builds and edits
// alike: its channels, and the records that say what was done to it.
package relink

import (
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// Clone returns a copy of p that Store and the other functions here may change.
// Bundles and channels are shared, and must be replaced rather than changed.
func Clone(p *catalog.Package) *catalog.Package {
	c := *p
	c.Properties, c.Channels, c.Bundles = slices.Clone(p.Properties), slices.Clone(p.Channels), slices.Clone(p.Bundles)
	c.Deprecations = slices.Clone(p.Deprecations)
	return &c
}

// Draft starts a change to the channels of p, whose last few bundles may be
// fresh: yet to be inserted.
func Draft(p *catalog.Package, o graph.LinkOptions, fresh int) *graph.Draft {
	byName := make(map[string]*catalog.Bundle, len(p.Bundles))
	for _, b := range p.Bundles {
		byName[b.Name] = b
	}
	read := map[string]*shownCSV{}
	options := graph.DraftOptions{LinkOptions: o, Declared: func(name string) (graph.Release, bool) {
		csv, done := read[name]
		if b := byName[name]; !done && b != nil {
			csv = csvOf(b)
			read[name] = csv
		}
		if csv == nil {
			return graph.Release{}, false
		}
		return csv.Release, true
	}}
	for _, w := range p.Withdrawals() {
		if b, err := w.Bundle(); err == nil {
			options.Withdrawn = append(options.Withdrawn, graph.Release{Bundle: b, Channels: w.Channels, Skips: w.Skips, SkipRange: w.SkipRange})
		}
	}
	linked := *p
	linked.Bundles = p.Bundles[:len(p.Bundles)-fresh]
	return linked.Graph().Draft(options)
}

// Store finishes a draft and makes it the channels of p. Bundles that it has
// dropped go, with their records and the deprecations that opm would reject.
// Withdrawals are recorded, new ones with the reason given under their name.
func Store(p *catalog.Package, d *graph.Draft, dropped []string, reasons map[string]string) graph.Linked {
	linked, withdrawn := d.Finish()
	channels := make([]*catalog.Channel, len(linked.Channels))
	for i, c := range linked.Channels {
		channels[i] = relinked(p.Channel(c.Name), c)
	}
	gone := map[string]bool{}
	for _, name := range dropped {
		gone[name] = true
	}
	p.Deprecations = slices.DeleteFunc(p.Deprecations, func(d catalog.Deprecation) bool {
		kept := slices.ContainsFunc(channels, func(c *catalog.Channel) bool { return c.Name == d.Name })
		return d.Schema == declcfg.SchemaBundle && gone[d.Name] || d.Schema == declcfg.SchemaChannel && !kept && p.Channel(d.Name) != nil
	})
	p.Channels, p.Bundles = channels, slices.DeleteFunc(p.Bundles, func(b *catalog.Bundle) bool { return gone[b.Name] })
	p.Properties = slices.DeleteFunc(p.Properties, func(property catalog.Property) bool {
		g, ok := asGiven(property)
		return ok && gone[g.Name]
	})
	record(p, withdrawn, reasons)
	return linked
}

// relinked returns a channel with new entries and all else as it was.
func relinked(was *catalog.Channel, c graph.Channel) *catalog.Channel {
	now, old := catalog.Channel{Name: c.Name}, map[string]catalog.Entry{}
	if was != nil {
		now = *was
		for _, e := range slices.Backward(was.Entries) {
			old[e.Name] = e
		}
	}
	now.Entries = make([]catalog.Entry, len(c.Entries))
	for i, e := range c.Entries {
		entry := old[e.Name]
		if !slices.Equal(entry.Skips, e.Skips) {
			entry.SkipsPos = nil
		}
		entry.Entry = e
		now.Entries[i] = entry
	}
	return &now
}

func record(p *catalog.Package, withdrawn []graph.Release, reasons map[string]string) {
	var places []int // of each record among the properties
	for i, prop := range p.Properties {
		if prop.Type == catalog.TypeWithdrawn {
			places = append(places, i)
		}
	}
	records, index := p.Withdrawals(), map[string]int{}
	for i, w := range slices.Backward(records) {
		index[w.Name] = i
	}
	for _, r := range withdrawn {
		i, known := index[r.Name]
		if !known {
			p.Properties = append(p.Properties, catalog.Withdrawal{
				Name: r.Name, Version: r.Version.Semver.String(), Release: r.Version.Release, Channels: r.Channels,
				Reason: reasons[r.Name], Skips: r.Skips, SkipRange: r.SkipRange,
			}.Property())
		} else if w := records[i]; !slices.Equal(w.Skips, r.Skips) || w.SkipRange != r.SkipRange {
			w.Skips, w.SkipRange = r.Skips, r.SkipRange
			p.Properties[places[i]] = w.Property()
		}
	}
}

// MarkPruned records that p is pruned below a version, unless it says as much.
func MarkPruned(p *catalog.Package, below graph.Version) {
	if had, ok := p.PrunedBelow(); ok && had.Compare(below) >= 0 {
		return
	}
	if i := slices.IndexFunc(p.Properties, func(p catalog.Property) bool { return p.Type == catalog.TypePruned }); i >= 0 {
		p.Properties[i] = catalog.Pruned(below)
	} else {
		p.Properties = append(p.Properties, catalog.Pruned(below))
	}
}

// Deprecate adds a deprecation, or gives the one that is there a new message.
func Deprecate(p *catalog.Package, d catalog.Deprecation) {
	i := slices.IndexFunc(p.Deprecations, func(old catalog.Deprecation) bool { return old.Schema == d.Schema && old.Name == d.Name })
	if i < 0 {
		p.Deprecations = append(p.Deprecations, d)
	} else {
		p.Deprecations[i].Message = d.Message
	}
}

// LikelyDefault returns the channel that a new user would want: one called
// stable if there is any, and among those the one with the newest release.
func LikelyDefault(g *graph.Graph) *graph.Chain {
	merits := func(c *graph.Chain) ([]int, graph.Bundle) {
		head, _ := c.Head()
		merits := []int{0, 0}
		if name := strings.ToLower(c.Name); strings.Contains(name, "stable") && !strings.Contains(name, "unstable") {
			merits[0] = 1
		}
		if !head.Version.Prerelease() {
			merits[1] = 1
		}
		return merits, head
	}
	return slices.MaxFunc(g.Chains(), func(a, b *graph.Chain) int {
		meritsA, headA := merits(a)
		meritsB, headB := merits(b)
		if order := slices.Compare(meritsA, meritsB); order != 0 {
			return order
		}
		return headA.Compare(headB)
	})
}

// StandIn returns the blob of a bundle that is about to be dropped: that of the
// package, which may be nil, or else one with nothing but a name and version.
func StandIn(b graph.Bundle, p *catalog.Package) *catalog.Bundle {
	if p != nil && p.Bundle(b.Name) != nil {
		return p.Bundle(b.Name)
	}
	return &catalog.Bundle{Name: b.Name, Identity: property.Package{Version: b.Version.Semver.String(), Release: b.Version.Release}}
}
