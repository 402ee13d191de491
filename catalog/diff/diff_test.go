package diff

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
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// catalogOf reads entries parted by semicolons, "N [r=N] [s=N] [<N]", into each
// of the channels. N stands for the bundle vN.0.0.
func catalogOf(text string, channels ...string) *catalog.Catalog {
	p := &catalog.Package{Name: "w"}
	var all []catalog.Entry
	for item := range strings.SplitSeq(text, ";") {
		words := strings.Fields(item)
		e := graph.Entry{Name: "v" + words[0] + ".0.0"}
		for _, word := range words[1:] {
			switch word[0] {
			case 'r':
				e.Replaces = "v" + word[2:] + ".0.0"
			case 's':
				e.Skips = append(e.Skips, "v"+word[2:]+".0.0")
			case '<':
				e.SkipRange = word + ".0.0"
			}
		}
		all, p.Bundles = append(all, catalog.Entry{Entry: e}), append(p.Bundles, &catalog.Bundle{Name: e.Name})
	}
	for _, name := range channels {
		p.Channels = append(p.Channels, &catalog.Channel{Name: name, Entries: all})
	}
	return &catalog.Catalog{Packages: []*catalog.Package{p}}
}

func outline(change Impact) []string {
	var lines []string
	for _, p := range change.Packages {
		for _, line := range p.Outline() {
			lines = append(lines, strings.ReplaceAll(line.Text, ".0.0", ""))
		}
	}
	return lines
}

func TestOutline(t *testing.T) {
	for name, test := range map[string]struct {
		old, new string
		want     []string
	}{
		"order means nothing": {"1; 2; 3 s=1 s=2", "3 s=2 s=1; 2; 1", nil},
		"release": {"1; 2 r=1; 3 r=2; 4 r=3; 5 r=4", "1; 2 r=1; 3 r=2; 4 r=3; 5 r=4; 6 r=5", []string{
			"bundles added: v6", "channels a and b: head v5 -> v6", "will start upgrading: v5 -> v6",
			"will end elsewhere: 4 versions from v1 to v4 -> ... -> v6", "entries added: v6",
		}},
		"a withdrawn head is picked up": {"1", "1; 3 r=1 s=2", []string{
			"bundles added: v3", "channels a and b: head v1 -> v3", "will start upgrading: v1 -> v3",
			"will start upgrading: v2 -> v3 (stuck until now)", "entries added: v3",
		}},
		"a pruned name is dropped": {"2 r=1", "2", []string{
			"channels a and b: head v2, as before", "will not upgrade: v1, with no way to the head", "edges changed on: v2",
		}},
		"head removed": {"1; 2 r=1", "1", []string{
			"bundles removed: v2", "channels a and b: head v2 -> v1", "will not upgrade: v1, now the head",
			"will not upgrade: v2, with no way to the head", "entries removed: v2",
		}},
		"range": {"1; 2 r=1; 3 r=2", "1; 2 r=1; 3 r=2 <3", []string{
			"channels a and b: head v3, as before", "will take another route: v1 -> v3 (the next was v2)", "edges changed on: v3",
		}},
		"downgrade": {"3", "3; 2 r=3", []string{
			"bundles added: v2", "channels a and b: head v3 -> v2", "will start upgrading: v3 -> v2 (a downgrade)", "entries added: v2",
		}},
		"two heads": {"1", "1; 2", []string{
			"bundles added: v2", "channels a and b: Subscriptions do not resolve, as the channel has more than one head", "entries added: v2",
		}},
	} {
		got := outline(Between(catalogOf(test.old, "a", "b"), catalogOf(test.new, "a", "b")))
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

// Every published entry is listed if, and only if, walking the two channels
// gives it another first hop or another end.
func TestMovesAgreeWithWalks(t *testing.T) {
	number := rapid.IntRange(1, 6)
	channel := rapid.Custom(func(t *rapid.T) *catalog.Catalog {
		var items []string
		previous := 0
		for _, n := range rapid.SliceOfNDistinct(number, 1, 6, rapid.ID).Draw(t, "entries") {
			extra := rapid.SampledFrom([]string{"", "", "s=%d", "<%d"}).Draw(t, "edge")
			items = append(items, fmt.Sprintf("%d r=%d %s", n, previous, strings.ReplaceAll(extra, "%d", fmt.Sprint(number.Draw(t, "to")))))
			previous = n
		}
		return catalogOf(strings.Join(items, ";"), "c")
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := channel.Draw(t, "old"), channel.Draw(t, "new")
		listed := map[string]Move{}
		for _, p := range Between(before, after).Packages {
			for _, c := range p.Channels {
				for _, m := range c.Moves {
					for _, name := range m.From {
						listed[name] = m
					}
				}
			}
		}
		g := before.Packages[0].Graph()
		for _, b := range g.Bundles() {
			was, is := g.Chain("c").Walk(b), after.Packages[0].Graph().Chain("c").Walk(b)
			same := was.Outcome == is.Outcome && was.End.Name == is.End.Name &&
				slices.EqualFunc(was.Hops[:min(1, len(was.Hops))], is.Hops[:min(1, len(is.Hops))], func(a, b graph.Hop) bool { return a.To.Name == b.To.Name })
			m, ok := listed[b.Name]
			if ok == same || (m.Kind == Starts) != (was.Hops == nil && is.Hops != nil) || ok && m.New.Outcome != is.Outcome {
				t.Fatalf("%s went %v and goes %v, but is listed as %+v", b.Name, was, is, m)
			}
		}
	})
}

// chains returns a long channel, and one in which every entry is rerouted.
func chains(n int) (before, after *catalog.Catalog) {
	var old, rerouted []string
	for i := 1; i <= n; i++ {
		old = append(old, fmt.Sprintf("%d r=%d", 2*i, 2*i-2))
		rerouted = append(rerouted, fmt.Sprintf("%d r=%d; %d r=%d", 2*i-1, 2*i-2, 2*i, 2*i-1))
	}
	return catalogOf(strings.Join(old, ";"), "c"), catalogOf(strings.Join(rerouted, ";"), "c")
}

func TestOutlineIsAbridged(t *testing.T) {
	lines := outline(Between(chains(1000)))
	if len(lines) > 15 || !slices.Contains(lines, "will take another route: 992 more versions") {
		t.Errorf("got %q", lines)
	}
}

func BenchmarkBetween(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			before, after := chains(n)
			for b.Loop() {
				outline(Between(before, after))
			}
		})
	}
}
