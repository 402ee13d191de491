package revise

import (
	"fmt"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Pick returns the package of that name, which may be empty if the catalog has
// only one.
func Pick(c *catalog.Catalog, name string) (*catalog.Package, error) {
	if name == "" && len(c.Packages) == 1 {
		return c.Packages[0], nil
	}
	if p := c.Package(name); p != nil && name != "" {
		return p, nil
	}
	names := make([]string, len(c.Packages))
	for i, p := range c.Packages {
		names[i] = p.Name
	}
	switch likely, ok := printable.Closest(name, names); {
	case len(names) == 0:
		return nil, fmt.Errorf("%s holds no package", c.Name)
	case name == "":
		return nil, fmt.Errorf("%s holds %s; choose one with --package", c.Name, printable.List(names))
	case ok:
		return nil, fmt.Errorf("%s has no package %q; did you mean %q?", c.Name, name, likely)
	}
	return nil, fmt.Errorf("%s has no package %q, only %s", c.Name, name, printable.List(names))
}
