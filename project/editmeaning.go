package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// This file decides what an edit means for each target that it reaches.

// editFor returns the edit of the template that the targets share, or nil if it needs none.
func (s *editor) editFor(ctx context.Context, sharers []*editedTarget) (edit.Edit, error) {
	switch e := s.edit.(type) {
	case edit.Add:
		e.Sources = s.sourcesFor(sharers...)
		if len(e.Sources) == 0 {
			return nil, nil
		}
		return e, nil
	case edit.Prune:
		return s.dividePrune(ctx, e, sharers)
	case edit.Remove:
		return e, s.guardHeads(ctx, e, sharers)
	}
	return s.edit, nil
}

// guardHeads refuses to withdraw a release that has a successor in the template, but
// none in a target that offers only part of it.
func (s *editor) guardHeads(ctx context.Context, e edit.Remove, sharers []*editedTarget) error {
	for _, t := range sharers {
		if e.Unpublished || len(t.Without)+len(t.Heads) == 0 || !subjectOf(e).in(t.existing) {
			continue
		}
		r, err := s.planOnOutput(ctx, t, e)
		if err != nil {
			return err
		}
		s.report(t, slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return f.Rule != "withdrawn-head" }))
	}
	return nil
}

// dividePrune has the template lose what none of the targets is to offer. The chosen
// ones that are to lose more get a PruneBelow.
func (s *editor) dividePrune(ctx context.Context, e edit.Prune, sharers []*editedTarget) (edit.Edit, error) {
	common, prunesTemplate, addsEdges := e, true, false
	for _, t := range sharers {
		addsEdges = addsEdges || !s.OptionsFor(t.Target).Build.NoPruneEdges
		switch {
		case t.chosen:
		case t.PruneBelow == nil:
			prunesTemplate = false
		case t.PruneBelow.Compare(common.Below) < 0:
			common.Below = *t.PruneBelow
		}
	}
	common.NoEdges = e.NoEdges || !addsEdges
	if prunesTemplate && common.Below.Compare(e.Below) == 0 {
		return common, nil
	}
	if e.DefaultChannel != "" {
		return nil, errors.New("the default channel is in the template, so it cannot be set for only some of the targets that share it")
	}
	for _, t := range sharers {
		if t.chosen && (t.PruneBelow == nil || t.PruneBelow.Compare(e.Below) < 0) {
			if err := s.raiseFloor(ctx, t, e); err != nil {
				return nil, err
			}
		}
	}
	if !prunesTemplate {
		return nil, nil
	}
	common.DropChannels = true // no target has a channel that this empties
	return common, nil
}

// raiseFloor sets a target's PruneBelow, on the terms of a prune of its catalog.
func (s *editor) raiseFloor(ctx context.Context, t *editedTarget, e edit.Prune) (err error) {
	if len(t.existing.Packages) != 1 {
		return fmt.Errorf("target %s shares its template, and can be pruned alone only if its catalog is built and has one package", t.Name)
	}
	t.result, err = s.planOnOutput(ctx, t, e)
	t.PruneBelow = &e.Below
	if e.NoEdges {
		t.PruneAddsEdges = new(false)
	}
	return err
}

// updateWithout keeps the bundles that have joined a target's template out of its
// catalog unless they are for it, and forgets one that is cancelled.
func (s *editor) updateWithout(t *editedTarget) {
	admit := func(b graph.Bundle) {
		t.Without = slices.DeleteFunc(slices.Clone(t.Without), func(text string) bool {
			return text == b.Name || strings.TrimPrefix(text, "v") == b.Version.String()
		})
	}
	if e, ok := s.edit.(edit.Remove); ok && e.Unpublished {
		for _, other := range s.all {
			for _, p := range other.existing.Packages {
				for _, b := range graph.Lookup(p.KnownBundles(), e.Bundle) {
					if t.result.After.Package(p.Name) != nil && t.result.After.Package(p.Name).Bundle(b.Name) == nil {
						admit(b)
					}
				}
			}
		}
	}
	for _, b := range s.arriving {
		named := subject{pkg: b.Package, bundle: b.Name}
		excluded := slices.ContainsFunc(t.Without, func(text string) bool { return len(graph.Lookup([]graph.Bundle{b.Bundle.Bundle}, text)) > 0 })
		switch {
		case slices.Contains(b.takers, t):
			admit(b.Bundle.Bundle)
		case named.in(t.result.After) && !named.in(t.existing) && !excluded && !t.prunes(b.Version):
			t.Without = append(slices.Clip(t.Without), b.Name)
		}
	}
}
