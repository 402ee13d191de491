package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// forecast is where the catalog takes one Subscription.
type forecast struct {
	*graph.Forecast
	// start is the namespace that was forecast, and index the Subscription's place in it.
	start *graph.Namespace
	index int
	// planned is the bundle that comes before the forecast's hops, if any.
	planned string
}

// channelOf returns the package and the channel that a Subscription follows in
// the catalog of its source. Either may be nil.
func (e *evaluation) channelOf(sub *v1alpha1.Subscription) (*graph.Graph, *graph.Chain) {
	c, known := e.contents[sub.Spec.CatalogSource]
	if !known {
		return nil, nil
	}
	i := slices.IndexFunc(c.graphs.Packages, func(g *graph.Graph) bool { return g.Name == sub.Spec.Package })
	if i < 0 {
		return nil, nil
	}
	g := c.graphs.Packages[i]
	return g, g.Chain(cmp.Or(sub.Spec.Channel, g.DefaultChannel))
}

// lack returns what a Subscription asks for that its source does not have, and
// is false if there is no such thing, or that is not known.
func (e *evaluation) lack(sub *v1alpha1.Subscription) (fact, bool) {
	c := e.contents[sub.Spec.CatalogSource]
	switch g, chain := e.channelOf(sub); {
	case g == nil && c.bound:
		return noPackage(fact{}, c.Name, sub.Spec.Package), true
	case g != nil && chain == nil && sub.Spec.Channel != "":
		return noChannel(fact{}, c.Name, g.Name, sub.Spec.Channel), true
	}
	return fact{}, false
}

// checkLacks reports whether this Subscription, or a neighbour, asks for what
// its source lacks. Either fails the resolution of the whole namespace.
func (w *walk) checkLacks() bool {
	if f, lacks := w.lack(w.sub); lacks {
		f.at, f.detail = w.top(), "OLM fails to resolve the namespace, so nothing in it is installed or upgraded."
		if !w.has(f.cause) {
			w.degraded(f)
		}
		return true
	}
	for _, sub := range sorted(w.ns.subscriptions) {
		if theirs, lacks := w.lack(sub); lacks {
			if !w.has(unsatisfiable) {
				w.degraded(heldUpBy(fact{at: w.top(), detail: theirs.message + "."}, sub.Name))
			}
			return true
		}
	}
	return false
}

// forecastFor resolves op with its neighbours, whose dependencies can hold it
// back. Those whose catalog was not given are left out. It returns nil if op is.
func (e *evaluation) forecastFor(op *operator) *forecast {
	if f, done := e.forecasts[op]; done {
		return f
	}
	var ns graph.Namespace
	var shared graph.Forecast
	// OLM does not resolve a namespace while each Subscription waits for a plan,
	// so those plans stand even if the catalog has changed since.
	frozen := !slices.ContainsFunc(e.neighbours[op.id.Namespace], func(other *operator) bool { return other.sub != nil && !other.awaitsPlan() })
	for _, other := range e.neighbours[op.id.Namespace] {
		if e.forecasts[other] = nil; other.sub == nil {
			continue
		}
		g, chain := e.channelOf(other.sub)
		if chain == nil {
			continue
		}
		spec := other.sub.Spec
		installed, known := e.installed(other, g)
		planned := ""
		if b, listed := g.Bundle(other.targetName()); frozen && listed && other.target == nil {
			installed, known, planned = &b, true, b.Name
		}
		if known {
			e.forecasts[other] = &forecast{&shared, &ns, len(ns.Subscriptions), planned}
			ns.Subscriptions = append(ns.Subscriptions, graph.Subscription{
				Source: e.contents[spec.CatalogSource].graphs.Name, Package: spec.Package, Channel: spec.Channel, StartingCSV: spec.StartingCSV, Installed: installed,
			})
		}
	}
	if len(ns.Subscriptions) > 0 {
		shared = e.resolver.Forecast(ns)
	}
	return e.forecasts[op]
}

func (op *operator) awaitsPlan() bool {
	return op.sub.Status.InstallPlanRef != nil && op.sub.Status.State == v1alpha1.SubscriptionStateUpgradePending
}

// installed returns the bundle that OLM looks for a successor of: the newest CSV,
// whatever its phase, or nil before the first. It is false if that is not known.
func (e *evaluation) installed(op *operator, g *graph.Graph) (*graph.Bundle, bool) {
	if c := cmp.Or(op.target, op.serving); c != nil {
		b, listed := g.Bundle(c.Name)
		if !listed {
			b.Version = graph.Version{Semver: c.Spec.Version.Version}
		}
		return &b, true
	}
	name := op.sub.Status.InstalledCSV
	if name == "" {
		return nil, true
	}
	b, listed := g.Bundle(name)
	return &b, listed && e.whyUnread(kindCSV, op.id.Namespace) != ""
}

func (w *walk) checkCatalog() {
	if w.resolver == nil {
		return
	}
	if w.checkLacks() {
		w.report.Outcome = graph.Unresolvable
		return
	}
	f := fact{cause: catalogMismatch, at: w.top()}
	g, chain := w.channelOf(w.sub)
	switch {
	case g == nil:
		w.checkUnbound()
		return
	case chain == nil:
		f.message = fmt.Sprintf("%s has no channel %s, the default of package %s", w.catalogName(), g.DefaultChannel, g.Name)
		f.fix = "restore the channel, or make another the default"
		w.warn(f)
		return
	}
	ahead := w.forecastFor(w.operator)
	if ahead == nil {
		return
	}
	path := ahead.Path(ahead.index)
	w.report.Outcome = path.Outcome
	if ahead.planned != "" {
		w.report.Remaining = []string{ahead.planned}
	}
	for _, hop := range path.Hops {
		w.report.Remaining = append(w.report.Remaining, hop.To.Name)
	}
	from := ""
	if c := cmp.Or(w.target, w.serving); c != nil {
		from = c.Name
	}
	w.noteRemaining(from, " in channel "+chain.Name)
	switch path.Outcome {
	case graph.AtHead:
	case graph.Stuck:
		w.checkStranded(g, chain, ahead, path)
	case graph.Loop:
		f.message, f.fix = fmt.Sprintf("upgrades in channel %s of %s never end", chain.Name, w.catalogName()), "olmgraph validate shows the loop"
		w.warn(f)
	case graph.Undecided:
		w.warn(fact{cause: undecided, at: w.top(), message: "it is not known where " + w.catalogName() + " takes this namespace", detail: ahead.Err.Error() + "."})
	case graph.Unresolvable:
		if _, said := w.condition(v1alpha1.SubscriptionResolutionFailed); !said {
			f.message, f.detail = "OLM would fail to resolve this namespace against "+w.catalogName(), ahead.Err.Error()
			w.warn(f)
		}
	}
}

// catalogName is that of the catalog that the Subscription's source serves.
func (w *walk) catalogName() string { return w.contents[w.sub.Spec.CatalogSource].Name }

// noteRemaining lists the hops to go, if any. From is empty before the first install.
func (w *walk) noteRemaining(from, where string) {
	stops := w.report.Remaining
	if len(stops) == 0 {
		return
	}
	if from != "" {
		stops = append([]string{from}, stops...)
	}
	w.note(fact{cause: upgradesRemain, at: w.top(),
		message: fmt.Sprintf("%s to go%s: %s", printable.Count(len(w.report.Remaining), "hop"), where, printable.Route(stops))})
}

func (w *walk) checkStranded(g *graph.Graph, chain *graph.Chain, ahead *forecast, path graph.Path) {
	end := path.End
	head, _ := chain.Head()
	if _, listed := chain.Entry(end.Name); !listed && end.Version.Compare(head.Version) > 0 {
		w.note(fact{cause: catalogMismatch, at: w.top(),
			message: fmt.Sprintf("%s is newer than %s, the head of channel %s of %s in %s", end.Name, head.Name, chain.Name, g.Name, w.catalogName())})
		return
	}
	f := fact{cause: stranded, at: w.top(), message: fmt.Sprintf("%s never upgrades in channel %s, whose head is %s", end.Name, chain.Name, head.Name)}
	why, _ := w.resolver.WhyStuck(*ahead.start, *ahead.Forecast, ahead.index)
	f.detail, f.fix = why.Reason(), why.Fix()+", and publish the catalog"
	if why.Obstacle != nil {
		f.fix = why.Fix()
	}
	if _, failed := w.condition(v1alpha1.SubscriptionResolutionFailed); !failed {
		f.detail += " OLM shows no fault."
	}
	if len(w.report.Remaining) > 0 {
		f.message = fmt.Sprintf("upgrades will stop at %s, short of %s, the head of channel %s", end.Name, head.Name, chain.Name)
	}
	if len(path.Hops) == 0 && w.sub.Status.State == v1alpha1.SubscriptionStateAtLatest {
		w.degraded(f)
	} else {
		w.warn(f)
	}
	w.entries[len(w.entries)-1].Channel = chain.Name
}
