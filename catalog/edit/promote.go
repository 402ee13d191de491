package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
)

// Promote puts a bundle into more channels, each at the place of its version,
// and makes any that do not exist. It stays in those that it is in.
type Promote struct {
	// Bundle is a name or a version. Package may be empty if only one has it.
	Package, Bundle string
	Channels        []string
	// DefaultChannel, if set, becomes the package's.
	DefaultChannel string
}

func (e Promote) change(_ context.Context, s *transaction) error {
	if len(e.Channels) == 0 || slices.Contains(e.Channels, "") {
		return errors.New("a promotion needs the name of a channel")
	}
	r, err := s.findBundle(e.Package, e.Bundle)
	if err != nil {
		return err
	}
	p := s.open(r.pkg)
	if r.record != nil {
		s.refuse(p, finding.Finding{
			Rule: ruleGone, Position: r.record.Pos, Bundle: r.Name, Message: fmt.Sprintf("%s is withdrawn", r.Name), Fix: "promote a later release",
		})
		return nil
	}
	o := s.linkOptions(p)
	d := relink.Draft(p, o, 0)
	release, g := d.Release(r.Name), p.Graph()
	for _, channel := range e.Channels {
		if c := g.Chain(channel); c != nil {
			if _, member := c.Entry(r.Name); member {
				continue
			}
		}
		release.Channels = append(release.Channels, channel)
	}
	if len(release.Channels) > 0 {
		d.Promote(release)
		relink.Store(p, d, nil, nil)
		s.noteSkipped(p, p.Graph(), release, o.Mode)
	}
	return keepDefault(p, r.pkg, e.DefaultChannel)
}
