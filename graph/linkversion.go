package graph

import (
	"slices"
	"strings"
)

// lane is a channel being linked by version. Its slices run in parallel,
// oldest first.
type lane struct {
	*linker
	name    string
	members []*Release
	entries []Entry
	index   map[string]int
	// skipper holds the newest member that skips each one, or 0 for none.
	skipper []int
}

// linkByVersion adds a channel in which the members that nothing skips form
// one replaces chain. OLM v0 ignores the edges of a skipped entry, so whatever
// only such an entry leads on from is handed to an entry on the chain.
func (l *linker) linkByVersion(channel string, members []*Release, skipPatches bool) {
	n := lane{linker: l, name: channel, members: members, index: map[string]int{}}
	n.entries, n.skipper = make([]Entry, len(members)), make([]int, len(members))
	for i, r := range members {
		n.index[r.Name] = i
		n.entries[i] = Entry{Name: r.Name, SkipRange: n.keptRange(r)}
	}
	for i, r := range members {
		for _, name := range r.Skips {
			if n.kept(r, Skips, name) {
				n.skip(i, name)
			}
		}
	}
	if skipPatches {
		n.skipPatches()
	}
	previous := ""
	for i := range members {
		if n.skipper[i] == 0 || !skipPatches {
			n.entries[i].Replaces = previous
		}
		if n.skipper[i] == 0 {
			previous = members[i].Name
		}
	}
	for i := range members {
		n.keepReplaces(i)
	}
	n.handOver()
	for i := range n.entries {
		n.entries[i].Skips = l.sortNames(n.entries[i].Skips)
	}
	l.Channels = append(l.Channels, Channel{channel, n.entries})
}

func (n *lane) skip(i int, name string) {
	n.entries[i].Skips = append(n.entries[i].Skips, name)
	if j, ok := n.index[name]; ok {
		n.skipper[j] = max(n.skipper[j], i)
	}
}

func (n *lane) override(r *Release, o Override) {
	o.Membership = Membership{r.Name, n.name}
	n.Overrides = append(n.Overrides, o)
}

// kept reports whether r may name the bundle in an edge, which it may not if
// that bundle is r or a newer one.
func (n *lane) kept(r *Release, edge Edge, name string) bool {
	newer := false
	if other := n.byName[name]; other != nil {
		newer = other.Compare(r.Bundle) >= 0
	} else if v, ok := VersionInName(name); ok {
		// What follows the patch number in a name may stand for build metadata.
		own := r.Version.Semver
		v.Semver.Pre, own.Pre = nil, nil
		newer = v.Semver.GT(own)
	}
	if newer {
		n.override(r, Override{Edge: edge, Declared: name, Downgrade: name != r.Name})
	}
	return name != "" && !newer
}

// keptRange returns r's skipRange, less what would pull newer bundles back.
func (n *lane) keptRange(r *Release) string {
	declared, err := ParseRange(r.SkipRange)
	if err != nil {
		return r.SkipRange // for lint to report
	}
	at, _ := slices.BinarySearchFunc(n.releases, r.Bundle, func(a Release, b Bundle) int { return a.Compare(b) })
	holdsNewer := at+1 < len(n.releases) && declared.Contains(n.releases[at+1].Version)
	if !holdsNewer && declared.Above(r.Version).Empty() {
		return r.SkipRange
	}
	used, ok := declared.Below(r.Version).text()
	if !ok {
		used = ""
	}
	n.override(r, Override{Edge: SkipRange, Declared: r.SkipRange, Used: used, Downgrade: true})
	return used
}

// skipPatches has the newest release of each minor line skip the rest of it.
// Prereleases above that release skip only each other, so that it can still be
// installed.
func (n *lane) skipPatches() {
	top := len(n.members) - 1
	for i := top - 1; i >= 0; i-- {
		if supersedes(n.members[top].Bundle, n.members[i].Bundle) {
			n.skip(top, n.members[i].Name)
		} else {
			top = i
		}
	}
}

// supersedes reports whether newer is a patch that skips older.
func supersedes(newer, older Bundle) bool {
	v, w := newer.Version, older.Version
	return v.line() == w.line() && (!v.Prerelease() || w.Prerelease())
}

// keepReplaces deals with the replaces that member i declares. One that names
// a bundle outside the channel stays as a way in; one that names a member
// gives way to the chain.
func (n *lane) keepReplaces(i int) {
	r, e := n.members[i], &n.entries[i]
	if r.Replaces == e.Replaces || !n.kept(r, Replaces, r.Replaces) || slices.Contains(e.Skips, r.Replaces) {
		return
	}
	switch _, member := n.index[r.Replaces]; {
	case member:
		n.override(r, Override{Edge: Replaces, Declared: r.Replaces, Used: e.Replaces})
	case e.Replaces == "":
		e.Replaces = r.Replaces
	default:
		n.skip(i, r.Replaces)
	}
}

// handOver copies the edges of each skipped entry to the entry on the chain
// that its own clusters move to.
func (n *lane) handOver() {
	heir := make([]int, len(n.members))
	for i, e := range slices.Backward(n.entries) {
		if heir[i] = i; n.skipper[i] == 0 {
			continue
		}
		heir[i] = heir[n.skipper[i]]
		to := &n.entries[heir[i]]
		to.Skips = append(to.Skips, e.Skips...)
		if _, member := n.index[e.Replaces]; !member && e.Replaces != "" {
			to.Skips = append(to.Skips, e.Replaces)
		}
		if r, err := ParseRange(e.SkipRange); err == nil {
			to.widen(r)
		}
	}
	for i := range n.entries {
		e := &n.entries[i]
		e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return name == e.Replaces })
	}
}

// widen adds r to the entry's skipRange, and reports whether that then holds
// all of r.
func (e *Entry) widen(r Range) bool {
	have, err := ParseRange(e.SkipRange)
	if err != nil && e.SkipRange != "" {
		return false
	}
	if r.Without(have).Empty() {
		return true
	}
	text, ok := have.Union(r).text()
	if ok {
		e.SkipRange = text
	}
	return ok
}

// sortNames orders names by version, those of absent bundles first, and drops
// repeats.
func (l *linker) sortNames(names []string) []string {
	slices.SortFunc(names, func(a, b string) int {
		switch x, y := l.byName[a], l.byName[b]; {
		case x != nil && y != nil:
			return x.Compare(y.Bundle)
		case x != nil:
			return 1
		case y != nil:
			return -1
		}
		return strings.Compare(a, b)
	})
	return slices.Compact(names)
}
