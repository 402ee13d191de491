package relink

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// Cancel takes a bundle that never shipped out of p, or the record of its
// withdrawal, and undoes what adding it did to the channels and records.
//
// If adding the bundle to the published package, which may be nil, gives just the
// channels of p, the published ones come back, and the result is true. Otherwise
// the former channels are worked out from p.
func Cancel(p, published *catalog.Package, name string, o graph.LinkOptions) (exact bool) {
	d := p.Graph().Draft(cancelOptions(p, name, o))
	exact = published != nil && addedTo(published, p, name)
	if exact {
		d = Draft(published, graph.LinkOptions{NoBridges: true}, 0)
	} else {
		d.Cancel(name)
	}
	p.Properties = slices.DeleteFunc(p.Properties, func(property catalog.Property) bool {
		var w catalog.Withdrawal
		return property.Type == catalog.TypeWithdrawn && json.Unmarshal(property.Value, &w) == nil && w.Name == name
	})
	Store(p, d, []string{name}, nil)
	return exact
}

// cancelOptions are DraftOptions in which a bundle also declares what it was given.
// Where the catalog does not show a CSV's skips, those of its entry count as
// declared, so that no bundle but the cancelled one loses an edge.
func cancelOptions(p *catalog.Package, cancelled string, o graph.LinkOptions) graph.DraftOptions {
	options, given, g := DraftOptions(p, o), GivenIn(p), p.Graph()
	fromCSV := options.Declared
	options.Declared = func(name string) (graph.Release, bool) {
		r, known := fromCSV(name)
		if !known {
			return r, false
		}
		r.Replaces = cmp.Or(given[name].Replaces, r.Replaces)
		r.Skips = slices.Concat(r.Skips, given[name].Skips)
		if name == cancelled || len(p.Bundle(name).Objects()) > 0 {
			return r, true
		}
		for _, c := range g.Chains() {
			e, _ := c.Entry(name)
			r.Skips = append(r.Skips, slices.DeleteFunc(slices.Clone(e.Skips), func(skip string) bool { return skip == cancelled })...)
		}
		return r, true
	}
	return options
}

// addedTo reports whether the channels of p are those of published after adding
// the named bundle, in any mode. The bundle's own entries are not compared, as the
// catalog need not show what it declares.
func addedTo(published, p *catalog.Package, name string) bool {
	g := p.Graph()
	b, present := g.Bundle(name)
	known := func(p *catalog.Package) []string {
		var names []string
		for _, other := range p.KnownBundles() {
			names = append(names, other.Name)
		}
		return slices.Sorted(slices.Values(names))
	}
	others := slices.DeleteFunc(known(p), func(other string) bool { return other == name })
	if !present || len(p.Bundles) != len(published.Bundles)+1 || !slices.Equal(others, known(published)) {
		return false
	}
	// The edges are those that are known to be declared, or those of an entry.
	declared, _ := cancelOptions(p, name, graph.LinkOptions{}).Declared(name)
	declared.Bundle = b
	var entries []graph.Entry
	for _, c := range g.Chains() {
		if e, listed := c.Entry(name); listed {
			declared.Channels, entries = append(declared.Channels, c.Name), append(entries, e)
		}
	}
	readings := []graph.Release{declared}
	for _, e := range entries {
		readings = append(readings, graph.Release{Bundle: b, Channels: declared.Channels, Replaces: e.Replaces, Skips: e.Skips, SkipRange: declared.SkipRange})
	}
	spliced := GivenIn(p)[name].Replaces != ""
	for _, mode := range graph.Modes() {
		for _, noBridges := range []bool{false, true} {
			for _, r := range readings {
				d := Draft(published, graph.LinkOptions{Mode: mode, NoBridges: noBridges}, 0)
				Insert(d, r, spliced)
				if linked, _ := d.Finish(); sameBut(name, linked.Channels, g) {
					return true
				}
			}
		}
	}
	return false
}

// Insert puts a new release into a draft. It is spliced if it was given its replaces.
func Insert(d *graph.Draft, r graph.Release, spliced bool) {
	if spliced {
		d.Splice(r)
	} else {
		d.Insert(r)
	}
}

// sameBut reports whether g has the channels, but for the edges of one bundle.
func sameBut(name string, channels []graph.Channel, g *graph.Graph) bool {
	return len(channels) == len(g.Chains()) && !slices.ContainsFunc(channels, func(c graph.Channel) bool {
		other := g.Chain(c.Name)
		return other == nil || len(other.Entries()) != len(c.Entries) || slices.ContainsFunc(c.Entries, func(e graph.Entry) bool {
			theirs, listed := other.Entry(e.Name)
			return !listed || e.Name != name && !SameEdges(e, theirs)
		})
	})
}

// SameEdges reports whether two entries have the same edges, in any order.
func SameEdges(a, b graph.Entry) bool {
	return a.Replaces == b.Replaces && a.SkipRange == b.SkipRange && slices.Equal(set(a.Skips), set(b.Skips))
}

// DeclareAlike reports whether two blobs declare the same edges, as far as both show.
func DeclareAlike(a, b *catalog.Bundle) (alike, whole bool) {
	x, y := csvOf(a), csvOf(b)
	if x == nil || y == nil {
		return true, false
	}
	if !x.whole || !y.whole {
		return x.SkipRange == y.SkipRange, false
	}
	return x.SkipRange == y.SkipRange && x.Replaces == y.Replaces && slices.Equal(set(x.Skips), set(y.Skips)), true
}

func set(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
