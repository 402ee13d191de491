package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Deprecate marks a channel, a bundle or, if neither is named, the package in
// olm.deprecations. What is marked already gets the new message.
type Deprecate struct {
	// Package may be empty if the catalog has only one, or only one has Bundle.
	Package string
	// Bundle is a name or a version.
	Channel, Bundle string
	Message         string
	// Undo takes the mark away, and needs no Message.
	Undo bool
}

func (e Deprecate) change(_ context.Context, s *transaction) error {
	if e.Channel != "" && e.Bundle != "" {
		return errors.New("a deprecation is of a channel or of a bundle, not both")
	}
	if !e.Undo && strings.TrimSpace(e.Message) == "" {
		return errors.New("a deprecation needs a message")
	}
	d, r, err := e.subject(s)
	if err != nil {
		return err
	}
	for _, set := range s.options.For(r.pkg.Name).Deprecations {
		if set.Schema == declcfg.SchemaBundle {
			if meant := graph.Lookup(r.pkg.KnownBundles(), set.Name); len(meant) == 1 {
				set.Name = meant[0].Name
			}
		}
		if set.Schema == d.Schema && set.Name == d.Name && (e.Undo || set.Message != d.Message) {
			return fmt.Errorf("the settings have this deprecation, with the message %q, so the next build would undo the edit; change olmgraph.yaml first", set.Message)
		}
	}
	p := s.open(r.pkg)
	switch {
	case e.Undo:
		p.Deprecations = slices.DeleteFunc(p.Deprecations, func(old catalog.Deprecation) bool { return old.Schema == d.Schema && old.Name == d.Name })
	case r.record != nil:
		s.refuse(p, finding.Finding{
			Rule: ruleGone, Position: r.record.Pos, Bundle: r.Name, Message: fmt.Sprintf("%s is withdrawn", r.Name),
			Detail: "opm rejects the deprecation of a bundle that is not in the catalog.",
			Fix:    "leave it withdrawn, or add it to the catalog again before deprecating it",
		})
	default:
		relink.Deprecate(p, d)
	}
	return nil
}

// subject returns the deprecation that the edit is about, and its package. The
// release has a bundle only if that is what is deprecated.
func (e Deprecate) subject(s *transaction) (catalog.Deprecation, release, error) {
	if e.Bundle != "" {
		r, err := s.findBundle(e.Package, e.Bundle)
		return catalog.Deprecation{Schema: declcfg.SchemaBundle, Name: r.Name, Message: e.Message}, r, err
	}
	p, err := s.catalog.Pick(e.Package)
	if err != nil || e.Channel == "" {
		return catalog.Deprecation{Schema: declcfg.SchemaPackage, Message: e.Message}, release{pkg: p}, err
	}
	return catalog.Deprecation{Schema: declcfg.SchemaChannel, Name: e.Channel, Message: e.Message}, release{pkg: p}, checkChannel(p, e.Channel)
}
