package graph

import (
	"cmp"
	"slices"
)

// Draft is a package whose channels are being changed. It follows the rules of
// Link, but touches only the edges that a change concerns, so the channels may
// have been written by hand. Every bundle that had a next hop keeps one.
type Draft struct {
	options DraftOptions
	// original is what the draft began as. Published is what Keep was given, or nil.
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
	// Declared, if set, returns the edges that a bundle's own CSV declares. They
	// tell a bridge, which may move, from a skipRange that must stay as it is.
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
	d.pickUpWithdrawn()
	l := Linked{Overrides: d.overrides}
	if d.options.bridges() {
		l.Bridges, l.DeadEnds = d.newBridges()
		applyBridges(d.channels, l.Bridges)
		d.bridgeWithdrawn()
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

func (d *Draft) directory() directory {
	dir := directory{d.graph(), make(map[string]Bundle, len(d.withdrawn))}
	for _, w := range d.withdrawn {
		dir.withdrawn[w.Name] = w.Bundle
	}
	return dir
}

// open starts a change to a channel, which it makes if need be. The caller must
// flush the result, and do so before it opens a channel that is new.
func (d *Draft) open(dir directory, name string) *channelDraft {
	i := slices.IndexFunc(d.channels, func(c Channel) bool { return c.Name == name })
	if i < 0 {
		i = len(d.channels)
		d.channels = append(d.channels, Channel{Name: name})
	}
	var chain []Bundle
	switch was := dir.Chain(name); {
	case was == nil:
	case was.err == nil:
		chain = was.oldestFirst()
	default: // a broken channel has no order but that of versions
		chain = slices.DeleteFunc(slices.Clone(dir.bundles), func(b Bundle) bool {
			_, listed := was.Entry(b.Name)
			return !listed || was.skippedBy[b.Name] != nil
		})
	}
	return newChannelDraft(dir, &d.channels[i], chain)
}

// change calls edit with every channel open, by name.
func (d *Draft) change(edit func(dir directory, channels map[string]*channelDraft)) {
	dir, channels := d.directory(), make(map[string]*channelDraft, len(d.channels))
	for _, c := range d.channels {
		channels[c.Name] = d.open(dir, c.Name)
	}
	edit(dir, channels)
	for _, c := range channels {
		c.flush()
	}
}
