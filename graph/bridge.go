package graph

import (
	"slices"

	"github.com/blang/semver/v4"
)

// Bridge is an edge by which a cluster at the end of one channel moves on
// after only its Subscription's channel is changed.
type Bridge struct {
	From, To Membership
	// Range is what the bridge adds to the skipRange of To. Where no range can
	// say it, Range is empty and From is named in the skips of To.
	Range string
}

// bridge adds the package's bridges to its channels.
func (l *linker) bridge() {
	p := Package{Channels: l.Channels}
	for _, r := range l.releases {
		if len(r.Channels) > 0 {
			p.Bundles = append(p.Bundles, r.Bundle)
		}
	}
	l.Bridges, l.DeadEnds = New(p).Bridges()
	applyBridges(l.Channels, l.Bridges)
}

func applyBridges(channels []Channel, bridges []Bridge) {
	for _, b := range bridges {
		entries := channels[slices.IndexFunc(channels, func(c Channel) bool { return c.Name == b.To.Channel })].Entries
		e := &entries[slices.IndexFunc(entries, func(e Entry) bool { return e.Name == b.To.Bundle })]
		*e = b.Apply(*e)
	}
}

// Apply returns the entry that the bridge leads to, with the bridge's edge
// added.
func (b Bridge) Apply(e Entry) Entry {
	if r, err := ParseRange(b.Range); (err != nil || !e.widen(r)) && !slices.Contains(e.Skips, b.From.Bundle) {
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
	for _, c := range g.chains {
		for _, end := range c.ends(newest) {
			from := Membership{end.Name, c.Name}
			target, found := g.bridgeTarget(end)
			if !found && end.Compare(newest) < 0 && !g.leadsOn(end) {
				deadEnds = append(deadEnds, from)
			}
			for _, to := range g.chains {
				if !found || to == c || !to.OnChain(target.Name) {
					continue
				}
				if _, leads := to.Next(end); !leads {
					missing = append(missing, Bridge{from, Membership{target.Name, to.Name}, to.bridgeRange(end, target)})
				}
			}
		}
	}
	return missing, deadEnds
}

func (g *Graph) leadsOn(b Bundle) bool {
	return slices.ContainsFunc(g.chains, func(c *Chain) bool {
		_, ok := c.Next(b)
		return ok
	})
}

// ends returns the bundles from which clusters leave the channel: its head,
// and where that is a prerelease beyond the newest release, also the last
// entry before that release and the channel's own last release.
func (c *Chain) ends(newest Bundle) []Bundle {
	var ends []Bundle
	for _, i := range c.order {
		b := c.bundle(c.entries[i].Name)
		beyond := b.Compare(newest) > 0
		if len(ends) == 0 || !beyond && ends[len(ends)-1].Compare(newest) > 0 || !b.Version.Prerelease() {
			ends = append(ends, b)
		}
		if !b.Version.Prerelease() || !beyond && len(ends) == 1 {
			break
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
		if !b.Prohibited && slices.ContainsFunc(g.chains, func(c *Chain) bool { return c.OnChain(b.Name) }) {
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
		if c.OnChain(b.Name) {
			start = slices.MaxFunc([]cut{start, above(b.Version.Semver)}, cut.compare)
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
