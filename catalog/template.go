package catalog

import (
	"context"

	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// ParseEntries is Parse for the blobs that one of opm's catalog templates lists
// under the key entries. Bundles stay as written, so those that have only an
// image are in a package with no name.
func ParseEntries(ctx context.Context, template File) (*Catalog, error) {
	c := &Catalog{Name: template.Name, Files: []File{template}}
	for root, fault := range yamldoc.New(template.Name, template.Data).Roots() {
		if fault != nil {
			c.Problems = append(c.Problems, fault.Finding())
			break
		}
		blobs, err := parallel.Map(ctx, root.FieldFold("entries").Value.Items(), func(entry yamldoc.Node) *blob {
			return (&blob{doc: entry.Doc()}).read(entry)
		})
		if err != nil {
			return nil, err
		}
		c.assemble(blobs)
		break // opm reads no further
	}
	return c, nil
}
