package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// needing is packageOf with the dependencies of some bundles, each written
// "PACKAGE RANGE" and parted by commas.
func needing(name, text string, needs map[string]string) *Graph {
	g := packageOf(name, text)
	for bundle, list := range needs {
		var f facts
		for need := range strings.SplitSeq(list, ", ") {
			pkg, versions, _ := strings.Cut(need, " ")
			r, err := ParseRange(versions)
			f.needs = append(f.needs, Dependency{
				Text: need, Package: pkg, Err: err,
				MetBy:           func(o Operator) bool { return o.Package == pkg && r.Contains(o.Version) },
				MetByAnyVersion: func(o Operator) bool { return o.Package == pkg },
			})
		}
		g.bundles[g.byName[bundle]].Content = f
	}
	return g
}

// The module in conformance/ compares these rules with OLM's resolver; this
// covers what a Forecast says about them.
func TestForecast(t *testing.T) {
	type needs = map[string]string
	const app, db = "1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0", "5.0.0; 6.0.0 r=5.0.0"
	for _, tt := range []struct {
		name       string
		needs      needs
		from, with string
		want       string
	}{
		{"a provider comes along", needs{"1.1.0": "db >=5.0.0"}, "1.0.0", "", "[1.1.0 6.0.0] [1.2.0] head"},
		{"and then upgrades", needs{"1.1.0": "db <6.0.0"}, "1.0.0", "", "[1.1.0 5.0.0] [1.2.0 6.0.0] head"},
		{"a provider is held back", needs{"1.2.0": "db <6.0.0"}, "1.2.0", "5.0.0", "head; 1.2.0 needs db <6.0.0, which 6.0.0 does not meet"},
		{"an upgrade is held back", needs{"1.2.0": "db >=7.0.0"}, "1.0.0", "", "[1.1.0] stuck; 1.2.0 needs db >=7.0.0, and no bundle that OLM can choose provides that"},
		{"by what is installed", needs{"1.1.0": "db <6.0.0"}, "1.0.0", "6.0.0", "stuck; 1.1.0 needs db <6.0.0, but package db is on 6.0.0"},
		{"a fresh install falls back", needs{"1.2.0": "db >=7.0.0", "1.1.0": "db >=7.0.0"}, "", "", "[1.0.0] stuck; 1.1.0 needs db >=7.0.0, and no bundle that OLM can choose provides that"},
		{"an unknown package is assumed", needs{"1.2.0": "mesh >=1.0.0"}, "1.1.0", "", "[1.2.0] head; assumed mesh >=1.0.0"},
		{"what is installed must be satisfied", needs{"1.2.0": "db >=7.0.0"}, "1.2.0", "", "unresolvable; 1.2.0 needs db >=7.0.0, and no bundle that OLM can choose provides that"},
		{"a bad dependency fails even a last resort", needs{"1.0.0": "db ^5"}, "", "", "unresolvable; OLM cannot read the db ^5 of 1.0.0"},
	} {
		g := needing("app", app, tt.needs)
		ns := Namespace{Subscriptions: []Subscription{{Package: "app", Channel: "c"}}}
		if b, ok := g.Bundle(tt.from); ok {
			ns.Subscriptions[0].Installed = &b
		}
		if tt.with != "" {
			ns.Subscriptions = append(ns.Subscriptions, Subscription{Package: "db", Installed: new(named(tt.with))})
		}
		f, got := NewResolver(Source{Packages: []*Graph{g, packageOf("db", db)}}).Forecast(ns), ""
		for _, round := range f.Rounds {
			var names []string
			for _, step := range round.Steps {
				names = append(names, step.To.Name)
			}
			got += fmt.Sprint(names, " ")
		}
		got += string(f.Fates[0].Outcome)
		for _, h := range f.Rest.Holdbacks {
			got += "; " + h.Obstacle.Error()
		}
		for _, a := range f.Rest.Assumed {
			got += "; assumed " + a.Need
		}
		if f.Err != nil {
			cause, _, _ := strings.Cut(f.Err.Error(), ":")
			got += "; " + cause
		}
		if got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, tt.want)
		}
	}
}

// Without jumping back, the search would try 4^20 selections before it gave up.
func TestSearchSkipsInnocentChoices(t *testing.T) {
	var packages []*Graph
	var needs []string
	for i := range 20 {
		packages = append(packages, packageOf(fmt.Sprint("p", i), "1.0.0; 2.0.0 r=1.0.0; 3.0.0 r=2.0.0; 4.0.0 r=3.0.0"))
		needs = append(needs, fmt.Sprintf("p%d >=1.0.0", i))
	}
	app := needing("app", "1.0.0; 2.0.0 r=1.0.0", map[string]string{"2.0.0": strings.Join(needs, ", ") + ", p0 >=5.0.0"})
	round, err := NewResolver(Source{Packages: append(packages, app)}).Resolve(Namespace{Subscriptions: []Subscription{{Package: "app"}}})
	if err != nil || len(round.Steps) != 1 || round.Steps[0].To.Name != "1.0.0" {
		t.Errorf("got %v, %v", round.Steps, err)
	}
}

// Only the Subscriptions that keep moving are in a loop.
func TestForecastOfLoop(t *testing.T) {
	source := Source{Packages: []*Graph{packageOf("a", "1.1.0 range <2.0.0; 1.2.0 r=1.1.0"), packageOf("b", "5.0.0; 6.0.0 r=5.0.0")}}
	f := NewResolver(source).Forecast(Namespace{Subscriptions: []Subscription{{Package: "a"}, {Package: "b", StartingCSV: "5.0.0"}}})
	if got := told(f.Path(0)) + "; " + told(f.Path(1)); got != "install 1.2.0, skipRange 1.1.0, replaces 1.2.0, skipRange 1.1.0, loop; install 5.0.0, replaces 6.0.0, head" {
		t.Errorf("got %s", got)
	}
}

func TestOptionsAgreeWithSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		versions := rapid.SliceOfNDistinct(anyVersion, 2, 12, rapid.ID).Draw(t, "versions")
		var all []Release
		for i, v := range versions[1:] {
			all = append(all, Release{Bundle: named(v), Replaces: versions[i], SkipRange: anyRange.Draw(t, "range")})
		}
		c := chainOf(all)
		for _, v := range versions {
			want := c.Declared(named(v))
			slices.Reverse(want)
			if got := slices.Collect(c.options(named(v))); !slices.EqualFunc(got, want, func(a, b Hop) bool { return a.To.Name == b.To.Name }) {
				t.Fatalf("from %s: got %v, want %v", v, got, want)
			}
		}
	})
}
