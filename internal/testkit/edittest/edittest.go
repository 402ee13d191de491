// Package edittest tells random stories of a package's releases, and checks
// after each edit that no cluster is left behind. Who says where a cluster goes
// is up to the test: olmgraph's model, or OLM itself.
package edittest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// T is what testing and rapid have in common.
type T interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

// Walker returns the bundle on which a cluster ends if it stays in a channel.
type Walker func(channel string, from graph.Bundle) string

// Release is a bundle of package widget, and what it declares.
type Release struct {
	Version         string
	Channels, Skips []string
	Replaces        string
	SkipRange       string
}

func name(version string) string { return "widget.v" + version }

// Source returns the release as a bundle in memory.
func (r Release) Source(t T) *bundle.Source {
	files := notation.Bundle(r.Version)
	const annotations, csv = "metadata/annotations.yaml", "manifests/csv.yaml"
	files[annotations] = strings.Replace(files[annotations], "stable", strings.Join(r.Channels, ","), 1) +
		"  operators.operatorframework.io.bundle.channel.default.v1: " + r.Channels[0] + "\n"
	if r.SkipRange != "" {
		files[csv] = strings.Replace(files[csv], "metadata:\n", fmt.Sprintf("metadata:\n  annotations: {olm.skipRange: %q}\n", r.SkipRange), 1)
	}
	if r.Replaces != "" {
		files[csv] += "  replaces: " + name(r.Replaces) + "\n"
	}
	if len(r.Skips) > 0 {
		files[csv] += "  skips: [" + name(strings.Join(r.Skips, ", "+name(""))) + "]\n"
	}
	tree := fstest.MapFS{}
	for path, text := range files {
		tree[path] = &fstest.MapFile{Data: []byte(text)}
	}
	sources, err := bundle.FindFS(t.Context(), tree, r.Version)
	if err != nil || len(sources) != 1 {
		t.Fatalf("bundle %s: %v", r.Version, err)
	}
	return sources[0]
}

// Story is a catalog of one package, with every release that it has ever had.
type Story struct {
	Dir     string
	Options build.Options
	// Oracle returns the Walker for the catalog as it now is.
	Oracle func(t T, dir string) Walker

	published map[string]graph.Bundle
	// listed holds the bundles that each channel has had since it was made.
	listed map[string]map[string]bool
}

// Do makes an edit, which must be accepted and, if repeated, change nothing.
func (s *Story) Do(t T, e edit.Edit) {
	t.Helper()
	for _, repeat := range []bool{false, true} {
		r, err := edit.Apply(t.Context(), s.Dir, e, edit.Options{Build: s.Options})
		if err != nil || r.Refused() || repeat && len(r.Files) > 0 {
			t.Fatalf("%+v (repeat: %t) gives %v and %+v", e, repeat, err, r)
		}
	}
	s.Check(t)
}

// Package returns the package as it now is.
func (s *Story) Package(t T) *catalog.Package {
	c, err := catalog.Load(t.Context(), s.Dir)
	if err != nil || len(c.Packages) != 1 {
		t.Fatalf("loading %s: %v", s.Dir, err)
	}
	return c.Packages[0]
}

// Check fails unless every release so far reaches the head of each channel that
// has listed it, and with changes of channel the newest release. Only those
// above a channel's head may wait there, and only since that was withdrawn.
func (s *Story) Check(t T) {
	t.Helper()
	p := s.Package(t)
	g, walk := p.Graph(), s.Oracle(t, s.Dir)
	if s.published == nil {
		s.published, s.listed = map[string]graph.Bundle{}, map[string]map[string]bool{}
	}
	for _, b := range g.Bundles() {
		s.published[b.Name] = b
	}
	listed, ends := map[string]map[string]bool{}, map[string][]string{}
	for _, c := range g.Chains() {
		if listed[c.Name] = s.listed[c.Name]; listed[c.Name] == nil {
			listed[c.Name] = map[string]bool{}
		}
		var head graph.Bundle
		for _, e := range c.Entries() {
			if listed[c.Name][e.Name] = true; head.Name == "" || s.published[e.Name].Compare(head) > 0 {
				head = s.published[e.Name]
			}
		}
		for _, b := range s.published {
			end := walk(c.Name, b)
			waits := b.Compare(head) > 0 && slices.ContainsFunc(p.Withdrawals(), func(w catalog.Withdrawal) bool { return w.Name == b.Name })
			if s.published[end].Compare(b) < 0 || listed[c.Name][b.Name] && !waits && end != head.Name {
				t.Fatalf("in channel %s, %s ends on %s and not on %s", c.Name, b.Name, end, head.Name)
			}
			ends[b.Name] = append(ends[b.Name], end)
		}
	}
	s.listed = listed
	newest, _ := g.Newest()
	for _, b := range s.published {
		// Every move is upward, so one way on from each is a way to the top.
		if b.Compare(newest) < 0 && !slices.ContainsFunc(ends[b.Name], func(end string) bool { return end != b.Name }) {
			t.Fatalf("no channel leads on from %s toward %s", b.Name, newest.Name)
		}
	}
}

var (
	anyVersion = rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("1.%d.%d", rapid.IntRange(0, 3).Draw(t, "minor"), rapid.IntRange(0, 3).Draw(t, "patch"))
	})
	anyChannels = rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 2, rapid.ID)
)

// anyRelease draws what a release declares. It skips only within its minor
// line, as a bridge rightly does not go over a line that is skipped whole.
func anyRelease(t *rapid.T, version string, all []string) Release {
	r := Release{Version: version, Channels: anyChannels.Draw(t, "channels")}
	switch other := rapid.SampledFrom(all).Draw(t, "other"); {
	case other >= version:
	case rapid.Bool().Draw(t, "range"):
		r.SkipRange = ">=" + other + " <" + version
	case other[:3] != version[:3]:
	case rapid.Bool().Draw(t, "skips"):
		r.Skips = []string{other}
	default:
		r.Replaces = other
	}
	return r
}

// Tell makes a random sequence of edits to an empty catalog. After each it calls
// then, if not nil, with the sources of every release so far.
func (s *Story) Tell(t *rapid.T, then func([]*bundle.Source)) {
	s.Options.Mode = rapid.SampledFrom([]graph.Mode{graph.Semver, graph.SemverSkipPatch}).Draw(t, "mode")
	if rapid.Bool().Draw(t, "images") {
		s.Options.Image, _ = build.ParseImageTemplate("example.com/widget:v{{.Version}}") // it parses
	}
	versions := rapid.SliceOfNDistinct(anyVersion, 3, 8, rapid.ID).Draw(t, "versions")
	var sources []*bundle.Source
	var bundles []graph.Bundle
	prunedBelow := ""
	for rest := versions; len(rest) > 0; {
		var e edit.Edit
		switch verb := rapid.IntRange(0, 7).Draw(t, "verb"); {
		case verb >= 6 && len(bundles) > 1:
			e = edit.Remove{Bundle: rapid.SampledFrom(bundles).Draw(t, "bundle").Name, AllowWaiting: true}
		case verb == 5 && len(bundles) > 1:
			below := rapid.SampledFrom(bundles[1:]).Draw(t, "below").Version
			e, prunedBelow = edit.Prune{Below: below, DropChannels: true}, below.String()
		case verb == 4 && len(bundles) > 0:
			e = edit.Promote{Bundle: rapid.SampledFrom(bundles).Draw(t, "bundle").Name, Channels: anyChannels.Draw(t, "to")}
		case verb == 3 && len(bundles) > 0:
			e = edit.Deprecate{Bundle: rapid.SampledFrom(bundles).Draw(t, "bundle").Name, Message: "Upgrade."}
		case rest[0] < prunedBelow:
			rest = rest[1:]
			continue
		default:
			r := anyRelease(t, rest[0], versions)
			t.Logf("%+v", r)
			sources, rest = append(sources, r.Source(t)), rest[1:]
			e = edit.Add{Sources: sources[len(sources)-1:]}
		}
		t.Logf("%T%+[1]v", e)
		s.Do(t, e)
		if bundles = s.Package(t).Graph().Bundles(); then != nil {
			then(sources)
		}
	}
}
