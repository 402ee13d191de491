package graph

import (
	"slices"
	"strings"
)

// linkByVersion fills an empty channel with its members, which come oldest first.
// Those that nothing skips form one replaces chain.
func (c *channelDraft) linkByVersion(members []*Release, skipPatches bool) {
	entries := make([]Entry, len(members))
	for i, r := range members {
		entries[i] = Entry{Name: r.Name, SkipRange: c.keptRange(*r)}
	}
	c.channel.Entries = entries
	c.reindex()
	for _, r := range members {
		c.keepSkips(*r)
	}
	if skipPatches {
		c.skipOlderPatches(members)
	}
	c.flush()

	var chain []Bundle
	previous := ""
	for i, r := range members {
		skipped := len(c.skippers[r.Name]) > 0
		if !skipped || !skipPatches {
			entries[i].Replaces = previous
		}
		if !skipped {
			chain, previous = append(chain, r.Bundle), r.Name
		}
	}
	c.setChain(chain)
	for _, r := range members {
		c.keepReplaces(*r)
	}
	c.flush()

	// Newest first, so that an entry whose skipper is skipped has a successor by
	// the time that its turn comes.
	for i, e := range slices.Backward(entries) {
		if !c.onChain[e.Name] {
			held, _ := ParseRange(e.SkipRange) // a bad range holds nothing
			e.SkipRange = spell(held)
			c.take(c.handOver(members[i].Bundle, e))
		}
	}
	c.flush()
	for i := range entries {
		c.sortSkips(&entries[i])
	}
}

// keepSkips has r's entry skip what r declares, but for downgrades.
func (c *channelDraft) keepSkips(r Release) {
	for _, name := range r.Skips {
		if c.keepsEdge(r.Bundle, Skips, name) {
			c.skip(r.Name, name)
		}
	}
}

// keepReplaces deals with the replaces that r declares, once r's entry is in its
// place. If it names a bundle outside the channel, the edge stays, so that clusters
// on that bundle can enter the channel. If it names an entry, the chain wins.
func (c *channelDraft) keepReplaces(r Release) {
	e := c.entry(r.Name)
	if r.Replaces == e.Replaces || !c.keepsEdge(r.Bundle, Replaces, r.Replaces) || slices.Contains(e.Skips, r.Replaces) {
		return
	}
	switch {
	case c.lists(r.Replaces):
		c.override(r.Name, Override{Edge: Replaces, Declared: r.Replaces, Used: e.Replaces})
	case e.Replaces == "":
		e.Replaces = r.Replaces
	default:
		c.skip(r.Name, r.Replaces)
	}
}

// skipOlderPatches has the newest release of each minor line skip the rest of it.
// Prereleases above that release skip only each other, so that it can still be
// installed.
func (c *channelDraft) skipOlderPatches(members []*Release) {
	newest := members[len(members)-1]
	for _, r := range slices.Backward(members[:len(members)-1]) {
		if supersedes(newest.Bundle, r.Bundle) {
			c.skip(newest.Name, r.Name)
		} else {
			newest = r
		}
	}
}

// supersedes reports whether SemverSkipPatch has newer skip older: they share a
// minor line, and newer is a prerelease only if older is.
func supersedes(newer, older Bundle) bool {
	v, w := newer.Version, older.Version
	return v.line() == w.line() && (!v.Prerelease() || w.Prerelease())
}

// sortSkips puts absent bundles first, by name, and then the others by version.
func (c *channelDraft) sortSkips(e *Entry) {
	slices.SortFunc(e.Skips, func(a, b string) int {
		x, aPresent := c.Bundle(a)
		y, bPresent := c.Bundle(b)
		switch {
		case aPresent && bPresent:
			return x.Compare(y)
		case aPresent:
			return 1
		case bPresent:
			return -1
		}
		return strings.Compare(a, b)
	})
}
