package edit

import (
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
		if count += len(r.Bundles); count > 1 && (a.Replaces != "" || a.SkipRange != "" || len(a.Skips) > 0) {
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
		// A replaces goes on record even if declared, as it moves newer entries too.
		given[i] = asked.Apply(b)
		given[i].Replaces = asked.Replaces
	}
	o.BundleObjects = o.BundleObjects || s.wantsObjects(was)
	if was == nil {
		return a.create(ctx, s, r, o, given)
	}
	p := s.open(was)
	rendered, err := build.Render(ctx, r.Bundles, was, o)
	if err != nil {
		return err
	}
	var fresh, joining []*bundle.Bundle
	for i, b := range r.Bundles {
		switch published := p.Bundle(b.Name); {
		case published != nil:
			if s.checkSame(p, rendered[i], published); len(a.Channels) > 0 {
				joining = append(joining, b)
			}
		case s.admits(p, b, rendered[i], o):
			fresh, p.Bundles = append(fresh, b), append(p.Bundles, rendered[i])
			given[i].Record(p)
		}
	}
	// What is to be said of a bundle was said when it was added.
	s.Findings = append(s.Findings, slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return was.Bundle(f.Bundle) != nil })...)
	if s.Refused() {
		return nil
	}
	if len(fresh)+len(joining) > 0 {
		a.link(s, p, r.LinkOptions(o), fresh, joining)
	}
	if len(fresh) > 0 {
		followNewest(p, was, fresh, o)
		s.checkImages(p, was, fresh)
	}
	if a.DefaultChannel == "" {
		return nil
	}
	return settleDefault(p, a.DefaultChannel)
}

// create builds a package that the catalog lacks.
func (a Add) create(ctx context.Context, s *transaction, r *build.Result, o build.Options, given []relink.Given) error {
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
	return p.Bundle(newest.Name).Property(property.TypeBundleObject) != nil
}

// link puts new bundles into their channels, and published ones into more.
func (a Add) link(s *transaction, p *catalog.Package, o graph.LinkOptions, fresh, joining []*bundle.Bundle) {
	d := relink.Draft(p, o, len(fresh))
	for _, b := range fresh {
		if a.Replaces != "" {
			d.Splice(b.Release)
		} else {
			d.Insert(b.Release)
		}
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
	if a.Replaces != "" {
		s.hint = "name the bundle before it with --replaces, and any between them with --skips; or give no edges"
	} else if o.Mode == graph.Declared {
		s.hint = "the mode is replaces, which keeps only declared edges: give the missing ones with --replaces and --skips, or link by version with --mode semver"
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

// followNewest has the default channel, the description and the icon follow a
// bundle that is now the newest.
func followNewest(p, was *catalog.Package, fresh []*bundle.Bundle, o build.Options) {
	g, last := p.Graph(), fresh[len(fresh)-1]
	wanted := last.DefaultChannel
	if newest, _ := g.Newest(); o.DefaultChannel != nil {
		wanted = o.DefaultChannel.For(newest.Version)
	}
	if g.Bundles()[len(g.Bundles())-1].Name == last.Name || o.DefaultChannel != nil {
		if g.Chain(wanted) != nil {
			p.DefaultChannel = wanted
		}
	}
	if c := g.Chain(p.DefaultChannel); c != nil {
		head, _ := c.Head()
		if i := slices.IndexFunc(fresh, func(b *bundle.Bundle) bool { return b.Name == head.Name }); i >= 0 && (was.Description != "" || was.Icon != nil) {
			relink.Describe(p, was, fresh[i].Description, fresh[i].Icon)
		}
	}
}
