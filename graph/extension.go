package graph

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
)

// ExtensionSpec is what a ClusterExtension asks of OLM v1. The zero value asks
// for any version from any channel.
type ExtensionSpec struct {
	// Channels limits bundles and edges to those of the channels named.
	Channels []string
	// Version is a range in OLM v1's dialect, which is not that of skipRange.
	Version string
	// ReleaseField stands for the feature gate BundleReleaseSupport. Without
	// it, OLM v1 does not read a bundle's release.
	ReleaseField bool
}

// Extension is a package as OLM v1 sees it for one ClusterExtension: a pool of
// bundles, ranked with those not deprecated first and then by version. Heads,
// chains and the default channel play no part. It is safe for concurrent use.
type Extension struct {
	spec   ExtensionSpec
	pool   []Bundle // best first
	rank   map[string]int
	equal  map[string]int // the best rank of each version
	places []place        // the pool's entries in the channels, best first
	edges  *edgeIndex
	fates  func() []Fate
}

// place is an entry of a channel.
type place struct {
	chain *Chain
	entry int
}

func (p place) name() string { return p.chain.entries[p.entry].Name }

// Extension applies a ClusterExtension's spec to the package. It fails only if
// OLM v1 would not accept the version range.
func (g *Graph) Extension(spec ExtensionSpec) (*Extension, error) {
	inRange, err := parseExtensionRange(spec.Version)
	if err != nil {
		return nil, err
	}
	places := map[string][]place{}
	for _, c := range g.chains {
		if len(spec.Channels) == 0 || slices.Contains(spec.Channels, c.Name) {
			for i, e := range c.entries {
				places[e.Name] = append(places[e.Name], place{c, i})
			}
		}
	}
	x := &Extension{spec: spec, rank: make(map[string]int, len(places)), equal: make(map[string]int, len(places))}
	x.pool = make([]Bundle, 0, len(places))
	// Taken newest first, the pool is nearly in order already.
	for _, i := range slices.Backward(g.admitted(places, len(spec.Channels) == 0)) {
		if b := g.bundles[i]; inRange(b.Version) {
			x.pool = append(x.pool, b)
		}
	}
	slices.SortFunc(x.pool, func(a, b Bundle) int {
		if order := x.prefer(a, b); order != 0 {
			return order
		}
		// OLM v1 keeps each bundle in a file, and starts to read them in this order.
		return cmp.Compare(a.Name+".json", b.Name+".json")
	})
	for rank, b := range slices.Backward(x.pool) {
		x.rank[b.Name], x.equal[x.identity(b)] = rank, rank
	}
	entries, ranges := make([]Entry, 0, len(x.pool)), make([]Range, 0, len(x.pool))
	for _, b := range x.pool {
		for _, p := range places[b.Name] {
			x.places = append(x.places, p)
			entries, ranges = append(entries, p.chain.entries[p.entry]), append(ranges, p.chain.ranges[p.entry])
		}
	}
	x.edges, x.fates = newEdgeIndex(entries, ranges), sync.OnceValue(x.settleFates)
	return x, nil
}

// admitted returns the indices of the bundles that have a place, or of all, in
// order. A package may have many more bundles than one channel does.
func (g *Graph) admitted(places map[string][]place, all bool) []int {
	if all {
		return slices.Sorted(maps.Values(g.byName))
	}
	indices := make([]int, 0, len(places))
	for name := range places {
		if i, ok := g.byName[name]; ok {
			indices = append(indices, i)
		}
	}
	slices.Sort(indices)
	return indices
}

// version returns a bundle's version as OLM v1 reads it: build metadata that
// would do as a release is one.
func (x *Extension) version(b Bundle) Version {
	v := b.Version
	if !x.spec.ReleaseField || v.Release == "" {
		if v.Release = strings.Join(v.Semver.Build, "."); checkRelease(v.Release) != nil {
			v.Release = ""
		}
	}
	v.Semver.Build = nil
	return v
}

func (x *Extension) identity(b Bundle) string {
	v := x.version(b)
	return v.Semver.String() + "+" + v.Release
}

// Compare orders bundles by version as OLM v1 does, oldest first.
func (x *Extension) Compare(a, b Bundle) int { return x.version(a).Compare(x.version(b)) }

func (x *Extension) prefer(a, b Bundle) int {
	switch {
	case a.Deprecated == b.Deprecated:
		return x.Compare(b, a)
	case a.Deprecated:
		return 1
	}
	return -1
}

// Pool returns the bundles that the spec admits, best first. Of those that
// tie, the first by name comes first, as it usually wins; see Rivals.
func (x *Extension) Pool() []Bundle { return x.pool }

// Admits reports whether the named bundle is one of Pool.
func (x *Extension) Admits(name string) bool {
	_, ok := x.rank[name]
	return ok
}

// hopTo returns a hop that follows no edge, in the first channel that has the
// bundle.
func (x *Extension) hopTo(rank int, via Edge) Hop {
	hop := Hop{To: x.pool[rank], Via: via}
	if i, ok := x.firstPlace(rank); ok {
		hop.Channel = x.places[i].chain.Name
	}
	return hop
}

// Pick is OLM v1's successor rule: the best of the bundles that have an edge
// from the installed one or the same version. That may be the installed bundle
// itself, or one with Refusals, for which there is no second choice. Pick is
// false if there is none, which is a resolution error.
func (x *Extension) Pick(installed Bundle) (Hop, bool) {
	same, ok := x.equal[x.identity(installed)]
	if i := x.edges.first(installed); i >= 0 {
		if p := x.places[i]; !ok || x.rank[p.name()] <= same {
			via, _ := p.chain.edge(p.entry, installed)
			return Hop{To: x.pool[x.rank[p.name()]], Channel: p.chain.Name, Via: via}, true
		}
	}
	if !ok {
		return Hop{}, false
	}
	return x.hopTo(same, SameVersion), true
}

// Rivals returns the bundles that OLM v1 may take instead of the one that Pick does,
// or for a bundle with no name, instead of the one that Install does. They tie with it.
// OLM v1 settles a tie by chance, and does so anew at each reconcile, so a cluster
// on a bundle that has rivals can move to and fro between them.
func (x *Extension) Rivals(installed Bundle) []Bundle {
	rank := 0
	if installed.Name != "" {
		hop, ok := x.Pick(installed)
		if !ok {
			return nil
		}
		rank = x.rank[hop.To.Name]
	}
	var rivals []Bundle
	for next := rank + 1; next < len(x.pool) && x.prefer(x.pool[rank], x.pool[next]) == 0; next++ {
		if b := x.pool[next]; installed.Name == "" || x.Compare(b, installed) == 0 || x.hasEdge(installed, next) {
			rivals = append(rivals, b)
		}
	}
	return rivals
}

// hasEdge reports whether an entry of the bundle of that rank has an edge from another.
func (x *Extension) hasEdge(from Bundle, rank int) bool {
	i, _ := x.firstPlace(rank)
	for ; i < len(x.places) && x.rank[x.places[i].name()] == rank; i++ {
		if _, ok := x.places[i].chain.edge(x.places[i].entry, from); ok {
			return true
		}
	}
	return false
}

// firstPlace returns the index in places of the first entry of the bundle of that rank.
func (x *Extension) firstPlace(rank int) (int, bool) {
	return slices.BinarySearchFunc(x.places, rank, func(p place, rank int) int { return cmp.Compare(x.rank[p.name()], rank) })
}

// step returns the hop from a bundle, or else how the path ends there.
func (x *Extension) step(installed Bundle) (Hop, Outcome) {
	hop, ok := x.Pick(installed)
	switch {
	case !ok || len(hop.To.Refusals()) > 0:
		return Hop{}, Unresolvable
	case hop.To.Name != installed.Name:
		return hop, ""
	case x.Compare(x.pool[0], hop.To) > 0:
		return Hop{}, Stuck
	}
	return Hop{}, AtHead
}

// Next returns the hop that OLM v1 makes, and is false where it makes none.
func (x *Extension) Next(installed Bundle) (Hop, bool) {
	hop, end := x.step(installed)
	return hop, end == ""
}

// Walk follows Next for as long as it leads on, which is never in a loop. The
// outcome is AtHead unless a fresh install would get a higher version, and
// Unresolvable where Pick finds nothing or a bundle that is refused.
func (x *Extension) Walk(installed Bundle) Path {
	var hops []Hop
	for {
		hop, end := x.step(installed)
		if end != "" {
			return Path{Fate{end, installed}, hops}
		}
		hops, installed = append(hops, hop), hop.To
	}
}

// Install returns the path of a fresh install: one hop to the first of Pool,
// or none if the pool is empty or that bundle is refused.
func (x *Extension) Install() Path {
	if len(x.pool) == 0 || len(x.pool[0].Refusals()) > 0 {
		return Path{Fate: Fate{Outcome: Unresolvable}}
	}
	return Path{Fate{AtHead, x.pool[0]}, []Hop{x.hopTo(0, Install)}}
}

// Fate is Walk without the hops. It costs one hop, however long the path.
func (x *Extension) Fate(installed Bundle) Fate { return x.fateGiven(installed, x.fates()) }

func (x *Extension) fateGiven(installed Bundle, fates []Fate) Fate {
	hop, end := x.step(installed)
	if end != "" {
		return Fate{end, installed}
	}
	return fates[x.rank[hop.To.Name]]
}

// settleFates relies on each hop within the pool leading to a better rank.
func (x *Extension) settleFates() []Fate {
	fates := make([]Fate, len(x.pool))
	for rank, b := range x.pool {
		fates[rank] = x.fateGiven(b, fates)
	}
	return fates
}
