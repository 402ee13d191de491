package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/source"
)

// This file holds an edit to what the targets have published, and to one another.

// published returns what one of the targets has shipped, or nil: of several
// catalogs, one that has a bundle which the edit is about. It reads none for an edit
// that does not depend on that.
func (s *editor) published(ctx context.Context, targets ...*editedTarget) (*catalog.Catalog, error) {
	var subjects []subject
	if e, ok := s.edit.(edit.Remove); ok && (e.Unpublished || s.Against != nil) {
		subjects = append(subjects, subjectOf(e))
	}
	if e, ok := s.edit.(edit.Add); ok && (e.Overwrite || s.Against != nil) {
		for _, b := range s.arriving {
			subjects = append(subjects, subject{pkg: b.Package, bundle: b.Name})
		}
	}
	if len(subjects) == 0 {
		return nil, nil
	}
	var fullest *catalog.Catalog
	for _, t := range targets {
		c, err := s.baseline(ctx, t.Target)
		switch {
		case err != nil:
			return nil, err
		case c == nil:
		case slices.ContainsFunc(subjects, func(named subject) bool { return named.in(c) }):
			return c, nil
		case fullest == nil || countBundles(c) > countBundles(fullest):
			fullest = c
		}
	}
	return fullest, nil
}

// baseline reads what a target has published. It is nil if that is not known.
func (s *editor) baseline(ctx context.Context, t Target) (*catalog.Catalog, error) {
	in, err := s.Against, error(nil)
	switch {
	case in == nil && t.Published == "":
		return nil, nil
	case in == nil:
		in, err = s.opener.OpenBaseline(ctx, t.Published)
	case t.Output != "":
		// Where that is no copy of the project's folder, it is itself the catalog.
		own, lacking := s.outputIn(ctx, in, t)
		if in.Kind == source.Repository || lacking == nil && !own.Absent {
			in, err = own, lacking
		}
	}
	if err != nil {
		return nil, err
	}
	c, err := in.Catalog(ctx, s.OptionsFor(t))
	if err == nil && len(c.Problems) > 0 { // what cannot be read may be the very bundle
		err = fmt.Errorf("%s cannot tell what has shipped: %s: %s", c.Name, c.Problems[0].Location(), c.Problems[0].Message)
	}
	return c, err
}

// checkUpgrades checks the edited packages from each catalog to the next.
func (s *editor) checkUpgrades(ctx context.Context) error {
	concerned := map[string]bool{}
	for _, change := range s.Changes {
		for _, p := range slices.Concat(change.Before.Packages, change.After.Packages) {
			concerned[p.Name] = true
		}
	}
	o := s.Options.Lint
	o.Excerpt = true
	var done []checkedStage
	for _, t := range s.all {
		own := t.stage(concerned)
		findings, err := checkArrivals(ctx, done, own, o)
		if err != nil {
			return err
		}
		for i := range findings {
			findings[i].Edits = nil // they would be made in what is built
		}
		s.report(t, cmp.Or(t.result, &edit.Result{}).Added(findings))
		done = append(done, own)
	}
	return nil
}

// stage returns the named packages of the target, before and after the edit.
func (t *editedTarget) stage(packages map[string]bool) checkedStage {
	only := func(c *catalog.Catalog) *catalog.Catalog {
		part := slim(c)
		part.Packages = slices.DeleteFunc(part.Packages, func(p *catalog.Package) bool { return !packages[p.Name] })
		return part
	}
	stage := checkedStage{Target: t.Target, now: only(cmp.Or(t.after, t.existing)), published: only(t.existing)}
	if len(t.existing.Packages) == 0 {
		stage.published = stage.now // the faults of a first build are those of history
	}
	return stage
}
