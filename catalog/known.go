package catalog

import "github.com/olmgraph/olmgraph/graph"

// KnownBundles returns the package's bundles, and then those that it records as
// withdrawn. Look a user's text up among these, so that the version of a
// withdrawn bundle never comes to mean another. A nil package has none.
func (p *Package) KnownBundles() []graph.Bundle {
	if p == nil {
		return nil
	}
	known := append([]graph.Bundle{}, p.Graph().Bundles()...)
	for _, w := range p.Withdrawals() {
		b, _ := w.Bundle() // a malformed record still has its name
		known = append(known, b)
	}
	return known
}
