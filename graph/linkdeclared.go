package graph

import (
	"maps"
	"slices"
)

// linker holds what Declared mode must know of the whole package.
type linker struct {
	byName    map[string]*Release
	published *Graph
	gone      func(Bundle) bool
}

// linkDeclared fills an empty channel by the rules of the legacy SQLite index.
// Its entries are the newest release that declares it, whatever that reaches by
// replaces, and whatever those skip. The other declaring releases, which come
// oldest first, are returned as dropped.
func (l linker) linkDeclared(c *channelDraft, declaring []*Release) (dropped []Membership) {
	entries := map[string]Entry{}
	var skipped []string
	for r := declaring[len(declaring)-1]; r != nil; {
		e := c.keptDeclared(*r)
		was, promoted := l.publishedElsewhere(r, c.channel.Name)
		if promoted {
			e.Replaces = was.Replaces
		}
		if e.Replaces != "" && l.byName[e.Replaces] == nil && l.gone(c.find(e.Replaces)) {
			e.bypass(l.resumeBelow(r.Bundle, c.channel.Name, declaring))
		}
		// An edge from an entry nearer the head would close a loop.
		if _, loops := entries[e.Replaces]; loops {
			c.leaveOut(r.Bundle, Replaces, e.Replaces)
			e.Replaces = ""
		}
		for _, name := range slices.Clone(e.Skips) {
			if _, loops := entries[name]; loops {
				c.leaveOut(r.Bundle, Skips, name)
				e.Skips = without(e.Skips, name)
			}
		}
		entries[r.Name] = e
		// A promotion brought no other bundle into the channel, so nor does this.
		staysOut := func(name string) bool { return promoted && l.publishedOutside(name, c.channel.Name) }
		skipped = append(skipped, slices.DeleteFunc(slices.Clone(e.Skips), staysOut)...)
		if staysOut(e.Replaces) {
			break
		}
		r = l.byName[e.Replaces]
	}
	for _, name := range skipped {
		if _, listed := entries[name]; !listed && l.byName[name] != nil {
			entries[name] = Entry{Name: name, SkipRange: l.byName[name].SkipRange}
		}
	}
	c.channel.Entries = slices.SortedFunc(maps.Values(entries), func(a, b Entry) int { return c.find(a.Name).Compare(c.find(b.Name)) })
	c.reindex()
	c.goAroundSkipped()
	for _, r := range declaring {
		if !c.lists(r.Name) {
			dropped = append(dropped, Membership{r.Name, c.channel.Name})
		}
	}
	return dropped
}

// publishedElsewhere returns r's published entry in a channel that r does not
// declare. It may have been promoted there, and then what its CSV replaces says
// nothing of its place.
func (l linker) publishedElsewhere(r *Release, channel string) (Entry, bool) {
	published := l.published.Chain(channel)
	if published == nil || slices.Contains(r.Channels, channel) {
		return Entry{}, false
	}
	return published.Entry(r.Name)
}

// publishedOutside reports whether a bundle is published, but not in the channel,
// which must be published.
func (l linker) publishedOutside(name, channel string) bool {
	_, published := l.published.Bundle(name)
	_, listed := l.published.Chain(channel).Entry(name)
	return published && !listed
}

// resumeBelow returns the name of the newest declaring release below b that is on
// the published chain, or "" if there is none.
func (l linker) resumeBelow(b Bundle, channel string, declaring []*Release) string {
	published := l.published.Chain(channel)
	for _, r := range slices.Backward(declaring) {
		if published != nil && r.Compare(b) < 0 && published.OnChain(r.Name) {
			return r.Name
		}
	}
	return ""
}

// bypass has the entry skip the bundle that it replaces, and replace another.
func (e *Entry) bypass(previous string) {
	if !slices.Contains(e.Skips, e.Replaces) {
		e.Skips = append(e.Skips, e.Replaces)
	}
	e.Replaces = previous
}

// insertDeclared lists e, the entries that it reaches by replaces in the other
// channels, and whatever those skip.
func (c *channelDraft) insertDeclared(e Entry) {
	if _, withdrawn := c.withdrawn[e.Replaces]; withdrawn {
		e.bypass(c.predecessor(c.find(e.Name)))
	}
	var joining []Entry
	met := map[string]bool{}
	for found := true; found && !c.lists(e.Name) && !met[e.Name]; e, found = c.anyEntry(e.Replaces) {
		e.Skips = slices.Clone(e.Skips)
		joining = append(joining, e)
		met[e.Name] = true
	}
	for _, e := range slices.Backward(joining) {
		c.add(e)
	}
	for _, e := range joining {
		for _, name := range e.Skips {
			if skipped, ok := c.anyEntry(name); ok && !c.lists(name) {
				c.add(Entry{Name: name, SkipRange: skipped.SkipRange})
			}
		}
	}
}

// goAroundSkipped mends a replaces chain that runs through skipped entries, if
// opm would refuse it or clusters would be stranded. The chain goes around those
// entries, and their successors take over their edges:
//
//	declared   1.0.0 -> 1.1.0 -> 1.2.0 (skips 1.1.0)
//	mended     1.0.0 ----------> 1.2.0 (skips 1.1.0)
func (c *channelDraft) goAroundSkipped() {
	declared := newChain(c.Graph, *c.channel)
	if declared.err != nil || !declared.cutBySkips() {
		return
	}
	c.setChain(declared.oldestFirst())
	for i, ok := declared.byName[declared.heads[0]]; ok; i, ok = declared.replaced(i) {
		e := c.entry(declared.entries[i].Name)
		if c.onChain[e.Name] {
			continue
		}
		skipped := c.find(e.Name)
		h := c.handOver(skipped, *e)
		c.take(h)
		c.override(h.to.Name, Override{Edge: Skips, Declared: e.Name, Used: c.predecessor(skipped)})
	}
	c.linkChain(nil)
	c.flush()
}

// cutBySkips reports whether the walk along replaces passes through a skipped
// entry to one on the chain, or a skipped entry has no next hop.
func (c *Chain) cutBySkips() bool {
	for rank := 1; rank < len(c.order); rank++ {
		if c.entries[c.order[rank-1]].Replaces != c.entries[c.order[rank]].Name {
			return true
		}
	}
	return slices.ContainsFunc(c.entries, func(e Entry) bool {
		if c.OnChain(e.Name) {
			return false
		}
		_, moves := c.Next(c.bundle(e.Name))
		return !moves
	})
}
