package diff

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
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
		return notation.Brief(strings.Join(items, ";"), "c")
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

func BenchmarkBetween(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			before, after := notation.Rerouted(n)
			for b.Loop() {
				Between(before, after)
			}
		})
	}
}
