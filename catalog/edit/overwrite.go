package edit

import (
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// overwriting makes way in one package for bundles that take the place of others.
type overwriting struct {
	*transaction
	// p is the package that is being changed, and was is what the catalog has.
	p, was *catalog.Package
	// without is was as if the old bundles had never been added.
	without *catalog.Package
	link    graph.LinkOptions
	// swapped are the bundles that have kept the entries of the old ones.
	swapped []*bundle.Bundle
	// guesses are the notes from cancelling the other old ones.
	guesses []finding.Finding
}

// makeWay swaps the blob of the bundle of b's name, if b fits its entries. Otherwise
// it cancels that bundle, so that b can be added as a new one. With channelsNamed,
// the user has said which channels b is to be in.
func (w *overwriting) makeWay(b *bundle.Bundle, rendered *catalog.Bundle, given relink.Given, channelsNamed bool) {
	old := w.was.Bundle(b.Name)
	if w.shipped(w.p.Name, b.Name) {
		// Adding the very bundle that shipped is as harmless as without Overwrite.
		shipped := w.publishedPackage(w.p.Name).Bundle(b.Name)
		if shipped == nil || differs(rendered, shipped) {
			w.refuseShipped(w.p, b.Name, rendered.Pos, "publish the change as a new version")
		} else if old != nil && differs(rendered, old) {
			w.p.Bundles[slices.Index(w.p.Bundles, old)] = rendered
			w.unshipped = append(w.unshipped, unshipped{name: w.p.Name, without: w.without, against: w.publishedPackage(w.p.Name)})
		}
		return
	}
	if old == nil {
		return
	}
	former, _ := w.was.Graph().Bundle(b.Name)
	w.undoAdd(w.without, former, w.link)
	w.unshipped = append(w.unshipped, unshipped{name: w.p.Name, without: w.without, against: w.without})
	if former.Compare(b.Bundle) != 0 || !w.fits(b, rendered, given, channelsNamed) {
		w.guesses = append(w.guesses, w.undoAdd(w.p, former, w.link)...)
		return
	}
	// Changes passes over a move to another registry, which is a swap all the same.
	if rendered.Image != old.Image || len(rendered.Changes(old)) > 0 {
		w.p.Bundles[slices.Index(w.p.Bundles, old)] = rendered
	}
	w.swapped = append(w.swapped, b)
	w.noteKept(b, rendered, given)
}

func differs(b, published *catalog.Bundle) bool {
	b, _ = save.WithAdditions(b, published)
	return len(b.Changes(published)) > 0
}

// fits reports whether b declares, and is given, nothing but what the old bundle was,
// as far as the catalog shows that. The old one may have been promoted since.
func (w *overwriting) fits(b *bundle.Bundle, rendered *catalog.Bundle, given relink.Given, channelsNamed bool) bool {
	alike, whole := relink.DeclareAlike(w.was.Bundle(b.Name), rendered)
	if !alike || !given.Equal(relink.GivenIn(w.was)[b.Name]) {
		return false
	}
	g := w.was.Graph()
	for _, c := range g.Chains() {
		if _, listed := c.Entry(b.Name); listed && channelsNamed && !slices.Contains(b.Channels, c.Name) {
			return false
		}
	}
	for _, channel := range b.Channels {
		c := g.Chain(channel)
		if c == nil {
			return false
		}
		e, listed := c.Entry(b.Name)
		if !listed || !whole && !w.hasDeclaredEdges(c, e, b) {
			return false
		}
	}
	return len(b.Channels) > 0
}

// hasDeclaredEdges reports whether an entry has the edges that b declares, but for
// a replaces that linking by version overrides.
func (w *overwriting) hasDeclaredEdges(c *graph.Chain, e graph.Entry, b *bundle.Bundle) bool {
	lacks := func(name string) bool { return name != e.Replaces && !slices.Contains(e.Skips, name) }
	_, listed := c.Entry(b.Replaces)
	overridden := listed && w.link.Mode != graph.Declared
	lacksReplaces := b.Replaces != "" && !overridden && lacks(b.Replaces)
	lacksSkip := slices.ContainsFunc(b.Skips, func(name string) bool { return !slices.Contains(e.Skips, name) })
	return !lacksReplaces && !lacksSkip && (b.SkipRange == "" || e.SkipRange != "")
}

// noteKept says where b keeps an entry that adding it would not have made. That may
// be the user's work, or what only the old bundle declared.
func (w *overwriting) noteKept(b *bundle.Bundle, rendered *catalog.Bundle, given relink.Given) {
	anew := relink.Clone(w.without)
	anew.Bundles = append(anew.Bundles, rendered)
	d := relink.Draft(anew, w.link, 1)
	relink.Insert(d, b.Release, given.Replaces != "")
	relink.Store(anew, d, nil, nil)
	var channels []string
	g := anew.Graph()
	for _, c := range w.was.Graph().Chains() {
		kept, listed := c.Entry(b.Name)
		var made graph.Entry
		if other := g.Chain(c.Name); other != nil {
			made, _ = other.Entry(b.Name)
		}
		if listed && (made.Name == "" || !relink.SameEdges(kept, made)) {
			channels = append(channels, c.Name)
		}
	}
	if len(channels) > 0 {
		w.report(w.p, finding.Finding{
			Rule: "entry-kept", Severity: finding.Note, Position: rendered.Pos, Bundle: b.Name,
			Message: fmt.Sprintf("%s keeps its entry in %s, which it does not declare in that form", b.Name, printable.List(channels)),
			Fix:     "to link it anew, cancel it and add it again",
		})
	}
}

// finish gives back what the user had said of the old bundles and their channels,
// and reports the guesses, unless a new bundle has settled what they were about.
func (w *overwriting) finish(fresh []*bundle.Bundle) {
	w.p.Deprecations = slices.DeleteFunc(slices.Clone(w.was.Deprecations), func(d catalog.Deprecation) bool {
		return d.Schema == declcfg.SchemaChannel && w.p.Channel(d.Name) == nil
	})
	for i, c := range w.p.Channels {
		if old := w.was.Channel(c.Name); old != nil {
			kept := *old
			kept.Entries = c.Entries
			w.p.Channels[i] = &kept
		}
	}
	head := relink.DefaultHead(w.p)
	if !slices.ContainsFunc(fresh, func(b *bundle.Bundle) bool { return head != nil && b.Name == head.Name }) {
		for _, guess := range w.guesses {
			w.report(w.p, guess)
		}
	}
}
