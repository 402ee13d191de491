// Package relink changes a catalog's package in memory, for builds and edits
// alike: its channels, and the records that say what was done to it.
package relink

import (
	"cmp"
	"slices"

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

// Draft starts a change to the channels of p. It leaves out the last few bundles
// of p, as many as fresh says, which the caller is about to insert.
func Draft(p *catalog.Package, o graph.LinkOptions, fresh int) *graph.Draft {
	linked := *p
	linked.Bundles = p.Bundles[:len(p.Bundles)-fresh]
	return linked.Graph().Draft(DraftOptions(p, o))
}

// DraftOptions tell a draft of p's withdrawals, and of what its CSVs declare. A
// skipRange that a bundle was given counts as declared, so it is not taken for a bridge.
func DraftOptions(p *catalog.Package, o graph.LinkOptions) graph.DraftOptions {
	unread, read := make(map[string]*catalog.Bundle, len(p.Bundles)), map[string]graph.Release{}
	for _, b := range p.Bundles {
		unread[b.Name] = b
	}
	given := GivenIn(p)
	options := graph.DraftOptions{LinkOptions: o, Declared: func(name string) (graph.Release, bool) {
		if b := unread[name]; b != nil {
			delete(unread, name)
			if csv := csvOf(b); csv != nil {
				csv.SkipRange = cmp.Or(given[name].SkipRange, csv.SkipRange)
				read[name] = csv.Release
			}
		}
		r, known := read[name]
		return r, known
	}}
	for _, w := range p.Withdrawals() {
		if b, err := w.Bundle(); err == nil {
			options.Withdrawn = append(options.Withdrawn, graph.Release{Bundle: b, Channels: w.Channels, Skips: w.Skips, SkipRange: w.SkipRange})
		}
	}
	return options
}

// Store finishes a draft and makes it the channels of p. Bundles that it has
// dropped go, with their records and the deprecations that opm would reject.
// Withdrawals are recorded, new ones with the reason given under their name.
func Store(p *catalog.Package, d *graph.Draft, dropped []string, reasons map[string]string) graph.Linked {
	linked, withdrawn := d.Finish()
	channels := Channels(p, linked.Channels)
	gone := map[string]bool{}
	for _, name := range dropped {
		gone[name] = true
	}
	setChannels(p, channels, gone)
	recordWithdrawals(p, withdrawn, reasons)
	return linked
}

// Channels returns linked channels as a catalog holds them. Those that p has keep
// all but their entries.
func Channels(p *catalog.Package, linked []graph.Channel) []*catalog.Channel {
	channels, was := make([]*catalog.Channel, len(linked)), ChannelsByName(p)
	for i, c := range linked {
		channels[i] = relinked(was[c.Name], c)
	}
	return channels
}

// ChannelsByName is Package.Channel for all names at once.
func ChannelsByName(p *catalog.Package) map[string]*catalog.Channel {
	named := make(map[string]*catalog.Channel, len(p.Channels))
	for _, c := range slices.Backward(p.Channels) {
		named[c.Name] = c
	}
	return named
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
