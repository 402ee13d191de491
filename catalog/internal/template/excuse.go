package template

import (
	"context"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
)

// Excuse returns the findings of a package's check, with those that a catalog at
// hand has too marked as pre-existing, so that what is published can be rendered
// again anywhere. Such a catalog may be meant for other clusters, so nothing else
// is held against it.
func Excuse(ctx context.Context, pkg string, findings []finding.Finding, shelves []Shelf, o lint.Options) ([]finding.Finding, error) {
	o.Excerpt = true
	for _, shelf := range shelves {
		if !failed(findings) {
			break
		}
		c, err := shelf.load()
		if err != nil {
			return nil, err
		}
		if c.Package(pkg) == nil {
			continue
		}
		known, err := lint.Check(ctx, &catalog.Catalog{Name: c.Name, Packages: []*catalog.Package{c.Package(pkg)}}, o)
		if err != nil {
			return nil, err
		}
		finding.MarkPreexisting(findings, known)
		findings = o.Adjust(findings)
	}
	return findings, nil
}
