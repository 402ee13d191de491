package route

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var versions = []string{"1.0.0", "2.0.0", "3.0.0-rc.1", "3.0.0", "4.0.0+1", "4.0.0+2", "5.0.0", "6.0.0", "7.0.0-rc.1", "7.0.0-rc.2"}

// anyCatalog draws one package of a few channels, which may be broken. It lacks
// the bundles that no channel lists, though edges may name them.
func anyCatalog(t *rapid.T) *catalog.Catalog {
	p := &catalog.Package{Name: "w", DefaultChannel: "b"}
	index := rapid.IntRange(0, len(versions)-1)
	for _, name := range []string{"a", "b", "c", "d"}[:rapid.IntRange(2, 4).Draw(t, "channels")] {
		c, previous := &catalog.Channel{Name: name}, ""
		for _, i := range slices.Sorted(slices.Values(rapid.SliceOfNDistinct(index, 1, 4, rapid.ID).Draw(t, "entries"))) {
			e := graph.Entry{Name: "v" + versions[i], Replaces: previous}
			switch other := versions[index.Draw(t, "other")]; rapid.IntRange(0, 4).Draw(t, "edge") {
			case 0:
				e.Skips = []string{"v" + other}
			case 1:
				e.SkipRange = ">=" + other + " <" + versions[i]
			case 2:
				e.SkipRange = other
			}
			c.Entries, previous = append(c.Entries, catalog.Entry{Entry: e}), e.Name
			if !slices.ContainsFunc(p.Bundles, func(b *catalog.Bundle) bool { return b.Name == e.Name }) {
				p.Bundles = append(p.Bundles, &catalog.Bundle{Name: e.Name})
			}
		}
		p.Channels = append(p.Channels, c)
	}
	return &catalog.Catalog{Packages: []*catalog.Package{p}}
}

// Ask runs the whole resolver for one cluster. A Map must give the same hops, fate
// and way onward, whatever it was asked before.
func TestMapAgreesWithAsk(t *testing.T) {
	met := map[string]int{}
	rapid.Check(t, func(r *rapid.T) {
		c := anyCatalog(r)
		m := NewMap(c.Packages[0].Graph())
		for _, text := range rapid.Permutation(versions).Draw(r, "order") {
			channel := rapid.SampledFrom([]string{"", "a", "b", "gone"}).Draw(r, "channel")
			a, err := Ask(t.Context(), Question{Catalog: c, Package: c.Packages[0], Channels: strings.Fields(channel), From: "v" + text, FromVersion: text})
			if err != nil {
				r.Fatal(err)
			}
			version, _ := graph.ParseVersion(a.From.Version, "")
			from := graph.Bundle{Name: a.From.Bundle, Version: version}
			hop, moves := m.Hop(from, channel)
			if moves != (len(a.Hops) > 0) || moves && !cmp.Equal(hop, a.Hops[0]) {
				r.Fatalf("from %s in %q the map goes to %+v, and Ask by %+v", text, channel, hop, a.Hops)
			}
			if fate := m.Fate(from, channel); fate.Outcome != a.Outcome || fate.End.Name != a.End.Bundle {
				r.Fatalf("from %s in %q the map ends %+v, and Ask %s on %s", text, channel, fate, a.Outcome, a.End.Bundle)
			}
			way, found := m.Onward(from, channel)
			if wrong := cmp.Diff(a.Onward, way.Hops()); wrong != "" || found && way.From.Name != a.OnwardFrom.Bundle {
				r.Fatalf("from %s in %q, Ask (-) and the map (+) go on from %v and %s:\n%s", text, channel, a.OnwardFrom, way.From.Name, wrong)
			}
			met[string(a.Outcome)]++
			if found {
				met[fmt.Sprint("early ", way.First.Early)]++
				met[fmt.Sprint("reached ", a.Target.Reached)]++
			}
		}
	})
	if len(met) != 8 {
		t.Errorf("the cases lack an outcome or a sort of way: %v", met)
	}
}

func TestDeadEnds(t *testing.T) {
	for _, test := range []struct{ name, channels, newest, fix string }{
		{"no edge leads on", "old: 1.0.0\nnew: 2.0.0", "2.0.0", "add w.v1.0.0 to the skips of w.v2.0.0 in channel new"},
		{"a bridge", "old: 1.0.0\nnew: 2.0.0; replaces: @1.0.0", "", ""},
		{"only a prerelease is newer", "old: 1.0.0\nnew: 2.0.0-rc.1", "", ""},
		{"the newer bundle is in the channel", "old: 1.0.1, 1.0.1-1; replaces: @1.0.1", "", ""},
		{"all heads are prereleases", "old: 1.0.0, 1.1.0-a; replaces: @1.0.0\nnew: 2.0.0-a", "2.0.0-a", "add w.v1.1.0-a to the skips of w.v2.0.0-a in channel new"},
		{"a bridge part of the way", "old: 1.0.0, 1.1.0-a; replaces: @1.0.0\nmid: 1.2.0-a; replaces: @1.1.0-a\nnew: 2.0.0-a", "", ""},
	} {
		files, err := notation.Files(t.Context(), test.channels)
		if err != nil {
			t.Fatal(err)
		}
		c, err := catalog.Parse(t.Context(), "catalog", files...)
		if err != nil {
			t.Fatal(err)
		}
		m := NewMap(c.Packages[0].Graph())
		newest, dead := m.DeadEnd("old")
		fix, _, _ := strings.Cut(strings.Join(NewSurvey(c.Packages[0], m).WayOut("old"), "; "), " (")
		if dead != (test.newest != "") || strings.TrimPrefix(newest.Name, "w.v") != test.newest || fix != test.fix {
			t.Errorf("%s: got %t, %q and %q", test.name, dead, newest.Name, fix)
		}
		head, _ := m.graph.Chain("old").Head()
		a, err := Ask(t.Context(), Question{Catalog: c, Package: c.Packages[0], Channels: []string{"old"}, From: head.Name})
		if err != nil || dead && (a.Target == nil || a.Target.Bundle != newest.Name || !strings.Contains(fmt.Sprint(a.Notes), fix)) {
			t.Errorf("%s: Ask gives %+v, %v", test.name, a, err)
		}
	}
}

func TestAskRefusesBadQuestions(t *testing.T) {
	p := &catalog.Package{Name: "w", Bundles: []*catalog.Bundle{{Name: "v1.0.0+1"}, {Name: "v1.0.0+2"}}}
	c := &catalog.Catalog{Packages: []*catalog.Package{p}}
	for want, q := range map[string]Question{
		"needs a catalog":        {},
		"one of its packages":    {Catalog: c, Package: &catalog.Package{}},
		"no version of OLM":      {Catalog: c, Package: p, OLM: "v2"},
		"give the bundle's name": {Catalog: c, Package: p, From: "1.0.0"},
		"could mean v1.0.0+1":    {Catalog: c, Package: p, StartingCSV: "1.0.0"},
		"no version range":       {Catalog: c, Package: p, Version: "<2"},
		"MAJOR.MINOR.PATCH":      {Catalog: c, Package: p, From: "old"},
	} {
		if _, err := Ask(t.Context(), q); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "--") {
			t.Errorf("got %v, want %q and no flag", err, want)
		}
	}
}

// BenchmarkMap asks about every bundle of a package with a channel for each ten.
func BenchmarkMap(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		var p graph.Package
		for i := range n {
			version, _ := graph.ParseVersion(fmt.Sprintf("1.%d.%d", i/10, i%10), "")
			e := graph.Entry{Name: version.String()}
			if i%10 == 0 {
				e.SkipRange = fmt.Sprintf(">=1.%d.0 <%s", max(0, i/10-1), version)
				p.Channels = append(p.Channels, graph.Channel{Name: fmt.Sprint(i / 10)})
			} else {
				e.Replaces = p.Bundles[i-1].Name
			}
			p.Bundles = append(p.Bundles, graph.Bundle{Name: e.Name, Version: version})
			p.Channels[i/10].Entries = append(p.Channels[i/10].Entries, e)
		}
		g := graph.New(p)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				m := NewMap(g)
				for i, bundle := range p.Bundles {
					m.Onward(bundle, p.Channels[i/10].Name)
				}
			}
		})
	}
}
