package graph

import (
	"fmt"
	"maps"
	"slices"
)

// Mode is a way to link bundles into channels.
type Mode string

const (
	// Semver has each entry replace the next lower one in its channel.
	Semver Mode = "semver"
	// SemverSkipPatch has the newest patch of each minor line skip the older
	// ones and replace the newest of the line before.
	SemverSkipPatch Mode = "semver-skippatch"
	// Declared keeps only the edges that the CSVs declare.
	Declared Mode = "replaces"
)

// Modes returns every mode, the default first.
func Modes() []Mode { return []Mode{Semver, SemverSkipPatch, Declared} }

// Release is a bundle with the channels and edges that it declares.
type Release struct {
	Bundle
	Channels  []string
	Replaces  string
	Skips     []string
	SkipRange string
}

// LinkOptions say how bundles are linked.
type LinkOptions struct {
	// Mode is Semver if empty.
	Mode Mode
	// NoBridges stops the semver modes from linking channels to each other.
	NoBridges bool
}

// bridges reports whether channels are linked to each other.
func (o LinkOptions) bridges() bool { return o.Mode != Declared && !o.NoBridges }

// Linked is the result of Link.
type Linked struct {
	// Channels are sorted by name, and their entries oldest first.
	Channels []Channel
	// Overrides are the declared edges that were changed or left out.
	Overrides []Override
	// Dropped are the declared memberships that Declared mode did not keep.
	Dropped []Membership
	Bridges []Bridge
	// DeadEnds are the ends of older channels that no bridge could leave.
	DeadEnds []Membership
}

// Membership is a bundle's place in a channel.
type Membership struct{ Bundle, Channel string }

// Override is a declared edge that linking changed.
type Override struct {
	Membership
	Edge Edge
	// Declared is the name or range as the CSV gives it, and Used is what
	// stands in its place, if anything does. Where a skip would have cut the
	// replaces chain, Declared is the skipped bundle, and Used is the entry
	// that the chain now goes on to.
	Declared, Used string
	// Downgrade is true if the edge would have moved a cluster to an older
	// bundle.
	Downgrade bool
}

// Link generates the channels of one package. The releases must have distinct
// names; their order does not affect the result.
func Link(releases []Release, o LinkOptions) (Linked, error) {
	return New(Package{}).Relink(releases, func(Bundle) bool { return false }, o)
}

// Relink is Link for a package that is published as g, and from which the
// bundles that gone picks have been withdrawn or pruned. In Declared mode a
// replaces that names one of those would end the chain, so the chain goes on
// with the next older release that it has in g.
func (g *Graph) Relink(releases []Release, gone func(Bundle) bool, o LinkOptions) (Linked, error) {
	if o.Mode != "" && !slices.Contains(Modes(), o.Mode) {
		return Linked{}, fmt.Errorf("linking: unknown mode %q", o.Mode)
	}
	l := linker{published: g, gone: gone, byName: make(map[string]*Release, len(releases))}
	releases = slices.Clone(releases)
	slices.SortFunc(releases, func(a, b Release) int { return a.Compare(b.Bundle) })
	var all, listed []Bundle
	members := map[string][]*Release{}
	for i := range releases {
		r := &releases[i]
		if l.byName[r.Name] != nil {
			return Linked{}, fmt.Errorf("linking %q: two bundles have that name", r.Name)
		}
		l.byName[r.Name] = r
		all = append(all, r.Bundle)
		if len(r.Channels) > 0 {
			listed = append(listed, r.Bundle)
		}
		for _, channel := range sortedSet(r.Channels) {
			members[channel] = append(members[channel], r)
		}
	}

	var linked Linked
	known := directory{Graph: New(Package{Bundles: all})}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		c := newChannelDraft(known, &Channel{Name: name}, nil)
		if o.Mode == Declared {
			linked.Dropped = append(linked.Dropped, l.linkDeclared(c, members[name])...)
		} else {
			c.linkByVersion(members[name], o.Mode == SemverSkipPatch)
		}
		linked.Channels = append(linked.Channels, *c.channel)
		linked.Overrides = append(linked.Overrides, c.overrides...)
	}
	if o.bridges() {
		linked.Bridges, linked.DeadEnds = New(Package{Bundles: listed, Channels: linked.Channels}).Bridges()
		applyBridges(linked.Channels, linked.Bridges)
	}
	return linked, nil
}

func (r Release) entry() Entry {
	return Entry{Name: r.Name, Replaces: r.Replaces, Skips: slices.Clone(r.Skips), SkipRange: r.SkipRange}
}

// sortedSet returns a sorted copy of names, with each name once.
func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
