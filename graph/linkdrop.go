package graph

import (
	"maps"
	"slices"
)

// Withdraw takes bundles out of the package. Each one's name, and every name
// and range that its entries carried, go to the next entry that OLM v0 can
// choose. What has no such entry waits for one, see Finish. A channel that
// loses all its entries goes too.
func (d *Draft) Withdraw(names ...string) {
	if len(names) > 0 {
		d.withdrawn = append(d.withdrawn, d.drop(names)...)
	}
}

// Prune is Withdraw for old bundles, of which no record is kept: what a channel
// cannot take over goes at once to the nearest newer bundle in any channel.
func (d *Draft) Prune(names ...string) {
	if len(names) == 0 {
		return
	}
	dropped := d.drop(names)
	d.change(func(dir directory, channels map[string]*channelDraft) {
		for _, r := range dropped {
			if len(r.Skips) == 0 && r.SkipRange == "" {
				continue
			}
			to, found := dir.nextInstallable(r.Bundle, r.Version.Prerelease())
			if !found {
				to, found = dir.nextInstallable(r.Bundle, true)
			}
			if found {
				handAcross(channels, to, r.Bundle, r.entry())
			}
		}
	})
}

// nextInstallable returns the oldest bundle above b that OLM v0 can choose in
// some channel. It passes over prereleases unless they are asked for.
func (g *Graph) nextInstallable(b Bundle, prereleases bool) (Bundle, bool) {
	at, _ := slices.BinarySearchFunc(g.bundles, b, Bundle.Compare)
	for _, next := range g.bundles[at:] {
		if next.Name != b.Name && (prereleases || !next.Version.Prerelease()) && g.installable(next) {
			return next, true
		}
	}
	return Bundle{}, false
}

// handAcross gives a missing bundle's edges to another bundle, in each channel
// that has that one on its chain.
func handAcross(channels map[string]*channelDraft, to, missing Bundle, edges Entry) {
	for _, c := range channels {
		if c.onChain[to.Name] {
			c.take(c.handOverTo(to, missing, edges))
		}
	}
}

// drop removes the bundles and returns them, oldest first. Each has the channels
// that it was in, and the edges that nobody took over, its own name among them.
func (d *Draft) drop(names []string) []Release {
	gone := map[string]*Release{}
	d.change(func(dir directory, channels map[string]*channelDraft) {
		for _, name := range names {
			if b, ok := dir.Bundle(name); ok {
				gone[name] = &Release{Bundle: b}
			}
		}
		for _, c := range d.channels {
			channels[c.Name].drop(gone, d.options.Mode == SemverSkipPatch)
		}
	})
	d.channels = slices.DeleteFunc(d.channels, func(c Channel) bool { return len(c.Entries) == 0 })
	d.bundles = slices.DeleteFunc(d.bundles, func(b Bundle) bool { return gone[b.Name] != nil })
	var all []Release
	for _, r := range slices.SortedFunc(maps.Values(gone), func(a, b *Release) int { return a.Compare(b.Bundle) }) {
		all = append(all, *r)
	}
	return all
}

// drop takes the gone bundles out of the channel, and adds to each of them the
// channel's name and the edges that it cannot hand over.
func (c *channelDraft) drop(gone map[string]*Release, skipPatches bool) {
	var dropped []Entry
	for _, e := range c.channel.Entries {
		if r := gone[e.Name]; r != nil {
			dropped = append(dropped, e)
			r.Channels = append(r.Channels, c.channel.Name)
		}
	}
	if len(dropped) == 0 {
		return
	}
	was, old := c.Chain(c.channel.Name), c.chain
	wasOnChain := c.onChain
	c.channel.Entries = slices.DeleteFunc(c.channel.Entries, func(e Entry) bool { return gone[e.Name] != nil })
	c.reindex()
	c.setChain(slices.DeleteFunc(slices.Clone(old), func(b Bundle) bool { return gone[b.Name] != nil }))
	headGone := len(old) > 0 && gone[old[len(old)-1].Name] != nil
	skippedAgain := c.revive(headGone, gone, skipPatches)

	for i := range c.channel.Entries {
		e := &c.channel.Entries[i]
		if gone[e.Replaces] == nil {
			continue
		}
		e.Replaces = ""
		if !c.onChain[e.Name] {
			e.Replaces = c.predecessor(c.find(e.Name))
		}
	}
	c.linkChain(old)

	for _, e := range dropped {
		r := gone[e.Name]
		e.Skips = slices.DeleteFunc(slices.Clone(e.Skips), func(name string) bool { return skippedAgain[name] })
		if hop, moved := was.Next(r.Bundle); !wasOnChain[e.Name] && moved && gone[hop.To.Name] == nil {
			// OLM v0 ignored this entry's edges. Only the entries that it skips
			// matter, as each would be a second head if nothing named it.
			e.SkipRange = ""
			e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return !c.lists(name) })
		}
		e.Skips = append(e.Skips, e.Name)
		h := c.handOver(r.Bundle, e)
		c.take(h)
		r.wait(h.left)
	}
}

// wait adds to a withdrawn release the edges that nobody could take over.
func (r *Release) wait(left Entry) {
	e := Entry{SkipRange: r.SkipRange}
	if held, err := ParseRange(left.SkipRange); err == nil {
		e.widen(held)
	}
	r.Skips, r.SkipRange = sortedSet(slices.Concat(r.Skips, left.Skips)), e.SkipRange
}

// revive puts skipped entries back on the chain. If the head is gone, that is the
// newest entry, which would else be a second head. With skipPatches it is also the
// newest patch left of a minor line whose newest is gone, and that patch goes on to
// skip the rest of its line. The result holds the names that are skipped anew.
func (c *channelDraft) revive(headGone bool, gone map[string]*Release, skipPatches bool) map[string]bool {
	listed := slices.DeleteFunc(slices.Clone(c.bundles), func(b Bundle) bool { return !c.lists(b.Name) })
	chain, skipped := slices.Clone(c.chain), map[string]bool{}
	for i, b := range slices.Backward(listed) {
		isNewest := i == len(listed)-1
		returns := isNewest && headGone
		if skipPatches && !isNewest && !supersedes(listed[i+1], b) {
			hop, _ := c.Chain(c.channel.Name).Next(b)
			returns = gone[hop.To.Name] != nil && supersedes(hop.To, b)
		}
		if !returns || c.onChain[b.Name] {
			continue
		}
		chain = slices.Insert(chain, c.above(b), b)
		for j := range c.channel.Entries {
			e := &c.channel.Entries[j]
			c.unskip(e, b.Name)
			if e.Replaces == b.Name {
				e.Replaces = ""
			}
		}
		for _, older := range listed[:i] {
			if skipPatches && !c.onChain[older.Name] && supersedes(b, older) {
				c.skip(b.Name, older.Name)
				skipped[older.Name] = true
			}
		}
	}
	c.setChain(chain)
	return skipped
}

// pickUpWithdrawn has the successors of each withdrawn release skip it and take
// over the edges that it left. Once each of its channels has a successor, no edge
// waits any more.
func (d *Draft) pickUpWithdrawn() {
	if len(d.withdrawn) == 0 {
		return
	}
	d.change(func(_ directory, channels map[string]*channelDraft) {
		for i := range d.withdrawn {
			w, waits := &d.withdrawn[i], false
			w.Skips = without(slices.Clone(w.Skips), w.Name)
			for _, name := range w.Channels {
				if c := channels[name]; c == nil || !c.pickUp(*w) {
					waits = true
				}
			}
			if !waits {
				w.Skips, w.SkipRange = nil, ""
			}
		}
	})
}

// pickUp hands over what a withdrawn release left, and reports whether the
// channel has a successor to it.
func (c *channelDraft) pickUp(w Release) bool {
	h := c.handOver(w.Bundle, Entry{Skips: w.Skips, SkipRange: w.SkipRange})
	if c.lists(w.Name) {
		return !h.waits
	}
	c.take(h)
	if !h.waits && !slices.ContainsFunc(c.skippers[w.Name], func(name string) bool { return c.onChain[name] }) {
		if e := c.entry(h.to.Name); e.Replaces == w.Name {
			e.Replaces = ""
		}
		c.skip(h.to.Name, w.Name)
	}
	return !h.waits
}

// bridgeWithdrawn looks at each withdrawn release, and each name that waits with
// it. Where no channel leads on from one, the next installable bundle skips it.
func (d *Draft) bridgeWithdrawn() {
	if len(d.withdrawn) == 0 {
		return
	}
	d.change(func(dir directory, channels map[string]*channelDraft) {
		for _, w := range d.withdrawn {
			for _, name := range append([]string{w.Name}, w.Skips...) {
				b := dir.find(name)
				if _, present := dir.Bundle(name); present || dir.leadsOn(b) {
					continue
				}
				if to, found := dir.nextInstallable(b, b.Version.Prerelease()); found {
					handAcross(channels, to, b, Entry{Skips: []string{name}})
				}
			}
		}
	})
}
