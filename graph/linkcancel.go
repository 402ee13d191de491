package graph

import "slices"

// Cancel takes out a bundle that no cluster runs, so nothing takes over its edges
// and no record is kept. It undoes Insert as far as the channels show what that
// did. The bundle may be a withdrawn one.
func (d *Draft) Cancel(name string) {
	g := d.graph()
	b, known := d.directory().lookUp(name)
	if !known {
		return
	}
	d.withdrawn = slices.DeleteFunc(d.withdrawn, func(w Release) bool { return w.Name == name })
	d.returnToWithdrawn(g, b)

	bridges := d.removeBridges()
	neededWith, _ := d.graph().Bridges()
	d.change(func(_ directory, channels map[string]*channelDraft) {
		for _, c := range channels {
			d.unname(c, b)
			if c.lists(name) {
				d.cancelEntry(c, b)
			}
		}
	})
	d.channels = slices.DeleteFunc(d.channels, func(c Channel) bool { return len(c.Entries) == 0 })
	d.bundles = slices.DeleteFunc(d.bundles, func(other Bundle) bool { return other.Name == name })

	now := d.graph()
	for i := range bridges {
		bridges[i].returnToPatch(g, now, b)
	}
	if d.options.bridges() {
		neededWithout, _ := now.Bridges()
		bridges = slices.DeleteFunc(bridges, func(bridge removedBridge) bool {
			return d.cameWith(g, bridge, b, neededWith, neededWithout)
		})
	}
	for i := range bridges {
		bridges[i].reachPast(now, b)
	}
	d.restoreBridges(bridges)
}

// returnToPatch has a bridge to b, which was in g, lead to the older patch that b
// skipped there and that is now back on the chain.
func (r *removedBridge) returnToPatch(g, now *Graph, b Bundle) {
	c := now.Chain(r.Channel)
	if r.Bundle != b.Name || c == nil {
		return
	}
	e, _ := g.Chain(r.Channel).Entry(b.Name)
	for _, name := range e.Skips {
		if patch := c.bundle(name); c.OnChain(name) && supersedes(b, patch) && !patch.Version.Prerelease() {
			r.Bundle = name
			r.to = slices.MinFunc([]cut{r.to, below(patch.Version.Semver)}, cut.compare)
		}
	}
}

// reachPast has a bridge that ended just below b, which is gone, go on to the next
// entry on the chain, if a bridge may reach so far.
func (r *removedBridge) reachPast(now *Graph, b Bundle) {
	c := now.Chain(r.Channel)
	if c == nil || r.Bundle != b.Name || r.to.compare(below(b.Version.Semver)) != 0 {
		return
	}
	chain := c.oldestFirst()
	if i := slices.IndexFunc(chain, func(next Bundle) bool { return next.Compare(b) > 0 }); i >= 0 {
		if to := below(chain[i].Version.Semver); c.couldBridge(r.from, to, chain[i]) {
			r.to = to
		}
	}
}

// cameWith reports whether a bridge of g owes its place or its shape to b, given
// the bridges that the package needs with and without b. Such a bridge goes, and
// Finish makes the one that is needed. Any other stays, as clusters may count on it.
func (d *Draft) cameWith(g *Graph, bridge removedBridge, b Bundle, neededWith, neededWithout []Bridge) bool {
	held := g.within(bridge.from, bridge.to)
	holds := func(name string) bool {
		return slices.ContainsFunc(held, func(other Bundle) bool { return other.Name == name })
	}
	serves := func(n Bridge) bool { return n.To == bridge.Membership && holds(n.From.Bundle) }

	v := b.Version.Semver
	startsAtIt := bridge.from.compare(above(v)) == 0 || b.Version.Prerelease() && bridge.from.compare(below(v)) == 0
	if bridge.Bundle == b.Name || startsAtIt || bridge.to.compare(below(v)) == 0 {
		return slices.ContainsFunc(neededWith, serves) || slices.ContainsFunc(neededWithout, func(n Bridge) bool {
			return n.To.Channel == bridge.Channel && holds(n.From.Bundle)
		})
	}
	leavesItsLine := holds(b.Name) && Version{Semver: bridge.from.at}.line() == b.Version.line()
	holdsWithdrawn := slices.ContainsFunc(d.withdrawn, func(w Release) bool { return between(bridge.from, bridge.to).Contains(w.Version) })
	if !leavesItsLine || holdsWithdrawn || slices.ContainsFunc(neededWithout, serves) {
		return false
	}
	return len(held) == 1 || slices.ContainsFunc(neededWith, serves)
}

// returnToWithdrawn has the edges that b picked up from withdrawn releases wait
// again. They are those from below such a release that b does not declare, and
// that the rest of the channel could not take.
func (d *Draft) returnToWithdrawn(g *Graph, b Bundle) {
	csv, _ := d.declared(b.Name)
	explained, _ := ParseRange(csv.SkipRange) // a bad range holds nothing
	for _, w := range d.withdrawn {
		waiting, _ := ParseRange(w.SkipRange)
		explained = explained.Union(waiting)
	}
	dir := d.directory()
	for i := range d.withdrawn {
		w := &d.withdrawn[i]
		if len(w.Skips) > 0 || w.SkipRange != "" {
			continue // it still waits in some channel, and so has kept its edges
		}
		for _, channel := range w.Channels {
			c := g.Chain(channel)
			if c == nil || !slices.Equal(c.skippedBy[w.Name], []string{b.Name}) {
				continue
			}
			e, _ := c.Entry(b.Name)
			held := c.Range(b.Name).Without(explained).Below(w.Version)
			names := slices.DeleteFunc(slices.Clone(e.Skips), func(name string) bool {
				_, listed := c.Entry(name)
				hasRecord := slices.ContainsFunc(d.withdrawn, func(r Release) bool { return r.Name == name && slices.Contains(r.Channels, channel) })
				return listed || hasRecord || dir.isNewer(name, w.Bundle) || slices.Contains(csv.entry().names(), name)
			})
			if _, listed := c.Entry(e.Replaces); listed {
				head := c.bundle(e.Replaces)
				held = held.Above(head.Version)
				names = slices.DeleteFunc(names, func(name string) bool { return !dir.isNewer(name, head) })
			}
			w.wait(Entry{Skips: names, SkipRange: spell(held)})
		}
	}
}

// unname takes b out of the skips in which linking has put it: those of the patch
// that supersedes it, of a bridge by name, and of the successors of a withdrawn
// bundle. A skip that somebody wrote stays.
func (d *Draft) unname(c *channelDraft, b Bundle) {
	_, present := c.Bundle(b.Name)
	for _, name := range sortedSet(c.skippers[b.Name]) {
		if csv, _ := d.declared(name); slices.Contains(csv.entry().names(), b.Name) {
			continue
		}
		skipper := c.find(name)
		isPatch := d.options.Mode == SemverSkipPatch && supersedes(skipper, b)
		isBridge := !c.lists(b.Name) && (skipper.Version.Prerelease() || skipper.Version.Semver.EQ(b.Version.Semver))
		if isPatch || isBridge || !present {
			c.unskip(c.entry(name), b.Name)
		}
	}
}

// cancelEntry takes b's entry out of the channel, and closes the chain.
func (d *Draft) cancelEntry(c *channelDraft, b Bundle) {
	gone, old := *c.entry(b.Name), c.chain
	if hop, moves := c.Chain(c.channel.Name).Next(b); moves && !c.onChain[b.Name] {
		d.takeBack(c, hop.To, gone)
	}
	c.channel.Entries = slices.DeleteFunc(c.channel.Entries, func(e Entry) bool {
		return e.Name == b.Name || d.broughtAlong(c, e, gone)
	})
	c.reindex()
	c.setChain(slices.DeleteFunc(slices.Clone(old), func(other Bundle) bool { return other.Name == b.Name }))
	d.reviveSkipped(c, gone.Skips)

	var relinked []string
	for i := range c.channel.Entries {
		e := &c.channel.Entries[i]
		csv, _ := d.declared(e.Name)
		if e.Replaces == b.Name || csv.Replaces == b.Name {
			relinked = append(relinked, e.Name)
		}
		switch {
		case e.Replaces != b.Name:
		case c.onChain[e.Name]:
			e.Replaces = ""
		default:
			e.Replaces = c.predecessor(c.find(e.Name))
		}
	}
	c.linkChain(old)
	for _, name := range relinked {
		d.restoreReplaces(c, name)
	}
}

// takeBack takes from a skipper the edges that it took over from a skipped entry.
// A skipRange that has more than the CSVs account for was written by hand, and stays.
func (d *Draft) takeBack(c *channelDraft, skipper Bundle, skipped Entry) {
	e := c.entry(skipper.Name)
	csv, known := d.declared(e.Name)
	if !known {
		return
	}
	own, _ := ParseRange(csv.SkipRange) // a bad range holds nothing
	kept := csv.entry().names()
	for _, name := range e.Skips {
		if other := c.entry(name); other != nil && name != skipped.Name {
			handed, _ := ParseRange(other.SkipRange)
			own, kept = own.Union(handed), append(kept, other.Skips...)
		}
	}
	for _, name := range skipped.names() {
		isPatch := d.options.Mode == SemverSkipPatch && c.lists(name) && supersedes(skipper, c.find(name))
		if _, withdrawn := c.withdrawn[name]; !withdrawn && !isPatch && !slices.Contains(kept, name) {
			c.unskip(e, name)
		}
	}
	held, _ := ParseRange(e.SkipRange)
	taken, _ := ParseRange(skipped.SkipRange)
	if extra := held.Without(own); !extra.Empty() && extra.Without(taken).Empty() {
		e.SkipRange = spell(held.Without(extra))
		e.respell(csv.SkipRange)
	}
}

// broughtAlong reports whether Declared mode has listed e, which is from another
// channel, only because the gone entry skips it.
func (d *Draft) broughtAlong(c *channelDraft, e, gone Entry) bool {
	if d.options.Mode != Declared || e.Replaces != "" || !slices.Equal(c.skippers[e.Name], []string{gone.Name}) {
		return false
	}
	return gone.Replaces != e.Name && slices.ContainsFunc(c.chains, func(other *Chain) bool {
		_, listed := other.Entry(e.Name)
		return listed && !slices.Contains(other.skippedBy[e.Name], gone.Name)
	})
}

// reviveSkipped puts the named entries back on the chain if nothing skips them any
// more. In SemverSkipPatch mode the newest patch skips the rest of its line again.
func (d *Draft) reviveSkipped(c *channelDraft, names []string) {
	var newest *Bundle
	for _, b := range slices.Backward(c.bundles) {
		if !c.lists(b.Name) || c.onChain[b.Name] || !slices.Contains(names, b.Name) {
			continue
		}
		if d.options.Mode == SemverSkipPatch && newest != nil && supersedes(*newest, b) {
			c.skip(newest.Name, b.Name)
			continue
		}
		// An entry that replaced b has had to skip it while it was off the chain.
		for _, name := range sortedSet(c.skippers[b.Name]) {
			if csv, _ := d.declared(name); csv.Replaces == b.Name && !slices.Contains(csv.Skips, b.Name) {
				c.unskip(c.entry(name), b.Name)
			}
		}
		if len(c.skippers[b.Name]) == 0 {
			c.setChain(slices.Insert(slices.Clone(c.chain), c.above(b), b))
			newest = &b
		}
	}
}

// restoreReplaces gives an entry the edge that its CSV declares from a bundle
// outside the channel, in the form that keepReplaces would.
func (d *Draft) restoreReplaces(c *channelDraft, name string) {
	csv, _ := d.declared(name)
	_, withdrawn := c.withdrawn[csv.Replaces]
	if csv.Replaces == "" || withdrawn || c.lists(csv.Replaces) || slices.Contains(csv.Skips, csv.Replaces) {
		return
	}
	if e := c.entry(name); e.Replaces == "" {
		c.unskip(e, csv.Replaces)
	}
	csv.Bundle = c.find(name)
	c.keepReplaces(csv)
}
