package edit

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// release is a bundle that the user has named.
type release struct {
	graph.Bundle
	pkg *catalog.Package
	// record is set if the release is withdrawn.
	record *catalog.Withdrawal
}

// findBundle returns the one bundle, present or withdrawn, that a name or a
// version means: in the named package, or in any if that is empty.
func (s *transaction) findBundle(pkg, ref string) (release, error) {
	packages := s.catalog.Packages
	if pkg != "" {
		p, err := s.catalog.Pick(pkg)
		if err != nil {
			return release{}, err
		}
		packages = []*catalog.Package{p}
	}
	var found []release
	var names []string
	for _, p := range packages {
		g := p.Graph()
		for _, b := range g.Bundles() {
			if names = append(names, b.Name); relink.Means(ref, b) {
				found = append(found, release{Bundle: b, pkg: p})
			}
		}
		for _, w := range p.Withdrawals() {
			if b, _ := w.Bundle(); relink.Means(ref, b) && p.Bundle(w.Name) == nil {
				found = append(found, release{b, p, &w})
			}
		}
	}
	inexact := func(r release) bool { return r.Name != ref && r.Version.String() != strings.TrimPrefix(ref, "v") }
	if exact := slices.DeleteFunc(slices.Clone(found), inexact); len(exact) == 1 && !slices.ContainsFunc(found, func(r release) bool { return r.pkg != exact[0].pkg }) {
		found = exact
	}
	switch likely, ok := printable.Closest(ref, names); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		names = names[:0]
		for _, r := range found {
			names = append(names, r.Name+" of "+r.pkg.Name)
		}
		return release{}, fmt.Errorf("%q could be %s; give the bundle's name, or --package", ref, printable.List(names))
	case ok:
		return release{}, fmt.Errorf("%s has no bundle %q; did you mean %q?", s.catalog.Name, ref, likely)
	}
	return release{}, fmt.Errorf("%s has no bundle %q; olmgraph list shows those that it has", s.catalog.Name, ref)
}

// checkChannel fails for a channel that the package lacks.
func checkChannel(p *catalog.Package, name string) error {
	if p.Channel(name) != nil {
		return nil
	}
	var names []string
	for _, c := range p.Channels {
		names = append(names, c.Name)
	}
	return fmt.Errorf("package %s has no channel %q, only %s", p.Name, name, printable.List(names))
}

// settleDefault sets the default channel if one is asked for, or chooses
// another if it has gone.
func settleDefault(p *catalog.Package, asked string) error {
	if asked != "" {
		p.DefaultChannel = asked
		return checkChannel(p, asked)
	}
	if p.Channel(p.DefaultChannel) != nil || len(p.Channels) == 0 {
		return nil
	}
	// For stable-1.2, the newest of stable-1.1 and its like.
	shape := func(name string) string { return strings.Join(strings.FieldsFunc(name, unicode.IsDigit), "") }
	alike := *p
	alike.Channels = slices.DeleteFunc(slices.Clone(p.Channels), func(c *catalog.Channel) bool { return shape(c.Name) != shape(p.DefaultChannel) })
	if len(alike.Channels) == 0 {
		alike.Channels = p.Channels
	}
	p.DefaultChannel = relink.LikelyDefault(alike.Graph()).Name
	return nil
}
