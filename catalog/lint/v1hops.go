package lint

import (
	"iter"
	"slices"

	"github.com/olmgraph/olmgraph/graph"
)

// v1Hop is an upgrade that OLM v1 picks, whether or not it then refuses the bundle.
type v1Hop struct {
	graph.Hop
	from release
	// extension is the package as the ClusterExtension that makes the hop sees it.
	extension *graph.Extension
}

// v1Hops yields the hops of a ClusterExtension that names one channel or none, and no
// version. It yields one again for each that makes it, and after those that lead to it.
func (p *pass) v1Hops() iter.Seq[v1Hop] {
	return func(yield func(v1Hop) bool) {
		for _, x := range p.extensions() {
			for _, from := range p.origins(x) {
				for _, hop := range hopsFrom(x, from.Bundle) {
					if _, known := p.versions[hop.To.Name]; known && !yield(v1Hop{hop, from, x}) {
						return
					}
				}
			}
		}
	}
}

// origins returns the bundles that clusters may be on when they follow x: those that
// have left the catalog, the best of each other channel, and its own pool, worst first.
func (p *pass) origins(x *graph.Extension) []release {
	var all []release
	add := func(owner *pass, name string) {
		if b, known := owner.versions[name]; known {
			all = append(all, release{b, owner.bundles[name]})
		}
	}
	for _, c := range p.channels {
		if p.published != nil && (x == c.v1() || x == p.pooled()) {
			for _, b := range c.departed() {
				add(p.published, b.Name)
			}
		}
		if pool := c.v1().Pool(); len(pool) > 0 && !x.Admits(pool[0].Name) {
			add(p, pool[0].Name)
		}
	}
	for _, b := range slices.Backward(x.Pool()) {
		add(p, b.Name)
	}
	return all
}

// hopsFrom returns the hop that OLM v1 usually makes, and those that a tie allows.
func hopsFrom(x *graph.Extension, from graph.Bundle) []graph.Hop {
	var hops []graph.Hop
	if hop, ok := x.Pick(from); ok {
		hops = append(hops, hop)
	}
	for _, rival := range x.Rivals(from) {
		hops = append(hops, graph.Hop{To: rival})
	}
	return slices.DeleteFunc(hops, func(h graph.Hop) bool { return h.To.Name == from.Name })
}

// ageOfV1Hop is ageOfMove for OLM v1.
func (p *pass) ageOfV1Hop(h v1Hop, o Options) age {
	if a := p.ageOf(h.To.Name, o); a != published {
		return a
	}
	for _, x := range p.published.extensions() {
		if slices.ContainsFunc(hopsFrom(x, h.from.Bundle), func(was graph.Hop) bool { return was.To.Name == h.To.Name }) {
			return published
		}
	}
	return fresh
}
