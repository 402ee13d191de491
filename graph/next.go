package graph

import "slices"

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
	case slices.Contains(c.skippedBy[installed.Name], e.Name):
		return Skips, true
	}
	return SkipRange, c.ranges[i].Contains(installed.Version)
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

// successorIndex finds the lowest rank that has an edge from a bundle.
type successorIndex struct {
	byName    map[string]int
	byVersion rangeIndex
}

func (c *Chain) indexSuccessors() successorIndex {
	byName := make(map[string]int, len(c.entries))
	ranges := make([]Range, len(c.order))
	for rank, i := range slices.Backward(c.order) {
		e := c.entries[i]
		if c.bundle(e.Name).Prohibited {
			continue
		}
		if e.Replaces != "" {
			byName[e.Replaces] = rank
		}
		for _, name := range e.Skips {
			byName[name] = rank
		}
		ranges[rank] = c.ranges[i]
	}
	return successorIndex{byName, newRangeIndex(ranges)}
}

// Next is OLM v0's successor rule, dependencies aside: of the entries on the
// chain that have an edge from the installed bundle, the one nearest the head
// wins, whatever its version. The installed bundle need not be in the catalog.
// Next is false where the cluster stays as it is.
func (c *Chain) Next(installed Bundle) (Hop, bool) {
	index := c.successors()
	rank := index.byVersion.find(installed.Version.Semver)
	if named, ok := index.byName[installed.Name]; ok && (rank < 0 || named < rank) {
		rank = named
	}
	// An entry whose range holds its own version is its own successor, and so
	// hides those further from the head.
	if rank < 0 || c.entries[c.order[rank]].Name == installed.Name {
		return Hop{}, false
	}
	i := c.order[rank]
	via, _ := c.edge(i, installed)
	return Hop{To: c.bundle(c.entries[i].Name), Channel: c.Name, Via: via}, true
}
