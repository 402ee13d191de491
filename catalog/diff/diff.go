// Package diff works out what the change from one catalog to another means
// for clusters, by OLM v0's successor rule with dependencies left aside. It
// describes and does not judge: that is the job of package lint.
package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Impact lists the packages that differ, by name. Its JSON form is that of
// olmgraph diff.
type Impact struct {
	Packages []Package `json:"packages"`
	// Checked counts what was compared: Packages and Bundles are those of the new
	// catalog, and Published is the bundles of the old.
	Checked finding.Checked `json:"checked"`
	// OldPackages counts the packages of the old catalog.
	OldPackages int `json:"oldPackages"`
}

// Change says what became of a package or a channel.
type Change string

// The kinds of Change.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
)

// Swap is a name before and after. Either is empty where there is none.
type Swap struct {
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

// Names are the members of a set that differ.
type Names struct {
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	Changed []string `json:"changed,omitempty"`
}

func (n Names) empty() bool { return len(n.Added)+len(n.Removed)+len(n.Changed) == 0 }

// Package is what differs in one package. Bundles are listed oldest first.
type Package struct {
	Name   string `json:"name"`
	Change Change `json:"change"`
	// DefaultChannel is zero unless it differs.
	DefaultChannel Swap `json:"defaultChannel,omitzero"`
	// Bundles count as changed if their image does, or by catalog.Bundle.Changes.
	Bundles Names `json:"bundles,omitzero"`
	// Deprecations are named "package", "channel NAME" or "bundle NAME".
	Deprecations Names     `json:"deprecations,omitzero"`
	Channels     []Channel `json:"channels,omitempty"`
	// NoChannel is for Subscriptions that name no channel, and so follow them all.
	// It has those that start or stop upgrading, unless a channel's Moves say the same.
	NoChannel []Move `json:"noChannel,omitempty"`

	// Old and New are empty on the side that lacks the package.
	Old *graph.Graph `json:"-"`
	New *graph.Graph `json:"-"`
}

// Between compares two catalogs, which may be broken. Nil is an empty one.
func Between(before, after *catalog.Catalog) Impact {
	before, after = cmp.Or(before, &catalog.Catalog{}), cmp.Or(after, &catalog.Catalog{})
	result := Impact{
		Packages: []Package{}, OldPackages: len(before.Packages),
		Checked: finding.Checked{Packages: len(after.Packages), Bundles: countBundles(after), Against: before.Name, Published: countBundles(before)},
	}
	for _, name := range union(before.Packages, after.Packages, func(p *catalog.Package) string { return p.Name }) {
		if p, differs := comparePackages(name, before.Package(name), after.Package(name)); differs {
			result.Packages = append(result.Packages, p)
		}
	}
	return result
}

func countBundles(c *catalog.Catalog) int {
	n := 0
	for _, p := range c.Packages {
		n += len(p.Bundles)
	}
	return n
}

// union returns the names in either list, sorted.
func union[T any](a, b []T, name func(T) string) []string {
	names := map[string]bool{}
	for _, item := range slices.Concat(a, b) {
		names[name(item)] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func changeOf(had, has bool) Change {
	switch {
	case !had:
		return Added
	case !has:
		return Removed
	}
	return Changed
}

// compare sorts the names that differ between two sets into Names.
func compare[T any](before, after map[string]T, same func(a, b T) bool, order func(a, b string) int) Names {
	var n Names
	for name, a := range before {
		if b, ok := after[name]; !ok {
			n.Removed = append(n.Removed, name)
		} else if !same(a, b) {
			n.Changed = append(n.Changed, name)
		}
	}
	for name := range after {
		if _, ok := before[name]; !ok {
			n.Added = append(n.Added, name)
		}
	}
	for _, names := range [][]string{n.Added, n.Removed, n.Changed} {
		slices.SortFunc(names, order)
	}
	return n
}

// index keys the items by name. Of those that share one the first counts, as
// in package graph.
func index[T any](items []T, name func(T) string) map[string]T {
	byName := make(map[string]T, len(items))
	for _, item := range slices.Backward(items) {
		byName[name(item)] = item
	}
	return byName
}

func comparePackages(name string, before, after *catalog.Package) (Package, bool) {
	p := Package{Name: name, Change: changeOf(before != nil, after != nil)}
	before, after = cmp.Or(before, &catalog.Package{}), cmp.Or(after, &catalog.Package{})
	p.Old, p.New = before.Graph(), after.Graph()
	if before.DefaultChannel != after.DefaultChannel {
		p.DefaultChannel = Swap{before.DefaultChannel, after.DefaultChannel}
	}
	bundleName := func(b *catalog.Bundle) string { return b.Name }
	p.Bundles = compare(index(before.Bundles, bundleName), index(after.Bundles, bundleName), sameContent, p.byAge)
	p.Deprecations = compare(index(before.Deprecations, deprecated), index(after.Deprecations, deprecated),
		func(a, b catalog.Deprecation) bool { return a.Message == b.Message }, strings.Compare)
	routes := comparison{&p, route.NewMap(p.Old), route.NewMap(p.New)}
	for _, channel := range union(p.Old.Chains(), p.New.Chains(), func(c *graph.Chain) string { return c.Name }) {
		if c, differs := routes.channel(channel); differs {
			p.Channels = append(p.Channels, c)
		}
	}
	if p.Change == Changed && (p.Channels != nil || p.DefaultChannel != Swap{}) {
		p.NoChannel = routes.noChannel()
	}
	return p, p.Change != Changed || p.DefaultChannel != Swap{} || !p.Bundles.empty() || !p.Deprecations.empty() || p.Channels != nil
}

func deprecated(d catalog.Deprecation) string {
	return strings.TrimSpace(strings.TrimPrefix(d.Schema, "olm.") + " " + d.Name)
}

// Installed returns the bundle that a cluster runs under that name: the old
// catalog's, or else the new one's, or else one with the version in the name.
func (p *Package) Installed(name string) graph.Bundle {
	b, _ := p.installed(name)
	return b
}

// installed is false if the version is unknown.
func (p *Package) installed(name string) (graph.Bundle, bool) {
	if b, ok := p.Old.Bundle(name); ok {
		return b, true
	}
	b, ok := p.New.Bundle(name)
	if !ok {
		b.Version, ok = graph.VersionInName(name)
	}
	return b, ok
}

func (p *Package) byAge(a, b string) int { return p.Installed(a).Compare(p.Installed(b)) }

// sameContent counts a move to another registry, as clusters must then pull from
// there.
func sameContent(a, b *catalog.Bundle) bool { return a.Image == b.Image && len(b.Changes(a)) == 0 }
