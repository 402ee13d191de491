package edittest

import (
	"fmt"
	"slices"
	"strings"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// Source returns a release of package widget as a bundle in memory. Its first
// channel is its default.
func Source(t T, r graph.Release) *bundle.Source {
	version := r.Version.Semver.String()
	files := notation.Bundle(version)
	const annotations, csv = "metadata/annotations.yaml", "manifests/csv.yaml"
	files[annotations] = strings.Replace(files[annotations], "stable", strings.Join(r.Channels, ","), 1) +
		"  operators.operatorframework.io.bundle.channel.default.v1: " + r.Channels[0] + "\n"
	files[csv] = strings.Replace(files[csv], "widget.v"+version, r.Name, 1)
	if r.SkipRange != "" {
		files[csv] = strings.Replace(files[csv], "annotations: {", fmt.Sprintf("annotations: {olm.skipRange: %q, ", r.SkipRange), 1)
	}
	if r.Version.Release != "" {
		files[csv] += fmt.Sprintf("  release: %q\n", r.Version.Release)
	}
	if r.Replaces != "" {
		files[csv] += "  replaces: " + r.Replaces + "\n"
	}
	if len(r.Skips) > 0 {
		files[csv] += "  skips: [" + strings.Join(r.Skips, ", ") + "]\n"
	}
	tree := fstest.MapFS{}
	for path, text := range files {
		tree[path] = &fstest.MapFile{Data: []byte(text)}
	}
	sources, err := bundle.FindFS(t.Context(), tree, r.Name)
	if err != nil || len(sources) != 1 {
		t.Fatalf("bundle %s: %v", r.Name, err)
	}
	return sources[0]
}

var anyChannels = rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 2, rapid.ID)

// anyBundle draws plain versions, prereleases, build metadata and releases.
var anyBundle = rapid.Custom(func(t *rapid.T) graph.Bundle {
	text := fmt.Sprintf("1.%d.%d", rapid.IntRange(0, 3).Draw(t, "minor"), rapid.IntRange(0, 2).Draw(t, "patch"))
	suffix := rapid.SampledFrom([]string{"", "", "", "", "-rc.1", "-rc.2", "+1", "+2", "/1", "/2"}).Draw(t, "suffix")
	text, release, _ := strings.Cut(text+suffix, "/")
	v, err := graph.ParseVersion(text, release)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if release != "" {
		return graph.Bundle{Name: "widget-v" + v.String(), Version: v}
	}
	return graph.Bundle{Name: "widget.v" + strings.Replace(text, "+", "-x", 1), Version: v}
})

// teller draws the edits of a story.
type teller struct {
	*Story
	t *rapid.T
	// all are the story's bundles, and pending those that are yet to be added.
	all, pending []graph.Bundle
	// now is the package after the last edit.
	now     *graph.Graph
	sources []*bundle.Source
	then    func([]*bundle.Source)
}

// Tell makes a random sequence of edits to an empty catalog. After each it calls
// then, if not nil, with the sources of every release so far.
func (s *Story) Tell(t *rapid.T, then func([]*bundle.Source)) {
	s.Options.Mode = rapid.SampledFrom(graph.Modes()).Draw(t, "mode")
	if rapid.Bool().Draw(t, "images") {
		s.Options.Image, _ = build.ParseImageTemplate("example.com/widget:v{{.Version}}") // it parses
	}
	all := rapid.SliceOfNDistinct(anyBundle, 3, 8, func(b graph.Bundle) string { return b.Name }).Draw(t, "bundles")
	if s.Options.Mode == graph.Declared {
		slices.SortFunc(all, graph.Bundle.Compare) // a CSV can name only what came before it
	}
	n := teller{Story: s, t: t, all: all, pending: all, now: graph.New(graph.Package{}), then: then}
	for len(n.pending) > 0 {
		n.step()
	}
}

func (n *teller) step() {
	bundles := n.now.Bundles()
	switch verb := rapid.IntRange(0, 8).Draw(n.t, "verb"); {
	case verb == 8 && len(bundles) > 1:
		n.remakeChannel(rapid.SampledFrom(n.now.Chains()).Draw(n.t, "channel"))
	case verb >= 6 && len(bundles) > 1:
		n.do(edit.Remove{Bundle: rapid.SampledFrom(bundles).Draw(n.t, "bundle").Name, AllowWaiting: true})
	case verb == 5 && len(bundles) > 1:
		below := graph.Version{Semver: rapid.SampledFrom(bundles[1:]).Draw(n.t, "below").Version.Semver}
		n.do(edit.Prune{Below: below, DropChannels: true})
		n.pending = slices.DeleteFunc(slices.Clone(n.pending), func(b graph.Bundle) bool { return b.Version.Compare(below) < 0 })
	case verb == 4 && len(bundles) > 0:
		n.do(edit.Promote{Bundle: rapid.SampledFrom(bundles).Draw(n.t, "bundle").Name, Channels: anyChannels.Draw(n.t, "to")})
	case verb == 3 && len(bundles) > 0:
		n.do(edit.Deprecate{Bundle: rapid.SampledFrom(bundles).Draw(n.t, "bundle").Name, Message: "Upgrade."})
	default:
		n.add(anyChannels.Draw(n.t, "channels"))
	}
}

// remakeChannel withdraws all of a channel, and then adds a release to it.
func (n *teller) remakeChannel(c *graph.Chain) {
	if len(c.Entries()) == len(n.now.Bundles()) {
		return
	}
	for _, e := range c.Entries() {
		n.do(edit.Remove{Bundle: e.Name, AllowWaiting: true})
	}
	n.add([]string{c.Name})
}

func (n *teller) add(channels []string) {
	r := graph.Release{Bundle: n.pending[0], Channels: channels}
	n.pending = n.pending[1:]
	n.drawEdges(&r)
	n.t.Logf("%s in %v replaces %q, skips %v and %q", r.Name, r.Channels, r.Replaces, r.Skips, r.SkipRange)
	source := Source(n.t, r)
	e := edit.Add{Sources: []*bundle.Source{source}}
	// Declared edges may leave a channel with two heads, which add must refuse.
	if n.Options.Mode == graph.Declared && n.try(n.t, e).Refused() {
		n.t.Logf("refused")
		return
	}
	n.sources = append(n.sources, source)
	n.do(e)
}

// drawEdges draws what a release declares. It skips only within its minor line,
// as a bridge rightly does not go over a line that is skipped whole.
func (n *teller) drawEdges(r *graph.Release) {
	other := rapid.SampledFrom(n.all).Draw(n.t, "other")
	switch kind := rapid.IntRange(0, 3).Draw(n.t, "edge"); {
	case other.Version.Semver.GTE(r.Version.Semver):
	case kind == 0:
		r.SkipRange = fmt.Sprintf(">=%s <%s", other.Version.Semver, r.Version.Semver)
	case kind == 1:
		r.SkipRange = fmt.Sprintf(">=%s", other.Version.Semver)
	case other.Version.Semver.Minor != r.Version.Semver.Minor:
	case kind == 2:
		r.Skips = []string{other.Name}
	default:
		r.Replaces = other.Name
	}
	if n.Options.Mode != graph.Declared {
		return
	}
	// The author names the channel's last release, which may be gone by now.
	for _, b := range n.all {
		if n.listed[r.Channels[0]][b.Name] {
			r.Replaces = b.Name
		}
	}
}

func (n *teller) do(e edit.Edit) {
	n.t.Logf("%T%+[1]v", e)
	n.Do(n.t, e)
	n.now = n.Package(n.t).Graph()
	for _, c := range n.now.Chains() {
		n.t.Logf("  %s: %v", c.Name, c.Entries())
	}
	if n.then != nil {
		n.then(n.sources)
	}
}
