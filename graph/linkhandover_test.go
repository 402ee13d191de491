package graph

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// However a bundle comes to be missing, its clusters and those that upgraded
// through it move to the same entry, and none is downgraded.
func TestEveryKindOfMissingBundleHasOneSuccessor(t *testing.T) {
	for _, tt := range []struct {
		name, releases, missing string
		// hops gives the next hop from each version, and "" for none.
		hops map[string]string
	}{
		{"its skips are handed over, although no CSV replaces it", "1.0.0 @a; 1.1.0 @a s=1.0.1; 1.2.0 @a", "1.1.0",
			map[string]string{"1.0.0": "1.2.0", "1.0.1": "1.2.0", "1.1.0": "1.2.0"}},
		{"a downgrade is not handed over", "1.0.0 @a; 1.1.0 @a r=1.0.0 s=2.0.0; 1.2.0 @a r=1.1.0", "1.1.0",
			map[string]string{"1.0.0": "1.2.0", "1.1.0": "1.2.0", "2.0.0": ""}},
		{"a name that may be a rebuild's is handed over", "1.0.0-1 @a s=1.0.0; 1.0.0-2 @a r=1.0.0-1", "1.0.0-1",
			map[string]string{"1.0.0": "1.0.0-2", "1.0.0-1": "1.0.0-2"}},
	} {
		all := releases(tt.releases)
		at := slices.IndexFunc(all, func(r Release) bool { return r.Name == tt.missing })
		skipping := slices.Clone(all)
		skipping[at+1].Skips = []string{tt.missing}
		withdrawing := story{g: linked(t, all, Semver)}
		withdrawing.edit(func(d *Draft) { d.Withdraw(tt.missing) })
		for how, g := range map[string]*Graph{
			"skipped":   linked(t, skipping, Semver),
			"withdrawn": withdrawing.g,
			"omitted":   linked(t, Omit(slices.Delete(slices.Clone(all), at, at+1), all[at:at+1], Semver), Semver),
		} {
			for from, want := range tt.hops {
				if hop, _ := g.Chain("a").Next(named(from)); hop.To.Name != want {
					t.Errorf("%s: with %s %s, %s goes to %q, not %q", tt.name, tt.missing, how, from, hop.To.Name, want)
				}
			}
		}
	}
}

func linked(t rapid.TB, all []Release, mode Mode) *Graph {
	l, err := Link(all, LinkOptions{Mode: mode})
	if err != nil {
		t.Fatal(err)
	}
	p := Package{Channels: l.Channels}
	for _, r := range all {
		p.Bundles = append(p.Bundles, r.Bundle)
	}
	return New(p)
}

func TestTheSuccessorIsWhereClustersMove(t *testing.T) {
	// 1.0.0 moves to 1.4.0, which takes over from 1.1.0, and not to 1.2.0.
	g := linked(t, releases("1.0.0 @a s=0.9.0; 1.1.0 @a s=1.0.0; 1.2.0 @a s=1.0.0; 1.4.0 @a s=1.1.0"), Semver)
	if e, _ := g.Chain("a").Entry("1.2.0"); !slices.Equal(e.Skips, []string{"1.0.0"}) {
		t.Errorf("1.2.0 skips %v", e.Skips)
	}
	s := story{g: channelsOf("a: 1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.0.0; 1.3.0 r=1.2.0 s=1.1.0")}
	s.edit(func(d *Draft) { d.Withdraw("1.1.0") })
	if want := "a: 1.0.0; 1.2.0 r=1.0.0; 1.3.0 r=1.2.0 s=1.1.0"; s.text != want {
		t.Errorf("withdrawing a skipped entry gives\n     %s\nwant %s", s.text, want)
	}
}

func TestOmitHandsOverNoDowngradeInDeclaredMode(t *testing.T) {
	kept := Omit(releases("1.0.0 @a; 1.2.0 @a r=1.1.0"), releases("1.1.0 @a r=1.0.0 s=2.0.0"), Declared)
	if got := written([]Channel{{"a", []Entry{kept[1].entry()}}}); got != "a: 1.2.0 r=1.0.0 s=1.1.0" {
		t.Errorf("got %s", got)
	}
}

// A build must find for each channel what an edit found for it.
func TestRelinkGoesOnInEachChannel(t *testing.T) {
	const want = "a: 1.0.0; 1.2.0 r=1.0.0 s=1.1.0\nb: 1.0.1; 1.2.0 r=1.0.1 s=1.1.0"
	gone := func(b Bundle) bool { return b.Name == "1.1.0" }
	l, err := channelsOf(want).Relink(releases("1.0.0 @a; 1.0.1 @b; 1.2.0 @a @b r=1.1.0"), gone, LinkOptions{Mode: Declared})
	if got := written(l.Channels); err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func TestRelinkKeepsThePlaceOfAPromotedBundle(t *testing.T) {
	const want = "a: 1.0.0; 1.2.0 r=1.0.0\nb: 1.1.0; 1.2.0 r=1.1.0; 1.3.0 r=1.1.0 s=1.2.0\nc: 1.2.0 r=1.0.0; 1.4.0 r=1.2.0"
	all := releases("1.0.0 @a; 1.1.0 @b; 1.2.0 @a r=1.0.0; 1.3.0 @b r=1.2.0 s=1.2.0; 1.4.0 @c r=1.2.0")
	l, err := channelsOf(want).Relink(all, func(Bundle) bool { return false }, LinkOptions{Mode: Declared})
	if got := written(l.Channels); err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}
}
