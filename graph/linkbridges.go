package graph

import (
	"slices"

	"github.com/blang/semver/v4"
)

// A catalog does not say which part of a skipRange is a bridge. So before a draft
// inserts a bundle it removes whatever looks like one, and afterwards it restores
// that in the shape which now fits. When 1.1.0 joins in a channel of its own:
//
//	before   1.0.0 ------------------------------------------> 1.2.0 (>=1.0.0 <1.2.0)
//	after    1.0.0 -> 1.1.0 (>=1.0.0 <1.1.0) ----------------> 1.2.0 (>=1.1.0 <1.2.0)

// removedBridge is a bridge that is off its entry while channels change.
type removedBridge struct {
	// Membership is the entry that it led to.
	Membership
	// from and to bound the versions that it held.
	from, to cut
	// written is the entry's whole skipRange as it was.
	written string
	// released holds the minor lines in which the package then had a release.
	released map[line]bool
}

// newBridges returns the bridges that the draft's changes call for, and the dead
// ends that they make. After Keep, it returns all that there are.
func (d *Draft) newBridges() ([]Bridge, []Membership) {
	bridges, deadEnds := d.graph().Bridges()
	if d.published != nil {
		return bridges, deadEnds
	}
	lacked, wereDead := d.original.Bridges()
	unbridged, dead := map[[2]string]bool{}, map[Membership]bool{}
	for _, b := range lacked {
		unbridged[[2]string{b.From.Channel, b.To.Channel}] = true
	}
	for _, m := range wereDead {
		dead[m] = true
	}
	bridges = slices.DeleteFunc(bridges, func(b Bridge) bool { return unbridged[[2]string{b.From.Channel, b.To.Channel}] })
	return bridges, slices.DeleteFunc(deadEnds, func(m Membership) bool { return dead[m] })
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

// removeBridges takes the bridges off the entries. A bridge is an interval of a
// skipRange that Bridges could have made, and that neither the CSV declares nor
// a skipped entry has handed over.
func (d *Draft) removeBridges() []removedBridge {
	g, released := d.graph(), map[line]bool{}
	for _, b := range g.bundles {
		released[b.Version.line()] = released[b.Version.line()] || !b.Version.Prerelease()
	}
	var removed []removedBridge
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
			var found []removedBridge
			rest := held
			for ends := range slices.Chunk(held.Without(own).edges, 2) {
				if len(ends) == 2 && c.couldBridge(ends[0], ends[1], c.bundle(e.Name)) {
					found = append(found, removedBridge{Membership{e.Name, c.Name}, ends[0], ends[1], e.SkipRange, released})
					rest = rest.Without(Range{ends})
				}
			}
			if text, ok := rest.text(); ok && len(found) > 0 {
				e.SkipRange = text
				removed = append(removed, found...)
			}
		}
	}
	return removed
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
		inThirdLine := l != own && l != target.Version.line() && !b.Version.Prerelease()
		return c.OnChain(b.Name) || inThirdLine
	})
}

// restoreBridges puts removed bridges back, in the shape that Bridges now allows:
// around the entries that have joined the chain, and not over a new minor line.
// A bridge from what is no longer the end of a channel stays, as clusters may
// count on it.
func (d *Draft) restoreBridges(bridges []removedBridge) {
	if len(bridges) == 0 {
		return
	}
	d.change(func(_ directory, channels map[string]*channelDraft) {
		for _, b := range bridges {
			if c := channels[b.Channel]; c != nil {
				c.restoreBridge(b)
			}
		}
		for _, b := range bridges {
			if c := channels[b.Channel]; c != nil && c.lists(b.Bundle) {
				c.entry(b.Bundle).respell(b.written)
			}
		}
	})
}

// respell writes the skipRange as given, if that means the same.
func (e *Entry) respell(text string) {
	a, _ := ParseRange(e.SkipRange) // a bad range holds nothing
	b, err := ParseRange(text)
	if err == nil && a.Without(b).Empty() && b.Without(a).Empty() {
		e.SkipRange = text
	}
}

// restoreBridge splits a bridge at each entry on the chain that it would hold, and
// restores the parts.
func (c *channelDraft) restoreBridge(bridge removedBridge) {
	was := c.find(bridge.Bundle)
	target, ok := c.successor(was)
	if !ok {
		return
	}
	// A bridge that ended just below a patch goes on to the patch that now skips it.
	if bridge.to.compare(below(was.Version.Semver)) == 0 && supersedes(target, was) && !target.Version.Prerelease() {
		bridge.to = below(target.Version.Semver)
	}
	from := bridge.from
	for _, b := range c.within(bridge.from, bridge.to) {
		if c.onChain[b.Name] {
			c.restorePart(bridge, from, below(b.Version.Semver), target)
			from = above(b.Version.Semver)
		}
	}
	c.restorePart(bridge, from, bridge.to, target)
}

// restorePart gives the versions between two cuts to the first release above them
// on the chain, or to target if that comes sooner.
func (c *channelDraft) restorePart(bridge removedBridge, from, to cut, target Bundle) {
	for _, b := range c.chain[c.above(Bundle{Version: Version{Semver: from.next()}}):] {
		if b.Compare(target) >= 0 {
			break
		}
		if !b.Version.Prerelease() && !b.Prohibited && below(b.Version.Semver).compare(to) >= 0 {
			target = b
			break
		}
	}
	// The part must not lead over a minor line that has had its first release.
	for _, b := range c.within(from, below(target.Version.Semver)) {
		l := b.Version.line()
		isNew := !b.Version.Prerelease() && !bridge.released[l]
		if isNew && l != target.Version.line() && l != (Version{Semver: from.at}).line() {
			from = below(semver.Version{Major: l.major, Minor: l.minor})
		}
	}
	whole := from.compare(bridge.from) == 0 && to.compare(bridge.to) == 0
	if r := between(from, to); !r.Empty() && (whole || len(c.within(from, to)) > 0) {
		c.entry(target.Name).widen(r)
	}
}
