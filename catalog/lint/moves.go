package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// release is a bundle with its text.
type release struct {
	graph.Bundle
	text *catalog.Bundle
}

// move is an upgrade that OLM v0 really makes.
type move struct {
	from    release
	channel *channel
	via     graph.Edge
}

// arrival is every move to one bundle, one for each origin, oldest first.
type arrival struct {
	to    release
	moves []move
}

// findMoves follows one hop up from each entry, from each published entry that
// is gone, and from each channel's head into the other channels.
func (p *pass) findMoves() []arrival {
	byTarget := map[string]map[string]move{}
	try := func(c *channel, owner *pass, name string) {
		from, known := owner.versions[name]
		if !known {
			return
		}
		hop, moves := c.chain.Next(from)
		if _, toKnown := p.versions[hop.To.Name]; !moves || !toKnown || hop.To.Compare(from) < 0 {
			return
		}
		if byTarget[hop.To.Name] == nil {
			byTarget[hop.To.Name] = map[string]move{}
		}
		if _, seen := byTarget[hop.To.Name][name]; !seen {
			byTarget[hop.To.Name][name] = move{release{from, owner.bundles[name]}, c, hop.Via}
		}
	}
	for c, e := range p.entries() {
		try(c, p, e.Name)
	}
	heads, seen := map[*graph.Chain][]string{}, map[string]bool{}
	for _, c := range p.channels {
		if head, ok := c.chain.Head(); ok && !seen[head.Name] {
			seen[head.Name] = true
			for _, near := range p.graph.ChainsNear(head) {
				heads[near] = append(heads[near], head.Name)
			}
		}
	}
	for _, c := range p.channels {
		for _, head := range heads[c.chain] {
			try(c, p, head)
		}
		if p.published != nil {
			for _, b := range c.departed() {
				try(c, p.published, b.Name)
			}
		}
	}
	var all []arrival
	for _, to := range p.graph.Bundles() {
		if moves := byTarget[to.Name]; moves != nil {
			sorted := slices.SortedFunc(maps.Values(moves), func(a, b move) int { return a.from.Compare(b.from.Bundle) })
			all = append(all, arrival{release{to, p.bundles[to.Name]}, sorted})
		}
	}
	return all
}

// finding begins a finding about the last of some moves, at its edge. The rest
// of the message says what that upgrade does.
func (a arrival) finding(moves []move) finding.Finding {
	m := moves[len(moves)-1]
	return finding.Finding{
		Position: m.channel.byName[a.to.Name].EdgePos(m.via, m.from.Name), Channel: m.channel.Name, Bundle: a.to.Name,
		Message: fmt.Sprintf("the upgrade from %s to %s", m.from.Name, a.to.Name),
	}
}

// alsoFrom returns a sentence, after a space, that names further origins.
func alsoFrom(moves []move) string {
	if len(moves) == 0 {
		return ""
	}
	names := make([]string, len(moves))
	for i, m := range slices.Backward(moves) {
		names[len(moves)-1-i] = m.from.Name
	}
	return fmt.Sprintf(" OLM also makes this hop from %s.", printable.List(names))
}
