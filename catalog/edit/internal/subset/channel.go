package subset

// This file works out what must stay of one channel.
//
// The spine is the walk along replaces from the head. OLM v0 installs only entries
// on it, and opm wants every other entry to be skipped by one that stays:
//
//	1.3 --replaces--> 1.2 --replaces--> 1.1 --replaces--> 1.0      the spine
//	                   `--skips--> 1.1.1
//
// So what stays is one unbroken stretch of the spine, with skipped entries that hang
// from it. To keep 1.1.1 and 1.3 takes 1.2 too, but not 1.1.

import (
	"fmt"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// names is a set of bundles.
type names = map[string]bool

// channel is a channel of the original, and what stays of it.
type channel struct {
	*graph.Chain
	graph *graph.Graph

	wanted names
	// starts are the bundles that clusters run. They need not stay, but must go on.
	starts map[string]graph.Bundle
	// kept is wanted with all that it takes. It is nil while that is to be worked out.
	kept names
	// fault says what would be wrong if only the wanted entries stayed.
	fault string
	// between are the entries that stay to prevent that.
	between []string
}

// entries returns those among the names, as the original has them.
func (c *channel) entries(keep names) []graph.Entry {
	return slices.DeleteFunc(slices.Clone(c.Entries()), func(e graph.Entry) bool { return !keep[e.Name] })
}

func (c *channel) bundle(name string) graph.Bundle {
	b, _ := c.graph.Bundle(name)
	return b
}

// cut returns the channel as OLM would order it if only some entries stayed.
func (c *channel) cut(keep names) *graph.Chain {
	entries := c.entries(keep)
	p := graph.Package{Name: c.graph.Name, Channels: []graph.Channel{{Name: c.Name, Entries: entries}}}
	for _, e := range entries {
		p.Bundles = append(p.Bundles, c.bundle(e.Name))
	}
	return graph.New(p).Chains()[0]
}

// oldestFirst returns the bundles of the names.
func (c *channel) oldestFirst(set names) []graph.Bundle {
	var bundles []graph.Bundle
	for name := range set {
		bundles = append(bundles, c.bundle(name))
	}
	slices.SortFunc(bundles, graph.Bundle.Compare)
	return bundles
}

// check returns what would be wrong if only some entries stayed, as a clause, or ""
// if nothing would be. With formOnly it asks no more than opm does.
func (c *channel) check(keep names, formOnly bool) string {
	if len(keep) == len(c.Entries()) {
		return ""
	}
	cut := c.cut(keep)
	if heads := cut.Heads(); len(heads) > 1 {
		return fmt.Sprintf("the channel would have %d heads, %s", len(heads), printable.List(heads))
	}
	if loose := looseEntry(cut); cut.Err() != nil || loose != "" {
		return "opm would reject the channel"
	}
	if formOnly {
		return ""
	}
	head, _ := cut.Head()
	starts := slices.SortedFunc(maps.Values(c.starts), graph.Bundle.Compare)
	for _, b := range append(starts, c.oldestFirst(keep)...) {
		if c.Fate(b).Outcome == graph.AtHead && cut.Fate(b).Outcome != graph.AtHead {
			return fmt.Sprintf("clusters on %s would never reach %s", b.Name, head.Name)
		}
		was, _ := c.Next(b)
		if hop, moves := cut.Next(b); moves && hop.To.Name != was.To.Name && hop.To.Version.Compare(b.Version) < 0 {
			return fmt.Sprintf("clusters on %s would go down to %s", b.Name, hop.To.Name)
		}
	}
	return ""
}

// spineOf returns the walk along replaces from the head, skipped entries included.
// It is empty for a channel that OLM cannot order.
func spineOf(c *graph.Chain) []string {
	var spine []string
	head, ok := c.Head()
	for e, listed := c.Entry(head.Name); ok && listed; e, listed = c.Entry(e.Replaces) {
		spine, ok = append(spine, e.Name), e.Replaces != ""
	}
	return spine
}

// looseEntry returns an entry that opm calls stranded, or "". Its own walk stops at
// the first entry that is skipped.
func looseEntry(c *graph.Chain) string {
	walked := names{}
	for _, name := range spineOf(c) {
		if c.SkippedBy(name) != nil {
			break
		}
		walked[name] = true
	}
	for _, e := range c.Entries() {
		if !walked[e.Name] && c.SkippedBy(e.Name) == nil {
			return e.Name
		}
	}
	return ""
}

// close works out what stays, unless that is known.
func (c *channel) close(formOnly bool) {
	if c.kept != nil {
		return
	}
	c.kept, c.between = maps.Clone(c.wanted), nil
	if c.fault = c.check(c.wanted, formOnly); c.fault == "" {
		return
	}
	c.kept = c.smallestStretch(formOnly)
	for _, b := range c.oldestFirst(c.kept) {
		if !c.wanted[b.Name] {
			c.between = append(c.between, b.Name)
		}
	}
}

// smallestStretch starts as far down the spine as the wanted entries allow, and moves
// up in growing strides for as long as that is unsound. In the end it keeps all.
func (c *channel) smallestStretch(formOnly bool) names {
	spine := spineOf(c.Chain)
	place := make(map[string]int, len(spine))
	for i, name := range spine {
		place[name] = i
	}
	top := len(spine) - 1
	for name := range c.wanted {
		lowest, onSpine := place[name]
		if !onSpine {
			for _, skipper := range c.SkippedBy(name) {
				lowest = max(lowest, place[skipper])
			}
		}
		top = min(top, lowest)
	}
	for stride := 1; top >= 0; top, stride = max(top-stride, min(top-1, 0)), stride*2 {
		if keep := c.stretch(spine, place, top, formOnly); c.check(keep, formOnly) == "" {
			return keep
		}
	}
	all := names{}
	for _, e := range c.Entries() {
		all[e.Name] = true
	}
	return all
}

// stretch returns the wanted entries with the spine from top down to the lowest entry
// that holds one of them, or that a cluster is taken to.
func (c *channel) stretch(spine []string, place map[string]int, top int, formOnly bool) names {
	keep, bottom := maps.Clone(c.wanted), top
	for work := slices.Sorted(maps.Keys(c.wanted)); len(work) > 0; work = work[1:] {
		skippers := c.SkippedBy(work[0])
		holder, held := place[work[0]]
		for _, skipper := range skippers {
			if i, onSpine := place[skipper]; onSpine && i >= top && (!held || i < holder) {
				holder, held = i, true
			}
		}
		if held {
			bottom = max(bottom, holder)
		} else if len(skippers) > 0 && !keep[skippers[0]] {
			keep[skippers[0]], work = true, append(work, skippers[0])
		}
	}
	offered := maps.Clone(keep)
	for _, name := range spine[top:] {
		offered[name] = true
	}
	rest := c.cut(offered)
	follow := func(b graph.Bundle) {
		if hop, moves := rest.Next(b); moves && !formOnly {
			bottom = max(bottom, place[hop.To.Name])
		}
	}
	for _, b := range slices.AppendSeq(c.oldestFirst(keep), maps.Values(c.starts)) {
		follow(b)
	}
	for i := top; i <= bottom; i++ {
		keep[spine[i]] = true
		follow(c.bundle(spine[i]))
	}
	return keep
}

// keepStarts keeps the bundles that clusters run, where that takes no others.
func (c *channel) keepStarts() {
	with := maps.Clone(c.kept)
	for _, e := range c.entries(c.kept) {
		for _, name := range append([]string{e.Replaces}, e.Skips...) {
			_, runs := c.starts[name]
			if _, listed := c.Entry(name); runs && listed {
				with[name] = true
			}
		}
	}
	if len(with) == len(c.kept) || c.check(with, false) != "" {
		return
	}
	for name := range with {
		c.wanted[name] = c.wanted[name] || !c.kept[name]
	}
	maps.DeleteFunc(c.wanted, func(_ string, wanted bool) bool { return !wanted })
	c.kept = with
}
