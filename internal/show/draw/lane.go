package draw

import (
	"slices"

	"github.com/olmgraph/olmgraph/graph"
)

// mostRanges is how many skipRanges a lane may have before they are only
// written on their entries, and drawn just where OLM takes them.
const mostRanges = 6

// builder makes the lane of one channel.
type builder struct{ *lane }

// buildLane draws a channel's entries, those that the change removes, and the
// bundles outside it that their edges name, unless a bridge already shows that edge.
func buildLane(g *graph.Graph, c *graph.Chain, bridged map[graph.Membership]bool, change channelChange) *lane {
	b := &builder{&lane{name: shown(c.Name), channel: c.Name, chain: c}}
	if err := c.Err(); err != nil {
		b.problem = "OLM cannot resolve it: " + err.Error()
	}
	b.place(g, bridged, change.departed())
	b.follow()
	b.declare()
	return b.lane
}

// place puts the nodes in order.
func (b *builder) place(g *graph.Graph, bridged map[graph.Membership]bool, departed []graph.Bundle) {
	entries := b.chain.Entries()
	b.rows = make(map[string]int, len(entries))
	nodes := make([]node, 0, len(entries))
	add := func(name string, m marks, skipRange string) {
		bundle, found := g.Bundle(name)
		if !found {
			var versioned bool
			bundle.Version, versioned = graph.VersionInName(name)
			m.set(versionless, !versioned)
			m.set(missing, !m.has(outside))
		}
		b.rows[name] = none
		nodes = append(nodes, node{bundle: bundle, marks: m, skipRange: skipRange, next: none})
	}
	for _, e := range entries {
		skipRange := shown(e.SkipRange)
		if skipRange != "" && b.chain.Range(e.Name).Empty() {
			skipRange += " (holds nothing)"
		}
		add(e.Name, 0, skipRange)
	}
	for _, gone := range departed {
		b.rows[gone.Name] = none
		nodes = append(nodes, node{bundle: gone, marks: outside | removed, next: none})
	}
	addOutside := func(name string) {
		if _, seen := b.rows[name]; !seen && name != "" && !bridged[graph.Membership{Bundle: name, Channel: b.chain.Name}] {
			add(name, outside, "")
		}
	}
	for _, e := range entries {
		addOutside(e.Replaces)
		for _, name := range e.Skips {
			addOutside(name)
		}
	}

	order := make([]*node, len(nodes)) // a node is too large to swap
	for i := range nodes {
		order[i] = &nodes[i]
	}
	slices.SortFunc(order, func(m, n *node) int { return n.bundle.Compare(m.bundle) })
	b.nodes = make([]node, len(nodes))
	for row, n := range order {
		n.label = label(n.bundle)
		// A name that a typo made must be seen in full, as must two that
		// would look alike.
		twin := func(i int) bool {
			return i >= 0 && i < len(order) && sameVersion(order[i].bundle, n.bundle) && (n.marks.has(outside) || !order[i].marks.has(outside))
		}
		if n.marks.has(versionless|missing) || twin(row-1) || twin(row+1) || n.marks.has(outside) && b.problem != "" {
			n.label = shown(n.bundle.Name)
		}
		b.nodes[row], b.rows[n.bundle.Name] = *n, row
	}
}

func sameVersion(a, b graph.Bundle) bool {
	return a.Version.Compare(b.Version) == 0 && slices.Equal(a.Version.Semver.Build, b.Version.Semver.Build)
}

// follow asks the chain what becomes of a cluster on each node.
func (b *builder) follow() {
	for _, name := range b.chain.Heads() {
		b.nodes[b.rows[name]].marks |= head
	}
	for _, cycle := range b.chain.Cycles() {
		for _, name := range cycle {
			b.nodes[b.rows[name]].marks |= inCycle
		}
	}
	from := make([][]link, len(b.nodes))
	for row := range b.nodes {
		n := &b.nodes[row]
		n.fate = b.chain.Fate(n.bundle).Outcome
		// No range can be said to hold a bundle whose version is unknown.
		if hop, ok := b.chain.Next(n.bundle); ok && n.marks.has(versionless) && hop.Via == graph.SkipRange {
			n.fate = ""
		} else if ok {
			n.next, n.via = b.rows[hop.To.Name], hop.Via
			from[n.next] = append(from[n.next], link{row, hop.Via})
			n.marks.set(downgraded, !n.marks.has(versionless) && hop.To.Version.Compare(n.bundle.Version) < 0)
		}
		n.marks.set(stranded, n.fate == graph.Stuck)
		n.marks.set(loops, n.fate == graph.Loop)
		n.marks.set(deprecated, n.bundle.Deprecated)
		n.marks.set(prohibited, n.bundle.Prohibited)
		if !n.marks.has(outside) {
			n.marks.set(skipped, b.chain.SkippedBy(n.bundle.Name) != nil)
			n.marks.set(offChain, b.problem == "" && !n.marks.has(skipped) && !b.chain.OnChain(n.bundle.Name))
		}
	}
	for to, links := range from {
		if links != nil {
			b.taken = append(b.taken, arrow{links, to})
		}
	}
}

// declare finds the edges that OLM does not take.
func (b *builder) declare() {
	ranges := 0
	for _, e := range b.chain.Entries() {
		if e.SkipRange != "" {
			ranges++
		}
	}
	for to := range b.nodes {
		e, ok := b.chain.Entry(b.nodes[to].bundle.Name)
		if !ok {
			continue
		}
		a := arrow{to: to}
		add := func(row int, via graph.Edge) {
			n := &b.nodes[row]
			if row != to && n.next != to && (n.unused == nil || n.unused[len(n.unused)-1].row != to) {
				n.unused, a.from = append(n.unused, link{to, via}), append(a.from, link{row, via})
			}
		}
		if row, ok := b.rows[e.Replaces]; ok && e.Replaces != "" {
			add(row, graph.Replaces)
		}
		for _, name := range e.Skips {
			if row, ok := b.rows[name]; ok {
				add(row, graph.Skips)
			}
		}
		if r := b.chain.Range(e.Name); ranges <= mostRanges && !r.Empty() {
			for row := range b.nodes {
				if n := &b.nodes[row]; !n.marks.has(versionless) && r.Contains(n.bundle.Version) {
					add(row, graph.SkipRange)
				}
			}
		}
		if a.from != nil {
			slices.SortFunc(a.from, func(k, l link) int { return k.row - l.row })
			b.declared = append(b.declared, a)
		}
	}
}
