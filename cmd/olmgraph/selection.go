package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// selection is the part of a catalog that graph or list shows.
type selection struct {
	packages, channels []string
}

func (s *selection) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&s.packages, "package", nil, "show only this package; may be repeated")
	cmd.Flags().StringArrayVar(&s.channels, "channel", nil, "show only this channel; may be repeated")
	addCatalogFlags(cmd)
	addOfflineFlag(cmd)
}

// show passes the catalog and its selected packages to write. It does so even if part of the
// catalog cannot be read, but then reports that part and fails.
func (s *selection) show(cmd *cobra.Command, ref string, write func(*catalog.Catalog, []*catalog.Package) error) error {
	c, err := openCatalog(cmd, ref)
	if err != nil {
		return err
	}
	packages, err := s.pick(c)
	if err == nil {
		err = write(c, packages)
	}
	unreadable := verdict(c.Problems, false)
	if unreadable != nil && errors.As(err, new(usageError)) {
		err = nil // what was asked for may be in the part that could not be read
	}
	return cmp.Or(err, showFindings(cmd, c.Problems), unreadable)
}

func (s *selection) pick(c *catalog.Catalog) ([]*catalog.Package, error) {
	packages, err := s.pickPackages(c)
	if err != nil {
		return nil, err
	}
	owner := c.Name
	if len(packages) == 1 {
		owner = packages[0].Name
	}
	if len(s.channels) == 0 {
		return packages, nil
	}
	var names []string
	var picked []*catalog.Package
	for _, p := range packages {
		for _, channel := range p.Channels {
			names = append(names, channel.Name)
		}
		if slices.ContainsFunc(s.channels, func(name string) bool { return p.Channel(name) != nil }) {
			picked = append(picked, p)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, name := range s.channels {
		switch likely, ok := printable.Closest(name, names); {
		case slices.Contains(names, name):
		case ok:
			return nil, usagef("%s has no channel %q; did you mean %q?", owner, name, likely)
		case len(names) == 0:
			return nil, usagef("%s has no channels", owner)
		default:
			return nil, usagef("%s has no channel %q, only %s", owner, name, printable.List(names))
		}
	}
	return picked, nil
}

// pickPackages returns those that are named, in the catalog's order, or else all.
func (s *selection) pickPackages(c *catalog.Catalog) ([]*catalog.Package, error) {
	names := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.packages))), func(name string) bool { return name == "" })
	if len(names) == 0 && len(c.Packages) > 0 {
		return c.Packages, nil
	}
	if len(names) == 0 {
		_, err := pickPackage(c, "") // it says that there is none
		return nil, err
	}
	var packages []*catalog.Package
	for _, name := range names {
		p, err := pickPackage(c, name)
		if err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}
