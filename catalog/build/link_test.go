package build_test

import (
	"slices"
	"testing"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/graph"
)

func TestBundlesMayChangeBetweenReadAndLink(t *testing.T) {
	sources, err := bundle.Find(t.Context(), "../../testdata/example/bundles")
	if err != nil {
		t.Fatal(err)
	}
	for _, mode := range graph.Modes() {
		o := build.Options{Mode: mode, Promotions: map[string][]string{"lts": {"1.2.0"}}}
		for r, err := range build.Read(t.Context(), sources, o) {
			if err != nil {
				t.Fatal(err)
			}
			newest := r.Bundles[len(r.Bundles)-1]
			newest.Skips = append(newest.Skips, "widget.v0.9.0")
			newest.Channels = []string{"stable-1.2"}
			slices.Reverse(r.Bundles)
			if err := r.Link(t.Context(), o); err != nil || r.Package == nil {
				t.Fatalf("%s: %v and %v", mode, err, r.Findings)
			}
			if by := r.Package.Graph().Chain("stable-1.2").SkippedBy("widget.v0.9.0"); !slices.Equal(by, []string{newest.Name}) {
				t.Errorf("%s: the added name is skipped by %v", mode, by)
			}
		}
	}
}
