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
	d := catalog.Deprecation{Schema: declcfg.SchemaPackage, Message: e.Message}
	var r release
	var err error
	if e.Bundle != "" {
		r, err = s.findBundle(e.Package, e.Bundle)
		d.Schema, d.Name = declcfg.SchemaBundle, r.Name
	} else if r.pkg, err = s.catalog.Pick(e.Package); err == nil && e.Channel != "" {
		d.Schema, d.Name, err = declcfg.SchemaChannel, e.Channel, checkChannel(r.pkg, e.Channel)
	}
	if err != nil {
		return err
	}
	for _, set := range s.options.For(r.pkg.Name).Deprecations {
		if set.Schema == d.Schema && (set.Name == d.Name || relink.Means(set.Name, r.Bundle)) && (e.Undo || set.Message != d.Message) {
			return fmt.Errorf("the settings have this deprecation, with the message %q, so the next build would undo the edit; change olmgraph.yaml first", set.Message)
		}
	}
	switch p := s.open(r.pkg); {
	case e.Undo:
		p.Deprecations = slices.DeleteFunc(p.Deprecations, func(old catalog.Deprecation) bool { return old.Schema == d.Schema && old.Name == d.Name })
	case r.record != nil:
		s.refuse(p, finding.Finding{
			Rule: ruleGone, Position: r.record.Pos, Bundle: r.Name, Message: fmt.Sprintf("%s is withdrawn", r.Name),
			Detail: "opm rejects the deprecation of a bundle that is not in the catalog.",
		})
	default:
		relink.Deprecate(p, d)
	}
	return nil
}
