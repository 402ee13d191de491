package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/source"
)

// openCatalog loads a CATALOG argument, whatever faults it has.
func openCatalog(cmd *cobra.Command, ref string) (*catalog.Catalog, error) {
	return source.Opener{Stdin: cmd.InOrStdin(), Registry: registryClient(cmd)}.Open(cmd.Context(), ref)
}

// openBaseline is openCatalog for the earlier of two catalogs. A path that a
// git revision does not have yet is an empty catalog; anything else that is
// missing is more likely mistyped, and stays an error.
func openBaseline(cmd *cobra.Command, ref string) (*catalog.Catalog, error) {
	c, err := openCatalog(cmd, ref)
	if errors.Is(err, source.ErrUnpublished) {
		say(cmd.ErrOrStderr(), "%s does not exist, so the catalog is taken to be new.", ref)
		return &catalog.Catalog{Name: ref}, nil
	}
	return c, err
}

// readCatalog is openCatalog for a command that needs the whole catalog: it
// shows what could not be read, and fails.
func readCatalog(cmd *cobra.Command, ref string) (*catalog.Catalog, error) {
	c, err := openCatalog(cmd, ref)
	if err != nil {
		return nil, err
	}
	return c, requireWhole(cmd, c)
}

// requireWhole shows what could not be read of a catalog, and fails if there is any.
func requireWhole(cmd *cobra.Command, c *catalog.Catalog) error {
	if err := showFindings(cmd, c.Problems); err != nil {
		return err
	}
	return verdict(c.Problems, false)
}

// pickPackage returns the package that --package names, which may be left out
// if the catalog has only one.
func pickPackage(c *catalog.Catalog, name string) (*catalog.Package, error) {
	p, err := c.Pick(name)
	if err != nil {
		return nil, usageError{err}
	}
	return p, nil
}

// catalogHelp closes the help of a command that reads a CATALOG.
const catalogHelp = `A catalog is a directory, a file, - for standard input, git:REV:PATH for what a
revision holds, or docker://IMAGE.`

// readCatalogs reads the catalogs of a flag that may be repeated, as one. Of a
// package that several have, it takes the first and says so. It returns nil if
// there are none.
func readCatalogs(cmd *cobra.Command, refs []string) (*catalog.Catalog, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	all, holder := &catalog.Catalog{}, map[string]string{}
	var names []string
	for i, ref := range refs {
		if slices.Contains(refs[:i], ref) {
			continue
		}
		c, err := readCatalog(cmd, ref)
		if err != nil {
			return nil, err
		}
		names = append(names, c.Name)
		for _, p := range c.Packages {
			if first, taken := holder[p.Name]; taken {
				say(cmd.ErrOrStderr(), "warning: package %s is in both %s and %s; only the one in %[2]s is used", p.Name, first, c.Name)
				continue
			}
			holder[p.Name], all.Packages = c.Name, append(all.Packages, p)
		}
	}
	slices.SortFunc(all.Packages, func(a, b *catalog.Package) int { return strings.Compare(a.Name, b.Name) })
	all.Name = printable.List(names)
	return all, nil
}
