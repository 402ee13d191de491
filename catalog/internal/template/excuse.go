package template

import (
	"context"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
)

// Excuse marks, among the findings of a package's check, those that a catalog at
// hand has too, so that what is published can be rendered again anywhere. Such a
// catalog may be meant for other clusters, so nothing else is held against it.
func Excuse(ctx context.Context, p *catalog.Package, findings []finding.Finding, shelves []Shelf, o lint.Options) error {
	type fault struct {
		at                    finding.Position
		rule, channel, bundle string
	}
	o.Excerpt = true
	for _, shelf := range shelves {
		if !failed(findings) {
			break
		}
		c, err := shelf.load()
		if err != nil {
			return err
		}
		if c.Package(p.Name) == nil {
			continue
		}
		o.Against = c
		compared, err := lint.Check(ctx, &catalog.Catalog{Name: p.Name, Packages: []*catalog.Package{p}}, o)
		if err != nil {
			return err
		}
		excused := map[fault]finding.Finding{}
		for _, f := range compared {
			if f.Preexisting {
				excused[fault{f.Position, f.Rule, f.Channel, f.Bundle}] = f
			}
		}
		for i, f := range findings {
			if old, ok := excused[fault{f.Position, f.Rule, f.Channel, f.Bundle}]; ok {
				findings[i] = old
			}
		}
	}
	return nil
}
