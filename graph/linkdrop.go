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
	var left []Release
	for _, r := range d.drop(names) {
		if len(r.Skips) > 0 || r.SkipRange != "" {
			left = append(left, r)
		}
	}
	dir := d.directory()
	tracks := d.openAll(dir)
	for _, r := range left {
		heir, ok := dir.nearest(r.Bundle, false)
		if !ok {
			heir, ok = dir.nearest(r.Bundle, true)
		}
		for _, t := range tracks {
			if ok && t.onChain[heir.Name] {
				t.inherit(heir, Entry{Skips: r.Skips, SkipRange: r.SkipRange})
			}
		}
	}
	for _, t := range tracks {
		t.close()
	}
}

func (d *Draft) openAll(dir directory) []*track {
	tracks := make([]*track, len(d.channels))
	for i, c := range d.channels {
		tracks[i] = d.open(dir, c.Name)
	}
	return tracks
}

// nearest returns the oldest bundle above b that OLM v0 can choose in some
// channel. From a release that is no prerelease, unless anyKind.
func (g *Graph) nearest(b Bundle, anyKind bool) (Bundle, bool) {
	at, _ := slices.BinarySearchFunc(g.bundles, b, Bundle.Compare)
	for _, next := range g.bundles[at:] {
		if next.Name != b.Name && !next.Prohibited && (anyKind || b.Version.Prerelease() || !next.Version.Prerelease()) &&
			slices.ContainsFunc(g.chains, func(c *Chain) bool { return c.OnChain(next.Name) }) {
			return next, true
		}
	}
	return Bundle{}, false
}

// drop removes the bundles and returns them, oldest first, each with its
// channels and with the edges that found no heir. Its own name is among those.
func (d *Draft) drop(names []string) []Release {
	dir, gone := d.directory(), map[string]*Release{}
	for _, name := range names {
		if b, ok := dir.Bundle(name); ok {
			gone[name] = &Release{Bundle: b}
		}
	}
	for _, t := range d.openAll(dir) {
		t.drop(gone, d.options.Mode == SemverSkipPatch)
	}
	d.channels = slices.DeleteFunc(d.channels, func(c Channel) bool { return len(c.Entries) == 0 })
	d.bundles = slices.DeleteFunc(d.bundles, func(b Bundle) bool { return gone[b.Name] != nil })
	var all []Release
	for _, r := range slices.SortedFunc(maps.Values(gone), func(a, b *Release) int { return a.Compare(b.Bundle) }) {
		all = append(all, *r)
	}
	return all
}

// wait notes edges that found no heir.
func (r *Release) wait(left Entry) {
	e := Entry{SkipRange: r.SkipRange}
	if held, err := ParseRange(left.SkipRange); err == nil {
		e.widen(held)
	}
	r.Skips, r.SkipRange = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Skips, left.Skips)))), e.SkipRange
}

func (t *track) drop(gone map[string]*Release, revivePatches bool) {
	var dropped []Entry
	for _, e := range t.channel.Entries {
		if r := gone[e.Name]; r != nil {
			dropped, r.Channels = append(dropped, e), append(r.Channels, t.channel.Name)
		}
	}
	if len(dropped) == 0 {
		return
	}
	wasOnChain, old := t.onChain, t.chain
	t.channel.Entries = slices.DeleteFunc(t.channel.Entries, func(e Entry) bool { return gone[e.Name] != nil })
	t.reindex()
	t.setChain(slices.DeleteFunc(slices.Clone(old), func(b Bundle) bool { return gone[b.Name] != nil }))
	t.revive(old, gone, revivePatches)
	claimed := map[string]bool{}
	for names := range maps.Values(t.gained) {
		for _, name := range names {
			claimed[name] = true
		}
	}

	// A replaces that named a dropped entry closes the gap.
	for i := range t.channel.Entries {
		e := &t.channel.Entries[i]
		if gone[e.Replaces] != nil {
			e.Replaces = ""
			if at := t.above(t.find(e.Name)); at > 0 && !t.onChain[e.Name] {
				e.Replaces = t.chain[at-1].Name
			}
		}
	}
	t.mend(old)
	for _, e := range dropped {
		r := gone[e.Name]
		e.Skips = append(slices.DeleteFunc(slices.Clone(e.Skips), func(name string) bool { return claimed[name] }), e.Name)
		if !wasOnChain[e.Name] && t.hasWay(r.Bundle, gone) {
			// Its own edges did nothing, but what only it names would be a head.
			e.SkipRange = ""
			e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return t.entry(name) == nil && name != e.Name })
		}
		heir, ok := t.heir(r.Bundle)
		if !ok && len(t.chain) > 0 {
			heir, ok = t.chain[len(t.chain)-1], true
		}
		if ok {
			r.wait(t.inherit(heir, e))
		} else {
			r.wait(Entry{Skips: slices.DeleteFunc(append(e.Skips, e.Replaces), func(name string) bool { return name == "" }), SkipRange: e.SkipRange})
		}
	}
	t.close()
}

// hasWay reports whether clusters on b moved to an entry that stays.
func (t *track) hasWay(b Bundle, gone map[string]*Release) bool {
	hop, ok := t.Chain(t.channel.Name).Next(b)
	return ok && gone[hop.To.Name] == nil
}

// revive puts back on the chain the newest of the skipped entries that nothing
// newer is left to skip, which would else be a second head. With patches, it
// does the same for a minor line that has lost its newest patch.
func (t *track) revive(old []Bundle, gone map[string]*Release, patches bool) {
	chain := slices.Clone(t.chain)
	var last Bundle
	for _, b := range slices.Backward(t.bundles) {
		if t.entry(b.Name) == nil {
			continue
		}
		newest := last.Name == "" && len(old) > 0 && gone[old[len(old)-1].Name] != nil
		if patches && last.Name != "" && !supersedes(last, b) {
			hop, _ := t.Chain(t.channel.Name).Next(b)
			newest = gone[hop.To.Name] != nil && supersedes(hop.To, b)
		}
		if last = b; t.onChain[b.Name] || !newest {
			continue
		}
		chain = slices.Insert(chain, t.above(b), b)
		for i := range t.channel.Entries {
			e := &t.channel.Entries[i]
			e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return name == b.Name })
			if e.Replaces == b.Name {
				e.Replaces = ""
			}
		}
		// What else its line holds stays skipped, by it and not by a later line.
		for _, e := range t.channel.Entries {
			if older := t.find(e.Name); patches && !t.onChain[e.Name] && older.Compare(b) < 0 && supersedes(b, older) {
				t.gained[b.Name] = append(t.gained[b.Name], e.Name)
			}
		}
	}
	t.setChain(chain)
}

// mend has each entry on the chain replace the one before it, where that is not
// the one that it followed in old. What it replaced until now keeps its way.
func (t *track) mend(old []Bundle) {
	follows := make(map[string]string, len(old))
	for i := 1; i < len(old); i++ {
		follows[old[i].Name] = old[i-1].Name
	}
	previous := ""
	for _, b := range t.chain {
		if e := t.entry(b.Name); previous != follows[b.Name] || !t.reaches(e, previous) {
			if e.Replaces != "" && !t.onChain[e.Replaces] {
				t.gained[b.Name] = append(t.gained[b.Name], e.Replaces)
			}
			e.Replaces = previous
		}
		previous = b.Name
	}
}

// reaches reports whether the walk along replaces from e, which passes through
// skipped entries, arrives at the named entry.
func (t *track) reaches(e *Entry, name string) bool {
	for range len(t.index) {
		if name == "" || e.Replaces == name {
			return true
		}
		if e = t.entry(e.Replaces); e == nil || t.onChain[e.Name] {
			break
		}
	}
	return false
}

// pickUp names each withdrawn release in the skips of its successors, and hands
// them the edges that it left.
func (d *Draft) pickUp() {
	if len(d.withdrawn) == 0 {
		return
	}
	dir := d.directory()
	tracks := map[string]*track{}
	for _, t := range d.openAll(dir) {
		tracks[t.channel.Name] = t
	}
	for i := range d.withdrawn {
		w, waits := &d.withdrawn[i], false
		w.Skips = slices.DeleteFunc(slices.Clone(w.Skips), func(name string) bool { return name == w.Name })
		for _, channel := range w.Channels {
			t := tracks[channel]
			waits = t == nil || !t.pickUp(*w) || waits
		}
		if !waits {
			w.Skips, w.SkipRange = nil, ""
		}
	}
	for _, t := range tracks {
		t.close()
	}
}

// pickUp reports whether the channel has a successor to a withdrawn release. If
// not, its head takes what it can of the edges that wait.
func (t *track) pickUp(w Release) bool {
	left := Entry{Skips: w.Skips, SkipRange: w.SkipRange}
	heir, ok := t.heir(w.Bundle)
	switch c := t.Chain(t.channel.Name); {
	case len(t.chain) == 0 || t.entry(w.Name) != nil:
		return ok
	case !ok:
		heir = t.chain[len(t.chain)-1]
	case !slices.ContainsFunc(c.skippedBy[w.Name], c.OnChain):
		if e := t.entry(heir.Name); e.Replaces == w.Name {
			e.Replaces = ""
		}
		left.Replaces = w.Name
	}
	t.inherit(heir, left)
	return ok
}

// waiting returns the withdrawn releases, and the names that they left.
func (d *Draft) waiting() []string {
	var names []string
	for _, w := range d.withdrawn {
		names = append(append(names, w.Name), w.Skips...)
	}
	return names
}

// leadOn bridges, by name, each absent bundle that no channel leads on from.
func (d *Draft) leadOn(names []string) {
	if len(names) == 0 {
		return
	}
	dir := d.directory()
	tracks := d.openAll(dir)
	for _, name := range names {
		b := dir.find(name)
		if _, present := dir.Bundle(name); present || dir.leadsOn(b) {
			continue
		}
		heir, ok := dir.nearest(b, false)
		for _, t := range tracks {
			if ok && t.onChain[heir.Name] {
				t.inherit(heir, Entry{Replaces: name})
			}
		}
	}
	for _, t := range tracks {
		t.close()
	}
}
