package graph

import (
	"iter"
	"slices"
)

// Hop is one upgrade: the bundle that it installs, and the edge that caused it.
type Hop struct {
	To      Bundle
	Channel string
	Via     Edge
}

// edge returns the edge by which entry i upgrades the installed bundle. The
// three kinds rank equally; this names the most specific.
func (c *Chain) edge(i int, installed Bundle) (Edge, bool) {
	switch e := &c.entries[i]; {
	case e.Replaces == installed.Name && e.Replaces != "":
		return Replaces, true
	case c.skips(e, installed.Name):
		return Skips, true
	}
	return SkipRange, c.ranges[i].Contains(installed.Version)
}

// skips searches the shorter list, as one entry may skip all the others, and all
// may skip one.
func (c *Chain) skips(e *Entry, name string) bool {
	if by := c.skippedBy[name]; len(by) < len(e.Skips) {
		return slices.Contains(by, e.Name)
	}
	return slices.Contains(e.Skips, name)
}

// Declared returns a hop for every entry with an edge from the installed
// bundle, in the order declared, whether or not OLM would take it. It looks at
// each entry, unlike Next.
func (c *Chain) Declared(installed Bundle) []Hop {
	var hops []Hop
	for i, e := range c.entries {
		if via, ok := c.edge(i, installed); ok {
			hops = append(hops, Hop{To: c.bundle(e.Name), Channel: c.Name, Via: via})
		}
	}
	return hops
}

func (c *Chain) indexSuccessors() *edgeIndex {
	return c.indexEdges(func(b Bundle) bool { return !b.Prohibited })
}

// indexEdges indexes by rank the entries on the chain that pass a test.
func (c *Chain) indexEdges(keep func(Bundle) bool) *edgeIndex {
	entries, ranges := make([]Entry, len(c.order)), make([]Range, len(c.order))
	for rank, i := range c.order {
		if keep(c.bundle(c.entries[i].Name)) {
			entries[rank], ranges[rank] = c.entries[i], c.ranges[i]
		}
	}
	return newEdgeIndex(entries, ranges)
}

// options is OLM v0's successor rule: it yields the entries on the chain that
// have an edge from the installed bundle, nearest the head first.
func (c *Chain) options(installed Bundle) iter.Seq[Hop] {
	return func(yield func(Hop) bool) {
		index := c.successors()
		for rank := index.first(installed); rank >= 0; rank = index.after(installed, rank) {
			i := c.order[rank]
			via, _ := c.edge(i, installed)
			if !yield(Hop{To: c.bundle(c.entries[i].Name), Channel: c.Name, Via: via}) {
				return
			}
		}
	}
}

// Next is the hop that OLM v0 makes, dependencies aside: of the entries on the
// chain that have an edge from the installed bundle, the one nearest the head
// wins, whatever its version. The installed bundle need not be in the catalog.
// Next is false where the cluster stays as it is.
func (c *Chain) Next(installed Bundle) (Hop, bool) {
	for hop := range c.options(installed) {
		// An entry whose range holds its own version is its own successor, and
		// so hides those further from the head.
		if hop.To.Name == installed.Name {
			break
		}
		return hop, true
	}
	return Hop{}, false
}
