package route

import (
	"slices"

	"github.com/olmgraph/olmgraph/graph"
)

// group is operators of one namespace that are planned together. To search a whole
// namespace would try every combination of their channels, so it is divided into groups
// whose bundles neither need nor exclude each other.
type group struct {
	cluster Cluster
	// resolvers has one for each stage.
	resolvers []*graph.Resolver
	// manual is true if any Subscription of the namespace is, as all its InstallPlans then are.
	manual bool

	start graph.Namespace
	// subscribers and orphans run parallel to those of start.
	subscribers, orphans []Operator
}

func (g *group) subscribe(o Operator, sub graph.Subscription) {
	g.subscribers, g.start.Subscriptions = append(g.subscribers, o), append(g.start.Subscriptions, sub)
}

func (g *group) keep(o Operator, installed graph.Operator) {
	g.orphans, g.start.Orphans = append(g.orphans, o), append(g.start.Orphans, installed)
}

// subscriber returns the operator of a Subscription of ns, which OLM may have created
// for a dependency.
func (g *group) subscriber(ns graph.Namespace, i int) Operator {
	if i < len(g.subscribers) {
		return g.subscribers[i]
	}
	return Operator{Namespace: g.namespace(), Package: ns.Subscriptions[i].Package}
}

func (g *group) namespace() string {
	if len(g.subscribers) > 0 {
		return g.subscribers[0].Namespace
	}
	return g.orphans[0].Namespace
}

// tie is something through which operators can affect each other: a package, an API,
// or a CSV that is of no package. One field is set.
type tie struct {
	pkg, csv string
	api      graph.API
}

func tieTo(o graph.Operator) tie {
	if o.Package == "" {
		return tie{csv: o.Name}
	}
	return tie{pkg: o.Package}
}

// tiesOfBundle returns the APIs that a bundle provides, and all that it may need.
func (s *shelves) tiesOfBundle(b graph.Bundle) []tie {
	var ties []tie
	for _, api := range b.APIs() {
		ties = append(ties, tie{api: api})
	}
	for _, need := range b.Dependencies() {
		for _, pkg := range s.providersOf(need) {
			ties = append(ties, tie{pkg: pkg})
		}
		if need.Package != "" {
			ties = append(ties, tie{pkg: need.Package})
		} else if need.API != (graph.API{}) {
			ties = append(ties, tie{api: need.API})
		}
	}
	return ties
}

// tiesOf returns those of all bundles of a package, in every catalog, each once.
func (s *shelves) tiesOf(pkg string) []tie {
	ties, known := s.ties[pkg]
	if known {
		return ties
	}
	met := map[tie]bool{}
	for _, source := range s.sources {
		for _, g := range s.graphs(source, pkg) {
			for _, b := range g.Bundles() {
				for _, t := range s.tiesOfBundle(b) {
					if !met[t] {
						met[t], ties = true, append(ties, t)
					}
				}
			}
		}
	}
	s.ties[pkg] = ties
	return ties
}

// knots is a union-find of ties. One that has no parent stands for its set.
type knots map[tie]tie

func (k knots) root(t tie) tie {
	parent, has := k[t]
	if !has {
		return t
	}
	k[t] = k.root(parent)
	return k[t]
}

func (k knots) join(a, b tie) {
	if a, b = k.root(a), k.root(b); a != b {
		k[b] = a
	}
}

// divide returns the groups of a namespace.
func (s *shelves) divide(whole *group) []*group {
	installed := slices.Clone(whole.start.Orphans)
	for _, sub := range whole.start.Subscriptions {
		installed = append(installed, graph.Operator{Package: sub.Package, Bundle: *sub.Installed})
	}
	k := s.knot(installed)
	var groups []*group
	byRoot := map[tie]*group{}
	groupOf := func(o graph.Operator) *group {
		root := k.root(tieTo(o))
		if byRoot[root] == nil {
			byRoot[root] = &group{cluster: whole.cluster, resolvers: whole.resolvers, manual: whole.manual}
			groups = append(groups, byRoot[root])
		}
		return byRoot[root]
	}
	for i, sub := range whole.start.Subscriptions {
		groupOf(installed[len(whole.orphans)+i]).subscribe(whole.subscribers[i], sub)
	}
	for i, o := range whole.start.Orphans {
		groupOf(o).keep(whole.orphans[i], o)
	}
	return groups
}

// knot joins the installed operators with all that they, or their upgrades, could bring in.
func (s *shelves) knot(installed []graph.Operator) knots {
	k, followed := knots{}, map[string]bool{}
	var work []string
	join := func(from tie, ties ...tie) {
		for _, t := range ties {
			if k.join(from, t); t.pkg != "" && !followed[t.pkg] {
				followed[t.pkg], work = true, append(work, t.pkg)
			}
		}
	}
	for _, o := range installed {
		join(tieTo(o), append(s.tiesOfBundle(o.Bundle), tieTo(o))...)
		// A label or a constraint may be met by a CSV that no catalog has.
		for _, need := range o.Dependencies() {
			if need.Err != nil || need.Package != "" || need.API != (graph.API{}) {
				continue
			}
			for _, other := range installed {
				if need.MetBy(other) {
					join(tieTo(o), tieTo(other))
				}
			}
		}
	}
	for ; len(work) > 0; work = work[1:] {
		join(tie{pkg: work[0]}, s.tiesOf(work[0])...)
	}
	return k
}
