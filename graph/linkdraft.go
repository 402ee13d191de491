package graph

import (
	"cmp"
	"slices"
)

// Draft is a package whose channels are being changed. It follows the rules of
// Link, but touches only the edges that a change concerns, so the channels may
// have been written by hand. Whatever had a way forward keeps one.
type Draft struct {
	options DraftOptions
	// original is what the draft began as, and published what it keeps.
	original, published *Graph

	bundles  []Bundle
	channels []Channel
	// withdrawn are the releases that are gone, with the edges that wait for
	// a successor.
	withdrawn []Release
	overrides []Override
}

// DraftOptions say what a Draft cannot see in the channels.
type DraftOptions struct {
	LinkOptions
	// Withdrawn are releases that clusters may run although they are gone,
	// each with the channels that it was in and any edges that it left behind.
	Withdrawn []Release
	// Declared, if set, returns the edges that a bundle's own CSV declares. By
	// them a bridge is told from a skipRange that must stay as it is.
	Declared func(name string) (Release, bool)
}

// Draft starts a change to a copy of the package.
func (g *Graph) Draft(o DraftOptions) *Draft {
	d := &Draft{options: o, original: g, bundles: slices.Clone(g.bundles), withdrawn: slices.Clone(o.Withdrawn)}
	for _, c := range g.chains {
		entries := slices.Clone(c.entries)
		for i := range entries {
			entries[i].Skips = slices.Clone(entries[i].Skips)
		}
		d.channels = append(d.channels, Channel{c.Name, entries})
	}
	return d
}

// Finish gives each withdrawn release a successor where there now is one, adds
// the bridges that the changes call for, and returns the channels. Channels
// that already lacked a bridge between them get none. The withdrawn releases
// come back with the edges that still wait.
func (d *Draft) Finish() (Linked, []Release) {
	d.pickUp()
	l := Linked{Overrides: d.overrides}
	if d.options.Mode != Declared && !d.options.NoBridges {
		l.Bridges, l.DeadEnds = d.newBridges()
		applyBridges(d.channels, l.Bridges)
		d.leadOn(d.waiting())
	}
	if d.published != nil {
		d.keepWording()
	}
	l.Channels = d.channels
	slices.SortFunc(l.Channels, func(a, b Channel) int { return cmp.Compare(a.Name, b.Name) })
	return l, d.withdrawn
}

// graph indexes the draft as it now stands.
func (d *Draft) graph() *Graph { return New(Package{Bundles: d.bundles, Channels: d.channels}) }

func (d *Draft) declared(name string) (Release, bool) {
	if d.options.Declared == nil {
		return Release{}, false
	}
	return d.options.Declared(name)
}

// directory knows the versions of a package's bundles, present or withdrawn.
type directory struct {
	*Graph
	withdrawn map[string]Bundle
}

func (d *Draft) directory() directory {
	dir := directory{d.graph(), make(map[string]Bundle, len(d.withdrawn))}
	for _, w := range d.withdrawn {
		dir.withdrawn[w.Name] = w.Bundle
	}
	return dir
}

// find returns the bundle that a cluster runs under that name. One whose name
// gives no version counts as older than all others.
func (dir directory) find(name string) Bundle {
	if b, ok := dir.Bundle(name); ok {
		return b
	}
	if b, ok := dir.withdrawn[name]; ok {
		return b
	}
	v, _ := VersionInName(name)
	return Bundle{Name: name, Version: v}
}

// newer reports whether the name stands for a bundle above b. An unknown name of
// b's own version does not.
func (dir directory) newer(name string, b Bundle) bool {
	if _, present := dir.Bundle(name); !present && dir.withdrawn[name].Name == "" {
		return dir.find(name).Version.Semver.GT(b.Version.Semver)
	}
	return dir.find(name).Compare(b) > 0
}

// track is one channel of a Draft, open for a change. Its owner calls close.
type track struct {
	directory
	channel *Channel
	index   map[string]int
	// chain holds the entries that OLM v0 can choose, the head last, and floor
	// the lowest bundle from each of them up. Both are set by setChain.
	chain, floor []Bundle
	onChain      map[string]bool
	// gained holds the names that close adds to each entry's skips.
	gained map[string][]string
}

// open returns the track of a channel, which it makes if need be.
func (d *Draft) open(dir directory, name string) *track {
	i := slices.IndexFunc(d.channels, func(c Channel) bool { return c.Name == name })
	if i < 0 {
		i, d.channels = len(d.channels), append(d.channels, Channel{Name: name})
	}
	t := &track{directory: dir, channel: &d.channels[i], gained: map[string][]string{}}
	t.reindex()
	var chain []Bundle
	if c := dir.Chain(name); c != nil {
		for _, i := range slices.Backward(c.order) {
			chain = append(chain, c.bundle(c.entries[i].Name))
		}
		if c.err != nil { // there is no order to go by but that of versions
			chain = slices.DeleteFunc(slices.Clone(dir.bundles), func(b Bundle) bool { return t.entry(b.Name) == nil || c.skippedBy[b.Name] != nil })
		}
	}
	t.setChain(chain)
	return t
}

func (t *track) reindex() {
	_, t.index = distinct(t.channel.Entries, func(e Entry) string { return e.Name })
}

func (t *track) entry(name string) *Entry {
	if i, ok := t.index[name]; ok {
		return &t.channel.Entries[i]
	}
	return nil
}

func (t *track) setChain(chain []Bundle) {
	t.chain, t.floor, t.onChain = chain, slices.Clone(chain), make(map[string]bool, len(chain))
	for i, b := range slices.Backward(chain) {
		t.onChain[b.Name] = true
		if i+1 < len(chain) && t.floor[i+1].Compare(b) < 0 {
			t.floor[i] = t.floor[i+1]
		}
	}
}

// above returns the place on the chain from which every entry is newer than b.
func (t *track) above(b Bundle) int {
	i, _ := slices.BinarySearchFunc(t.floor, b, func(floor, b Bundle) int { return cmp.Or(floor.Compare(b), -1) })
	return i
}

// heir returns the first entry above b that OLM v0 would install.
func (t *track) heir(b Bundle) (Bundle, bool) {
	for _, heir := range t.chain[t.above(b):] {
		if !heir.Prohibited {
			return heir, true
		}
	}
	return Bundle{}, false
}

// inherit gives an entry the edges of one that OLM v0 no longer chooses. It
// returns those that would be downgrades, which it leaves out. Entries on the
// chain have their own way, and are not named.
func (t *track) inherit(heir Bundle, from Entry) (left Entry) {
	for _, name := range append(slices.Clip(from.Skips), from.Replaces) {
		switch {
		case name == "" || name == heir.Name || t.onChain[name]:
		case t.entry(name) == nil && t.newer(name, heir):
			left.Skips = append(left.Skips, name)
		default:
			t.gained[heir.Name] = append(t.gained[heir.Name], name)
		}
	}
	r, err := ParseRange(from.SkipRange)
	if err != nil {
		return left
	}
	e, lower := t.entry(heir.Name), r.Below(heir.Version)
	if e.SkipRange == "" && r.Without(lower).Empty() {
		e.SkipRange = from.SkipRange
	} else if !lower.Empty() {
		e.widen(lower)
	}
	left.widen(r.Above(heir.Version))
	return left
}

// close adds the names that entries have gained. Skips that were in order stay
// so, and others keep the order that they have.
func (t *track) close() {
	byAge := func(a, b string) int { return t.find(a).Compare(t.find(b)) }
	for name, gained := range t.gained {
		e := t.entry(name)
		seen := map[string]bool{e.Replaces: true}
		for _, skip := range e.Skips {
			seen[skip] = true
		}
		had, sorted := len(e.Skips), slices.IsSortedFunc(e.Skips, byAge)
		for _, skip := range gained {
			if !seen[skip] {
				e.Skips, seen[skip] = append(e.Skips, skip), true
			}
		}
		if sorted {
			had = 0
		}
		slices.SortFunc(e.Skips[had:], byAge)
	}
	clear(t.gained)
}
