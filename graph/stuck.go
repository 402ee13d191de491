package graph

import (
	"fmt"
	"slices"
	"sort"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// StuckCause is why OLM v0 finds no upgrade for a bundle that is not the head.
type StuckCause string

// The causes. All but NoSuccessor are about the Successor of a Diagnosis.
const (
	// NoSuccessor means that no entry has an edge from the bundle.
	NoSuccessor StuckCause = "noSuccessor"
	// SuccessorSkipped means that another entry skips the successor.
	SuccessorSkipped StuckCause = "successorSkipped"
	// SuccessorProhibited means that it has the olm.deprecated property.
	SuccessorProhibited StuckCause = "successorProhibited"
	// SuccessorOffChain means that replaces edges do not lead to it from the head.
	SuccessorOffChain StuckCause = "successorOffChain"
	// SuccessorHeldBack means that a dependency or a conflict rules it out.
	SuccessorHeldBack StuckCause = "successorHeldBack"
	// SuccessorMisspelt means that its skipRange was meant to hold the bundle,
	// but does not parse.
	SuccessorMisspelt StuckCause = "successorMisspelt"
	// SuccessorItself means that the bundle's skipRange holds its own version,
	// which hides its other successors.
	SuccessorItself StuckCause = "successorItself"
)

// Diagnosis says why a cluster stops short of the head of a channel under
// OLM v0, and what would free it.
type Diagnosis struct {
	Channel string
	// Start is the bundle that the cluster runs, and End the one on which it
	// stops. They are the same if it never moves.
	Start, End Bundle
	// Cause is why nothing follows End, and Successor names the entry that might have.
	Cause     StuckCause
	Successor string
	// Obstacle is set for SuccessorHeldBack.
	Obstacle *Obstacle
	// Remedy is zero if no change to an edge would free the cluster.
	Remedy Remedy

	chain *Chain
	// several is true if End has other successors too.
	several bool
}

// Remedy is a change to one edge of a channel's entry.
type Remedy struct {
	Entry string
	// Edge is Skips, to which Value is to be added, or SkipRange, which is to be
	// set to Value.
	Edge  Edge
	Value string
}

// WhyStuck diagnoses a cluster on the installed bundle, dependencies aside. It is
// false unless the bundle's Fate is Stuck. Like Fate, it is cheap enough to ask
// of every entry.
func (c *Chain) WhyStuck(installed Bundle) (Diagnosis, bool) {
	fate := c.Fate(installed)
	if fate.Outcome != Stuck {
		return Diagnosis{}, false
	}
	return c.diagnose(installed, fate.End), true
}

// WhyStuck diagnoses one of the Subscriptions of ns, given the Forecast of ns. It
// is false unless that Subscription's fate is Stuck. For one that names no
// channel, it speaks of the first channel that has an edge from where it stops.
func (r *Resolver) WhyStuck(ns Namespace, f Forecast, subscription int) (Diagnosis, bool) {
	path := f.Path(subscription)
	feeds, err := r.feedsOf(f.Rest.After.Subscriptions[subscription])
	if path.Outcome != Stuck || err != nil {
		return Diagnosis{}, false
	}
	start, end := path.End, path.End
	if subscription < len(ns.Subscriptions) && ns.Subscriptions[subscription].Installed != nil {
		start = *ns.Subscriptions[subscription].Installed
	} else if len(path.Hops) > 0 {
		start = path.Hops[0].To
	}
	for _, h := range f.Rest.Holdbacks {
		if h.Subscription == subscription {
			return Diagnosis{Channel: h.Wanted.Channel, Start: start, End: end, Cause: SuccessorHeldBack, Successor: h.Wanted.To.Name, Obstacle: h.Obstacle}, true
		}
	}
	chain := feeds[0].Chain
	if i := slices.IndexFunc(feeds, func(l *feed) bool { return l.declared().first(end) >= 0 }); i >= 0 {
		chain = feeds[i].Chain
	}
	return chain.diagnose(start, end), true
}

func (c *Chain) diagnose(start, end Bundle) Diagnosis {
	d := Diagnosis{Channel: c.Name, Start: start, End: end, chain: c}
	if rank := c.misspelt().first(end); rank >= 0 {
		e := c.entries[c.order[rank]]
		d.Cause, d.Successor, d.Remedy = SuccessorMisspelt, e.Name, Remedy{e.Name, SkipRange, c.meantRange(e)}
		return d
	}
	d.Cause, d.Successor, d.several = c.causeAt(end)
	if rescuer, ok := c.Rescuer(d.toSkip()); ok {
		d.Remedy = Remedy{rescuer.Name, Skips, d.toSkip().Name}
	}
	return d
}

// toSkip returns the bundle that a newer entry must skip. If the cluster gets to
// End along this channel, that is Start: skipping End would only take End off
// the chain, and leave the cluster stuck sooner.
func (d Diagnosis) toSkip() Bundle {
	if d.chain.Fate(d.Start).End.Name == d.End.Name {
		return d.Start
	}
	return d.End
}

// causeAt looks at the entries with an edge from a bundle for which Next is false.
func (c *Chain) causeAt(end Bundle) (cause StuckCause, successor string, several bool) {
	for hop := range c.options(end) {
		if hop.To.Name != end.Name {
			return SuccessorItself, end.Name, true
		}
	}
	var names []string
	index := c.declared()
	for i := index.first(end); i >= 0 && len(names) < 2; i = index.after(end, i) {
		if name := c.entries[i].Name; name != end.Name {
			names = append(names, name)
		}
	}
	switch {
	case names == nil:
		return NoSuccessor, "", false
	case c.skippedBy[names[0]] != nil:
		cause = SuccessorSkipped
	case c.bundle(names[0]).Prohibited:
		cause = SuccessorProhibited
	default:
		cause = SuccessorOffChain
	}
	return cause, names[0], len(names) > 1
}

// indexMisspelt indexes by rank the skipRanges that do not parse, as they were
// meant, of the entries from which clusters go on to the head.
func (c *Chain) indexMisspelt() *edgeIndex {
	ranges := make([]Range, len(c.order))
	for rank, i := range c.order {
		e := c.entries[i]
		if e.SkipRange != "" && c.ranges[i].Empty() && c.fates()[i].Outcome == AtHead && !c.bundle(e.Name).Prohibited {
			ranges[rank], _ = ParseRange(c.meantRange(e)) // an error leaves it empty
		}
	}
	return newEdgeIndex(nil, ranges)
}

// meantRange returns the valid spelling of an entry's skipRange, cut short if it
// would downgrade clusters. It is empty if there is none.
func (c *Chain) meantRange(e Entry) string {
	text, ok := RespellRange(e.SkipRange)
	if !ok {
		return ""
	}
	own := c.bundle(e.Name).Version
	if r, err := ParseRange(text); err == nil && !r.Above(own).Empty() {
		return r.Below(own).String()
	}
	return text
}

// Reason gives the cause in whole sentences.
func (d Diagnosis) Reason() string {
	end := d.End.Name
	subject := fmt.Sprintf("The only successor of %s, %s,", end, d.Successor)
	if d.several {
		subject = fmt.Sprintf("None of the successors of %s can be chosen: %s", end, d.Successor)
	}
	var text string
	switch d.Cause {
	case NoSuccessor:
		text = fmt.Sprintf("No entry replaces or skips %s, or holds its version in a skipRange.", end)
	case SuccessorSkipped:
		text = fmt.Sprintf("%s is skipped by %s, and OLM v0 never installs a skipped bundle.", subject, printable.List(d.chain.SkippedBy(d.Successor)))
	case SuccessorProhibited:
		text = subject + " has the olm.deprecated property, and OLM v0 never installs such a bundle."
	case SuccessorOffChain:
		text = subject + " is not on the replaces chain from the head, and OLM v0 looks nowhere else."
	case SuccessorItself:
		text = fmt.Sprintf("The skipRange of %s holds its own version, so OLM v0 takes it for its own successor.", end)
	case SuccessorMisspelt:
		e, _ := d.chain.Entry(d.Successor)
		return fmt.Sprintf("The skipRange %q of %s does not parse, so it is no edge from %s.", e.SkipRange, e.Name, end)
	case SuccessorHeldBack:
		return fmt.Sprintf("Its successor %s is held back: %v.", d.Successor, d.Obstacle)
	default:
		return ""
	}
	if head, ok := d.chain.Head(); ok && head.Compare(d.End) < 0 {
		text += fmt.Sprintf(" The head, %s, is older.", head.Name)
	}
	return text
}

// Fix says what would free the cluster, as an instruction with no full stop.
func (d Diagnosis) Fix() string {
	switch {
	case d.Obstacle != nil:
		return d.Obstacle.Fix()
	case d.Remedy != Remedy{}:
		return d.Remedy.String()
	case d.chain == nil:
		return ""
	}
	return fmt.Sprintf("release a head that is newer than %s and skips it", d.toSkip().Name)
}

// String returns the change as an instruction.
func (r Remedy) String() string {
	if r.Edge == SkipRange {
		return fmt.Sprintf("change the skipRange of %s to %q", r.Entry, r.Value)
	}
	return fmt.Sprintf("add %s to the skips of %s", r.Value, r.Entry)
}

// Rescuer returns the entry whose skips should name a stuck bundle: the oldest
// one above it from which clusters go on to the head. It is false if the
// channel has no such entry.
func (c *Chain) Rescuer(stuck Bundle) (Bundle, bool) {
	sound := c.sound()
	n := sort.Search(len(sound), func(i int) bool { return sound[i].Compare(stuck) <= 0 })
	if n == 0 {
		return Bundle{}, false
	}
	return sound[n-1], true
}

// soundStretch returns the chain from the head down, for as long as versions
// fall and clusters reach the head.
func (c *Chain) soundStretch() []Bundle {
	var sound []Bundle
	for _, i := range c.order {
		b := c.bundle(c.entries[i].Name)
		if c.fates()[i].Outcome != AtHead || len(sound) > 0 && b.Compare(sound[len(sound)-1]) > 0 {
			break
		}
		if !b.Prohibited {
			sound = append(sound, b)
		}
	}
	return sound
}
