// Package subset works out the part of a catalog that holds some wanted entries and
// still works: each channel has one head, no entry is stranded that was not, and
// dependencies are met. It only ever leaves entries out, and so adds no edge.
package subset

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/graph"
)

// Set is a selection of a catalog's entries.
type Set struct {
	// Original resolves against the whole catalog.
	Original *graph.Resolver
	// Defaults holds, by package, a default channel to take the place of its own.
	Defaults map[string]string

	catalog  *catalog.Catalog
	source   graph.Source
	graphs   map[string]*graph.Graph
	channels map[string]map[string]*channel // by package and name
}

// New returns an empty selection.
func New(c *catalog.Catalog) *Set {
	source := c.Source()
	s := &Set{
		Original: graph.NewResolver(source), Defaults: map[string]string{},
		catalog: c, source: source, graphs: map[string]*graph.Graph{}, channels: map[string]map[string]*channel{},
	}
	for _, g := range source.Packages {
		s.graphs[g.Name] = g
	}
	return s
}

// Graph returns a whole package of the catalog, or nil.
func (s *Set) Graph(pkg string) *graph.Graph { return s.graphs[pkg] }

func (s *Set) open(pkg, name string) *channel {
	if s.channels[pkg] == nil {
		s.channels[pkg] = map[string]*channel{}
	}
	if s.channels[pkg][name] == nil {
		g := s.graphs[pkg]
		s.channels[pkg][name] = &channel{Chain: g.Chain(name), graph: g, wanted: names{}, starts: map[string]graph.Bundle{}}
	}
	return s.channels[pkg][name]
}

// Want selects entries of a channel that the catalog has.
func (s *Set) Want(pkg, channel string, entries ...string) {
	for _, name := range entries {
		if c := s.open(pkg, channel); !c.wanted[name] {
			c.wanted[name] = true
			if !c.kept[name] {
				c.kept = nil
			}
		}
	}
}

// Pick returns the entries of a channel that pass a test. With headOnly it returns the
// one of them that is nearest the head or, if OLM installs none of them, the newest.
func Pick(g *graph.Graph, c *graph.Chain, test func(graph.Bundle) bool, headOnly bool) []string {
	var picked []string
	var newest graph.Bundle
	for _, e := range c.Entries() {
		if b, _ := g.Bundle(e.Name); test(b) {
			if picked = append(picked, b.Name); len(picked) == 1 || b.Compare(newest) > 0 {
				newest = b
			}
		}
	}
	if !headOnly || len(picked) == 0 {
		return picked
	}
	for _, e := range c.Order() {
		if b, _ := g.Bundle(e.Name); test(b) {
			return []string{b.Name}
		}
	}
	return []string{newest.Name}
}

// Follow selects the head of a channel, with all that a cluster on the bundle needs
// to get there.
func (s *Set) Follow(pkg, channel string, installed graph.Bundle) {
	c := s.open(pkg, channel)
	c.starts[installed.Name], c.kept = installed, nil
	s.Want(pkg, channel, c.Heads()...)
	if len(c.wanted) == 0 { // a channel with no head stays whole, for the caller to report
		for _, e := range c.Entries() {
			c.wanted[e.Name] = true
		}
	}
}

// has reports whether an entry is known to stay.
func (s *Set) has(pkg, channel, entry string) bool {
	c := s.channels[pkg][channel]
	return c != nil && (c.wanted[entry] || c.kept[entry])
}

// all returns the channels that have a selected entry, by package and name.
func (s *Set) all() []*channel {
	var all []*channel
	for _, byName := range s.channels {
		all = slices.AppendSeq(all, maps.Values(byName))
	}
	slices.SortFunc(all, func(a, b *channel) int {
		return cmp.Or(cmp.Compare(a.graph.Name, b.graph.Name), cmp.Compare(a.Name, b.Name))
	})
	return slices.DeleteFunc(all, func(c *channel) bool { return len(c.wanted) == 0 })
}

// Close keeps the entries without which a channel would not work. With formOnly, it
// keeps only those without which opm would reject it.
func (s *Set) Close(ctx context.Context, formOnly bool) error {
	for _, c := range s.all() {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.close(formOnly)
	}
	return nil
}

// KeepInstalled keeps the bundles that were given to Follow, where that takes no
// others. It is for after Close.
func (s *Set) KeepInstalled() {
	for _, c := range s.all() {
		if len(c.starts) > 0 {
			c.keepStarts()
		}
	}
}

// Link is the entries of a channel that stay only to join others up.
type Link struct {
	Package, Channel string
	// Bundles are oldest first.
	Bundles []string
	// Fault says what would be wrong without them, as a clause.
	Fault string
}

// Links returns what Close has added.
func (s *Set) Links() []Link {
	var links []Link
	for _, c := range s.all() {
		if len(c.between) > 0 {
			links = append(links, Link{c.graph.Name, c.Name, c.between, c.fault})
		}
	}
	return links
}

// Source returns what stays, after Close, for resolution.
func (s *Set) Source() graph.Source {
	var packages []graph.Package
	for _, c := range s.all() {
		if len(packages) == 0 || packages[len(packages)-1].Name != c.graph.Name {
			packages = append(packages, graph.Package{Name: c.graph.Name, DefaultChannel: cmp.Or(s.Defaults[c.graph.Name], c.graph.DefaultChannel)})
		}
		p := &packages[len(packages)-1]
		p.Channels = append(p.Channels, graph.Channel{Name: c.Name, Entries: c.entries(c.kept)})
		p.Bundles = append(p.Bundles, c.oldestFirst(c.kept)...)
	}
	source := graph.Source{Name: s.catalog.Name}
	for _, p := range packages {
		g := graph.New(p)
		if g.Chain(g.DefaultChannel) == nil {
			p.DefaultChannel = relink.LikelyDefault(g).Name
			g = graph.New(p)
		}
		source.Packages = append(source.Packages, g)
	}
	return source
}

// Catalog returns what stays, after Close. It shares its bundles and Files with the
// original, and positions refer to those.
func (s *Set) Catalog() *catalog.Catalog {
	part := &catalog.Catalog{Name: s.catalog.Name, Files: s.catalog.Files}
	kept := map[string]*graph.Graph{}
	for _, g := range s.Source().Packages {
		kept[g.Name] = g
		p := relink.Clone(s.catalog.Package(g.Name))
		p.DefaultChannel = g.DefaultChannel
		relink.Drop(p, func(channel, name string) bool { return !s.has(p.Name, channel, name) })
		p.Channels = slices.DeleteFunc(p.Channels, func(c *catalog.Channel) bool { return len(c.Entries) == 0 })
		p.Bundles = slices.DeleteFunc(p.Bundles, func(b *catalog.Bundle) bool { _, listed := g.Bundle(b.Name); return !listed })
		forgetWithdrawals(p, s.graphs[p.Name], g)
		part.Packages = append(part.Packages, p)
	}
	for _, b := range s.catalog.Others {
		if b.Package == "" {
			part.Others = append(part.Others, b)
		}
	}
	for _, f := range s.catalog.Remarks {
		g := kept[f.Package]
		if g == nil || f.Channel != "" && g.Chain(f.Channel) == nil {
			continue
		}
		if _, listed := g.Bundle(f.Bundle); listed || f.Bundle == "" {
			part.Remarks = append(part.Remarks, f)
		}
	}
	return part
}

// forgetWithdrawals takes out the records of the withdrawn releases that the part no
// longer leads on from. A record is a promise that it does.
func forgetWithdrawals(p *catalog.Package, whole, part *graph.Graph) {
	p.Properties = slices.DeleteFunc(p.Properties, func(property catalog.Property) bool {
		for _, w := range (&catalog.Package{Properties: []catalog.Property{property}}).Withdrawals() {
			b, _ := w.Bundle() // a malformed record still has its name
			return slices.ContainsFunc(w.Channels, func(name string) bool {
				was, now := whole.Chain(name), part.Chain(name)
				return was != nil && (now == nil || now.Fate(b).Outcome != was.Fate(b).Outcome)
			})
		}
		return false
	})
}
