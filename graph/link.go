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

// LinkOptions choose a generator.
type LinkOptions struct {
	// Mode is Semver if empty.
	Mode Mode
	// NoBridges stops the semver modes from linking channels to each other.
	NoBridges bool
}

// Linked is the result of Link.
type Linked struct {
	// Channels are sorted by name, and their entries oldest first.
	Channels []Channel
	// Overrides are the declared edges that a semver mode did not keep.
	Overrides []Override
	// Dropped are the declared memberships that Declared mode did not keep.
	Dropped []Membership
	Bridges []Bridge
	// DeadEnds are the ends of older channels that no bridge could leave.
	DeadEnds []Membership
}

// Membership is a bundle's place in a channel.
type Membership struct{ Bundle, Channel string }

// Override is a declared edge that a generator changed.
type Override struct {
	Membership
	Edge Edge
	// Declared is the name or range as the CSV gives it, and Used is what
	// stands in its place, if anything does.
	Declared, Used string
	// Downgrade is true if the edge would have moved a cluster to an older
	// bundle.
	Downgrade bool
}

// Link generates the channels of one package. The releases must have distinct
// names; their order does not affect the result.
func Link(releases []Release, o LinkOptions) (Linked, error) {
	l := newLinker(releases)
	members := map[string][]*Release{}
	for i := range l.releases {
		r := &l.releases[i]
		if l.byName[r.Name] != r {
			return Linked{}, fmt.Errorf("linking %q: two bundles have that name", r.Name)
		}
		for _, channel := range slices.Compact(slices.Sorted(slices.Values(r.Channels))) {
			members[channel] = append(members[channel], r)
		}
	}
	if o.Mode != "" && !slices.Contains(Modes(), o.Mode) {
		return Linked{}, fmt.Errorf("linking: unknown mode %q", o.Mode)
	}
	for _, channel := range slices.Sorted(maps.Keys(members)) {
		if o.Mode == Declared {
			l.linkDeclared(channel, members[channel])
		} else {
			l.linkByVersion(channel, members[channel], o.Mode == SemverSkipPatch)
		}
	}
	if o.Mode != Declared && !o.NoBridges {
		l.bridge()
	}
	return l.Linked, nil
}

type linker struct {
	Linked
	releases []Release // oldest first
	byName   map[string]*Release
}

func newLinker(releases []Release) *linker {
	l := &linker{releases: slices.Clone(releases), byName: make(map[string]*Release, len(releases))}
	slices.SortFunc(l.releases, func(a, b Release) int { return a.Compare(b.Bundle) })
	for i := range l.releases {
		l.byName[l.releases[i].Name] = &l.releases[i]
	}
	return l
}

// linkDeclared adds a channel by the rules of the legacy SQLite index. Its
// members are the newest bundle that declares it, whatever that reaches by
// replaces, and whatever those skip.
func (l *linker) linkDeclared(channel string, declaring []*Release) {
	entries := map[string]Entry{}
	var chain []*Release
	for r := declaring[len(declaring)-1]; r != nil && entries[r.Name].Name == ""; r = l.byName[r.Replaces] {
		entries[r.Name] = Entry{Name: r.Name, Replaces: r.Replaces, Skips: r.Skips, SkipRange: r.SkipRange}
		chain = append(chain, r)
	}
	for _, r := range chain {
		for _, name := range r.Skips {
			if skipped := l.byName[name]; skipped != nil && entries[name].Name == "" {
				entries[name] = Entry{Name: name, SkipRange: skipped.SkipRange}
			}
		}
	}
	for _, r := range declaring {
		if _, ok := entries[r.Name]; !ok {
			l.Dropped = append(l.Dropped, Membership{r.Name, channel})
		}
	}
	sorted := slices.SortedFunc(maps.Values(entries), func(a, b Entry) int {
		return l.byName[a.Name].Compare(l.byName[b.Name].Bundle)
	})
	l.Channels = append(l.Channels, Channel{channel, sorted})
}
