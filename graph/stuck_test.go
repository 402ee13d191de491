package graph

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestWhyStuck(t *testing.T) {
	for _, test := range []struct {
		channel, from string
		cause         StuckCause
		successor     string
		fix           string
	}{
		{"2.0.0", "1.0.0", NoSuccessor, "", "add 1.0.0 to the skips of 2.0.0"},
		{"2.0.0", "3.0.0", NoSuccessor, "", "release a head that is newer than 3.0.0 and skips it"},
		{"2.0.0 r=1.0.0; 3.0.0 s=2.0.0", "1.0.0", SuccessorSkipped, "2.0.0", "add 1.0.0 to the skips of 3.0.0"},
		{"2.0.0 r=1.0.0; 3.0.0 r=2.0.0; 4.0.0 s=3.0.0", "1.0.0", SuccessorOffChain, "2.0.0", "add 1.0.0 to the skips of 4.0.0"},
		{"2.0.0 r=1.0.0; 3.0.0 r=2.0.0; 4.0.0 r=3.0.0 s=3.0.0", "1.0.0", SuccessorSkipped, "3.0.0", "add 1.0.0 to the skips of 4.0.0"},
		{"2.0.0 range <v2.0.0", "1.0.0", SuccessorMisspelt, "2.0.0", `change the skipRange of 2.0.0 to "<2.0.0"`},
		{"2.0.0 range >=v1.0.0", "1.0.0", SuccessorMisspelt, "2.0.0", `change the skipRange of 2.0.0 to ">=1.0.0 <2.0.0"`},
		{"1.0.0 range 2.0.0; 2.0.0 r=1.0.0 range 2.0.0; 3.0.0 r=2.0.0; 4.0.0 r=3.0.0 s=3.0.0", "2.0.0", SuccessorItself, "2.0.0", "add 2.0.0 to the skips of 4.0.0"},
	} {
		d, _ := chainOf(releases(test.channel)).WhyStuck(named(test.from))
		if d.Cause != test.cause || d.Successor != test.successor || d.Fix() != test.fix || d.Reason() == "" {
			t.Errorf("%s from %s: got %s of %q (%s); %s", test.channel, test.from, d.Cause, d.Successor, d.Reason(), d.Fix())
		}
	}
}

func TestRemedyFreesTheCluster(t *testing.T) {
	version := rapid.Map(rapid.IntRange(1, 7), func(n int) string { return fmt.Sprint(n, ".0.0") })
	tried := map[Edge]int{}
	rapid.Check(t, func(t *rapid.T) {
		var all []Release
		previous := ""
		for _, name := range slices.Sorted(slices.Values(rapid.SliceOfNDistinct(version, 1, 6, rapid.ID).Draw(t, "entries"))) {
			r := Release{Bundle: named(name), Replaces: previous, Skips: rapid.SliceOfN(version, 0, 1).Draw(t, "skips")}
			if start := rapid.SampledFrom([]string{"", "", "<", "<v", ">=v"}).Draw(t, "range"); start != "" {
				r.SkipRange = start + version.Draw(t, "bound")
			}
			all, previous = append(all, r), name
		}
		from := named(version.Draw(t, "from"))
		d, _ := chainOf(all).WhyStuck(from)
		i := slices.IndexFunc(all, func(r Release) bool { return r.Name == d.Remedy.Entry })
		if i < 0 {
			return
		}
		tried[d.Remedy.Edge]++
		if d.Remedy.Edge == Skips {
			all[i].Skips = append(all[i].Skips, d.Remedy.Value)
		} else {
			all[i].SkipRange = d.Remedy.Value
		}
		if fate := chainOf(all).Fate(from); fate.Outcome != AtHead {
			t.Fatalf("after %q the fate is %+v", d.Fix(), fate)
		}
	})
	if tried[Skips] == 0 || tried[SkipRange] == 0 {
		t.Errorf("the remedies tried were %v", tried)
	}
}
