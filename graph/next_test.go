package graph

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestWalk(t *testing.T) {
	for _, tt := range []struct{ name, channel, from, want string }{
		{"one hop at a time", "1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0", "1.0.0", "replaces 1.1.0, replaces 1.2.0, head"},
		{"nearest the head wins", "1.0.0; 3.0.0 r=1.0.0; 2.0.0 r=3.0.0 range <2.0.0", "1.0.0", "skipRange 2.0.0, head"},
		{"skips are not transitive", "1.0.0; 1.1.0 s=1.0.0; 1.2.0 s=1.1.0", "1.0.0", "stuck"},
		{"a skipped successor is not taken", "1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0 s=1.1.0", "1.0.0", "stuck"},
		{"the walk passes through a skipped entry", "1.0.0 r=0.9.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0 s=1.1.0", "0.9.0", "replaces 1.0.0, stuck"},
		{"an absent bundle moves by name", "1.1.0 s=1.0.0", "1.0.0", "skips 1.1.0, head"},
		{"a wide range loops", "1.1.0 range <2.0.0; 1.2.0 r=1.1.0", "1.2.0", "skipRange 1.1.0, replaces 1.2.0, loop"},
		{"its own range hides those below", "1.1.0 range <2.0.0; 1.2.0 r=1.1.0 range <2.0.0", "1.2.0", "head"},
		{"a bad range is absent", "1.1.0 range <v1.1.0", "1.0.0", "stuck"},
		{"a range makes no head", "1.0.0; 1.1.0 range <1.1.0", "1.0.0", "unresolvable"},
		{"a cycle behind a skip", "1.0.0 r=1.1.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0 s=1.1.0", "1.1.0", "unresolvable"},
	} {
		path, got := chainOf(releases(tt.channel)).Walk(named(tt.from)), ""
		for _, hop := range path.Hops {
			got += fmt.Sprintf("%s %s, ", hop.Via, hop.To.Name)
		}
		if got += string(path.Outcome); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestCycles(t *testing.T) {
	c := chainOf(releases("1.0.0 r=1.1.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0; 2.0.0 r=2.0.0"))
	if got := fmt.Sprint(c.Cycles()); got != "[[1.1.0 1.0.0] [2.0.0]]" {
		t.Errorf("got %s", got)
	}
}

// The indexes behind Next and Fate must say what a plain search does.
func TestIndexesAgreeWithSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		versions := rapid.SliceOfNDistinct(anyVersion, 2, 8, rapid.ID).Draw(t, "versions")
		var all []Release
		for i, v := range versions[1:] {
			r := Release{Bundle: named(v), Replaces: versions[i], SkipRange: anyRange.Draw(t, "range")}
			r.Skips = rapid.SliceOfN(rapid.SampledFrom(versions[:i+1]), 0, 1).Draw(t, "skips")
			all = append(all, r)
		}
		c := chainOf(all)
		for _, v := range versions {
			want, declared := v, c.Declared(named(v))
			for _, e := range slices.Backward(c.Order()) {
				if slices.ContainsFunc(declared, func(h Hop) bool { return h.To.Name == e.Name }) {
					want = e.Name
				}
			}
			if hop, ok := c.Next(named(v)); ok != (want != v) || ok && hop.To.Name != want {
				t.Fatalf("from %s: got %q, want %s", v, hop.To.Name, want)
			}
			if got, want := c.Fate(named(v)), c.Walk(named(v)); got.Outcome != want.Outcome || got.End.Name != want.End.Name {
				t.Fatalf("from %s: fate %v, but walk %v", v, got, want)
			}
		}
	})
}

func TestRescuer(t *testing.T) {
	c := chainOf(releases("1.0.0; 1.1.0 s=1.0.0; 1.2.0 s=1.1.0; 1.3.0 r=1.2.0"))
	for stuck, want := range map[string]string{"1.0.0": "1.2.0", "1.2.5": "1.3.0", "1.4.0": ""} {
		if got, _ := c.Rescuer(named(stuck)); got.Name != want {
			t.Errorf("Rescuer(%s) = %q, want %q", stuck, got.Name, want)
		}
	}
}
