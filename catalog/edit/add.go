package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Add links bundles into their channels as a build would, and makes the
// channels and packages that are new. It refuses a bundle that is withdrawn or
// pruned, and other content under a published name. Channels and edges that
// it is given are recorded in the package, so that a build keeps them.
type Add struct {
	Sources []*bundle.Source
	// Channels take the place of those that the bundles declare.
	Channels []string
	// DefaultChannel, if set, becomes the package's. Otherwise that follows the
	// newest release, and so never a backport.
	DefaultChannel string
	// Overwrite swaps a bundle of the same name that never shipped: see
	// Options.Published. Its entries stay, unless the new one declares or is given
	// other channels or edges. Then it is linked as if the old had never been added.
	Overwrite bool

	// The edges below are for one bundle. Replaces is kept whatever the mode.
	Replaces string
	// Skips are added to those declared.
	Skips []string
	// SkipRange takes the place of the one declared.
	SkipRange string
}

func (a Add) change(ctx context.Context, s *transaction) error {
	if _, err := graph.ParseRange(a.SkipRange); a.SkipRange != "" && err != nil {
		return fmt.Errorf("the skipRange %q does not parse: %w", a.SkipRange, err)
	}
	o, count := s.options, 0
	o.Over = ""
	reading := o
	reading.Lint.Against = s.catalog // a reference in the options may mean one of its bundles
	for r, err := range build.Read(ctx, a.Sources, reading) {
		if err != nil {
			return err
		}
		count += len(r.Bundles)
		if count > 1 && (a.Replaces != "" || a.SkipRange != "" || len(a.Skips) > 0) {
			return errors.New("edges can be given for only one bundle at a time")
		}
		if r.Failed() || len(r.Bundles) == 0 {
			s.Findings = append(s.Findings, r.Findings...)
		} else if err := a.addTo(ctx, s, r, r.Resolve(o)); err != nil {
			return err
		}
	}
	return nil
}

func (a Add) addTo(ctx context.Context, s *transaction, r *build.Result, o build.Options) error {
	was := s.catalog.Package(r.Name)
	asked, err := a.given(was, r.Bundles[0].Name)
	if err != nil {
		return err
	}
	given := make([]relink.Given, len(r.Bundles))
	for i, b := range r.Bundles {
		own := asked
		if a.Overwrite && asked.Empty() {
			own = relink.GivenIn(was)[b.Name]
		}
		// A replaces goes on record even if declared, as it moves newer entries too.
		given[i] = own.Apply(b)
		given[i].Replaces = own.Replaces
	}
	o.BundleObjects = o.BundleObjects || s.wantsObjects(was)
	if was == nil {
		return a.create(ctx, s, r, o, given)
	}
	return a.extend(ctx, s, r, o, given)
}

// extend adds bundles to a package that the catalog has.
func (a Add) extend(ctx context.Context, s *transaction, r *build.Result, o build.Options, given []relink.Given) error {
	was := s.catalog.Package(r.Name)
	p, pinned := s.open(was), was
	if a.Overwrite && o.Pin != nil {
		pinned = nil // the tag has moved to the new bundle
	}
	rendered, err := build.Render(ctx, r.Bundles, pinned, o)
	if err != nil {
		return err
	}
	w := &overwriting{transaction: s, p: p, was: was, without: relink.Clone(was)}
	if a.Overwrite {
		w.link = s.linkOptionsFor(r, o, was)
		for i, b := range r.Bundles {
			w.makeWay(b, rendered[i], given[i], len(a.Channels) > 0)
		}
	}
	var fresh, joining, arrived []*bundle.Bundle
	for i, b := range r.Bundles {
		switch published := p.Bundle(b.Name); {
		case s.Refused() && a.Overwrite:
		case slices.Contains(w.swapped, b):
			arrived = append(arrived, b)
		case published != nil:
			s.checkSame(p, rendered[i], published)
			if len(a.Channels) > 0 {
				joining = append(joining, b)
			}
		case s.admits(p, b, rendered[i], o):
			fresh, arrived, p.Bundles = append(fresh, b), append(arrived, b), append(p.Bundles, rendered[i])
			given[i].Record(p)
		}
	}
	// What is to be said of a bundle was said when it was added.
	s.Findings = append(s.Findings, slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return w.without.Bundle(f.Bundle) != nil })...)
	if s.Refused() {
		return nil
	}
	if len(fresh)+len(joining) > 0 {
		a.link(s, p, s.linkOptionsFor(r, o, w.without), fresh, joining)
	}
	if len(arrived) > 0 {
		followNewest(p, arrived, o)
		former := *was
		former.Description, former.Icon = w.without.Description, w.without.Icon
		s.followHead(p, &former, arrived, o)
		p.Icon = cmp.Or(o.Icon, p.Icon)
		s.checkImages(p, was, arrived)
	}
	if a.Overwrite {
		w.finish(fresh)
	}
	// Overwriting a package's only bundle may have taken its default channel.
	return keepDefault(p, was, a.DefaultChannel)
}

// linkOptionsFor is linkOptions, unless a file beside the bundles sets the mode.
func (s *transaction) linkOptionsFor(r *build.Result, o build.Options, p *catalog.Package) graph.LinkOptions {
	if r.ModeFile != "" {
		return r.LinkOptions(o)
	}
	return s.linkOptions(p)
}

// create builds a package that the catalog lacks.
func (a Add) create(ctx context.Context, s *transaction, r *build.Result, o build.Options, given []relink.Given) error {
	o.Lint.Against = &catalog.Catalog{Name: s.catalog.Name} // nothing of it is published
	if err := r.Link(ctx, o); err != nil {
		return err
	}
	if r.Failed() || r.Package == nil {
		s.Findings = append(s.Findings, r.Findings...)
		return nil
	}
	for _, g := range given {
		g.Record(r.Package)
	}
	s.packages = append(s.packages, r.Package)
	s.Findings = append(s.Findings, slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		return a.DefaultChannel != "" && f.Rule == "default-channel-guessed"
	})...)
	return settleDefault(r.Package, a.DefaultChannel)
}

// wantsObjects reports whether the newest bundle of the package, or of the
// first other one if it is nil, has olm.bundle.object.
func (s *transaction) wantsObjects(p *catalog.Package) bool {
	if p == nil && len(s.catalog.Packages) > 0 {
		p = s.catalog.Packages[0]
	}
	if p == nil || len(p.Bundles) == 0 {
		return false
	}
	newest, _ := p.Graph().Newest()
	return p.Bundle(newest.Name).Has(property.TypeBundleObject)
}

// link puts new bundles into their channels, and published ones into more.
func (a Add) link(s *transaction, p *catalog.Package, o graph.LinkOptions, fresh, joining []*bundle.Bundle) {
	d := relink.Draft(p, o, len(fresh))
	given := relink.GivenIn(p)
	for _, b := range fresh {
		relink.Insert(d, b.Release, given[b.Name].Replaces != "")
	}
	for _, b := range joining {
		d.Promote(b.Release)
	}
	linked := relink.Store(p, d, nil, nil)
	s.Findings = append(s.Findings, build.LinkFindings(linked, fresh)...)
	g := p.Graph()
	for _, b := range slices.Concat(fresh, joining) {
		s.noteSkipped(p, g, b.Release, o.Mode)
	}
	edgeHints := []finding.Hint{{Text: "name the bundle before it", Option: "replaces"}, {Text: "name any between them", Option: "skips"}}
	if a.Replaces != "" {
		s.fix = "give no edges, or give the right ones"
		s.hints = edgeHints
	} else if o.Mode == graph.Declared {
		s.fix = "the mode is replaces, which keeps only declared edges, so give the missing ones"
		s.hints = slices.Concat(edgeHints, []finding.Hint{{Text: "or link by version", Option: "mode", Values: []string{string(graph.Semver)}}})
	}
}

// noteSkipped says where a bundle has joined a channel only as a skipped entry,
// unless that is what the mode is for.
func (s *transaction) noteSkipped(p *catalog.Package, g *graph.Graph, r graph.Release, mode graph.Mode) {
	for _, channel := range r.Channels {
		if by := g.Chain(channel).SkippedBy(r.Name); len(by) > 0 && mode != graph.SemverSkipPatch {
			s.report(p, finding.Finding{
				Rule: "joins-skipped", Severity: finding.Note, Channel: channel, Bundle: r.Name,
				Message: fmt.Sprintf("%s joins channel %s, where %s skips it", r.Name, channel, printable.List(by)),
				Detail:  "Clusters on it upgrade, but OLM v0 never installs it there.",
			})
		}
	}
}

// followNewest sets the default channel to the one that the options name, or else
// to the one that the last fresh bundle names if it is the package's newest.
func followNewest(p *catalog.Package, fresh []*bundle.Bundle, o build.Options) {
	g, last := p.Graph(), fresh[len(fresh)-1]
	var wanted string
	if newest, _ := g.Newest(); o.DefaultChannel != nil {
		wanted = o.DefaultChannel.For(newest.Version)
	} else if all := g.Bundles(); all[len(all)-1].Name == last.Name {
		wanted = last.DefaultChannel
	}
	if g.Chain(wanted) != nil {
		p.DefaultChannel = wanted
	}
}

// followHead updates the package's description and icon if a fresh bundle is now
// the head of the default channel, and says so. It adds neither where there was none.
func (s *transaction) followHead(p, was *catalog.Package, fresh []*bundle.Bundle, o build.Options) {
	head := relink.DefaultHead(p)
	i := slices.IndexFunc(fresh, func(b *bundle.Bundle) bool { return head != nil && b.Name == head.Name })
	if i < 0 {
		return
	}
	relink.Describe(p, was, fresh[i].Description, fresh[i].Icon)
	var changed []string
	if was.Description == "" || p.Description == "" {
		p.Description = was.Description
	} else if p.Description != was.Description {
		changed = append(changed, "description")
	}
	if was.Icon == nil || o.Icon != nil {
		p.Icon = was.Icon
	} else if !relink.SameIcon(p.Icon, was.Icon) {
		changed = append(changed, "icon")
	}
	if len(changed) > 0 {
		s.report(p, finding.Finding{
			Rule: "description-changed", Severity: finding.Note, Position: fresh[i].Pos.Name, Bundle: head.Name,
			Message: fmt.Sprintf("package %s takes its %s from %s, the new head of its default channel", p.Name, printable.List(changed), fresh[i].Version),
		})
	}
}
