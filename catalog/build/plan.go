package build

import (
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// plan is what a build links, and the edits that it then makes: those that the
// options ask for, and those that the existing package shows.
type plan struct {
	options Options
	link    graph.LinkOptions
	// was is the existing package, or nil. Published is its graph, or an empty one.
	was       *catalog.Package
	published *graph.Graph

	// releases include those to be dropped, whose edges must be handed on.
	releases        []graph.Release
	withdraw, prune []string
	reasons         map[string]string
	// absent are withdrawn releases that neither a source nor the catalog has.
	absent []catalog.Withdrawal
	// promoted holds, by bundle, the channels that Link will not give it.
	promoted map[string][]string
	// unseen holds the declared replaces of each promoted entry, where that names a
	// bundle outside the channel. A promotion sees it only if the CSV is inline.
	unseen map[graph.Membership]string
}

func (r *Result) plan(o Options) *plan {
	p := &plan{
		options: o, link: r.LinkOptions(o), was: r.existing(), published: graph.New(graph.Package{}), releases: releasesOf(r.Bundles),
		reasons: map[string]string{}, promoted: map[string][]string{}, unseen: map[graph.Membership]string{},
	}
	if p.link.Mode != graph.Declared {
		p.placeUnlisted()
	}
	if p.was != nil {
		p.published = p.was.Graph()
		p.splice()
		p.followExisting()
	}
	for _, release := range p.releases {
		if w, ok := o.Withdraws(release.Bundle); ok {
			p.withdraw, p.reasons[release.Name] = append(p.withdraw, release.Name), w.Reason
		} else if o.drops(release.Bundle) {
			p.prune = append(p.prune, release.Name)
		}
	}
	for _, w := range o.Withdrawn {
		if !p.knows(w.Name, nil) {
			r.planAbsent(p, p.releases[:len(r.Bundles)], w)
		}
	}
	for _, channel := range slices.Sorted(maps.Keys(o.Promotions)) {
		for _, ref := range o.Promotions[channel] {
			if !p.knows(ref, r.gone) {
				r.add(finding.Finding{
					Rule: "invalid-config", Severity: finding.Error, Channel: channel,
					Message: fmt.Sprintf("%s has no bundle %q to promote to %s", r.Name, ref, channel), Fix: "give a bundle's name or version under promotions",
				})
			}
		}
	}
	if p.link.Mode == graph.Declared {
		p.promoteAfterwards()
	}
	return p
}

// knows reports whether ref means a release, one on record as withdrawn or
// pruned, or one of the names given.
func (p *plan) knows(ref string, names []string) bool {
	if p.was != nil {
		below, pruned := p.was.PrunedBelow()
		if v, ok := graph.VersionInName(ref); ok && pruned && v.Compare(below) < 0 {
			return true
		}
		for _, w := range p.was.Withdrawals() {
			if w.Name == ref {
				return true
			}
		}
	}
	return slices.ContainsFunc(p.releases, func(r graph.Release) bool { return r.Name == ref }) || slices.Contains(names, ref)
}

// placeUnlisted deals with the packagemanifest layout, in which a release is in no
// channel unless a head leads back to it. If the package has only one channel, the
// release belongs there. One above the channel's head is not yet released.
func (p *plan) placeUnlisted() {
	var channels []string
	head := 0
	for i, r := range p.releases {
		if len(r.Channels) > 0 {
			channels, head = append(channels, r.Channels...), i
		}
	}
	channels = slices.Compact(channels)
	if len(channels) != 1 {
		return
	}
	for i := range p.releases[:head] {
		if r := &p.releases[i]; len(r.Channels) == 0 {
			r.Channels = channels
		}
	}
}

// promoteAfterwards takes promotions out of the releases' channels. In Declared
// mode a promoted bundle would else become the head, and bring its whole chain.
func (p *plan) promoteAfterwards() {
	for i := range p.releases {
		r := &p.releases[i]
		for _, channel := range slices.Sorted(maps.Keys(p.options.Promotions)) {
			if !slices.Contains(p.options.Promotions[channel], r.Name) {
				continue
			}
			p.promoted[r.Name] = append(p.promoted[r.Name], channel)
			if at := slices.Index(r.Channels, channel); at >= 0 {
				r.Channels = slices.Delete(slices.Clone(r.Channels), at, at+1)
			}
		}
	}
}

// linkReleases links the releases. Over an existing package it adds no bridges, as
// the published ones come first.
func (p *plan) linkReleases() (graph.Linked, error) {
	o := p.link
	o.NoBridges = o.NoBridges || p.was != nil
	linked, err := p.published.Relink(p.releases, droppedFrom(p.was), o)
	p.leaveOutUnseen(linked.Channels)
	return linked, err
}

// carryOut gives the package its channels: those linked, as the plan edits them.
// Listed holds the names of the linked entries.
func (p *plan) carryOut(pkg *catalog.Package, linked graph.Linked, listed map[string]bool) graph.Linked {
	if p.was == nil && len(p.withdraw)+len(p.absent)+len(p.promoted) == 0 && p.options.PruneBelow == nil {
		pkg.Channels = relink.Channels(pkg, linked.Channels)
		return linked
	}
	p.keepRecords(pkg)
	// The draft starts with the bundles that it is to drop, to hand over their edges.
	var dropping []graph.Bundle
	for _, r := range p.releases {
		if p.options.drops(r.Bundle) && listed[r.Name] {
			dropping = append(dropping, r.Bundle)
			if p.was != nil && p.was.Bundle(r.Name) != nil {
				pkg.Bundles = append(pkg.Bundles, p.was.Bundle(r.Name))
			}
		}
	}
	g := graph.New(graph.Package{Bundles: slices.Concat(pkg.Graph().Bundles(), dropping), Channels: linked.Channels})
	d := g.Draft(relink.DraftOptions(pkg, p.link))
	for _, r := range p.releases {
		if listed[r.Name] || !p.options.drops(r.Bundle) {
			p.promote(d, r)
		}
	}
	if p.was != nil {
		d.Keep(p.published)
		if p.link.Mode != graph.Declared && !p.link.NoBridges {
			linked.Bridges, _ = g.Bridges() // those that Keep restores are reported too
		}
	}
	d.Withdraw(p.withdraw...)
	if !p.options.NoPruneEdges {
		d.Prune(p.prune...)
	}
	edited := relink.Store(pkg, d, slices.Concat(p.withdraw, p.prune), p.reasons)
	if p.options.NoPruneEdges {
		relink.Drop(pkg, func(_, name string) bool { return slices.Contains(p.prune, name) })
	}
	for _, c := range pkg.Channels {
		if p.was != nil && p.was.Channel(c.Name) != nil {
			c.Properties = p.was.Channel(c.Name).Properties
		}
	}
	linked.Bridges = slices.DeleteFunc(slices.Concat(linked.Bridges, edited.Bridges), func(b graph.Bridge) bool { return pkg.Channel(b.To.Channel) == nil })
	linked.DeadEnds = append(linked.DeadEnds, edited.DeadEnds...)
	return linked
}

// keepRecords gives the package the existing one's properties, deprecations and
// other blobs, and the records that the options call for.
func (p *plan) keepRecords(pkg *catalog.Package) {
	if p.was != nil {
		pkg.Properties, pkg.Deprecations, pkg.Others = slices.Clone(p.was.Properties), slices.Clone(p.was.Deprecations), p.was.Others
	}
	for _, w := range p.absent {
		pkg.Properties = append(pkg.Properties, w.Property())
	}
	if p.options.PruneBelow != nil {
		relink.MarkPruned(pkg, *p.options.PruneBelow)
	}
}

// promote puts a release in the channels that Link does not. Where it is
// published, its edges are those that Keep carries over.
func (p *plan) promote(d *graph.Draft, r graph.Release) {
	for _, channel := range p.promoted[r.Name] {
		joining := r
		if lists(p.published, channel, r.Name) {
			joining = graph.Release{Bundle: r.Bundle}
		}
		joining.Channels = []string{channel}
		d.Promote(joining)
	}
}

// deprecate adds the deprecations of the options, but those of bundles that are
// gone. Of the existing ones it drops those whose bundle is.
func (r *Result) deprecate(g *graph.Graph, o Options, p *plan) {
	r.Package.Deprecations = slices.DeleteFunc(r.Package.Deprecations, func(d catalog.Deprecation) bool {
		_, present := g.Bundle(d.Name)
		return d.Schema == declcfg.SchemaBundle && !present || d.Schema == declcfg.SchemaChannel && g.Chain(d.Name) == nil
	})
	for _, d := range o.Deprecations {
		if _, present := g.Bundle(d.Name); d.Schema == declcfg.SchemaBundle && !present && p.knows(d.Name, r.gone) {
			continue
		}
		relink.Deprecate(r.Package, d)
	}
}
