package graph

import "slices"

// Keep carries into freshly linked channels what published ones have beyond
// them: ways in for bundles that are not listed, ranges, bridges and skips. It
// passes over the names of published entries that the draft lacks, so that a
// check finds them missing. After it, Finish adds every bridge that is lacking.
func (d *Draft) Keep(published *Graph) {
	d.published = published
	old := published.Draft(d.options)
	spans := old.liftBridges()
	dir := d.directory()
	for _, channel := range old.channels {
		was := published.Chain(channel.Name)
		if dir.Chain(channel.Name) == nil || dir.Chain(channel.Name).err != nil {
			continue
		}
		t := d.open(dir, channel.Name)
		// The skips of that mode must go when the mode does.
		generated := was.skipsPatches()
		for _, e := range channel.Entries {
			if !was.OnChain(e.Name) {
				continue
			}
			b := was.bundle(e.Name)
			t.keepSkips(b, slices.DeleteFunc(slices.Clone(e.Skips), func(name string) bool {
				_, listed := was.Entry(name)
				return !listed || generated && supersedes(b, was.bundle(name))
			}), d.options.Mode == SemverSkipPatch)
			t.keepWaysIn(b, e, was)
		}
		t.close()
	}
	d.layBridges(spans)
}

// skipsPatches reports whether the channel looks linked by SemverSkipPatch.
func (c *Chain) skipsPatches() bool {
	for rank := 1; rank < len(c.order); rank++ {
		if supersedes(c.bundle(c.entries[c.order[rank-1]].Name), c.bundle(c.entries[c.order[rank]].Name)) {
			return false
		}
	}
	return !slices.ContainsFunc(c.entries, func(e Entry) bool {
		_, listed := c.byName[e.Replaces]
		return listed && !c.OnChain(e.Name)
	})
}

// keepSkips has b skip older entries as it did.
func (t *track) keepSkips(b Bundle, names []string, bare bool) {
	names = slices.DeleteFunc(names, func(name string) bool { return t.entry(name) == nil || t.newer(name, b) })
	if t.entry(b.Name) == nil || len(names) == 0 {
		return
	}
	heir, ok := t.heirOfSkipped(b)
	if !ok {
		return
	}
	t.gained[heir.Name] = append(t.gained[heir.Name], names...)
	if slices.ContainsFunc(names, func(name string) bool { return t.onChain[name] }) {
		if e := t.entry(heir.Name); slices.Contains(names, e.Replaces) {
			e.Replaces = ""
		}
		t.close()
		t.rechain(heir, false, bare)
	}
}

// keepWaysIn hands on the range of a published entry, and the names that its
// channel lists neither then nor now.
func (t *track) keepWaysIn(b Bundle, e Entry, was *Chain) {
	names := slices.DeleteFunc(append(slices.Clone(e.Skips), e.Replaces), func(name string) bool {
		_, listed := was.Entry(name)
		return listed || name == "" || t.entry(name) != nil
	})
	if len(names) == 0 && e.SkipRange == "" {
		return
	}
	if heir, ok := t.heirOfSkipped(b); ok {
		t.inherit(heir, Entry{Skips: names, SkipRange: e.SkipRange})
	}
}

// keepWording restores each published entry that says the same to clusters as
// its new one, so that a rebuild does not reword what an edit wrote.
func (d *Draft) keepWording() {
	g := d.graph()
	for _, channel := range d.channels {
		was, now := d.published.Chain(channel.Name), g.Chain(channel.Name)
		if was == nil || was.err != nil || now.err != nil {
			continue
		}
		for i, e := range channel.Entries {
			old, listed := was.Entry(e.Name)
			if !listed || was.OnChain(e.Name) != now.OnChain(e.Name) || slices.ContainsFunc(old.Skips, now.OnChain) {
				continue
			}
			if now.OnChain(e.Name) && sameEdges(old, e, now) || !now.OnChain(e.Name) && now.inert(old) && now.inert(e) {
				channel.Entries[i] = old
			}
		}
	}
}

func sameEdges(a, b Entry, c *Chain) bool {
	names := func(e Entry) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(e.Skips), e.Replaces, ""))))
	}
	_, aListed := c.Entry(a.Replaces)
	_, bListed := c.Entry(b.Replaces)
	b.respell(a.SkipRange)
	return (a.Replaces == b.Replaces || !aListed && !bListed) && a.SkipRange == b.SkipRange && slices.Equal(names(a), names(b))
}

// inert reports whether the channel would be the same without the edges of an
// entry that is off its chain.
func (c *Chain) inert(e Entry) bool {
	for _, skipper := range c.skippedBy[e.Name] {
		if other, _ := c.Entry(skipper); other.Replaces == e.Name {
			return false // the walk passes through it
		}
	}
	return !slices.ContainsFunc(append(slices.Clip(e.Skips), e.Replaces), func(name string) bool {
		_, listed := c.Entry(name)
		return listed && (name == c.heads[0] || !c.OnChain(name) && !slices.ContainsFunc(c.skippedBy[name], c.OnChain))
	})
}
