package route

import (
	"slices"
	"sort"

	"github.com/olmgraph/olmgraph/graph"
)

// Map says where OLM v0 takes a cluster on any bundle of one package,
// dependencies aside. The bundle need not be in the package. An empty channel
// stands for a Subscription that names none, which follows all channels, the
// default first.
//
// A Map keeps what it works out, so asking about every bundle costs little more
// than asking about the oldest. It is not safe for concurrent use.
type Map struct {
	graph    *graph.Graph
	channels []mapped // those that have entries, the default first
	// broken is true if OLM cannot resolve a Subscription that names no channel.
	broken bool
	fates  map[string]graph.Fate // of the package's bundles, with no channel named
	// searches are by the name of their target.
	searches map[string]*search
	// newest is the package's newest release.
	newest graph.Bundle
}

// mapped is a channel with bounds that spare most bundles a look at it. They
// index the package's bundles, which are oldest first.
type mapped struct {
	*graph.Chain
	// Only the bundles from first to last can have an edge into the channel, and
	// only those up to newest one that is no downgrade.
	first, newest, last int
}

// NewMap returns the map of a package.
func NewMap(g *graph.Graph) *Map {
	m := &Map{graph: g, fates: map[string]graph.Fate{}, searches: map[string]*search{}}
	for _, c := range defaultFirst(g) {
		if len(c.Entries()) > 0 {
			m.channels = append(m.channels, m.bound(c))
			m.broken = m.broken || c.Err() != nil
		}
	}
	m.broken = m.broken || m.channels == nil
	m.newest, _ = g.Newest()
	return m
}

func (m *Map) bound(c *graph.Chain) mapped {
	bundles := m.graph.Bundles()
	if len(m.graph.Chains()) == 1 {
		return mapped{c, 0, len(bundles), len(bundles)}
	}
	bounds, order := mapped{c, len(bundles), -1, -1}, c.Order()
	var top graph.Version
	for _, e := range order {
		if b, _ := m.graph.Bundle(e.Name); b.Version.Compare(top) > 0 {
			top = b.Version
		}
		for _, name := range append([]string{e.Replaces}, e.Skips...) {
			b, _ := m.graph.Bundle(name)
			if i, ok := m.index(b); ok {
				bounds.first, bounds.last = min(bounds.first, i), max(bounds.last, i)
			}
		}
	}
	bounds.newest = sort.Search(len(bundles), func(i int) bool { return bundles[i].Version.Compare(top) > 0 }) - 1
	// Each loop starts where ranges tend to reach furthest, so that few need a search.
	for _, e := range slices.Backward(order) {
		r := c.Range(e.Name)
		hasBegun := func(i int) bool { return r.Contains(bundles[i].Version) || !r.Below(bundles[i].Version).Empty() }
		if !r.Empty() && bounds.first > 0 && hasBegun(bounds.first-1) {
			bounds.first = sort.Search(bounds.first, hasBegun)
		}
	}
	for _, e := range order {
		r := c.Range(e.Name)
		hasEnded := func(i int) bool { return !r.Contains(bundles[i].Version) && r.Above(bundles[i].Version).Empty() }
		if !r.Empty() && bounds.last+1 < len(bundles) && !hasEnded(bounds.last+1) {
			bounds.last = sort.Search(len(bundles), hasEnded) - 1
		}
	}
	return bounds
}

// index is false unless the package has the bundle, at that version.
func (m *Map) index(b graph.Bundle) (int, bool) {
	return slices.BinarySearchFunc(m.graph.Bundles(), b, graph.Bundle.Compare)
}

// leadingUpFrom returns the channels that may have an upgrade for a bundle.
func (m *Map) leadingUpFrom(b graph.Bundle) []string {
	var names []string
	i, known := m.index(b)
	for _, c := range m.channels {
		if !known || c.first <= i && i <= min(c.newest, c.last) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (m *Map) step(from station, channel string) (Hop, station, bool) {
	hop, moves := m.Next(from.Bundle, channel)
	if !moves {
		return Hop{}, from, false
	}
	return describe(m.graph, from.Bundle, hop), station{Bundle: hop.To}, true
}

// Hop is Next with the details that an Answer gives.
func (m *Map) Hop(installed graph.Bundle, channel string) (Hop, bool) {
	hop, _, moves := m.step(station{Bundle: installed}, channel)
	return hop, moves
}

// Next returns the hop that OLM makes, and is false if the cluster stays as it is.
func (m *Map) Next(installed graph.Bundle, channel string) (graph.Hop, bool) {
	if c := m.graph.Chain(channel); c != nil && channel != "" {
		return c.Next(installed)
	}
	if channel != "" || m.broken {
		return graph.Hop{}, false
	}
	i, known := m.index(installed)
	for _, c := range m.channels {
		if known && (i < c.first || i > c.last) {
			continue
		}
		if hop, moves := c.Next(installed); moves {
			return hop, true
		}
		// A bundle that is its own successor hides the channels that come later.
		if own, _ := m.graph.Bundle(installed.Name); !own.Prohibited && c.OnChain(own.Name) && c.Range(own.Name).Contains(installed.Version) {
			break
		}
	}
	return graph.Hop{}, false
}

// Fate returns where OLM's hops end if nobody changes the channel. With no channel
// named, the head is that of the default channel, or of another if that is no older.
func (m *Map) Fate(installed graph.Bundle, channel string) graph.Fate {
	if c := m.graph.Chain(channel); c != nil && channel != "" {
		return c.Fate(installed)
	}
	if channel != "" || m.broken {
		return graph.Fate{Outcome: graph.Unresolvable, End: installed}
	}
	if _, known := m.index(installed); known {
		return m.settleFate(installed)
	}
	if hop, moves := m.Next(installed, ""); moves {
		return m.settleFate(hop.To)
	}
	return m.restingOn(installed)
}

// settleFate follows a bundle of the package through all channels, until it
// rests, closes a loop or meets a bundle whose fate is known.
func (m *Map) settleFate(start graph.Bundle) graph.Fate {
	var trail []graph.Bundle
	met := map[string]int{}
	at := start
	for m.fates[at.Name].Outcome == "" {
		if i, again := met[at.Name]; again {
			for _, b := range trail[i:] {
				m.fates[b.Name] = graph.Fate{Outcome: graph.Loop, End: b}
			}
			trail = trail[:i]
		} else if hop, moves := m.Next(at, ""); moves {
			met[at.Name] = len(trail)
			trail, at = append(trail, at), hop.To
		} else {
			m.fates[at.Name] = m.restingOn(at)
		}
	}
	for _, b := range trail {
		m.fates[b.Name] = m.fates[at.Name]
	}
	return m.fates[start.Name]
}

func (m *Map) restingOn(b graph.Bundle) graph.Fate {
	first, _ := m.channels[0].Head()
	own, _ := m.graph.Bundle(b.Name)
	if own.Compare(first) >= 0 && slices.ContainsFunc(m.channels, func(c mapped) bool { return c.Heads()[0] == b.Name }) {
		return graph.Fate{Outcome: graph.AtHead, End: b}
	}
	return graph.Fate{Outcome: graph.Stuck, End: b}
}

// Onward returns the way to the package's newest release, or as near to it as
// changes of channel lead. It is false if none would take the cluster further
// than it goes by itself. A cluster that comes to rest on a prerelease beyond the
// newest release is led to the newest prerelease.
func (m *Map) Onward(installed graph.Bundle, channel string) (Way, bool) {
	return m.towards(goal(m.graph, m.newest, m.Fate(installed, channel).End), installed, channel)
}

func (m *Map) towards(target, installed graph.Bundle, channel string) (Way, bool) {
	rest := m.Fate(installed, channel)
	hasChoice := len(m.graph.Chains()) > 1 || rest.Outcome == graph.Unresolvable
	if !hasChoice || rest.End.Version.Compare(target.Version) >= 0 {
		return Way{}, false
	}
	s := m.searches[target.Name]
	if s == nil {
		s = newSearch(target, m.step, m.leadingUpFrom)
		m.searches[target.Name] = s
	}
	start := s.node(station{Bundle: installed}, unchanged, channel)
	s.settle(func() bool { return false })
	return s.wayFrom(start, rest.End)
}

// goal returns the bundle that a cluster should get to once it rests. That is the
// newest release, unless the cluster is already on a prerelease beyond it.
func goal(g *graph.Graph, newest, rest graph.Bundle) graph.Bundle {
	if all := g.Bundles(); len(all) > 0 && rest.Version.Prerelease() && rest.Version.Compare(newest.Version) > 0 {
		return all[len(all)-1]
	}
	return newest
}

// DeadEnd reports whether the channel's head is its highest entry, is older than the
// bundle that Onward aims for, and has no way onward. If so, it returns that bundle.
func (m *Map) DeadEnd(channel string) (newest graph.Bundle, dead bool) {
	c := m.graph.Chain(channel)
	if c == nil {
		return graph.Bundle{}, false
	}
	head, resolves := c.Head()
	newest = goal(m.graph, m.newest, head)
	aboveHead := func(e graph.Entry) bool {
		b, _ := m.graph.Bundle(e.Name)
		return b.Compare(head) > 0
	}
	if !resolves || head.Version.Compare(newest.Version) >= 0 || slices.ContainsFunc(c.Entries(), aboveHead) {
		return graph.Bundle{}, false
	}
	if _, leadsOn := m.Onward(head, channel); leadsOn {
		return graph.Bundle{}, false
	}
	return newest, true
}

// Reaches returns a function which reports whether a cluster on a bundle can get, by
// any changes of channel and no downgrade, to another that passes the test. The
// function keeps what it works out.
func (m *Map) Reaches(test func(graph.Bundle) bool) func(graph.Bundle) bool {
	known := map[string]bool{}
	var reaches func(graph.Bundle) bool
	reaches = func(b graph.Bundle) bool {
		if answer, met := known[b.Name]; met {
			return answer
		}
		known[b.Name] = false // which ends a loop among equal versions
		known[b.Name] = slices.ContainsFunc(m.leadingUpFrom(b), func(channel string) bool {
			hop, moves := m.Next(b, channel)
			return moves && hop.To.Version.Compare(b.Version) >= 0 && (test(hop.To) || reaches(hop.To))
		})
		return known[b.Name]
	}
	return reaches
}
