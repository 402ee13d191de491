package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// packageOf reads releases, which are in channel c unless they name others. A
// version may be followed by marks: "!" is deprecated, "?" refused by OLM v1,
// and "~N" release N.
func packageOf(name, text string) *Graph {
	p := Package{Name: name, DefaultChannel: "c"}
	for item := range strings.SplitSeq(text, ";") {
		first, rest, _ := strings.Cut(strings.TrimSpace(item), " ")
		plain := strings.TrimRight(first, "!?")
		version, rebuild, _ := strings.Cut(plain, "~")
		r := release(version + " " + rest)
		r.Name, r.Version.Release, r.Deprecated = plain, rebuild, strings.Contains(first, "!")
		if strings.Contains(first, "?") {
			r.Content = facts{refusals: []string{"it is marked so"}}
		}
		p.Bundles = append(p.Bundles, r.Bundle)
		if r.Channels == nil {
			r.Channels = []string{"c"}
		}
		for _, channel := range r.Channels {
			i := slices.IndexFunc(p.Channels, func(c Channel) bool { return c.Name == channel })
			if i < 0 {
				i, p.Channels = len(p.Channels), append(p.Channels, Channel{Name: channel})
			}
			p.Channels[i].Entries = append(p.Channels[i].Entries, Entry{r.Name, r.Replaces, r.Skips, r.SkipRange})
		}
	}
	return New(p)
}

type facts struct {
	needs    []Dependency
	refusals []string
}

func (facts) APIs() []API                  { return nil }
func (f facts) Dependencies() []Dependency { return f.needs }
func (f facts) Refusals() []string         { return f.refusals }

func told(p Path) string {
	text := ""
	for _, hop := range p.Hops {
		text += fmt.Sprintf("%s %s, ", hop.Via, hop.To.Name)
	}
	return text + string(p.Outcome)
}

func TestExtension(t *testing.T) {
	in := func(channels ...string) ExtensionSpec { return ExtensionSpec{Channels: channels} }
	within := func(versions string) ExtensionSpec { return ExtensionSpec{Version: versions} }
	const spread = "0.2.3; 0.2.9; 0.3.0; 1.2.3; 1.2.9; 1.3.0; 1.4.0-rc.1; 2.0.0"
	for _, tt := range []struct {
		name, releases string
		spec           ExtensionSpec
		from, want     string
	}{
		{"a fresh install is the highest, not the head", "2.0.0; 1.0.0 r=2.0.0", in("c"), "", "install 2.0.0, head"},
		{"a fresh install avoids the deprecated", "1.0.0; 2.0.0! r=1.0.0", in("c"), "", "install 1.0.0, head"},
		{"unless all are", "1.0.0!; 2.0.0! r=1.0.0", in("c"), "", "install 2.0.0, head"},
		{"no channel pools all, prereleases too", "1.0.0; 2.0.0-rc.1 @next", in(), "", "install 2.0.0-rc.1, head"},
		{"no such channel", "1.0.0", in("other"), "", "unresolvable"},
		{"the highest successor wins", "1.0.0; 3.0.0 r=1.0.0; 2.0.0 r=3.0.0 range <2.0.0", in("c"), "1.0.0", "replaces 3.0.0, head"},
		{"a skipped successor is taken", "1.0.0; 1.1.0 s=1.0.0; 1.2.0 s=1.1.0", in("c"), "1.0.0", "skips 1.1.0, skips 1.2.0, head"},
		{"two heads do no harm", "1.0.0; 1.1.0 range <1.1.0", in("c"), "1.0.0", "skipRange 1.1.0, head"},
		{"nor does a cycle", "1.0.0 r=1.1.0; 1.1.0 r=1.0.0", in("c"), "1.0.0", "replaces 1.1.0, head"},
		{"a deprecated successor stalls it", "1.0.0; 1.1.0! r=1.0.0; 1.2.0 r=1.1.0", in("c"), "1.0.0", "stuck"},
		{"but not from a deprecated bundle", "1.0.0!; 1.1.0! r=1.0.0; 1.2.0 r=1.1.0", in("c"), "1.0.0", "replaces 1.1.0, replaces 1.2.0, head"},
		{"nor from one that has left", "1.1.0! r=1.0.0; 1.2.0 r=1.1.0", in("c"), "1.0.0", "replaces 1.1.0, replaces 1.2.0, head"},
		{"an edge down is not taken", "1.1.0 range <2.0.0; 1.2.0 r=1.1.0", in("c"), "1.2.0", "head"},
		{"except from a deprecated bundle", "1.1.0 range <2.0.0; 1.2.0! r=1.1.0", in("c"), "1.2.0", "skipRange 1.1.0, head"},
		{"or from one out of range", "1.1.0 range <2.0.0; 1.2.0 r=1.1.0", within("<1.2"), "1.2.0", "skipRange 1.1.0, head"},
		{"an absent bundle without a successor is an error", "1.1.0", in("c"), "1.0.0", "unresolvable"},
		{"only the channels' own edges count", "1.0.0 @a @b; 1.1.0 @b r=1.0.0; 1.2.0 @a r=1.1.0", in("a"), "1.0.0", "stuck"},
		{"several channels are pooled", "1.0.0 @a @b; 1.1.0 @b r=1.0.0; 1.2.0 @a r=1.1.0", in("a", "b"), "1.0.0", "replaces 1.1.0, replaces 1.2.0, head"},
		{"build metadata is a release", "1.0.0+10 s=0.9.0; 1.0.0+9 s=0.9.0 r=1.0.0+10", in("c"), "0.9.0", "skips 1.0.0+10, head"},
		{"a higher build still needs an edge", "1.0.0+1; 1.0.0+2", in("c"), "1.0.0+1", "stuck"},
		{"metadata that is no release ties", "1.0.0+02; 1.0.0+01", in("c"), "1.0.0+02", "sameVersion 1.0.0+01, head"},
		{"the release is not read", "1.0.0~1; 1.0.0~2 r=1.0.0~1", in("c"), "1.0.0~1", "head"},
		{"so the first by name usually wins", "1.0.0~2 r=1.0.0~1; 1.0.0~1", in("c"), "1.0.0~2", "sameVersion 1.0.0~1, head"},
		{"but for the feature gate", "1.0.0~1; 1.0.0~2 r=1.0.0~1", ExtensionSpec{ReleaseField: true}, "1.0.0~1", "replaces 1.0.0~2, head"},
		{"a refusal has no fallback", "1.0.0; 1.1.0 r=1.0.0; 1.2.0? r=1.1.0 s=1.0.0", in("c"), "1.0.0", "unresolvable"},
		{"nor on a fresh install", "1.0.0; 1.1.0? r=1.0.0", in("c"), "", "unresolvable"},
		{"a range can exclude the only next hop", "1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0", within("!=1.1.0"), "1.0.0", "stuck"},
		{"tilde", spread, within("~1.2.3"), "", "install 1.2.9, head"},
		{"caret", spread, within("^1.2.3"), "", "install 1.3.0, head"},
		{"caret below 1", spread, within("^0.2.3"), "", "install 0.2.9, head"},
		{"comma, v and partial versions", spread, within(">=v1, <1.3"), "", "install 1.2.9, head"},
		{"wildcards and alternatives", spread, within("0.2.* || 0.3.x"), "", "install 0.3.0, head"},
		{"a prerelease must be asked for", spread, within(">=1.0.0-0 <2.0.0"), "", "install 1.4.0-rc.1, head"},
		{"nothing in range", spread, within(">2"), "", "unresolvable"},
	} {
		g := packageOf("p", tt.releases)
		x, err := g.Extension(tt.spec)
		if err != nil {
			t.Fatal(err)
		}
		path := x.Install()
		if tt.from != "" {
			installed, ok := g.Bundle(tt.from)
			if !ok {
				installed = named(tt.from)
			}
			path = x.Walk(installed)
		}
		if got := told(path); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestExtensionRefusesRange(t *testing.T) {
	for text, suggested := range map[string]string{
		"latest":                  "",
		strings.Repeat(">1 ", 22): "",
		"1.0.0 - 2.0.0":           ">=1.0.0, <=2.0.0",
		"1.*.*":                   "1.x.x",
		"1.2.* || 1.3.*":          "1.2.x || 1.3.x",
		"01.2.0":                  "1.2.0",
		">=1.00.010+01":           ">=1.0.10+01",
		"==1.2.0":                 "=1.2.0",
	} {
		_, err := packageOf("p", "1.0.0").Extension(ExtensionSpec{Version: text})
		if err == nil {
			t.Errorf("%q is accepted", text)
		} else if _, got, _ := strings.Cut(err.Error(), "; write "); strings.Trim(got, `"`) != suggested {
			t.Errorf("for %q, want the suggestion %q: %v", text, suggested, err)
		}
	}
}

func TestRivals(t *testing.T) {
	g := packageOf("p", "0.8.0; 0.9.0; 1.0.0~3!; 1.0.0~2 r=0.9.0; 1.0.0~1 r=0.9.0 s=0.8.0")
	x, _ := g.Extension(ExtensionSpec{})
	for from, want := range map[string]int{"": 1, "0.8.0": 0, "0.9.0": 1, "1.0.0~1": 1, "1.0.0~2": 1, "1.0.0~3": 1} {
		installed, _ := g.Bundle(from)
		if got := x.Rivals(installed); len(got) != want || want > 0 && got[0].Name != "1.0.0~2" {
			t.Errorf("from %q the rivals are %v", from, got)
		}
	}
}

// The indexes behind Pick and Fate must say what a plain search does.
func TestExtensionAgreesWithSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		versions := rapid.SliceOfNDistinct(anyVersion, 2, 8, rapid.ID).Draw(t, "versions")
		var all []Release
		for _, v := range versions[1:] {
			r := Release{Bundle: named(v), Replaces: rapid.SampledFrom(versions).Draw(t, "replaces"), SkipRange: anyRange.Draw(t, "range")}
			r.Deprecated = rapid.Bool().Draw(t, "deprecated")
			all = append(all, r)
		}
		c := chainOf(all)
		x, _ := c.graph.Extension(ExtensionSpec{})
		for _, v := range versions {
			want, declared := "", c.Declared(named(v))
			for _, b := range slices.Backward(x.Pool()) {
				if x.Compare(b, named(v)) == 0 || slices.ContainsFunc(declared, func(h Hop) bool { return h.To.Name == b.Name }) {
					want = b.Name
				}
			}
			if hop, _ := x.Pick(named(v)); hop.To.Name != want {
				t.Fatalf("from %s: got %q, want %q", v, hop.To.Name, want)
			}
			if got, want := x.Fate(named(v)), x.Walk(named(v)); got.Outcome != want.Outcome || got.End.Name != want.End.Name {
				t.Fatalf("from %s: fate %v, but walk %v", v, got, want)
			}
		}
	})
}
