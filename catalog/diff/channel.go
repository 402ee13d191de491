package diff

import (
	"cmp"
	"slices"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/graph"
)

// Channel is what differs in one channel.
type Channel struct {
	Name   string `json:"name"`
	Change Change `json:"change"`
	// Head is given even if it stays. A channel that OLM cannot resolve has none.
	Head Swap `json:"head,omitzero"`
	// Problem says why OLM cannot resolve the channel as it now is.
	Problem string `json:"problem,omitempty"`
	// Entries count as changed if their edges do.
	Entries Names `json:"entries,omitzero"`
	// Moves are in the order of their kinds. A new channel has no subscribers
	// yet, and so none.
	Moves []Move `json:"moves,omitempty"`
}

// Kind says how the course of a cluster differs.
type Kind string

// The kinds of Move, the most pressing first.
const (
	// Starts is a cluster that was at rest and now has an upgrade, which OLM
	// installs unattended unless approval is manual.
	Starts Kind = "starts"
	// Stops is a cluster that now has no upgrade.
	Stops Kind = "stops"
	// Rerouted is a cluster whose next upgrade is another one.
	Rerouted Kind = "rerouted"
	// NewEnd is a cluster whose next upgrade is the same, but not its last.
	NewEnd Kind = "onward"
)

var kinds = []Kind{Starts, Stops, Rerouted, NewEnd}

// Move is a group of installed bundles whose course changes in the same way.
type Move struct {
	Kind Kind `json:"kind"`
	// From lists the installed bundles, oldest first.
	From []string `json:"from"`
	Old  Course   `json:"old"`
	New  Course   `json:"new"`
	// Downgrade is true if New.Next has a lower version than they have.
	Downgrade bool `json:"downgrade,omitempty"`
}

// Course is where a channel takes a cluster.
type Course struct {
	// Next is the first upgrade. It is given only where the two courses differ
	// in it, and for a cluster that stops only if all in the group share it.
	Next string `json:"next,omitempty"`
	// End is the bundle on which the upgrades end; it is empty if there are none.
	End     string        `json:"end,omitempty"`
	Outcome graph.Outcome `json:"outcome"`
}

// comparison is a package with the routes through it, before and after.
type comparison struct {
	*Package
	before, after *route.Map
}

func (p comparison) channel(name string) (Channel, bool) {
	before, after := p.Old.Chain(name), p.New.Chain(name)
	c := Channel{Name: name, Change: changeOf(before != nil, after != nil), Head: Swap{head(before), head(after)}}
	if after != nil && after.Err() != nil {
		c.Problem = after.Err().Error()
	}
	entryName := func(e graph.Entry) string { return e.Name }
	c.Entries = compare(index(entries(before), entryName), index(entries(after), entryName), sameEdges, p.byAge)
	if before != nil {
		c.Moves = p.moves(name, p.subscribers(before.Entries(), entries(after)))
	}
	return c, c.Change != Changed || !c.Entries.empty() || c.Moves != nil
}

func head(c *graph.Chain) string {
	if c == nil {
		return ""
	}
	b, _ := c.Head()
	return b.Name
}

func entries(c *graph.Chain) []graph.Entry {
	if c == nil {
		return nil
	}
	return c.Entries()
}

func sameEdges(a, b graph.Entry) bool {
	return a.Replaces == b.Replaces && a.SkipRange == b.SkipRange &&
		slices.Equal(slices.Sorted(slices.Values(a.Skips)), slices.Sorted(slices.Values(b.Skips)))
}

// noChannel returns the package's NoChannel, once its Channels are known.
func (p comparison) noChannel() []Move {
	type upgrade struct{ from, to string } // to is empty for a cluster that stops
	told := map[upgrade]bool{}
	for _, c := range p.Channels {
		for _, m := range c.Moves {
			if m.Kind != Starts && m.Kind != Stops {
				continue
			}
			for _, name := range m.From {
				told[upgrade{name, m.New.Next}] = true
			}
		}
	}
	news := slices.DeleteFunc(p.subscribers(allEntries(p.Old), allEntries(p.New)), func(b graph.Bundle) bool {
		_, moved := p.before.Next(b, "")
		hop, moves := p.after.Next(b, "")
		return moved == moves || told[upgrade{b.Name, hop.To.Name}]
	})
	return p.moves("", news)
}

func allEntries(g *graph.Graph) []graph.Entry {
	var all []graph.Entry
	for _, c := range g.Chains() {
		all = append(all, c.Entries()...)
	}
	return all
}

// subscribers returns what a cluster may be running, oldest first: the old
// entries, and whatever else an edge names, as that is all that is left of a
// pruned or withdrawn bundle. A bundle that is only now being added runs nowhere.
func (p *Package) subscribers(before, after []graph.Entry) []graph.Bundle {
	var bundles []graph.Bundle
	met := map[string]bool{}
	add := func(name string, entry bool) {
		if name == "" || met[name] {
			return
		}
		met[name] = true
		if b, known := p.installed(name); known || entry {
			bundles = append(bundles, b)
		}
	}
	addNamedBy := func(entries []graph.Entry) {
		for _, e := range entries {
			add(e.Replaces, false)
			for _, name := range e.Skips {
				add(name, false)
			}
		}
	}
	for _, e := range before {
		add(e.Name, true)
	}
	addNamedBy(before)
	for _, name := range p.Bundles.Added {
		met[name] = true
	}
	for _, e := range after {
		met[e.Name] = true
	}
	addNamedBy(after)
	slices.SortFunc(bundles, graph.Bundle.Compare)
	return bundles
}

func course(m *route.Map, installed graph.Bundle, channel string) (_ Course, downgrade bool) {
	fate := m.Fate(installed, channel)
	hop, ok := m.Next(installed, channel)
	if !ok {
		return Course{Outcome: fate.Outcome}, false
	}
	return Course{hop.To.Name, fate.End.Name, fate.Outcome}, hop.To.Version.Compare(installed.Version) < 0
}

// moves groups the subscribers of a channel by how their courses differ.
func (p comparison) moves(channel string, subscribers []graph.Bundle) []Move {
	type key struct {
		kind      Kind
		old, new  Course
		downgrade bool
	}
	var moves []Move
	groups := map[key]int{}
	for _, b := range subscribers {
		var k key
		k.old, _ = course(p.before, b, channel)
		k.new, k.downgrade = course(p.after, b, channel)
		was := k.old
		switch {
		case k.old == k.new:
			continue
		case k.new.Next == "":
			k.kind, k.old.Next = Stops, ""
		case k.old.Next == "":
			k.kind = Starts
		case k.old.Next != k.new.Next:
			k.kind = Rerouted
		default:
			k.kind, k.old.Next, k.new.Next, k.downgrade = NewEnd, "", "", false
			was = k.old
		}
		i, ok := groups[k]
		if !ok {
			i, groups[k] = len(moves), len(moves)
			moves = append(moves, Move{Kind: k.kind, Old: was, New: k.new, Downgrade: k.downgrade})
		} else if moves[i].Old != was {
			moves[i].Old.Next = ""
		}
		moves[i].From = append(moves[i].From, b.Name)
	}
	slices.SortStableFunc(moves, func(a, b Move) int { return cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)) })
	return moves
}
