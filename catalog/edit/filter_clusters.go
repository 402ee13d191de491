package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// subscribers are the operators of one namespace that draw on the catalog.
type subscribers struct {
	cluster route.Cluster
	// operators run parallel to the Subscriptions of the namespace. Its Orphans are
	// the other operators, which may meet dependencies.
	operators []route.Operator
	graph.Namespace
}

// about starts a finding about one of the Subscriptions.
func (s subscribers) about(i int, rule string, severity finding.Severity, format string, args ...any) finding.Finding {
	o := s.operators[i]
	return finding.Finding{
		Rule: rule, Severity: severity, Position: o.Pos, Package: o.Package, Channel: o.Channel, Bundle: s.Subscriptions[i].Installed.Name,
		Message: s.cluster.Whose(o) + " " + fmt.Sprintf(format, args...),
	}
}

// subscribers returns the namespaces that have any, and says what it passes over.
func (w *filtering) subscribers(isElsewhere func(pkg string) bool) []subscribers {
	var all []subscribers
	elsewhere := map[string]bool{}
	for _, cluster := range w.Clusters {
		w.Checked.Unchecked = append(w.Checked.Unchecked, cluster.Unchecked...)
		for _, operators := range cluster.Namespaces() {
			s := subscribers{cluster: cluster}
			for _, o := range operators {
				isOurs := w.set.Graph(o.Package) != nil && (w.Source == "" || o.Source == w.Source) && !isElsewhere(o.Package)
				if o.Subscription != "" && !isOurs {
					elsewhere[o.Package] = true
				}
				w.join(&s, o, isOurs && o.Subscription != "")
			}
			if len(s.operators) > 0 {
				all = append(all, s)
			}
		}
	}
	if len(elsewhere) > 0 {
		w.passOver("Subscriptions to "+printable.List(slices.Sorted(maps.Keys(elsewhere)))+" passed over", "they draw on another catalog than "+w.catalog.Name)
	}
	return all
}

// join adds an operator to its namespace.
func (w *filtering) join(s *subscribers, o route.Operator, subscribes bool) {
	var graphs []*graph.Graph
	if g := w.set.Graph(o.Package); g != nil {
		graphs = append(graphs, g)
	}
	b, err := o.Installed(graphs...)
	switch {
	case subscribes && err != nil:
		w.report(finding.Finding{
			Rule: "not-checked", Severity: finding.Error, Position: o.Pos, Package: o.Package,
			Message: fmt.Sprintf("cannot follow %s: %v", s.cluster.Whose(o), err), Fix: "put its ClusterServiceVersion in the dump",
		})
	case subscribes:
		s.operators = append(s.operators, o)
		s.Subscriptions = append(s.Subscriptions, graph.Subscription{Package: o.Package, Channel: o.Channel, Installed: &b})
	case err == nil:
		s.Orphans = append(s.Orphans, graph.Operator{Package: o.Package, Bundle: b})
	}
}

// needsResolver returns a test for the namespaces in which more counts than the edges
// of each Subscription's channel.
func (w *filtering) needsResolver() func(subscribers) bool {
	hasNeeds := func(b graph.Bundle) bool { return len(b.Dependencies()) > 0 }
	known := map[string]bool{}
	return func(s subscribers) bool {
		return slices.ContainsFunc(s.Subscriptions, func(sub graph.Subscription) bool {
			if _, met := known[sub.Package]; !met {
				known[sub.Package] = slices.ContainsFunc(w.set.Graph(sub.Package).Bundles(), hasNeeds)
			}
			return known[sub.Package] || sub.Channel == "" || hasNeeds(*sub.Installed)
		})
	}
}

// trodden holds the places from which on a way has been selected. Clusters mostly share
// their ways, so each is followed only until it meets another's.
type trodden struct {
	entries map[[3]string]bool // by package, channel and name
	legs    map[*route.Leg]bool
	// namespaces holds the failure, if any, in which each state of a namespace ends.
	namespaces map[string]error
}

// stateOf is equal for namespaces that resolve alike.
func stateOf(ns graph.Namespace) string {
	var text strings.Builder
	add := func(pkg, channel string, b graph.Bundle) {
		fmt.Fprintf(&text, "%q %q %q %s %q", pkg, channel, b.Name, b.Version, b.APIs())
		for _, need := range b.Dependencies() {
			fmt.Fprintf(&text, "%q", need.Text)
		}
	}
	for _, sub := range ns.Subscriptions {
		add(sub.Package, sub.Channel, *sub.Installed)
	}
	text.WriteString("orphans")
	for _, o := range ns.Orphans {
		add(o.Package, "", o.Bundle)
	}
	return text.String()
}

// followClusters selects what the clusters need to reach their heads.
func (w *filtering) followClusters(ctx context.Context) error {
	w.set.Original.Interrupt = ctx.Err
	ways, needsResolver := map[string]*route.Map{}, w.needsResolver()
	w.trodden = trodden{entries: map[[3]string]bool{}, legs: map[*route.Leg]bool{}, namespaces: map[string]error{}}
	for _, s := range w.subscribers(func(string) bool { return false }) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, sub := range s.Subscriptions {
			if ways[sub.Package] == nil {
				ways[sub.Package] = route.NewMap(w.set.Graph(sub.Package))
			}
			w.follow(s, i, ways[sub.Package])
		}
		if needsResolver(s) {
			w.followForecast(s)
		}
	}
	return nil
}

// follow selects the way of one Subscription. If that stops short of the head, it also
// selects the way on through other channels.
func (w *filtering) follow(s subscribers, i int, ways *route.Map) {
	sub := s.Subscriptions[i]
	g, installed := w.set.Graph(sub.Package), *sub.Installed
	chain := g.Chain(cmp.Or(sub.Channel, g.DefaultChannel))
	f := s.about(i, "unknown-channel", finding.Warning, "follows channel %s, which %s lacks", sub.Channel, w.catalog.Name)
	if chain != nil {
		w.set.Follow(g.Name, chain.Name, installed)
		head, _ := chain.Head()
		why, stuck := chain.WhyStuck(installed)
		if !stuck || ways.Fate(installed, sub.Channel).Outcome != graph.Stuck || why.End.Version.Compare(head.Version) > 0 {
			return
		}
		for hop, moves := chain.Next(installed); moves && !w.trodden.entries[[3]string{g.Name, chain.Name, hop.To.Name}]; hop, moves = chain.Next(hop.To) {
			w.trodden.entries[[3]string{g.Name, chain.Name, hop.To.Name}] = true
			w.set.Want(g.Name, chain.Name, hop.To.Name)
		}
		f = s.about(i, "stranded", finding.Warning, "stops at %s, short of %s, even with all of %s", why.End.Name, head.Name, w.catalog.Name)
		f.Detail, f.Fix = why.Reason(), "ask its vendor to "+why.Fix()
	}
	if way, ok := ways.Onward(installed, sub.Channel); ok {
		from := way.From
		for leg := way.First; leg != nil; leg = leg.Next {
			if w.set.Follow(g.Name, leg.Channel, from); w.trodden.legs[leg] {
				break
			}
			w.trodden.legs[leg] = true
			from, _ = g.Bundle(leg.Bundle)
		}
		f.Fix = fmt.Sprintf("on %s, change to channel %s; the way from there to %s is kept", way.From.Name, way.First.Channel, way.End.Name)
	} else if chain == nil {
		w.followAnyChannel(g, installed, &f)
	}
	w.report(f)
}

// followAnyChannel selects a channel that lists the bundle, or else the default.
func (w *filtering) followAnyChannel(g *graph.Graph, installed graph.Bundle, f *finding.Finding) {
	chain := g.Chain(g.DefaultChannel)
	if i := slices.IndexFunc(g.Chains(), func(c *graph.Chain) bool { return c.OnChain(installed.Name) }); i >= 0 {
		chain = g.Chains()[i]
	}
	if chain != nil {
		w.set.Follow(g.Name, chain.Name, installed)
		f.Fix = fmt.Sprintf("change to channel %s, whose head is kept", chain.Name)
	}
}

// followForecast selects every bundle that OLM would install in the namespace.
func (w *filtering) followForecast(s subscribers) {
	var failure error
	states := []string{stateOf(s.Namespace)}
	for round, err := range w.set.Original.Rounds(s.Namespace) {
		if failure = err; err != nil {
			break
		}
		for _, step := range round.Steps {
			if step.RequiredBy != "" {
				w.explainProvider(step, step.RequiredBy)
			}
			w.set.Want(step.Package, step.Channel, step.To.Name)
		}
		state := stateOf(round.After)
		if known, met := w.trodden.namespaces[state]; met {
			failure = known
			break
		}
		states = append(states, state)
	}
	for _, state := range states {
		w.trodden.namespaces[state] = failure
	}
	lacksChannel := slices.ContainsFunc(s.Subscriptions, func(sub graph.Subscription) bool {
		return sub.Channel != "" && w.set.Graph(sub.Package).Chain(sub.Channel) == nil
	})
	if errors.Is(failure, graph.ErrLimit) {
		w.report(s.about(0, ruleUndecided, finding.Warning, "may need more than is kept: %v", failure))
	} else if failure != nil && !lacksChannel {
		w.report(s.about(0, "resolution-fails", finding.Warning, "fails to resolve even with all of %s: %v", w.catalog.Name, failure))
	}
}
