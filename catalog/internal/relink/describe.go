package relink

import (
	"cmp"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
)

// Describe gives p the description and icon of the head of its default channel,
// unless as it was, which may be nil, it had a description of its own.
func Describe(p, was *catalog.Package, description string, icon *declcfg.Icon) {
	p.Description, p.Icon = description, icon
	if was == nil {
		return
	}
	if description != was.Description && described(was) {
		p.Description, p.Icon = was.Description, was.Icon
	}
	p.Icon = cmp.Or(p.Icon, was.Icon)
}

// described reports whether the package has a description of its own, which
// somebody wrote for it, and not that of one of its bundles.
func described(p *catalog.Package) bool {
	bundles := p.Graph().Bundles()
	byName := make(map[string]*catalog.Bundle, len(p.Bundles))
	for _, b := range p.Bundles {
		byName[b.Name] = b
	}
	for _, b := range slices.Backward(bundles) {
		if csv := csvOf(byName[b.Name]); csv != nil && csv.Description == p.Description {
			return false
		}
	}
	return p.Description != ""
}
