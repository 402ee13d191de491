package catalog

import (
	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/graph"
)

// typeProhibited is the legacy property that bars a bundle under OLM v0.
const typeProhibited = "olm.deprecated"

// Graph indexes the package as it now stands. A bundle whose version does not
// parse takes the one in its name, if any.
func (p *Package) Graph() *graph.Graph {
	deprecated := map[string]bool{}
	for _, d := range p.Deprecations {
		if d.Schema == declcfg.SchemaBundle {
			deprecated[d.Name] = true
		}
	}
	g := graph.Package{Name: p.Name, DefaultChannel: p.DefaultChannel, Bundles: make([]graph.Bundle, len(p.Bundles))}
	for i, b := range p.Bundles {
		version, err := b.Version()
		if err != nil {
			version, _ = graph.VersionInName(b.Name)
		}
		g.Bundles[i] = graph.Bundle{Name: b.Name, Version: version, Deprecated: deprecated[b.Name], Prohibited: b.Has(typeProhibited), Content: b.Content()}
	}
	for _, c := range p.Channels {
		entries := make([]graph.Entry, len(c.Entries))
		for i := range c.Entries {
			entries[i] = c.Entries[i].Entry
		}
		g.Channels = append(g.Channels, graph.Channel{Name: c.Name, Entries: entries})
	}
	return graph.New(g)
}

// Source indexes every package for resolution, under the catalog's name.
func (c *Catalog) Source() graph.Source {
	s := graph.Source{Name: c.Name, Packages: make([]*graph.Graph, len(c.Packages))}
	for i, p := range c.Packages {
		s.Packages[i] = p.Graph()
	}
	return s
}
