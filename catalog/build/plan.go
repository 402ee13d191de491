package build

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	// was and published are the existing package, or nil.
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
	// unasked holds, for a published entry in a channel that its bundle does not
	// declare, the declared replaces. Promote may not have known of that.
	unasked map[graph.Membership]string
}

func (r *Result) plan(o Options) *plan {
	p := &plan{options: o, link: r.LinkOptions(o), was: r.existing(), reasons: map[string]string{}, promoted: map[string][]string{}}
	for _, read := range r.Bundles {
		p.releases = append(p.releases, read.Release)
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
			r.planAbsent(p, w)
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

// promoteAfterwards takes promotions out of the releases' channels. In Declared
// mode a promoted bundle would else become the head, and bring its whole chain.
func (p *plan) promoteAfterwards() {
	for i := range p.releases {
		r := &p.releases[i]
		for _, channel := range slices.Sorted(maps.Keys(p.options.Promotions)) {
			if slices.Contains(p.options.Promotions[channel], r.Name) {
				at := slices.Index(r.Channels, channel)
				r.Channels, p.promoted[r.Name] = slices.Delete(slices.Clone(r.Channels), at, at+1), append(p.promoted[r.Name], channel)
			}
		}
	}
	maps.DeleteFunc(p.promoted, func(_ string, channels []string) bool { return len(channels) == 0 })
}

// planAbsent records a withdrawal from what the options say of it, and from the
// release nearest to it where they say too little.
func (r *Result) planAbsent(p *plan, w catalog.Withdrawal) {
	f := finding.Finding{
		Rule: "invalid-config", Severity: finding.Error, Position: w.Pos,
		Message: fmt.Sprintf("the withdrawn %q is in no source, and its version is unknown", w.Name), Fix: "correct the name, or give its version",
	}
	v, err := graph.ParseVersion(strings.TrimPrefix(w.Name, "v"), "")
	byVersion := err == nil
	if named, ok := graph.VersionInName(w.Name); w.Version != "" {
		v, err = graph.ParseVersion(w.Version, w.Release)
	} else if ok {
		v, err = named, nil
	}
	if err != nil {
		r.add(f)
		return
	}
	at, _ := slices.BinarySearchFunc(p.releases[:len(r.Bundles)], v, func(r graph.Release, v graph.Version) int { return r.Version.Compare(v) })
	near := p.releases[max(at-1, 0)]
	if at < len(r.Bundles) && (near.Version.Semver.Major != v.Semver.Major || near.Version.Semver.Minor != v.Semver.Minor) {
		near = p.releases[at]
	}
	if byVersion {
		w.Name = strings.Replace(near.Name, near.Version.String(), v.String(), 1)
	}
	if w.Name == near.Name {
		f.Message, f.Fix = fmt.Sprintf("the withdrawn %s is in no source, and its name is unknown", v), "give the bundle's name"
		r.add(f)
		return
	}
	if w.Version, w.Release = v.Semver.String(), v.Release; len(w.Channels) == 0 {
		w.Channels = p.options.channelsOf(graph.Release{Bundle: graph.Bundle{Name: w.Name, Version: v}, Channels: near.Channels})
		if !slices.Contains(r.gone, w.Name) {
			f.Severity, f.Fix = finding.Warning, "correct the name, or give its channels"
			f.Message = fmt.Sprintf("the withdrawn %s is in no source; taking its channels to be %s", w.Name, strings.Join(w.Channels, ", "))
			r.add(f)
		}
	}
	p.absent = append(p.absent, w)
}

// linkOptions leave bridges for later where the existing ones come first.
func (p *plan) linkOptions() graph.LinkOptions {
	o := p.link
	o.NoBridges = o.NoBridges || p.was != nil
	return o
}

// carryOut gives the package its channels: those linked, as the plan edits them.
func (p *plan) carryOut(pkg *catalog.Package, linked graph.Linked, listed map[string]bool) graph.Linked {
	for _, c := range linked.Channels {
		channel := &catalog.Channel{Name: c.Name}
		for _, e := range c.Entries {
			// Keep restores the edge if the published entry has it.
			if name := p.unasked[graph.Membership{Bundle: e.Name, Channel: c.Name}]; name != "" && !slices.ContainsFunc(c.Entries, func(e graph.Entry) bool { return e.Name == name }) {
				if e.Skips = slices.DeleteFunc(slices.Clone(e.Skips), func(skip string) bool { return skip == name }); e.Replaces == name {
					e.Replaces = ""
				}
			}
			channel.Entries = append(channel.Entries, catalog.Entry{Entry: e})
		}
		pkg.Channels = append(pkg.Channels, channel)
	}
	if p.was == nil && len(p.withdraw)+len(p.absent)+len(p.promoted) == 0 && p.options.PruneBelow == nil {
		return linked
	}
	if p.was != nil {
		pkg.Properties, pkg.Deprecations, pkg.Others = slices.Clone(p.was.Properties), slices.Clone(p.was.Deprecations), p.was.Others
	}
	for _, w := range p.absent {
		pkg.Properties = append(pkg.Properties, w.Property())
	}
	if p.options.PruneBelow != nil {
		relink.MarkPruned(pkg, *p.options.PruneBelow)
	}
	for _, r := range p.releases {
		if p.options.drops(r.Bundle) && listed[r.Name] {
			pkg.Bundles = append(pkg.Bundles, relink.StandIn(r.Bundle, p.was))
		}
	}
	bridges := linked.Bridges
	if p.was != nil && p.link.Mode != graph.Declared && !p.link.NoBridges {
		bridges, _ = pkg.Graph().Bridges()
	}
	d := relink.Draft(pkg, p.link, 0)
	for _, r := range p.releases {
		if listed[r.Name] || !p.options.drops(r.Bundle) {
			p.promote(d, r)
		}
	}
	if p.was != nil {
		d.Keep(p.published)
	}
	d.Withdraw(p.withdraw...)
	d.Prune(p.prune...)
	edited := relink.Store(pkg, d, slices.Concat(p.withdraw, p.prune), p.reasons)
	if p.was != nil {
		linked.DeadEnds = nil
		for _, c := range pkg.Channels {
			if old := p.was.Channel(c.Name); old != nil {
				c.Properties = old.Properties
			}
		}
	}
	linked.Bridges = slices.DeleteFunc(slices.Concat(bridges, edited.Bridges), func(b graph.Bridge) bool { return pkg.Channel(b.To.Channel) == nil })
	linked.DeadEnds = append(linked.DeadEnds, edited.DeadEnds...)
	return linked
}

// promote puts a release in the channels that Link does not. Where it is
// published, its edges are those that Keep carries over.
func (p *plan) promote(d *graph.Draft, r graph.Release) {
	for _, channel := range p.promoted[r.Name] {
		joining := r
		if p.was != nil && p.was.Channel(channel) != nil {
			if _, published := p.published.Chain(channel).Entry(r.Name); published {
				joining = graph.Release{Bundle: r.Bundle}
			}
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
