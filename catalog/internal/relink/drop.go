package relink

import (
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
)

// Drop takes entries out of p and adds no edge, so an edge from one that is dropped
// stays only where another entry has it already. Gone says which entries to drop.
// Channels that become empty go too, and so do the bundles that no channel lists any
// more, with their records and deprecations.
func Drop(p *catalog.Package, gone func(channel, name string) bool) {
	var channels []*catalog.Channel
	dropped, listed := map[string]bool{}, map[string]bool{}
	for _, c := range p.Channels {
		rest := *c
		rest.Entries = nil
		for _, e := range c.Entries {
			if gone(c.Name, e.Name) {
				dropped[e.Name] = true
			} else {
				listed[e.Name], rest.Entries = true, append(rest.Entries, e)
			}
		}
		if len(rest.Entries) > 0 || len(c.Entries) == 0 {
			channels = append(channels, &rest)
		}
	}
	maps.DeleteFunc(dropped, func(name string, _ bool) bool { return listed[name] })
	setChannels(p, channels, dropped)
}

// setChannels gives p new channels. The bundles that are gone go with their records,
// and with the deprecations that opm would now reject.
func setChannels(p *catalog.Package, channels []*catalog.Channel, gone map[string]bool) {
	p.Deprecations = slices.DeleteFunc(p.Deprecations, func(d catalog.Deprecation) bool {
		kept := slices.ContainsFunc(channels, func(c *catalog.Channel) bool { return c.Name == d.Name })
		return d.Schema == declcfg.SchemaBundle && gone[d.Name] || d.Schema == declcfg.SchemaChannel && !kept && p.Channel(d.Name) != nil
	})
	p.Channels, p.Bundles = channels, slices.DeleteFunc(p.Bundles, func(b *catalog.Bundle) bool { return gone[b.Name] })
	p.Properties = slices.DeleteFunc(p.Properties, func(property catalog.Property) bool {
		g, ok := asGiven(property)
		return ok && gone[g.Name]
	})
}
