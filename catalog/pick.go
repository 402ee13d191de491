package catalog

import (
	"fmt"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Pick returns the package of that name, which may be empty if the catalog has
// only one.
func (c *Catalog) Pick(name string) (*Package, error) {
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
		err := fmt.Errorf("%s holds %s", c.Name, printable.List(names))
		return nil, finding.Hint{Text: "choose one", Option: "package"}.Wrap(err)
	case ok:
		return nil, fmt.Errorf("%s has no package %q; did you mean %q?", c.Name, name, likely)
	}
	return nil, fmt.Errorf("%s has no package %q, only %s", c.Name, name, printable.List(names))
}
