package graph

import (
	"slices"

	"github.com/blang/semver/v4"
)

// span is the range of a bridge, lifted off its entry while channels change.
type span struct {
	Membership
	from, to cut
	// written is the entry's whole skipRange, and lines are the minor lines
	// that the package had.
	written string
	lines   map[line]bool
}

// newBridges returns the bridges and dead ends that are due to the draft.
func (d *Draft) newBridges() ([]Bridge, []Membership) {
	bridges, deadEnds := d.graph().Bridges()
	if d.published != nil {
		return bridges, deadEnds
	}
	lacked, wereDead := d.original.Bridges()
	bridges = slices.DeleteFunc(bridges, func(b Bridge) bool {
		return slices.ContainsFunc(lacked, func(old Bridge) bool { return old.From.Channel == b.From.Channel && old.To.Channel == b.To.Channel })
	})
	return bridges, slices.DeleteFunc(deadEnds, func(m Membership) bool { return slices.Contains(wereDead, m) })
}

// within returns the bundles between two cuts.
func (g *Graph) within(from, to cut) []Bundle {
	at := func(c cut) int {
		i, _ := slices.BinarySearchFunc(g.bundles, c, func(b Bundle, c cut) int {
			if below(b.Version.Semver).compare(c) < 0 {
				return -1
			}
			return 1
		})
		return i
	}
	start := at(from)
	return g.bundles[start:max(start, at(to))]
}

// liftBridges takes the bridges off the entries. A bridge is a stretch of a
// skipRange that Bridges could have made, and that neither the CSV declares nor
// a skipped entry has handed on.
func (d *Draft) liftBridges() []span {
	g, lines := d.graph(), map[line]bool{}
	for _, b := range g.bundles {
		lines[b.Version.line()] = lines[b.Version.line()] || !b.Version.Prerelease()
	}
	var spans []span
	for _, channel := range d.channels {
		c := g.Chain(channel.Name)
		for i := range channel.Entries {
			e := &channel.Entries[i]
			held := c.Range(e.Name)
			if held.Empty() || !c.OnChain(e.Name) {
				continue
			}
			csv, known := d.declared(e.Name)
			if !known {
				continue
			}
			own, _ := ParseRange(csv.SkipRange) // a bad range holds nothing
			for _, name := range e.Skips {
				if handed := c.Range(name); !handed.Empty() {
					own = own.Union(handed)
				}
			}
			rest, had := held, len(spans)
			for ends := range slices.Chunk(held.Without(own).edges, 2) {
				if len(ends) == 2 && c.couldBridge(ends[0], ends[1], c.bundle(e.Name)) {
					spans = append(spans, span{Membership{e.Name, c.Name}, ends[0], ends[1], e.SkipRange, lines})
					rest = rest.Without(Range{ends})
				}
			}
			if text, ok := rest.text(); !ok {
				spans = spans[:had]
			} else if len(spans) > had {
				e.SkipRange = text
			}
		}
	}
	return spans
}

// couldBridge reports whether the versions between two cuts are those of a
// bridge to target: bundles of other channels, from one minor line.
func (c *Chain) couldBridge(from, to cut, target Bundle) bool {
	held, own := c.graph.within(from, to), Version{Semver: from.at}.line()
	if len(held) == 0 || from.compare(lowest) == 0 || to.compare(below(target.Version.Semver)) > 0 {
		return false
	}
	return !slices.ContainsFunc(held, func(b Bundle) bool {
		l := b.Version.line()
		return c.OnChain(b.Name) || l != own && l != target.Version.line() && !b.Version.Prerelease()
	})
}

// layBridges puts lifted bridges back, in the shape that Bridges now allows:
// around the entries that have joined the chain, and not over a new minor line.
// A bridge from what is no longer the end of a channel stays, as clusters may
// count on it.
func (d *Draft) layBridges(spans []span) {
	if len(spans) == 0 {
		return
	}
	dir := d.directory()
	tracks := map[string]*track{}
	for _, t := range d.openAll(dir) {
		tracks[t.channel.Name] = t
	}
	for _, s := range spans {
		t := tracks[s.Channel]
		if t == nil {
			continue
		}
		// A bridge up to a patch that is now skipped goes on to its skipper.
		if was := t.find(s.Bundle); !t.onChain[was.Name] && s.to.compare(below(was.Version.Semver)) == 0 {
			if heir, ok := t.heirOfSkipped(was); ok && supersedes(heir, was) && !heir.Version.Prerelease() {
				s.to = below(heir.Version.Semver)
			}
		}
		from := s.from
		for _, b := range dir.within(s.from, s.to) {
			if t.onChain[b.Name] {
				t.lay(s, from, below(b.Version.Semver))
				from = above(b.Version.Semver)
			}
		}
		t.lay(s, from, s.to)
	}
	for _, s := range spans {
		if t := tracks[s.Channel]; t != nil && t.entry(s.Bundle) != nil {
			t.entry(s.Bundle).respell(s.written)
		}
	}
}

// respell writes the skipRange as given, if that means the same.
func (e *Entry) respell(text string) {
	a, _ := ParseRange(e.SkipRange) // a bad range holds nothing
	b, err := ParseRange(text)
	if err == nil && a.Without(b).Empty() && b.Without(a).Empty() {
		e.SkipRange = text
	}
}

// lay gives one stretch of a bridge to the first release above it.
func (t *track) lay(s span, from, to cut) {
	target, ok := t.find(s.Bundle), true
	if !t.onChain[target.Name] {
		target, ok = t.heirOfSkipped(target)
	}
	if !ok {
		return
	}
	for _, b := range t.chain[t.above(Bundle{Version: Version{Semver: from.next()}}):] {
		if b.Compare(target) >= 0 {
			break
		}
		if !b.Version.Prerelease() && !b.Prohibited && below(b.Version.Semver).compare(to) >= 0 {
			target = b
			break
		}
	}
	for _, b := range t.within(from, below(target.Version.Semver)) {
		if l := b.Version.line(); !b.Version.Prerelease() && !s.lines[l] && l != target.Version.line() && l != (Version{Semver: from.at}).line() {
			from = below(semver.Version{Major: l.major, Minor: l.minor})
		}
	}
	r := between(from, to)
	used := from.compare(s.from) == 0 && to.compare(s.to) == 0 || len(t.within(from, to)) > 0
	if used && !r.Empty() {
		t.entry(target.Name).widen(r)
	}
}
