package edit

import (
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// linkOptions say how an edit that reads no bundle links a package.
func (s *transaction) linkOptions(p *catalog.Package) graph.LinkOptions {
	o := s.options.For(p.Name)
	return graph.LinkOptions{Mode: o.Mode, NoBridges: o.NoBridges}
}
