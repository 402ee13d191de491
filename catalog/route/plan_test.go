package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/operator-framework/operator-registry/alpha/property"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// exhaustive tries every order of moves on a whole namespace.
type exhaustive struct {
	notation.Fleet
	manual  bool
	sources []graph.Source
}

type place struct {
	stage int
	ns    graph.Namespace
}

func (e exhaustive) graph(stage int, pkg string) *graph.Graph {
	all := e.sources[stage].Packages
	return all[slices.IndexFunc(all, func(g *graph.Graph) bool { return g.Name == pkg })]
}

// changes returns the places that one change of channel leads to.
func (e exhaustive) changes(at place) (changed []place) {
	for i, sub := range at.ns.Subscriptions {
		for _, channel := range e.graph(at.stage, sub.Package).Chains() {
			for stage := at.stage; stage < len(e.sources); stage++ {
				c := e.graph(stage, sub.Package).Chain(channel.Name)
				if c == nil {
					continue
				}
				if _, moves := c.Next(*sub.Installed); moves || c.Heads()[0] == sub.Installed.Name {
					subs := slices.Clone(at.ns.Subscriptions)
					subs[i].Channel = c.Name
					changed = append(changed, place{at.stage, graph.Namespace{Subscriptions: subs}})
				}
			}
		}
	}
	return changed
}

// moves returns the places that follow with no change of channel, and with one.
func (e exhaustive) moves(at place) (free, changed []place, isGoal bool) {
	r := graph.NewResolver(e.sources[at.stage])
	r.Complete = true
	round, err := r.Resolve(at.ns)
	if len(round.Steps) > 0 {
		if free = []place{{at.stage, round.After}}; !e.manual {
			return free, nil, false
		}
	}
	forecast, isStranded, isLimited := r.Forecast(at.ns), false, false
	for i, sub := range at.ns.Subscriptions {
		why, stuck := r.WhyStuck(at.ns, forecast, i)
		isStranded = isStranded || stuck && why.Cause != graph.SuccessorHeldBack
		last, has := e.Limits[sub.Installed.Name]
		isLimited = isLimited || has && last <= at.stage
	}
	isLast := at.stage == len(e.sources)-1
	if err == nil && !isLast && !isLimited {
		free = append(free, place{at.stage + 1, at.ns})
	}
	return free, e.changes(at), err == nil && isLast && len(round.Steps) == 0 && !isStranded
}

// fewestChanges returns -1 if no moves reach the goal.
func fewestChanges(f notation.Fleet, manual bool) int {
	e := exhaustive{Fleet: f, manual: manual}
	for _, c := range f.Catalogs {
		e.sources = append(e.sources, c.Source())
	}
	var start graph.Namespace
	for _, o := range f.Installed {
		b, _ := e.graph(0, o.Package).Bundle(o.Bundle)
		start.Subscriptions = append(start.Subscriptions, graph.Subscription{Package: o.Package, Channel: o.Channel, Installed: &b})
	}
	met := map[string]bool{}
	for changes, now := 0, []place{{0, start}}; len(now) > 0; changes++ {
		var next []place
		for ; len(now) > 0; now = now[1:] {
			key := fmt.Sprint(now[0].stage)
			for _, sub := range now[0].ns.Subscriptions {
				key += " " + sub.Channel + " " + sub.Installed.Name
			}
			if met[key] {
				continue
			}
			met[key] = true
			free, changed, isGoal := e.moves(now[0])
			if isGoal {
				return changes
			}
			now, next = append(now, free...), append(next, changed...)
		}
		now = next
	}
	return -1
}

func upgradeOf(catalogs []*catalog.Catalog, operators ...Operator) Upgrade {
	served := Served{PerOpenShift: map[string]*catalog.Catalog{}}
	for i, c := range catalogs {
		served.PerOpenShift["v"+notation.OpenShift(i)] = c
	}
	cluster := Cluster{Operators: operators, Priorities: map[string]int{"only": 0}}
	return Upgrade{Clusters: []Cluster{cluster}, From: notation.OpenShift(0), To: notation.OpenShift(len(catalogs) - 1), Catalogs: []Served{served}}
}

func changesIn(book *Runbook) (n int) {
	for _, s := range book.Steps {
		if s.Action == SwitchChannel {
			n++
		}
	}
	return n
}

// Dividing a namespace into groups loses no way, and no shorter one.
func TestPlanMakesFewestChanges(t *testing.T) {
	met := map[string]int{}
	rapid.Check(t, func(r *rapid.T) {
		f, manual := notation.DrawFleet(r), rapid.Bool().Draw(r, "manual")
		var operators []Operator
		for _, o := range f.Installed {
			operators = append(operators, Operator{Subscription: o.Package, Package: o.Package, Channel: o.Channel, Bundle: o.Bundle, Manual: manual})
		}
		book, err := upgradeOf(f.Catalogs, operators...).Plan(t.Context())
		if err != nil {
			r.Fatal(err)
		}
		got := changesIn(book)
		if book.Clusters[0].Blocked {
			got = -1
		}
		if want := fewestChanges(f, manual); got != want {
			r.Fatalf("the plan makes %d changes, and not %d: %+v\n%s", got, want, book, f.Texts)
		}
		met[fmt.Sprint(min(got, 2), " changes")]++
		for _, s := range book.Steps {
			met["held"] += len(s.Unapproved)
		}
	})
	for _, situation := range []string{"-1 changes", "0 changes", "1 changes", "2 changes", "held"} {
		if met[situation] == 0 {
			t.Errorf("no fleet had the situation %q: %v", situation, met)
		}
	}
}

// tied returns operators that all need one package, and that must each change channel.
func tied(n int) Upgrade {
	base := notation.Brief("1", "stable").Packages[0]
	base.Name = "base"
	c := &catalog.Catalog{Packages: []*catalog.Package{base}}
	operators := []Operator{{Subscription: "base", Package: "base", Channel: "stable", Bundle: "v1.0.0"}}
	for i := range n {
		name := fmt.Sprintf("p%04d", i)
		old, next := name+".v1.0.0", name+".v2.0.0"
		needs := catalog.Property{Type: property.TypePackageRequired, Value: property.MustBuildPackageRequired("base", ">=1.0.0").Value}
		limit := catalog.Property{Type: "olm.maxOpenShiftVersion", Value: []byte(`"4.16"`)}
		c.Packages = append(c.Packages, &catalog.Package{
			Name: name, Bundles: []*catalog.Bundle{{Name: old, Properties: []catalog.Property{needs, limit}}, {Name: next}},
			Channels: []*catalog.Channel{
				{Name: "old", Entries: []catalog.Entry{{Entry: graph.Entry{Name: old}}}},
				{Name: "new", Entries: []catalog.Entry{{Entry: graph.Entry{Name: next, Replaces: old}}}},
			},
		})
		operators = append(operators, Operator{Subscription: name, Package: name, Channel: "old", Bundle: old})
	}
	return upgradeOf([]*catalog.Catalog{c, c}, operators...)
}

func TestPlanForTooManyCombinations(t *testing.T) {
	book, err := tied(30).Plan(t.Context())
	if err != nil || book.Clusters[0].Blocked || changesIn(book) != 30 {
		t.Fatalf("got %+v, %v; want 30 changes of channel", book, err)
	}
	if len(book.Findings) != 1 || book.Findings[0].Severity != finding.Warning {
		t.Errorf("got %+v; want a warning that fewer may do", book.Findings)
	}
}

func TestPlanStopsAtALoop(t *testing.T) {
	c := notation.Brief("1", "stable")
	p := c.Packages[0]
	p.Bundles = []*catalog.Bundle{{Name: "v1.0.0+1"}, {Name: "v1.0.0+2"}}
	p.Channels[0].Entries = []catalog.Entry{
		{Entry: graph.Entry{Name: "v1.0.0+1", SkipRange: "1.0.0"}}, {Entry: graph.Entry{Name: "v1.0.0+2", Replaces: "v1.0.0+1"}},
	}
	book, err := upgradeOf([]*catalog.Catalog{c, c}, Operator{Subscription: "w", Package: "w", Channel: "stable", Bundle: "v1.0.0+2"}).Plan(t.Context())
	if err != nil || len(book.Findings) != 1 || book.Findings[0].Rule != "cycle" || book.Clusters[0].OpenShift != "4.16" {
		t.Errorf("got %+v, %v", book, err)
	}
}

// stairs returns an operator at the foot of n releases, in channels of ten that each lead
// only to the next. The last catalog has only the last channel.
func stairs(n int) Upgrade {
	p := &catalog.Package{Name: "w"}
	for i := range n {
		if i%10 == 0 {
			p.Channels = append(p.Channels, &catalog.Channel{Name: fmt.Sprint(i / 10)})
		}
		c, e := p.Channels[i/10], graph.Entry{Name: fmt.Sprintf("v%d.0.0", i+1), Replaces: fmt.Sprintf("v%d.0.0", i)}
		c.Entries, p.Bundles = append(c.Entries, catalog.Entry{Entry: e}), append(p.Bundles, &catalog.Bundle{Name: e.Name})
	}
	last := &catalog.Package{Name: "w", Channels: p.Channels[len(p.Channels)-1:], Bundles: p.Bundles[n-10:]}
	catalogs := []*catalog.Catalog{{Packages: []*catalog.Package{p}}, {Packages: []*catalog.Package{last}}}
	return upgradeOf(catalogs, Operator{Subscription: "w", Package: "w", Channel: "0", Bundle: "v1.0.0"})
}

func TestPlanHeedsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	u, hops := stairs(100), 0
	for _, b := range u.Catalogs[0].PerOpenShift["v4.16"].Packages[0].Bundles {
		b.Image = "example.com/w"
	}
	u.Unpack = func(context.Context, []*catalog.Bundle) error {
		hops++
		cancel()
		return nil
	}
	if _, err := u.Plan(ctx); !errors.Is(err, context.Canceled) || hops != 1 {
		t.Errorf("got %v after %d hops", err, hops)
	}
}

func BenchmarkPlan(b *testing.B) {
	run := func(name string, u Upgrade) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if book, err := u.Plan(b.Context()); err != nil || book.Clusters[0].Blocked {
					b.Fatal(book, err)
				}
			}
		})
	}
	for _, n := range []int{1000, 10000} {
		run(fmt.Sprint("releases=", n), stairs(n))
		fleet := stairs(20)
		fleet.Clusters = slices.Repeat(fleet.Clusters, n)
		run(fmt.Sprint("clusters=", n), fleet)
		apart := tied(n / 10)
		for _, p := range apart.Catalogs[0].PerOpenShift["v4.16"].Packages[1:] {
			p.Bundles[0].Properties = p.Bundles[0].Properties[1:]
		}
		run(fmt.Sprint("neighbours=", n/10), apart)
	}
}
