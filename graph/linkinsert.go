package graph

import "slices"

// Insert puts a release into those of its channels that lack it, and makes any
// that do not exist. Its bundle may be in the package already.
//
// The semver modes place it by version. Declared mode gives it the edges that
// it declares and no others, and brings along the bundles that it replaces.
func (d *Draft) Insert(r Release) {
	d.insert(r, func(t *track) {
		if d.options.Mode == Declared {
			t.insertDeclared(r)
		} else {
			d.insertByVersion(t, r)
		}
	})
}

// Promote is Insert by version, whatever the mode: what a CSV declares says
// nothing of its place in a channel that it does not name.
func (d *Draft) Promote(r Release) {
	d.insert(r, func(t *track) { d.insertByVersion(t, r) })
}

// Splice is Insert for a release whose edges hold exactly as given, whatever
// the mode. A newer entry that replaced the same bundle now replaces it.
// Declared mode still brings along the bundles that it replaces.
func (d *Draft) Splice(r Release) {
	d.insert(r, func(t *track) {
		for _, b := range t.chain[t.above(r.Bundle):] {
			if e := t.entry(b.Name); e.Replaces == r.Replaces {
				e.Replaces = r.Name
			}
		}
		if d.options.Mode == Declared {
			t.insertDeclared(r)
		} else {
			t.add(r.entry())
		}
	})
}

// Release returns a bundle of the package with the edges that go with it into
// another channel: those that its CSV declares, and its entry's skips and range
// but for what serves only the channel that it is in.
func (d *Draft) Release(name string) Release {
	bare := d.graph().Draft(d.options)
	bare.liftBridges()
	g := bare.graph()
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

func (r Release) entry() Entry {
	return Entry{Name: r.Name, Replaces: r.Replaces, Skips: slices.Clone(r.Skips), SkipRange: r.SkipRange}
}

func (d *Draft) insert(r Release, place func(*track)) {
	spans := d.liftBridges()
	if !slices.ContainsFunc(d.bundles, func(b Bundle) bool { return b.Name == r.Name }) {
		if d.options.Mode != Declared {
			d.cutDowngrades(r.Bundle)
		}
		d.bundles = append(d.bundles, r.Bundle)
	}
	dir := d.directory()
	for _, channel := range slices.Compact(slices.Sorted(slices.Values(r.Channels))) {
		if t := d.open(dir, channel); t.entry(r.Name) == nil {
			place(t)
			t.close()
		}
	}
	d.layBridges(spans)
}

// cutDowngrades takes from older entries the edges that would pull back a
// bundle which is new to the package, as Link would have had it known of it.
func (d *Draft) cutDowngrades(b Bundle) {
	g := d.graph()
	for _, channel := range d.channels {
		c := g.Chain(channel.Name)
		for i := range channel.Entries {
			e := &channel.Entries[i]
			older := c.bundle(e.Name)
			if older.Compare(b) > 0 {
				continue
			}
			if e.Replaces == b.Name {
				e.Replaces = ""
			}
			e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return name == b.Name })
			if held := c.Range(e.Name); held.Contains(b.Version) {
				e.SkipRange = ""
				e.widen(held.Below(older.Version))
			}
		}
	}
}

// add lists an entry beside its neighbour in version, whether the channel is
// written oldest or newest first.
func (t *track) add(e Entry) {
	entries, b, direction := t.channel.Entries, t.find(e.Name), 1
	if n := len(entries); n > 1 && t.find(entries[0].Name).Compare(t.find(entries[n-1].Name)) > 0 {
		direction = -1
	}
	at := len(entries)
	for at > 0 && t.find(entries[at-1].Name).Compare(b)*direction > 0 {
		at--
	}
	t.channel.Entries = slices.Insert(entries, at, e)
	t.reindex()
}

func (t *track) insertDeclared(r Release) {
	e := r.entry()
	if _, gone := t.withdrawn[e.Replaces]; gone {
		e.Skips, e.Replaces = append(e.Skips, e.Replaces), ""
		if at := t.above(r.Bundle); at > 0 {
			e.Replaces = t.chain[at-1].Name
		}
	}
	var joining []Entry
	for ok, met := true, map[string]bool{}; ok && t.entry(e.Name) == nil && !met[e.Name]; e, ok = t.anyEntry(e.Replaces) {
		joining, met[e.Name] = append(joining, e), true
	}
	for _, e := range slices.Backward(joining) {
		e.Skips = slices.Clone(e.Skips)
		t.add(e)
	}
	for _, e := range joining {
		for _, name := range e.Skips {
			if skipped, ok := t.anyEntry(name); ok && t.entry(name) == nil {
				t.add(Entry{Name: name, SkipRange: skipped.SkipRange})
			}
		}
	}
}

// anyEntry returns the bundle's entry in some channel, for choice one in which
// its edges count.
func (g *Graph) anyEntry(name string) (e Entry, found bool) {
	for _, c := range g.chains {
		if other, ok := c.Entry(name); ok && c.OnChain(name) {
			return other, true
		} else if ok && !found {
			e, found = other, true
		}
	}
	return e, found
}

func (d *Draft) insertByVersion(t *track, r Release) {
	releases := make([]Release, len(t.bundles))
	for i, b := range t.bundles {
		releases[i].Bundle = b
	}
	n := lane{linker: newLinker(append(releases, d.withdrawn...)), name: t.channel.Name}
	e := Entry{Name: r.Name, SkipRange: n.keptRange(&r)}
	for _, name := range r.Skips {
		if n.kept(&r, Skips, name) {
			t.gained[r.Name] = append(t.gained[r.Name], name)
		}
	}
	t.add(e)
	skipper, skipped := d.skipperOf(t, r.Bundle)
	if d.options.Mode == SemverSkipPatch {
		if top, ok := t.skipPatches(r.Bundle); ok && !skipped {
			skipper, skipped = top, true
		}
	}
	for _, b := range t.chain {
		if e := t.entry(b.Name); skipped && e.Replaces == r.Name {
			e.Replaces = "" // it was a way in, and the skip is one too
		}
	}
	t.close()
	bare := d.options.Mode == SemverSkipPatch
	t.rechain(r.Bundle, !skipped, bare)
	if at := t.above(r.Bundle); skipped && !bare && at > 0 {
		t.entry(r.Name).Replaces = t.chain[at-1].Name
	}

	switch own := t.entry(r.Name); {
	case r.Replaces == own.Replaces || !n.kept(&r, Replaces, r.Replaces) || slices.Contains(own.Skips, r.Replaces):
	case t.entry(r.Replaces) != nil:
		n.override(&r, Override{Edge: Replaces, Declared: r.Replaces, Used: own.Replaces})
	case own.Replaces == "":
		own.Replaces = r.Replaces
	default:
		t.gained[r.Name] = append(t.gained[r.Name], r.Replaces)
	}
	if t.close(); skipped {
		if heir, ok := t.heirOfSkipped(skipper); ok {
			t.gained[heir.Name] = append(t.gained[heir.Name], r.Name)
			t.inherit(heir, *t.entry(r.Name))
		}
	}
	d.overrides = append(d.overrides, n.Overrides...)
}

// skipperOf returns the newest entry that skips a newcomer. A name in skips may
// be only a way in for a bundle that the channel lacked: where the entry is
// known to replace that bundle, the name gives way to the chain.
func (d *Draft) skipperOf(t *track, b Bundle) (skipper Bundle, found bool) {
	for i := range t.channel.Entries {
		e := &t.channel.Entries[i]
		if !slices.Contains(e.Skips, b.Name) {
			continue
		}
		csv, _ := d.declared(e.Name)
		replaces := csv.Replaces == b.Name || slices.ContainsFunc(t.chains, func(c *Chain) bool {
			other, _ := c.Entry(e.Name)
			return other.Replaces == b.Name && c.skippedBy[b.Name] == nil
		})
		if by := t.find(e.Name); by.Compare(b) < 0 || replaces && !slices.Contains(csv.Skips, b.Name) {
			e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return name == b.Name })
		} else if !found || by.Compare(skipper) > 0 {
			skipper, found = by, true
		}
	}
	return skipper, found
}

// heirOfSkipped returns the entry on the chain that stands for a skipper, which
// may be skipped itself.
func (t *track) heirOfSkipped(skipper Bundle) (Bundle, bool) {
	if t.onChain[skipper.Name] {
		return skipper, true
	}
	for _, b := range slices.Backward(t.chain) {
		if slices.Contains(t.entry(b.Name).Skips, skipper.Name) {
			return b, true
		}
	}
	return t.heir(skipper)
}

// skipPatches returns the newest patch of b's minor line if that is to skip b.
// Otherwise it has b skip the older ones.
func (t *track) skipPatches(b Bundle) (top Bundle, skipped bool) {
	for _, e := range t.channel.Entries {
		if other := t.find(e.Name); other.Compare(b) > 0 && supersedes(other, b) && (!skipped || t.nearer(other, top)) {
			top, skipped = other, true
		}
	}
	if skipped {
		return top, true
	}
	for _, older := range slices.Backward(t.bundles[:t.byName[b.Name]]) {
		if t.entry(older.Name) == nil {
			continue
		}
		if !supersedes(b, older) {
			break
		}
		t.gained[b.Name] = append(t.gained[b.Name], older.Name)
	}
	return Bundle{}, false
}

// nearer reports whether a, rather than b, is the patch that skips those below
// both: the lowest on the chain, or failing that the newest.
func (t *track) nearer(a, b Bundle) bool {
	if t.onChain[a.Name] != t.onChain[b.Name] {
		return t.onChain[a.Name]
	}
	return a.Compare(b) < 0 == t.onChain[a.Name]
}

// rechain has the entries that b skips leave the chain and hand it their edges,
// and puts b on the chain if it joins. With bare, a skipped entry replaces
// nothing.
func (t *track) rechain(b Bundle, joins, bare bool) {
	skips := map[string]bool{}
	for _, name := range t.entry(b.Name).Skips {
		skips[name] = true
	}
	old, at := t.chain, t.above(b)
	chain := slices.Clone(old)
	if joins {
		chain = slices.Insert(chain, at, b)
	}
	t.setChain(slices.DeleteFunc(chain, func(c Bundle) bool { return skips[c.Name] }))
	for _, c := range t.chain {
		if e := t.entry(c.Name); skips[e.Replaces] {
			e.Replaces = ""
		}
	}
	t.mend(old)
	for _, c := range old {
		if !skips[c.Name] {
			continue
		}
		e := t.entry(c.Name)
		t.inherit(b, *e)
		if bare && t.entry(e.Replaces) != nil {
			e.Replaces = ""
			e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return t.entry(name) != nil && supersedes(c, t.find(name)) })
		}
	}
	t.close()
}
