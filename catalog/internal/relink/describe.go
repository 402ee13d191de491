package relink

import (
	"bytes"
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

// SameIcon compares two icons, either of which may be nil.
func SameIcon(a, b *declcfg.Icon) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.MediaType == b.MediaType && bytes.Equal(a.Data, b.Data)
}

// Undescribe gives p, which has lost the head of its default channel, the
// description and icon that it had before that bundle. They come from the published
// package, which may be nil, if that has the head that p now has, and else from the
// head's CSV. The result names those that may still be the lost bundle's.
func Undescribe(p, published *catalog.Package, lost *catalog.Bundle) (unknown []string) {
	from, head := csvOf(lost), DefaultHead(p)
	if from == nil || head == nil {
		return nil
	}
	before := cmp.Or(csvOf(head), &shownCSV{})
	if was := DefaultHead(published); was != nil && was.Name == head.Name {
		before = &shownCSV{Description: published.Description, icon: published.Icon, whole: true}
	}
	if from.Description != "" && from.Description != p.Description {
		return nil // the package has a description of its own, which stays with its icon
	}
	if from.Description != "" {
		p.Description = cmp.Or(before.Description, p.Description)
		if before.Description == "" && !before.whole {
			unknown = append(unknown, "description")
		}
	}
	if p.Icon != nil && (!from.whole || SameIcon(p.Icon, from.icon)) {
		p.Icon = cmp.Or(before.icon, p.Icon)
		if before.icon == nil {
			unknown = append(unknown, "icon")
		}
	}
	return unknown
}

// DefaultHead returns the head of the default channel of p, which may be nil, or
// nil if there is none.
func DefaultHead(p *catalog.Package) *catalog.Bundle {
	if p == nil {
		return nil
	}
	c := p.Graph().Chain(p.DefaultChannel)
	if c == nil {
		return nil
	}
	head, _ := c.Head()
	return p.Bundle(head.Name)
}
