package graph

// A published CSV cannot be changed, so linking leaves out the declared edges
// that would move clusters to an older bundle, and reports each as an Override.

func (c *channelDraft) override(bundle string, o Override) {
	o.Membership = Membership{bundle, c.channel.Name}
	c.overrides = append(c.overrides, o)
}

// isNewer reports whether the name stands for a bundle above b. Of an unknown
// name only the three numbers count, as what follows may spell build metadata.
func (dir directory) isNewer(name string, b Bundle) bool {
	other, known := dir.lookUp(name)
	if known {
		return other.Compare(b) > 0
	}
	return other.Version.final().Compare(b.Version.final()) > 0
}

// final returns the version's three numbers alone.
func (v Version) final() Version {
	v.Semver.Pre, v.Semver.Build, v.Release = nil, nil, ""
	return v
}

// keepsEdge reports whether b may name a bundle in an edge, which it may not if
// that is b itself or a newer one.
func (c *channelDraft) keepsEdge(b Bundle, edge Edge, name string) bool {
	if name != "" && (name == b.Name || c.isNewer(name, b)) {
		c.leaveOut(b, edge, name)
		return false
	}
	return name != ""
}

func (c *channelDraft) leaveOut(b Bundle, edge Edge, name string) {
	c.override(b.Name, Override{Edge: edge, Declared: name, Downgrade: name != b.Name})
}

// keptRange returns r's skipRange, cut off below r's version if it holds a later
// version or a later build of the same one.
func (c *channelDraft) keptRange(r Release) string {
	declared, err := ParseRange(r.SkipRange)
	if err != nil {
		return r.SkipRange // for lint to report
	}
	pullsBack := func(b Bundle) bool { return b.Compare(r.Bundle) > 0 && declared.Contains(b.Version) }
	later := c.newer(r.Bundle)
	holdsLater := !declared.Above(r.Version).Empty() || len(later) > 0 && pullsBack(later[0])
	for _, w := range c.withdrawn {
		holdsLater = holdsLater || pullsBack(w)
	}
	if !holdsLater {
		return r.SkipRange
	}
	used := spell(declared.Below(r.Version))
	c.override(r.Name, Override{Edge: SkipRange, Declared: r.SkipRange, Used: used, Downgrade: true})
	return used
}

// keptDeclared returns r's entry for Declared mode, without its downgrades. That
// mode follows the authors' order, in which a rebuild such as 1.4.0-1 may come
// after 1.4.0, so edges between the two stay. So does a replaces that names a
// newer bundle, as all that lies below it on the chain would go with it.
func (c *channelDraft) keptDeclared(r Release) Entry {
	e, final := Entry{Name: r.Name, Replaces: r.Replaces, SkipRange: r.SkipRange}, r.Version.final()
	if r.Replaces == r.Name {
		c.leaveOut(r.Bundle, Replaces, r.Name)
		e.Replaces = ""
	}
	for _, name := range r.Skips {
		if name == r.Name || c.find(name).Version.final().Compare(final) > 0 {
			c.leaveOut(r.Bundle, Skips, name)
		} else {
			e.Skips = append(e.Skips, name)
		}
	}
	if declared, _ := ParseRange(r.SkipRange); !declared.endsAtRebuilt(r.Version) {
		e.SkipRange = c.keptRange(r)
	}
	return e
}

// endsAtRebuilt reports whether v reads as a rebuild of the range's last version,
// as 1.4.0-1 does of "<=1.4.0".
func (r Range) endsAtRebuilt(v Version) bool {
	return v.Prerelease() && r.Contains(v.final()) && r.Above(v.final()).Empty()
}

// cutDowngrades takes from older entries the edges that would pull back a
// bundle which is new to the package, as Link would have had it known of it.
func (d *Draft) cutDowngrades(b Bundle) {
	g, declared := d.graph(), d.options.Mode == Declared
	for _, channel := range d.channels {
		c := g.Chain(channel.Name)
		for i := range channel.Entries {
			e := &channel.Entries[i]
			older, held := c.bundle(e.Name), c.Range(e.Name)
			if older.Compare(b) > 0 {
				continue
			}
			if e.Replaces == b.Name && !declared {
				e.Replaces = ""
			}
			if !declared || b.Version.final().Compare(older.Version.final()) > 0 {
				e.Skips = without(e.Skips, b.Name)
			}
			if held.Contains(b.Version) && (!declared || !held.endsAtRebuilt(older.Version)) {
				e.SkipRange = spell(held.Below(older.Version))
			}
		}
	}
}
