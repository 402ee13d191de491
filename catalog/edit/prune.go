package edit

import (
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Prune drops the releases below a version. Their names and edges pass to the
// oldest entry that stays, and the package records the version.
type Prune struct {
	// Package may be empty if the catalog has only one.
	Package string
	Below   graph.Version
	// DropChannels permits dropping a channel that has nothing newer. Its
	// clusters go on when they switch to the channel of the next release.
	DropChannels bool
	// NoEdges adds no edge, so clusters on those releases move on only where one is
	// there already. Where none is, that is a warning.
	NoEdges bool
	// DefaultChannel, if set, becomes the package's.
	DefaultChannel string
}

func (e Prune) change(_ context.Context, s *transaction) error {
	was, err := s.catalog.Pick(e.Package)
	if err != nil {
		return err
	}
	p := s.open(was)
	var names []string
	for _, b := range was.Graph().Bundles() {
		if b.Version.Compare(e.Below) < 0 {
			names = append(names, b.Name)
		}
	}
	if len(names) > 0 && s.leavesSome(p, len(names), was.Pos) {
		if e.NoEdges || s.options.For(p.Name).NoPruneEdges {
			relink.Drop(p, func(_, name string) bool { return slices.Contains(names, name) })
			s.mayStrand = names
		} else {
			d := relink.Draft(p, s.linkOptions(p), 0)
			d.Prune(names...)
			relink.Store(p, d, names, nil)
		}
		relink.MarkPruned(p, e.Below)
	}
	s.mayEmpty = e.DropChannels
	for _, c := range was.Graph().Chains() {
		if head, _ := c.Head(); !e.DropChannels && p.Channel(c.Name) == nil && len(c.Entries()) > 0 {
			s.refuse(p, finding.Finding{
				Rule: "channel-emptied", Position: was.Channel(c.Name).Pos, Channel: c.Name,
				Message: fmt.Sprintf("pruning below %s would empty channel %s", e.Below, c.Name),
				Detail:  "Every Subscription to it would fail to resolve until its channel is changed.",
				Hints: []finding.Hint{
					{Text: "keep its head", Option: "below", Values: []string{head.Version.Semver.String()}},
					{Text: "or let the channel go", Option: "drop-channels"},
				},
			})
		}
	}
	return keepDefault(p, was, e.DefaultChannel)
}
