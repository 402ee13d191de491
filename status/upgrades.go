package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/finding"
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
// the catalog. Either may be nil.
func (e *evaluation) channelOf(sub *v1alpha1.Subscription) (*graph.Graph, *graph.Chain) {
	i := slices.IndexFunc(e.source.Packages, func(g *graph.Graph) bool { return g.Name == sub.Spec.Package })
	if i < 0 {
		return nil, nil
	}
	g := e.source.Packages[i]
	return g, g.Chain(cmp.Or(sub.Spec.Channel, g.DefaultChannel))
}

// forecastFor resolves op with its neighbours, whose dependencies can hold it
// back. Those that follow another catalog are left out. It returns nil if op is.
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
			ns.Subscriptions = append(ns.Subscriptions, graph.Subscription{Package: spec.Package, Channel: spec.Channel, StartingCSV: spec.StartingCSV, Installed: installed})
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
	if w.Catalog == nil {
		return
	}
	f := fact{cause: catalogMismatch, at: w.top()}
	g, chain := w.channelOf(w.sub)
	switch {
	case g == nil:
		f.message = fmt.Sprintf("%s has no package %s, so its upgrades were not checked", w.Catalog.Name, w.sub.Spec.Package)
		w.note(f)
		return
	case chain == nil:
		f.message = fmt.Sprintf("%s has no channel %s of package %s", w.Catalog.Name, cmp.Or(w.sub.Spec.Channel, g.DefaultChannel), g.Name)
		f.fix = "restore the channel, or subscribe to another"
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
	if len(w.report.Remaining) > 0 {
		route := w.report.Remaining
		if c := cmp.Or(w.target, w.serving); c != nil {
			route = append([]string{c.Name}, route...)
		}
		w.note(fact{cause: upgradesRemain, at: f.at,
			message: fmt.Sprintf("%s to go in channel %s: %s", printable.Count(len(w.report.Remaining), "hop"), chain.Name, printable.Route(route))})
	}
	switch path.Outcome {
	case graph.AtHead:
	case graph.Stuck:
		w.checkStranded(g, chain, ahead, path)
	case graph.Loop:
		f.message, f.fix = fmt.Sprintf("upgrades in channel %s of %s never end", chain.Name, w.Catalog.Name), "olmgraph validate shows the loop"
		w.warn(f)
	case graph.Unresolvable:
		if _, said := w.condition(v1alpha1.SubscriptionResolutionFailed); !said {
			f.message, f.detail = "OLM would fail to resolve this namespace against "+w.Catalog.Name, ahead.Err.Error()
			w.warn(f)
		}
	}
}

func (w *walk) warn(f fact) { w.add(f, finding.Warning, "", "") }

func (w *walk) checkStranded(g *graph.Graph, chain *graph.Chain, ahead *forecast, path graph.Path) {
	end := path.End
	head, _ := chain.Head()
	if _, listed := chain.Entry(end.Name); !listed && end.Version.Compare(head.Version) > 0 {
		w.note(fact{cause: catalogMismatch, at: w.top(),
			message: fmt.Sprintf("%s is newer than %s, the head of channel %s of %s in %s", end.Name, head.Name, chain.Name, g.Name, w.Catalog.Name)})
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
