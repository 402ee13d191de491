package conformance

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/graph"
)

// tally counts the situations that a random test has met.
type tally map[string]int

// require fails if the generator has stopped making one of them.
func (n tally) require(t *testing.T, situations ...string) {
	t.Helper()
	t.Log(n)
	for _, s := range situations {
		if n[s] == 0 && !t.Failed() {
			t.Errorf("no catalog gave the situation %q", s)
		}
	}
}

func (n tally) note(situation string, met bool) {
	if met {
		n[situation]++
	}
}

// follow compares each of a namespace's next few resolutions.
func (n tally) follow(t *rapid.T, p pair, ns graph.Namespace) {
	for range 4 {
		var verdict string
		var round graph.Round
		var raced bool
		if failure := attempt(func(t fataler) { verdict, round, raced = p.agree(t, ns) }); failure != "" {
			texts := shrunk(p.texts, func(texts []string) bool { return disagreement(texts, ns) != "" })
			// Not a message of the failure, which rapid needs to be repeatable.
			t.Logf("shrunk to:\n%s%s", strings.Join(texts, "\nand the catalog:\n"), disagreement(texts, ns))
			t.Fatalf("%s", failure)
		}
		n["resolutions"]++
		n.note(verdict, verdict == unsatisfiable || verdict == prevented)
		n.note("OLM has several plans", raced)
		n.note("held back", len(round.Holdbacks) > 0)
		n.note("contested", round.Contested)
		for _, s := range round.Steps {
			n[string(s.Via)]++
			n.note("provider", s.RequiredBy != "")
			n.note("provider from another catalog", s.RequiredBy != "" && s.Source != sourceName(0))
			n.note("provider upgraded", s.Subscription > 0 && s.Via != graph.Install)
		}
		if len(round.Steps) == 0 {
			return
		}
		ns = round.After
	}
}

// graph returns a package of the first source.
func (p pair) graph(pkg string) *graph.Graph {
	all := p.sources[0].Packages
	return all[slices.IndexFunc(all, func(g *graph.Graph) bool { return g.Name == pkg })]
}

// bundleOf returns the bundle of a version, which the catalog need not have.
func bundleOf(t *rapid.T, g *graph.Graph, version string) *graph.Bundle {
	b, _ := g.Bundle(bundleName(g.Name, version))
	var err error
	if b.Version, err = graph.ParseVersion(version, ""); err != nil {
		t.Fatal(err)
	}
	return &b
}

func drawSubscription(t *rapid.T, g *graph.Graph, held []string) graph.Subscription {
	sub := graph.Subscription{Package: g.Name, Channel: oneOf(t, "channel", g.Chains()...).Name}
	if chance(t, 40, "no such channel") {
		sub.Channel = "absent"
	}
	version := func() string {
		return oneOf(t, "version", held[0], oneOf(t, "held", held...), oneOf(t, "any", versions...))
	}
	if chance(t, 4, "startingCSV") {
		sub.StartingCSV = bundleName(g.Name, version())
	}
	if !chance(t, 3, "fresh") {
		sub.Installed = bundleOf(t, g, version())
	}
	return sub
}

func TestRandomGraphs(t *testing.T) {
	t.Parallel()
	met, distinct := tally{}, map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		blobs, held := world{damage: 10}.drawPackage(t, "app")
		t.Logf("catalog:\n%s", encode(blobs))
		p := newPair(t, encode(blobs))
		distinct[encode(blobs)] = true
		g := p.graph("app")
		sub := drawSubscription(t, g, held)
		if chance(t, 4, "no channel") {
			sub.Channel = ""
		}
		ns := graph.Namespace{Subscriptions: []graph.Subscription{sub}}
		met.follow(t, p, ns)
		met.note("no channel", sub.Channel == "")
		met.note("startingCSV", sub.StartingCSV != "" && sub.Installed == nil)

		// The rules and the drawings ask a Chain, which must say the same.
		if c := g.Chain(sub.Channel); c != nil && sub.Installed != nil {
			walk, forecast := c.Walk(*sub.Installed), p.ours.Forecast(ns).Path(0)
			sameHop := func(a, b graph.Hop) bool { return a.To.Name == b.To.Name && a.Via == b.Via }
			if walk.Outcome != forecast.Outcome || !slices.EqualFunc(walk.Hops, forecast.Hops, sameHop) {
				t.Fatalf("Walk gives %v, but Forecast %v", walk, forecast)
			}
			met[string(walk.Outcome)]++
			met.note("absent", !slices.Contains(held, sub.Installed.Version.String()))
			met.note("cycle", len(c.Cycles()) > 0)
		}
	})
	met["distinct catalogs"] = len(distinct)
	met.require(t, "replaces", "skips", "skipRange", "install", "head", "stuck", "loop", "cycle", "absent", "no channel", "startingCSV", unsatisfiable, prevented)
}

func TestRandomDependencies(t *testing.T) {
	t.Parallel()
	met, distinct := tally{}, map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		w := world{packages: packageNames[:oneOf(t, "packages", 2, 3, 3, 4)], dependencies: true, damage: 80}
		held := map[string][]string{}
		texts := make([]string, oneOf(t, "catalogs", 1, 1, 2, 3))
		for i := range texts {
			for _, name := range w.packages {
				if i == 0 && (name == "app" || len(texts) == 1) || name != "app" && !chance(t, 2, "not here") {
					blobs, versions := w.drawPackage(t, name)
					if texts[i] += encode(blobs); i == 0 {
						held[name] = versions
					}
				}
			}
			t.Logf("catalog %s:\n%s", sourceName(i), texts[i])
		}
		p := newPair(t, texts...)
		distinct[strings.Join(texts, "\n")] = true
		ns := drawNamespace(t, p, w.packages, held, len(texts) > 1)
		met.note("orphan", len(ns.Orphans) > 0)
		met.follow(t, p, ns)
	})
	met["distinct catalogs"] = len(distinct)
	met.require(t, "provider", "provider from another catalog", "provider upgraded", "held back", "contested", "orphan", unsatisfiable, prevented)
}

// drawNamespace subscribes to the app, and has some of the other packages there already. Held gives the
// versions of each package in the first catalog.
func drawNamespace(t *rapid.T, p pair, packages []string, held map[string][]string, severalCatalogs bool) graph.Namespace {
	var ns graph.Namespace
	for _, name := range packages {
		if held[name] == nil || name != "app" && !chance(t, 4, "already there") {
			continue
		}
		g := p.graph(name)
		if name != "app" && chance(t, 4, "orphan") {
			// An orphan's dependencies race with the Subscriptions.
			if b := bundleOf(t, g, oneOf(t, "version", held[name]...)); len(b.Dependencies()) == 0 {
				ns.Orphans = append(ns.Orphans, graph.Operator{Package: name, Bundle: *b})
			}
			continue
		}
		sub := drawSubscription(t, g, held[name])
		if sub.Installed != nil && sub.Installed.Content == nil && severalCatalogs {
			sub.Installed = nil // another catalog may have a namesake
		}
		ns.Subscriptions = append(ns.Subscriptions, sub)
	}
	return ns
}
