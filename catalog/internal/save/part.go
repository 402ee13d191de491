package save

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
)

// Only returns c with none but the named packages, and their remarks.
func Only(c *catalog.Catalog, names ...string) *catalog.Catalog {
	part := &catalog.Catalog{Name: c.Name, Files: c.Files}
	for _, name := range asSet(names) {
		if p := c.Package(name); p != nil {
			part.Packages = append(part.Packages, p)
		}
	}
	for _, f := range c.Remarks {
		if slices.Contains(names, f.Package) {
			part.Remarks = append(part.Remarks, f)
		}
	}
	return part
}
