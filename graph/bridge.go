package graph

import (
	"slices"

	"github.com/blang/semver/v4"
)

// Bridge is an edge by which a cluster at the end of one channel moves on
// after only its Subscription's channel is changed. Here 1.1.0 gets the
// skipRange ">=1.0.0 <1.1.0":
//
//	stable-1.0   1.0.0 -> 1.0.1
//	                        |
//	stable-1.1            1.1.0 -> 1.1.1
type Bridge struct {
	From, To Membership
	// Range is what the bridge adds to the skipRange of To. Where no range can
	// say it, Range is empty and From is named in the skips of To.
	Range string
}

func applyBridges(channels []Channel, bridges []Bridge) {
	named := make(map[string][]Entry, len(channels))
	for _, c := range slices.Backward(channels) {
		named[c.Name] = c.Entries
	}
	for _, b := range bridges {
		entries := named[b.To.Channel]
		e := &entries[slices.IndexFunc(entries, func(e Entry) bool { return e.Name == b.To.Bundle })]
		*e = b.Apply(*e)
	}
}

// Apply returns the entry that the bridge leads to, with the bridge's edge
// added.
func (b Bridge) Apply(e Entry) Entry {
	widened := false
	if r, err := ParseRange(b.Range); err == nil {
		widened = e.widen(r)
	}
	if !widened && !slices.Contains(e.Skips, b.From.Bundle) {
		e.Skips = append(slices.Clip(e.Skips), b.From.Bundle)
	}
	return e
}

// Bridges returns the bridges that the package lacks, and the ends of older
// channels that none can leave. A bridge leads to the nearest newer bundle
// that OLM v0 can choose in another channel. It never goes from a release to a
// prerelease, nor over a minor line that the package has; for a release, a
// line of nothing but prereleases does not count.
func (g *Graph) Bridges() (missing []Bridge, deadEnds []Membership) {
	newest, _ := g.Newest()
	exits := map[string]exit{} // many channels may end on one bundle
	for _, c := range g.chains {
		for _, end := range c.ends(newest) {
			if _, known := exits[end.Name]; !known {
				exits[end.Name] = g.exitFrom(end, newest)
			}
			from := Membership{end.Name, c.Name}
			if exits[end.Name].dead {
				deadEnds = append(deadEnds, from)
			}
			for _, b := range exits[end.Name].lacking {
				if b.From = from; b.To.Channel != c.Name {
					missing = append(missing, b)
				}
			}
		}
	}
	return missing, deadEnds
}

// exit is what a bundle lacks as the end of a channel. The bridges have no From yet.
type exit struct {
	lacking []Bridge
	dead    bool
}

func (g *Graph) exitFrom(end, newest Bundle) exit {
	target, found := g.bridgeTarget(end)
	if !found {
		return exit{dead: end.Compare(newest) < 0 && !g.leadsOn(end)}
	}
	var e exit
	for _, to := range g.chainsListing(target.Name) {
		if _, leads := to.Next(end); !leads && to.OnChain(target.Name) {
			e.lacking = append(e.lacking, Bridge{To: Membership{target.Name, to.Name}, Range: to.bridgeRange(end, target)})
		}
	}
	return e
}

// leadsOn reports whether clusters on b have a next hop in any channel.
func (g *Graph) leadsOn(b Bundle) bool {
	return slices.ContainsFunc(g.ChainsNear(b), func(c *Chain) bool {
		_, ok := c.Next(b)
		return ok
	})
}

// ends returns the bundles from which clusters leave the channel, newest first.
// The head is one. If it is a prerelease above the package's newest release, its
// clusters have nowhere to go, so those that stay behind need a bridge too: from
// the last entry that is not above that release, and from the channel's own last
// release.
func (c *Chain) ends(newest Bundle) []Bundle {
	var ends []Bundle
	for _, i := range c.order {
		b := c.bundle(c.entries[i].Name)
		isHead, beyond := len(ends) == 0, b.Compare(newest) > 0
		if !b.Version.Prerelease() || isHead && !beyond {
			return append(ends, b)
		}
		if isHead || !beyond && ends[len(ends)-1].Compare(newest) > 0 {
			ends = append(ends, b)
		}
	}
	return ends
}

// newer returns the bundles above b, oldest first.
func (g *Graph) newer(b Bundle) []Bundle {
	if i, ok := g.byName[b.Name]; ok {
		return g.bundles[i+1:]
	}
	return nil
}

// installable reports whether OLM v0 can choose b in some channel.
func (g *Graph) installable(b Bundle) bool {
	return !b.Prohibited && slices.ContainsFunc(g.chainsListing(b.Name), func(c *Chain) bool { return c.OnChain(b.Name) })
}

// bridgeTarget returns the oldest installable bundle above from, if that is in
// the same minor line or the next. From a release, prereleases do not count.
func (g *Graph) bridgeTarget(from Bundle) (Bundle, bool) {
	own := from.Version.line()
	next := own
	for _, b := range g.newer(from) {
		if b.Version.Prerelease() && !from.Version.Prerelease() {
			continue
		}
		if next == own {
			next = b.Version.line()
		}
		if b.Version.line() != next {
			break
		}
		if g.installable(b) {
			return b, true
		}
	}
	return Bundle{}, false
}

// bridgeRange returns the range that carries from, and later backports to its
// minor line, to target. It holds nothing that is on the chain, whose entries
// keep their own paths. A prerelease gets none, as it would take in releases.
func (c *Chain) bridgeRange(from, target Bundle) string {
	if target.Version.Prerelease() {
		return ""
	}
	v := from.Version.Semver
	start, end := below(semver.Version{Major: v.Major, Minor: v.Minor}), below(target.Version.Semver)
	if below(v).compare(start) < 0 {
		start = below(v)
	}
	for _, b := range slices.Backward(c.graph.bundles[:c.graph.byName[from.Name]]) {
		if above(b.Version.Semver).compare(start) < 0 {
			break
		}
		if c.OnChain(b.Name) {
			start = above(b.Version.Semver)
			break
		}
	}
	for _, b := range c.graph.newer(from) {
		if l := b.Version.line(); c.OnChain(b.Name) || l != from.Version.line() && l != target.Version.line() {
			end = below(b.Version.Semver)
			break
		}
	}
	r := between(start, end)
	if text, ok := r.text(); ok && r.Contains(from.Version) {
		return text
	}
	return ""
}
