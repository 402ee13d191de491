package graph

import "slices"

// A bundle is missing from a channel if OLM v0 cannot choose it there, because it
// is skipped, withdrawn, pruned or omitted. OLM v0 then ignores its edges, so an
// entry on the chain, its successor, takes them over. When 1.1.0 is withdrawn:
//
//	before   1.0.0 -> 1.1.0 (skips 1.0.1) -> 1.2.0
//	after    1.0.0 ------------------------> 1.2.0 (skips 1.0.1 and 1.1.0)

// handover says who takes over a missing bundle's edges, and which of them.
type handover struct {
	// to has no name if the chain is empty.
	to Bundle
	// waits is true if the chain has nothing above the missing bundle. Then to is
	// the head, which takes only the edges from bundles below itself.
	waits bool
	// taken are the skips and skipRange that to gains. Left are those that would
	// have been downgrades.
	taken, left Entry
}

// handOver decides what becomes of edges, which led to a missing bundle. It
// changes nothing: take carries the decision out.
func (c *channelDraft) handOver(missing Bundle, edges Entry) handover {
	if to, ok := c.successor(missing); ok {
		return c.handOverTo(to, missing, edges)
	}
	if len(c.chain) == 0 {
		return handover{waits: true, left: Entry{Skips: edges.names(), SkipRange: edges.SkipRange}}
	}
	h := c.handOverTo(c.chain[len(c.chain)-1], missing, edges)
	h.waits = true
	return h
}

// successor returns the entry that stands for b on the chain. That is b itself if
// it is there, else the newest entry that skips it, as its clusters move to that
// one, else the next above it. Entries that OLM v0 may not install do not count.
func (c *channelDraft) successor(b Bundle) (Bundle, bool) {
	if c.onChain[b.Name] {
		return b, true
	}
	newest := b
	for _, name := range c.skippers[b.Name] {
		if skipper := c.find(name); c.onChain[name] && !skipper.Prohibited && skipper.Compare(newest) > 0 {
			newest = skipper
		}
	}
	if newest.Name != b.Name {
		return newest, true
	}
	for _, next := range c.chain[c.above(b):] {
		if !next.Prohibited {
			return next, true
		}
	}
	return Bundle{}, false
}

// handOverTo is handOver where the successor is given.
func (c *channelDraft) handOverTo(to, missing Bundle, edges Entry) handover {
	h := handover{to: to}
	for _, name := range edges.names() {
		newer := c.isNewer(name, to)
		if to.Compare(missing) < 0 {
			// The name may lie between the two, so its prerelease part counts.
			newer = newer || c.find(name).Version.Semver.GT(to.Version.Semver)
		}
		switch {
		case name == to.Name || c.onChain[name]: // the chain leads on from it
		case newer && !c.lists(name):
			h.left.Skips = append(h.left.Skips, name)
		default:
			h.taken.Skips = append(h.taken.Skips, name)
		}
	}
	if r, err := ParseRange(edges.SkipRange); err == nil {
		lower := r.Below(to.Version)
		h.taken.SkipRange, h.left.SkipRange = spell(lower), spell(r.Above(to.Version))
		if r.Without(lower).Empty() {
			h.taken.SkipRange = edges.SkipRange // as its author wrote it
		}
	}
	return h
}

// take gives the successor its edges.
func (c *channelDraft) take(h handover) {
	e := c.entry(h.to.Name)
	if h.to.Name == "" || e == nil {
		return
	}
	c.skip(e.Name, h.taken.Skips...)
	if e.SkipRange == "" {
		e.SkipRange = h.taken.SkipRange
	} else if r, err := ParseRange(h.taken.SkipRange); err == nil {
		e.widen(r)
	}
}

// Omit returns a copy of releases, which must be oldest first, whose declared
// edges do without the omitted ones: releases that a catalog does not offer,
// although its clusters may run them. The result is ready for Link.
//
// The successor of an omitted release is whichever replaces it, and in the semver
// modes also the next release in each of its channels. Of its skipRange the
// successor takes only the omitted releases that it holds, by name, so that the
// releases on offer keep the paths that their authors gave them.
func Omit(releases, omitted []Release, mode Mode) []Release {
	releases = slices.Clone(releases)
	o := omission{byName: map[string]Release{}, offered: map[string]bool{}}
	var all []Bundle
	for _, r := range releases {
		o.offered[r.Name] = true
		all = append(all, r.Bundle)
	}
	for _, r := range omitted {
		// One release may have a bundle for each platform, under one name.
		if !o.offered[r.Name] {
			o.byName[r.Name] = r
			all = append(all, r.Bundle)
		}
	}
	o.channelDraft = newChannelDraft(directory{Graph: New(Package{Bundles: all})}, &Channel{}, nil)

	// waiting holds, by channel, the omitted releases since the last one offered.
	waiting, next := map[string][]Release{}, 0
	for i := range releases {
		r := &releases[i]
		for ; next < len(o.bundles) && o.bundles[next].Compare(r.Bundle) < 0; next++ {
			hole := o.byName[o.bundles[next].Name]
			for _, channel := range hole.Channels {
				waiting[channel] = append(waiting[channel], hole)
			}
		}
		o.bypass(r)
		for _, channel := range r.Channels {
			for _, hole := range waiting[channel] {
				if mode != Declared {
					// To skip a release that is on offer would take it off the chain.
					hole.Skips = slices.DeleteFunc(slices.Clone(hole.Skips), func(name string) bool { return o.offered[name] })
					o.standIn(r, hole, Entry{Skips: append([]string{hole.Name}, hole.Skips...)})
				}
			}
			delete(waiting, channel)
		}
	}
	return releases
}

// omission is a package from which releases are omitted. It has no channel yet,
// so its channelDraft is empty.
type omission struct {
	*channelDraft
	byName  map[string]Release
	offered map[string]bool
}

// bypass has r replace the first release down its chain that is not omitted, and
// stand in for those on the way.
func (o omission) bypass(r *Release) {
	var holes []Release
	passed, end := map[string]bool{}, r.Replaces
	for hole, ok := o.byName[end]; ok && !passed[end]; hole, ok = o.byName[end] {
		holes = append(holes, hole)
		passed[end] = true
		end = hole.Replaces
	}
	// With nothing below the holes, the declared edge serves as well as a skip.
	if end != "" && !passed[end] {
		r.Replaces = end
	}
	var covered Range
	for _, hole := range holes {
		h := o.standIn(r, hole, Entry{Skips: append([]string{hole.Name}, hole.Skips...), SkipRange: hole.SkipRange})
		if held, err := ParseRange(h.taken.SkipRange); err == nil {
			covered = covered.Union(held.Below(hole.Version))
		}
	}
	if covered.Empty() {
		return
	}
	for _, b := range o.bundles {
		if !o.offered[b.Name] && covered.Contains(b.Version) {
			r.alsoSkip(b.Name)
		}
	}
}

// standIn has r skip the names that it takes over from an omitted release.
func (o omission) standIn(r *Release, hole Release, edges Entry) handover {
	h := o.handOverTo(r.Bundle, hole.Bundle, edges)
	for _, name := range h.taken.Skips {
		r.alsoSkip(name)
	}
	return h
}

// alsoSkip has r skip a bundle that it does not name yet. It leaves the slice
// that r had as it is.
func (r *Release) alsoSkip(name string) {
	if name != r.Replaces && !slices.Contains(r.Skips, name) {
		r.Skips = append(slices.Clip(r.Skips), name)
	}
}
