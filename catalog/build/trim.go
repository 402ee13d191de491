package build

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// This file cuts a linked package down for one of several catalogs that share its
// template or its bundles.

// pruneListed drops from a template's package the releases below o.PruneBelow.
// Without edges nothing is recorded, so a lower version brings them back.
func (r *Result) pruneListed(o Options) {
	p := r.Package
	var names []string
	for _, b := range p.Graph().Bundles() {
		if o.PruneBelow != nil && b.Version.Compare(*o.PruneBelow) < 0 {
			names = append(names, b.Name)
		}
	}
	switch {
	case len(names) == 0:
	case o.NoPruneEdges:
		relink.Drop(p, func(_, name string) bool { return slices.Contains(names, name) })
	default:
		d := relink.Draft(p, graph.LinkOptions{NoBridges: true}, 0)
		d.Prune(names...)
		relink.Store(p, d, names, nil)
		relink.MarkPruned(p, *o.PruneBelow)
	}
}

// trim applies o.Without and o.Heads, and chooses another default channel if the
// package has lost the one that it had.
func (r *Result) trim(o Options, hadDefault bool) {
	p := r.Package
	without := map[string]bool{}
	for _, text := range o.Without {
		if b, ok := r.lookUp("without", text); ok {
			without[b.Name] = true
		}
	}
	if len(without) > 0 {
		leaveOut(p, without, o.Mode)
	}
	if len(o.Heads) > 0 {
		r.capChannels(o.Heads)
	}
	if !hadDefault || p.Channel(p.DefaultChannel) != nil || len(p.Channels) == 0 {
		return
	}
	chosen := relink.LikelyDefault(p.Graph()).Name
	r.add(finding.Finding{
		Rule: "default-channel-guessed", Severity: finding.Note, Position: p.DefaultChannelPos, Channel: chosen,
		Message: fmt.Sprintf("nothing is left of the default channel %s in this catalog; using %s", p.DefaultChannel, chosen),
	})
	p.DefaultChannel = chosen
}

// lookUp returns the bundle that a setting means. One that it does not find may be
// of another package, or be gone from the template.
func (r *Result) lookUp(setting, text string) (graph.Bundle, bool) {
	b, found, err := graph.LookupOne(slices.Concat(r.known, r.Package.KnownBundles()), text)
	if err != nil {
		r.add(ambiguous(setting, err, finding.Position{}))
	}
	return b, found
}

// leaveOut drops bundles from a package. Where one was a head that skipped the entries
// before it, nothing can take over its edges, so the channel is linked as if it had
// never been added.
func leaveOut(p *catalog.Package, absent map[string]bool, mode graph.Mode) {
	earlier := relink.Clone(p)
	link := graph.LinkOptions{Mode: cmp.Or(mode, relink.Habit(p).Mode), NoBridges: true}
	for _, b := range slices.Backward(p.Graph().Bundles()) {
		if absent[b.Name] {
			relink.Cancel(earlier, nil, b.Name, link)
		}
	}
	bypass(p, absent)
	relink.Drop(p, func(_, name string) bool { return absent[name] })
	g := p.Graph()
	for i, c := range p.Channels {
		if len(g.Chain(c.Name).Heads()) > 1 && earlier.Channel(c.Name) != nil {
			p.Channels[i] = earlier.Channel(c.Name)
		}
	}
}

// bypass has each entry that replaces an absent bundle take over its edges, so that
// the chain stays whole without it.
func bypass(p *catalog.Package, absent map[string]bool) {
	g := p.Graph()
	var linked []graph.Channel
	for _, c := range p.Channels {
		var kept, omitted []graph.Release
		for _, b := range g.Bundles() {
			e, listed := g.Chain(c.Name).Entry(b.Name)
			release := graph.Release{Bundle: b, Channels: []string{c.Name}, Replaces: e.Replaces, Skips: e.Skips, SkipRange: e.SkipRange}
			if listed && absent[b.Name] {
				omitted = append(omitted, release)
			} else if listed {
				kept = append(kept, release)
			}
		}
		edges := map[string]graph.Entry{}
		for _, release := range graph.Omit(kept, omitted, graph.Declared) {
			edges[release.Name] = graph.Entry{Name: release.Name, Replaces: release.Replaces, Skips: release.Skips, SkipRange: release.SkipRange}
		}
		channel := graph.Channel{Name: c.Name}
		for _, e := range c.Entries {
			if changed, ok := edges[e.Name]; ok {
				e.Entry = changed
			}
			channel.Entries = append(channel.Entries, e.Entry)
		}
		linked = append(linked, channel)
	}
	p.Channels = relink.Channels(p, linked)
}

// capChannels drops from each of the channels what is newer than its head.
func (r *Result) capChannels(heads map[string]string) {
	g, newest := r.Package.Graph(), map[string]graph.Bundle{}
	for _, channel := range slices.Sorted(maps.Keys(heads)) {
		head, found := r.lookUp("heads", heads[channel])
		if found && lists(g, channel, head.Name) {
			newest[channel] = head
			continue
		}
		r.add(finding.Finding{
			Rule: "invalid-config", Severity: finding.Error, Channel: channel,
			Message: fmt.Sprintf("in heads, %q is no entry of channel %s of %s", heads[channel], channel, r.Name), Fix: "give a channel, and the name or version of one of its entries",
		})
	}
	relink.Drop(r.Package, func(channel, name string) bool {
		head, capped := newest[channel]
		b, _ := g.Bundle(name)
		return capped && b.Compare(head) > 0
	})
}
