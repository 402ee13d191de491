package graph

import "slices"

// Keep carries into freshly linked channels what published ones have beyond
// them: skips, ranges, bridges, and edges from bundles that are not listed. It
// passes over the names of published entries that the draft lacks, so that a
// check finds them missing. After it, Finish adds every bridge that is lacking.
func (d *Draft) Keep(published *Graph) {
	d.published = published
	old := published.Draft(d.options)
	bridges := old.removeBridges()
	d.change(func(dir directory, channels map[string]*channelDraft) {
		for _, channel := range old.channels {
			if now := dir.Chain(channel.Name); now != nil && now.err == nil {
				channels[channel.Name].keep(channel.Entries, published.Chain(channel.Name), d.options.Mode == SemverSkipPatch)
			}
		}
	})
	d.restoreBridges(bridges)
}

// keep carries over the edges of entries, which are those of was without bridges.
func (c *channelDraft) keep(entries []Entry, was *Chain, skipPatches bool) {
	// The skips that SemverSkipPatch made must go when the mode does.
	generated := was.skipsPatches()
	for _, e := range entries {
		if !was.OnChain(e.Name) {
			continue
		}
		b := was.bundle(e.Name)
		var skipped, unlisted []string
		for _, name := range e.names() {
			_, wasListed := was.Entry(name)
			switch {
			case !wasListed && !c.lists(name):
				unlisted = append(unlisted, name)
			case !wasListed || !c.lists(name) || was.OnChain(name) || c.isNewer(name, b):
			case generated && supersedes(b, was.bundle(name)):
			case name != e.Replaces || slices.Contains(e.Skips, name):
				skipped = append(skipped, name)
			}
		}
		if c.lists(b.Name) && len(skipped) > 0 {
			c.skipAgain(b, skipped, skipPatches)
		}
		if h := c.handOver(b, Entry{Skips: unlisted, SkipRange: e.SkipRange}); !h.waits {
			c.take(h)
		}
	}
}

// skipAgain has b, or its successor, skip the entries that b used to skip.
func (c *channelDraft) skipAgain(b Bundle, names []string, skipPatches bool) {
	to, ok := c.successor(b)
	if !ok {
		return
	}
	c.skip(to.Name, names...)
	if slices.ContainsFunc(names, func(name string) bool { return c.onChain[name] }) {
		if e := c.entry(to.Name); slices.Contains(names, e.Replaces) {
			e.Replaces = ""
		}
		c.flush()
		c.takeSkippedOffChain(to, c.chain, skipPatches)
	}
}

// skipsPatches reports whether the channel looks linked by SemverSkipPatch: no
// entry on the chain supersedes the one before it, and no skipped entry replaces
// another entry. Some release must also skip an older patch. Other skips prove
// nothing, as a bridge to a prerelease or a rebuild is a skip too.
func (c *Chain) skipsPatches() bool {
	skipsPatch := func(e Entry) bool {
		b := c.bundle(e.Name)
		return !b.Version.Prerelease() && slices.ContainsFunc(e.Skips, func(name string) bool {
			_, listed := c.byName[name]
			older := c.bundle(name)
			return listed && supersedes(b, older) && older.Version.Semver.LT(b.Version.Semver)
		})
	}
	if !slices.ContainsFunc(c.entries, skipsPatch) {
		return false
	}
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
			var same bool
			if now.OnChain(e.Name) {
				same = sameEdges(old, e, now)
			} else {
				same = now.inert(old) && now.inert(e)
			}
			if same {
				channel.Entries[i] = old
			}
		}
	}
}

// sameEdges reports whether two entries on a chain mean the same. To replace a
// bundle that is not listed is the same as to skip it.
func sameEdges(a, b Entry, c *Chain) bool {
	_, aListed := c.Entry(a.Replaces)
	_, bListed := c.Entry(b.Replaces)
	b.respell(a.SkipRange)
	samePredecessor := a.Replaces == b.Replaces || !aListed && !bListed
	return samePredecessor && a.SkipRange == b.SkipRange && slices.Equal(sortedSet(a.names()), sortedSet(b.names()))
}

// inert reports whether the channel would be the same without the edges of an
// entry that is off its chain.
func (c *Chain) inert(e Entry) bool {
	for _, skipper := range c.skippedBy[e.Name] {
		if other, _ := c.Entry(skipper); other.Replaces == e.Name {
			return false // the walk passes through it
		}
	}
	// An edge matters if it decides which entry is the head.
	return !slices.ContainsFunc(e.names(), func(name string) bool {
		_, listed := c.Entry(name)
		namedByChain := c.OnChain(name) || slices.ContainsFunc(c.skippedBy[name], c.OnChain)
		return listed && (name == c.heads[0] || !namedByChain)
	})
}
