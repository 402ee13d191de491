package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/project"
)

// catalogHelp closes the help of a command that reads a CATALOG.
const catalogHelp = `A catalog is a directory, a file, - for standard input, git:REV:PATH for what a
revision holds, docker://IMAGE or oci://DIR. A template or bundles stand for the
catalog that build would make of them.`

// openCatalog loads a CATALOG argument, whatever faults it has.
func openCatalog(cmd *cobra.Command, ref string) (*catalog.Catalog, error) {
	in, err := openMirrored(cmd, ref)
	if err != nil {
		return nil, err
	}
	return catalogOf(cmd, in)
}

// openBaseline is openCatalog for the earlier of two catalogs.
func openBaseline(cmd *cobra.Command, ref string) (*catalog.Catalog, error) {
	in, err := openPublished(cmd, ref)
	if err != nil {
		return nil, err
	}
	return catalogOf(cmd, in)
}

// openPublished opens a baseline, and says so if it does not exist yet.
func openPublished(cmd *cobra.Command, ref string) (*source.Input, error) {
	in, err := openerOf(cmd).OpenBaseline(cmd.Context(), ref)
	if err == nil && in.Absent {
		say(cmd.ErrOrStderr(), "%s does not exist, so the catalog is taken to be new.", ref)
	}
	return in, err
}

// catalogOf returns the catalog that an input is, or that a build makes of it.
func catalogOf(cmd *cobra.Command, in *source.Input) (*catalog.Catalog, error) {
	options, err := optionsFor(cmd, in)
	if err != nil {
		return nil, err
	}
	return in.Catalog(cmd.Context(), options)
}

// optionsFor reads the settings only for an input that must be built.
func optionsFor(cmd *cobra.Command, in *source.Input) (source.Options, error) {
	stateOf(cmd).opened[in.Kind] = true
	if in.Kind != source.Template && in.Kind != source.Bundles {
		return source.Options{}, nil
	}
	p, err := loadProject(cmd)
	if err != nil {
		return source.Options{}, err
	}
	options := p.OptionsFor(project.Target{Output: p.Output})
	options.Catalogs = supplyCatalogs(cmd)
	showPassed(cmd, source.NewRecipe(in))
	return options, nil
}

// openBundles returns the bundles of SOURCE arguments, of which there is at least one.
func openBundles(cmd *cobra.Command, refs []string) ([]*bundle.Source, error) {
	inputs, err := openerOf(cmd).OpenAll(cmd.Context(), refs...)
	if err != nil {
		return nil, err
	}
	recipe := source.NewRecipe(inputs...)
	for _, in := range inputs {
		if in.Kind == source.Template {
			return nil, in.Expect(source.Bundles)
		}
	}
	if len(recipe.Bundles) == 0 {
		findings, err := recipe.Lack()
		return nil, cmp.Or(err, showFindings(cmd, findings), errFindings)
	}
	showPassed(cmd, recipe)
	return recipe.Bundles, nil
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
			p.From = c.Name
			holder[p.Name], all.Packages = c.Name, append(all.Packages, p)
		}
	}
	slices.SortFunc(all.Packages, func(a, b *catalog.Package) int { return strings.Compare(a.Name, b.Name) })
	all.Name = printable.List(names)
	return all, nil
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

// showPassed says what of the sources, or of the flags for them, plays no part.
func showPassed(cmd *cobra.Command, recipe *source.Recipe) {
	showUnchecked(cmd.ErrOrStderr(), finding.Checked{Unchecked: recipe.Passed})
	inFolder := func(s *bundle.Source) bool { return s.Image == "" }
	if len(recipe.Bundles) > 0 && !slices.ContainsFunc(recipe.Bundles, inFolder) {
		warnOfImageFlag(cmd)
	}
}
