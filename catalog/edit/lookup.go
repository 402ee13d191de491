package edit

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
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
func (s *transaction) findBundle(pkg, text string) (release, error) {
	packages := s.catalog.Packages
	if pkg != "" {
		p, err := s.catalog.Pick(pkg)
		if err != nil {
			return release{}, err
		}
		packages = []*catalog.Package{p}
	}
	var owners, names []string
	for _, p := range packages {
		if len(graph.Lookup(p.KnownBundles(), text)) > 0 {
			owners = append(owners, p.Name)
		}
		for _, b := range p.Bundles {
			names = append(names, b.Name)
		}
	}
	if len(owners) == 1 {
		return findIn(s.catalog.Package(owners[0]), text)
	}
	if len(owners) > 1 {
		err := fmt.Errorf("%q could mean a bundle of each of the packages %s", text, printable.List(owners))
		return release{}, finding.Hint{Text: "choose one", Option: "package"}.Wrap(err)
	}
	if likely, ok := printable.Closest(text, names); ok {
		return release{}, fmt.Errorf("%s has no bundle %q; did you mean %q?", s.catalog.Name, text, likely)
	}
	return release{}, fmt.Errorf("%s has no bundle %q; olmgraph list shows those that it has", s.catalog.Name, text)
}

// findIn is findBundle for a package in which the text means some bundle.
func findIn(p *catalog.Package, text string) (release, error) {
	b, _, err := graph.LookupOne(p.KnownBundles(), text)
	if err != nil {
		return release{}, err
	}
	r := release{Bundle: b, pkg: p}
	for _, w := range p.Withdrawals() {
		if w.Name == b.Name && p.Bundle(b.Name) == nil {
			r.record = &w
		}
	}
	return r, nil
}

// given returns the channels and edges of the edit, for the bundle to be added
// to p, which may be nil. An edge may give the version of another bundle of p.
func (a Add) given(p *catalog.Package, added string) (relink.Given, error) {
	others := slices.DeleteFunc(p.KnownBundles(), func(b graph.Bundle) bool { return b.Name == added })
	names := slices.Concat([]string{a.Replaces}, a.Skips)
	for i, text := range names {
		b, found, err := graph.LookupOne(others, text)
		if err != nil {
			return relink.Given{}, err
		}
		if found {
			names[i] = b.Name
		}
	}
	return relink.Given{Channels: a.Channels, Replaces: names[0], Skips: names[1:], SkipRange: a.SkipRange}, nil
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
	// Prefer a channel whose name differs only in its numbers, as stable-1.1 does
	// from stable-1.2.
	shape := func(name string) string { return strings.Join(strings.FieldsFunc(name, unicode.IsDigit), "") }
	alike := *p
	alike.Channels = slices.DeleteFunc(slices.Clone(p.Channels), func(c *catalog.Channel) bool { return shape(c.Name) != shape(p.DefaultChannel) })
	if len(alike.Channels) == 0 {
		alike.Channels = p.Channels
	}
	p.DefaultChannel = relink.LikelyDefault(alike.Graph()).Name
	return nil
}
