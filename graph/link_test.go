package graph

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestLink(t *testing.T) {
	for _, tt := range []struct {
		name     string
		mode     Mode
		releases string
		want     string
		reported string // overrides, then dropped bundles and dead ends
	}{
		{"by version, not by text", Semver, "1.10.0 @a; 1.9.0 @a; 1.10.0-rc.1 @a",
			"a: 1.9.0; 1.10.0-rc.1 r=1.9.0; 1.10.0 r=1.10.0-rc.1", "[] [] []"},
		{"patches are skipped", SemverSkipPatch, "1.0.0 @a; 1.0.1 @a; 1.1.0 @a; 1.1.1 @a; 1.1.2-rc.1 @a",
			"a: 1.0.0; 1.0.1 s=1.0.0; 1.1.0; 1.1.1 r=1.0.1 s=1.1.0; 1.1.2-rc.1 r=1.1.1", "[] [] []"},
		{"skips of skips reach the chain", Semver, "1.0.0 @a; 1.1.0 @a; 1.2.0 @a s=1.1.0 range <0.5.0; 1.3.0 @a s=1.2.0",
			"a: 1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.0.0 s=1.1.0 range <0.5.0; 1.3.0 r=1.0.0 s=1.1.0 s=1.2.0 range <0.5.0", "[] [] []"},
		{"bundles now gone keep a way", Semver, "1.0.0 @a r=0.9.0; 1.2.0 @a r=1.1.0",
			"a: 1.0.0 r=0.9.0; 1.2.0 r=1.0.0 s=1.1.0", "[] [] []"},
		{"overrides are reported", Semver, "1.0.0 @a s=1.1.0; 1.1.0 @a range >=1.0.0 <2.0.0; 1.2.0 @a r=1.0.0",
			"a: 1.0.0; 1.1.0 r=1.0.0 range >=1.0.0 <1.1.0; 1.2.0 r=1.1.0",
			"[{{1.1.0 a} skipRange >=1.0.0 <2.0.0 >=1.0.0 <1.1.0 true} {{1.0.0 a} skips 1.1.0  true} {{1.2.0 a} replaces 1.0.0 1.1.0 false}] [] []"},
		{"a bridge covers later backports", Semver, "1.0.0 @a; 1.0.1 @a; 1.1.0 @b; 1.1.1 @b",
			"a: 1.0.0; 1.0.1 r=1.0.0\nb: 1.1.0 range >=1.0.0 <1.1.0; 1.1.1 r=1.1.0", "[] [] []"},
		{"a bridge starts above the predecessor", Semver, "1.0.0 @b; 1.0.1 @a; 1.1.0 @b",
			"a: 1.0.1\nb: 1.0.0; 1.1.0 r=1.0.0 range >1.0.0 <1.1.0", "[] [] []"},
		{"overlapping channels need none", Semver, "1.0.0 @a @b; 1.1.0 @b", "a: 1.0.0\nb: 1.0.0; 1.1.0 r=1.0.0", "[] [] []"},
		{"builds of one version bridge by name", Semver, "1.0.0+1 @a; 1.0.0+2 @b", "a: 1.0.0+1\nb: 1.0.0+2 s=1.0.0+1", "[] [] []"},
		{"no bridge to a prerelease", Semver, "1.0.0 @a; 1.1.0-rc.1 @b", "a: 1.0.0\nb: 1.1.0-rc.1", "[] [] []"},
		{"no bridge over a skipped line", Semver, "1.0.0 @a; 1.1.0 @b; 1.2.0 @b s=1.1.0",
			"a: 1.0.0\nb: 1.1.0; 1.2.0 s=1.1.0", "[] [] [{1.0.0 a}]"},
		{"legacy membership", Declared, "0.9.0 @a; 1.0.0 @b; 1.0.1 @b r=0.9.0; 1.1.0 @a r=1.0.0 s=1.0.1",
			"a: 1.0.0; 1.0.1; 1.1.0 r=1.0.0 s=1.0.1\nb: 0.9.0; 1.0.1 r=0.9.0", "[] [{0.9.0 a} {1.0.0 b}] []"},
		{"a declared range gets an upper bound", Declared, "1.0.0 @a; 1.1.0 @a r=1.0.0 range >=1.0.0; 1.2.0 @a r=1.1.0",
			"a: 1.0.0; 1.1.0 r=1.0.0 range >=1.0.0 <1.1.0; 1.2.0 r=1.1.0", "[{{1.1.0 a} skipRange >=1.0.0 >=1.0.0 <1.1.0 true}] [] []"},
		{"a declared chain goes around a skipped bundle", Declared, "1.0.0 @a; 1.1.0 @a r=1.0.0 s=0.9.0; 1.2.0 @a r=1.1.0 s=1.1.0",
			"a: 1.0.0; 1.1.0 r=1.0.0 s=0.9.0; 1.2.0 r=1.0.0 s=0.9.0 s=1.1.0", "[{{1.2.0 a} skips 1.1.0 1.0.0 false}] [] []"},
		{"also where a later one skips it", Declared, "1.0.0 @a; 1.1.0 @a r=1.0.0; 1.2.0 @a r=1.1.0; 1.3.0 @a r=1.2.0 s=1.1.0",
			"a: 1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.0.0 s=1.1.0; 1.3.0 r=1.2.0 s=1.1.0", "[{{1.3.0 a} skips 1.1.0 1.0.0 false}] [] []"},
		{"a skip that strands nobody stays as declared", Declared, "1.0.0 @a; 1.1.0 @a r=1.0.0 s=1.0.0", "a: 1.0.0; 1.1.0 r=1.0.0 s=1.0.0", "[] [] []"},
		{"declared loops are cut", Declared, "1.0.0 @a r=1.1.0 s=1.2.0; 1.1.0 @a r=1.0.0 s=1.1.0",
			"a: 1.0.0; 1.1.0 r=1.0.0", "[{{1.1.0 a} skips 1.1.0  false} {{1.0.0 a} skips 1.2.0  true} {{1.0.0 a} replaces 1.1.0  true}] [] []"},
		{"a rebuild may follow its release", Declared, "1.0.0 @a; 1.0.0-1 @a r=1.0.0 range <=1.0.0; 1.1.0 @a r=1.0.0-1",
			"a: 1.0.0-1 r=1.0.0 range <=1.0.0; 1.0.0; 1.1.0 r=1.0.0-1", "[] [] []"},
	} {
		l, err := Link(releases(tt.releases), LinkOptions{Mode: tt.mode})
		if err != nil {
			t.Fatal(err)
		}
		if got := written(l.Channels); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, tt.want)
		}
		if got := fmt.Sprint(l.Overrides, l.Dropped, l.DeadEnds); got != tt.reported {
			t.Errorf("%s reports\n     %s\nwant %s", tt.name, got, tt.reported)
		}
	}
}

// linkRandom links random releases in a semver mode, and checks what holds
// whatever edges they declare.
func linkRandom(t *rapid.T, declare func(r *Release, versions []string)) (*Graph, Linked) {
	versions := rapid.SliceOfNDistinct(anyVersion, 1, 14, rapid.ID).Draw(t, "versions")
	var all []Release
	var p Package
	for _, v := range versions {
		r := Release{Bundle: named(v), Channels: rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 1, 2).Draw(t, "channels")}
		declare(&r, versions)
		all, p.Bundles = append(all, r), append(p.Bundles, r.Bundle)
	}
	o := LinkOptions{Mode: rapid.SampledFrom([]Mode{Semver, SemverSkipPatch}).Draw(t, "mode")}
	l, err := Link(all, o)
	if again, _ := Link(rapid.Permutation(all).Draw(t, "order"), o); err != nil || !reflect.DeepEqual(l, again) {
		t.Fatalf("the order matters (%v):\n%s\n%s", err, written(l.Channels), written(again.Channels))
	}
	t.Log(written(l.Channels))
	p.Channels = l.Channels
	g := New(p)
	for _, c := range g.Chains() {
		for _, b := range g.Bundles() {
			hop, moves := c.Next(b)
			if _, member := c.Entry(b.Name); (member || moves) && c.Fate(b).Outcome != AtHead {
				t.Fatalf("%s ends %v in %s", b.Name, c.Fate(b), c.Name)
			}
			if moves && hop.To.Compare(b) <= 0 {
				t.Fatalf("%s goes down to %s in %s", b.Name, hop.To.Name, c.Name)
			}
		}
	}
	return g, l
}

func TestEveryReleaseReachesTheNewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, l := linkRandom(t, func(*Release, []string) {})
		newest, _ := g.Newest()
		reaches := map[string]bool{newest.Name: true}
		for _, b := range slices.Backward(g.Bundles()) {
			for _, c := range g.Chains() {
				hop, ok := c.Next(b)
				reaches[b.Name] = reaches[b.Name] || ok && reaches[hop.To.Name]
				if _, member := c.Entry(b.Name); ok && !member {
					checkBridge(t, g, b, hop.To)
				}
			}
			if !reaches[b.Name] && !b.Version.Prerelease() {
				t.Fatalf("%s does not reach %s", b.Name, newest.Name)
			}
		}
		if again, _ := g.Bridges(); len(again)+len(l.DeadEnds) > 0 {
			t.Fatalf("still lacks %v, dead ends %v", again, l.DeadEnds)
		}
	})
}

func checkBridge(t *rapid.T, g *Graph, from, to Bundle) {
	if to.Version.Prerelease() && !from.Version.Prerelease() {
		t.Fatalf("release %s is bridged to %s", from.Name, to.Name)
	}
	for _, b := range g.newer(from) {
		if l := b.Version.line(); b.Compare(to) < 0 && !b.Version.Prerelease() && l != from.Version.line() && l != to.Version.line() {
			t.Fatalf("%s is bridged over %s to %s", from.Name, b.Name, to.Name)
		}
	}
}

func TestDeclaredEdgesStrandNobody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gone := Bundle{Name: "gone", Version: named("9.0.0").Version}
		var waysIn []string
		g, _ := linkRandom(t, func(r *Release, versions []string) {
			name := rapid.SampledFrom(append([]string{"", "", gone.Name}, versions...))
			r.Replaces, r.Skips = name.Draw(t, "replaces"), rapid.SliceOfN(name, 0, 2).Draw(t, "skips")
			r.SkipRange = rapid.OneOf(rapid.Just(""), anyRange).Draw(t, "range")
			if r.Replaces == gone.Name || slices.Contains(r.Skips, gone.Name) {
				waysIn = append(waysIn, r.Channels...)
			}
		})
		for _, channel := range waysIn {
			if fate := g.Chain(channel).Fate(gone); fate.Outcome != AtHead {
				t.Fatalf("a bundle now gone ends %v in %s", fate, channel)
			}
		}
	})
}
