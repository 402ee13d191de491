package graph

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestChainsNearMissesNoHop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p Package
		for i, text := range rapid.SliceOfN(anyVersion, 2, 12).Draw(t, "versions") {
			v, _ := ParseVersion(text, "") // one that fails is 0.0.0
			p.Bundles = append(p.Bundles, Bundle{Name: fmt.Sprint("b", i), Version: v})
		}
		name := rapid.Map(rapid.SampledFrom(p.Bundles), func(b Bundle) string { return b.Name })
		entry := rapid.Custom(func(t *rapid.T) Entry {
			return Entry{
				Name: name.Draw(t, "name"), Replaces: rapid.OneOf(rapid.Just(""), name).Draw(t, "replaces"),
				Skips: rapid.SliceOfN(name, 0, 1).Draw(t, "skips"), SkipRange: rapid.OneOf(rapid.Just(""), anyRange).Draw(t, "range"),
			}
		})
		for i := range fewChannels + 2 {
			p.Channels = append(p.Channels, Channel{fmt.Sprint("c", i), rapid.SliceOfN(entry, 1, 2).Draw(t, "entries")})
		}
		g := New(p)
		for _, b := range g.Bundles() {
			near := g.ChainsNear(b)
			for _, c := range g.Chains() {
				x, _ := g.Extension(ExtensionSpec{Channels: []string{c.Name}}) // it has no range to fail
				_, underV1 := x.Next(b)
				if (underV1 || len(c.Declared(b)) > 0) && !slices.Contains(near, c) {
					t.Fatalf("channel %s has a hop from %s, but is not near it", c.Name, b.Name)
				}
			}
		}
	})
}
