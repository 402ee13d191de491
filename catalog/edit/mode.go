package edit

import (
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/graph"
)

// linkOptions say how an edit links a package: as the options say, or, if they
// give no mode, as the package appears to be linked.
func (s *transaction) linkOptions(p *catalog.Package) graph.LinkOptions {
	o := s.options.For(p.Name)
	if o.Mode != "" {
		return graph.LinkOptions{Mode: o.Mode, NoBridges: o.NoBridges}
	}
	habit := relink.Habit(p)
	habit.NoBridges = habit.NoBridges || o.NoBridges
	return habit
}
