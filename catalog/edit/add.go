package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/imageref"
	"github.com/olmgraph/olmgraph/internal/printable"
	"github.com/olmgraph/olmgraph/internal/revise"
)

// Add links bundles into their channels as a build would, and makes the
// channels and packages that are new. It refuses a bundle that is withdrawn or
// pruned, and other content under a published name.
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

func (a Add) change(ctx context.Context, s *session) error {
	if _, err := graph.ParseRange(a.SkipRange); a.SkipRange != "" && err != nil {
		return fmt.Errorf("the skipRange %q does not parse: %w", a.SkipRange, err)
	}
	o, count := s.options, 0
	o.Over = ""
	for r, err := range build.Read(ctx, a.Sources, o) {
		if err != nil {
			return err
		}
		if count += len(r.Bundles); count > 1 && (a.Replaces != "" || a.SkipRange != "" || len(a.Skips) > 0) {
			return errors.New("edges can be given for only one bundle at a time")
		}
		if r.Failed() || len(r.Bundles) == 0 {
			s.Findings = append(s.Findings, r.Findings...)
		} else if err := a.addTo(ctx, s, r, o.For(r.Name)); err != nil {
			return err
		}
	}
	return nil
}

func (a Add) addTo(ctx context.Context, s *session, r *build.Result, o build.Options) error {
	was := s.catalog.Package(r.Name)
	for _, b := range r.Bundles {
		a.override(b, cmp.Or(was, &catalog.Package{}))
	}
	o.BundleObjects = o.BundleObjects || s.wantsObjects(was)
	if was == nil {
		return a.create(ctx, s, r, o)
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

// override puts what the edit says in place of what the bundle does. An edge may
// give the version of a bundle that the package has.
func (a Add) override(b *bundle.Bundle, p *catalog.Package) {
	name := func(ref string) string {
		for _, other := range p.Graph().Bundles() {
			if revise.Means(ref, other) {
				return other.Name
			}
		}
		return ref
	}
	if len(a.Channels) > 0 {
		if b.Channels = a.Channels; !slices.Contains(a.Channels, b.DefaultChannel) {
			b.DefaultChannel = ""
		}
	}
	if a.Replaces != "" {
		b.Replaces, b.Pos.Replaces = name(a.Replaces), b.Pos.Name
	}
	if a.SkipRange != "" {
		b.SkipRange, b.Pos.SkipRange = a.SkipRange, b.Pos.Name
	}
	for _, ref := range a.Skips {
		if !slices.Contains(b.Skips, name(ref)) {
			b.Skips, b.Pos.Skips = append(b.Skips, name(ref)), append(b.Pos.Skips, b.Pos.Name)
		}
	}
}

// create builds a package that the catalog lacks.
func (a Add) create(ctx context.Context, s *session, r *build.Result, o build.Options) error {
	if err := r.Link(ctx, o); err != nil {
		return err
	}
	if r.Failed() || r.Package == nil {
		s.Findings = append(s.Findings, r.Findings...)
		return nil
	}
	s.packages = append(s.packages, r.Package)
	s.Findings = append(s.Findings, slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		return a.DefaultChannel != "" && f.Rule == "default-channel-guessed"
	})...)
	return settleDefault(r.Package, a.DefaultChannel)
}

// wantsObjects reports whether the newest bundle of the package, or of the
// first other one if it is nil, has olm.bundle.object.
func (s *session) wantsObjects(p *catalog.Package) bool {
	if p == nil && len(s.catalog.Packages) > 0 {
		p = s.catalog.Packages[0]
	}
	if p == nil || len(p.Bundles) == 0 {
		return false
	}
	newest, _ := p.Graph().Newest()
	return p.Bundle(newest.Name).Property(property.TypeBundleObject) != nil
}

func (s *session) checkSame(p *catalog.Package, b, published *catalog.Bundle) {
	changes := b.Changes(published)
	if len(changes) == 0 {
		return
	}
	f := finding.Finding{
		Rule: "bundle-changed", Position: b.Pos, Bundle: b.Name,
		Message: fmt.Sprintf("%s is published with other content: it differs in %s", b.Name, printable.List(changes)),
		Detail:  "OLM does not reinstall a bundle, so old and new clusters would run different things under one name.",
		Fix:     "publish the change as a new version",
	}
	if slices.Contains(changes, "image") {
		f.Detail = fmt.Sprintf("The published image is %s, and this one is %s. %s", published.Image, b.Image, f.Detail)
	}
	s.refuse(p, f)
}

// admits reports whether a new bundle may be added, and refuses it if not.
func (s *session) admits(p *catalog.Package, b *bundle.Bundle, rendered *catalog.Bundle, o build.Options) bool {
	f := finding.Finding{
		Rule: ruleGone, Position: rendered.Pos, Bundle: b.Name,
		Fix: "publish a new version, or leave this one out with --exclude " + printable.Shell(b.Name),
	}
	w, withdrawn := o.Withdraws(b.Bundle)
	for _, record := range p.Withdrawals() {
		if other, _ := record.Bundle(); record.Name == b.Name || other.Version.String() == b.Version.String() {
			w, withdrawn = record, true
		}
	}
	below, pruned := p.PrunedBelow()
	if o.PruneBelow != nil && (!pruned || o.PruneBelow.Compare(below) > 0) {
		below, pruned = *o.PruneBelow, true
	}
	switch {
	case withdrawn:
		f.Message, f.Detail = fmt.Sprintf("%s is withdrawn", b.Name), recordedAt(w)
	case pruned && b.Version.Compare(below) < 0:
		f.Message = fmt.Sprintf("%s is below %s, where package %s is pruned", b.Name, below, p.Name)
	case len(b.Channels) == 0:
		f.Rule, f.Position = "unlisted-bundle", cmp.Or(b.Pos.Channels, b.Pos.Name)
		f.Message, f.Fix = fmt.Sprintf("%s declares no channel", b.Name), "name one with --channel"
	default:
		return true
	}
	s.refuse(p, f)
	return false
}

const ruleGone = "withdrawn-bundle"

func recordedAt(w catalog.Withdrawal) string {
	detail := fmt.Sprintf("The record is at %s.", w.Pos.Location())
	if w.Reason != "" {
		detail += " The reason given: " + w.Reason
	}
	return detail
}

// link puts new bundles into their channels, and published ones into more.
func (a Add) link(s *session, p *catalog.Package, o graph.LinkOptions, fresh, joining []*bundle.Bundle) {
	d := revise.Draft(p, o, len(fresh))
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
	linked := revise.Store(p, d, nil, nil)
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
func (s *session) noteSkipped(p *catalog.Package, g *graph.Graph, r graph.Release, mode graph.Mode) {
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
			revise.Describe(p, was, fresh[i].Description, fresh[i].Icon)
		}
	}
}

// checkImages catches a forgotten --image, and one that names no version.
func (s *session) checkImages(p, was *catalog.Package, fresh []*bundle.Bundle) {
	newest, _ := was.Graph().Newest()
	for _, b := range fresh {
		rendered, model := p.Bundle(b.Name), cmp.Or(was.Bundle(newest.Name), &catalog.Bundle{})
		i := slices.IndexFunc(p.Bundles, func(other *catalog.Bundle) bool { return other.Image == rendered.Image })
		switch other := p.Bundles[i]; {
		case rendered.Image == "" && model.Image != "":
			template := imageref.Repository(model.Image) + ":v{{.Version}}"
			if strings.Contains(model.Image, newest.Version.String()) {
				template = strings.ReplaceAll(model.Image, newest.Version.String(), "{{.Version}}")
			}
			s.report(p, finding.Finding{
				Rule: "image-omitted", Severity: finding.Warning, Position: rendered.Pos, Bundle: b.Name,
				Message: fmt.Sprintf("%s gets no image, unlike %s", b.Name, model.Name),
				Detail:  "Its objects go inline, which OLM v0 installs and OLM v1 does not.",
				Fix:     "name the image, as with --image " + printable.Shell(template),
			})
		case rendered.Image != "" && other.Identity != rendered.Identity:
			s.refuse(p, finding.Finding{
				Rule: "invalid-image", Position: rendered.Pos, Bundle: b.Name,
				Message: fmt.Sprintf("%s and %s would both have the image %s", other.Name, b.Name, other.Image),
				Fix:     "use {{.Version}} or {{.Name}} in the image template",
			})
		}
	}
}
