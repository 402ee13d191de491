package graph

import "slices"

// Insert puts a release into those of its channels that lack it, and makes any
// that do not exist. Its bundle may be in the package already.
//
// The semver modes place it by version. Declared mode gives it the edges that
// it declares, mended as by Link, and brings along the bundles that it replaces.
func (d *Draft) Insert(r Release) {
	d.insert(r, func(c *channelDraft) {
		if d.options.Mode == Declared {
			c.insertDeclared(c.keptDeclared(r))
			if len(r.Skips) > 0 {
				c.goAroundSkipped()
			}
		} else {
			d.insertByVersion(c, r)
		}
	})
}

// Promote is Insert by version, whatever the mode: what a CSV declares says
// nothing of its place in a channel that it does not name.
func (d *Draft) Promote(r Release) {
	d.insert(r, func(c *channelDraft) { d.insertByVersion(c, r) })
}

// Splice is Insert for a release whose edges hold exactly as given, whatever
// the mode. A newer entry that replaced the same bundle now replaces it.
// Declared mode still brings along the bundles that it replaces.
func (d *Draft) Splice(r Release) {
	d.insert(r, func(c *channelDraft) {
		for _, b := range c.chain[c.above(r.Bundle):] {
			if e := c.entry(b.Name); e.Replaces == r.Replaces {
				e.Replaces = r.Name
			}
		}
		if d.options.Mode == Declared {
			c.insertDeclared(r.entry())
		} else {
			c.add(r.entry())
		}
	})
}

// Release returns a bundle of the package with the edges that go with it into
// another channel: those that its CSV declares, and its entry's skips and range
// without the bridges.
func (d *Draft) Release(name string) Release {
	unbridged := d.graph().Draft(d.options)
	unbridged.removeBridges()
	g := unbridged.graph()
	b, _ := g.Bundle(name)
	e, _ := g.anyEntry(name)
	csv, _ := d.declared(name)
	r := Release{Bundle: b, Replaces: csv.Replaces, Skips: e.Skips, SkipRange: e.SkipRange}
	for _, skip := range csv.Skips {
		if !slices.Contains(r.Skips, skip) {
			r.Skips = append(r.Skips, skip)
		}
	}
	return r
}

// anyEntry returns the bundle's entry in some channel, if possible one that has it
// on the chain, where its edges count.
func (g *Graph) anyEntry(name string) (first Entry, found bool) {
	for _, c := range g.chains {
		e, listed := c.Entry(name)
		if c.OnChain(name) {
			return e, true
		}
		if listed && !found {
			first, found = e, true
		}
	}
	return first, found
}

// insert calls place for each of r's channels that lacks it. The bridges are off
// meanwhile, as r may change where they should lead.
func (d *Draft) insert(r Release, place func(*channelDraft)) {
	bridges := d.removeBridges()
	if !slices.ContainsFunc(d.bundles, func(b Bundle) bool { return b.Name == r.Name }) {
		d.cutDowngrades(r.Bundle)
		d.bundles = append(d.bundles, r.Bundle)
	}
	dir := d.directory()
	for _, channel := range sortedSet(r.Channels) {
		if c := d.open(dir, channel); !c.lists(r.Name) {
			place(c)
			c.flush()
			d.overrides = append(d.overrides, c.overrides...)
		}
	}
	d.restoreBridges(bridges)
}

// insertByVersion gives r the place and the edges that linkByVersion would.
func (d *Draft) insertByVersion(c *channelDraft, r Release) {
	skipPatches := d.options.Mode == SemverSkipPatch
	c.add(Entry{Name: r.Name, SkipRange: c.keptRange(r)})
	c.keepSkips(r)
	skipper, skipped := d.skipperOf(c, r.Bundle)
	if skipPatches {
		patch, superseded := c.supersedingPatch(r.Bundle)
		if !superseded {
			c.skipPatchesBelow(r.Bundle)
		} else if !skipped {
			skipper, skipped = patch, true
		}
	}
	for _, b := range c.chain {
		// The chain must not run through r. Its successor will skip it instead.
		if e := c.entry(b.Name); skipped && e.Replaces == r.Name {
			e.Replaces = ""
		}
	}
	c.flush()

	old := c.chain
	if !skipped {
		c.setChain(slices.Insert(slices.Clone(old), c.above(r.Bundle), r.Bundle))
	}
	c.takeSkippedOffChain(r.Bundle, old, skipPatches)
	if skipped && !skipPatches {
		c.entry(r.Name).Replaces = c.predecessor(r.Bundle)
	}
	c.keepReplaces(r)
	c.flush()
	if !skipped {
		return
	}
	if to, ok := c.successor(skipper); ok {
		c.skip(to.Name, r.Name)
		c.take(c.handOverTo(to, r.Bundle, *c.entry(r.Name)))
	}
}

// skipperOf returns the newest entry that skips b, which is joining the channel.
//
// While the channel lacked b, an entry that replaces b had to name it in skips
// instead. Where that is known to be the reason, the skip goes, so that b can join
// the chain. So does a skip by an older entry.
func (d *Draft) skipperOf(c *channelDraft, b Bundle) (skipper Bundle, found bool) {
	for _, name := range sortedSet(c.skippers[b.Name]) {
		csv, _ := d.declared(name)
		replacesElsewhere := slices.ContainsFunc(c.chains, func(other *Chain) bool {
			e, _ := other.Entry(name)
			return e.Replaces == b.Name && other.skippedBy[b.Name] == nil
		})
		onlyReplaces := (csv.Replaces == b.Name || replacesElsewhere) && !slices.Contains(csv.Skips, b.Name)
		switch by := c.find(name); {
		case onlyReplaces || by.Compare(b) < 0:
			c.unskip(c.entry(name), b.Name)
		case !found || by.Compare(skipper) > 0:
			skipper, found = by, true
		}
	}
	return skipper, found
}

// supersedingPatch returns the entry that is to skip b in SemverSkipPatch mode. Of
// the newer patches of b's minor line, that is the lowest on the chain, or failing
// that the newest.
func (c *channelDraft) supersedingPatch(b Bundle) (patch Bundle, found bool) {
	for _, newer := range c.newer(b) {
		if !c.lists(newer.Name) || !supersedes(newer, b) {
			continue
		}
		if c.onChain[newer.Name] {
			return newer, true
		}
		patch, found = newer, true
	}
	return patch, found
}

// skipPatchesBelow has b skip the entries just below it that it supersedes.
func (c *channelDraft) skipPatchesBelow(b Bundle) {
	for _, older := range slices.Backward(c.bundles[:c.byName[b.Name]]) {
		if !c.lists(older.Name) {
			continue
		}
		if !supersedes(b, older) {
			break
		}
		c.skip(b.Name, older.Name)
	}
}

// takeSkippedOffChain has the entries that b skips leave the chain, which was old
// before b joined it, and hand their edges to b. With skipPatches they lose their
// edges within the channel, as skipped entries have none in that mode.
func (c *channelDraft) takeSkippedOffChain(b Bundle, old []Bundle, skipPatches bool) {
	skips := map[string]bool{}
	for _, name := range c.entry(b.Name).Skips {
		skips[name] = true
	}
	c.setChain(slices.DeleteFunc(slices.Clone(c.chain), func(other Bundle) bool { return skips[other.Name] }))
	for _, other := range c.chain {
		if e := c.entry(other.Name); skips[e.Replaces] {
			e.Replaces = ""
		}
	}
	c.linkChain(old)
	for _, skipped := range old {
		if !skips[skipped.Name] {
			continue
		}
		e := c.entry(skipped.Name)
		c.take(c.handOverTo(b, skipped, *e))
		if skipPatches && c.lists(e.Replaces) {
			e.Replaces = ""
			e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return c.lists(name) && supersedes(skipped, c.find(name)) })
		}
	}
	c.flush()
}
