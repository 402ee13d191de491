package build

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

type failer interface {
	Helper()
	Fatal(...any)
}

// soundBuild builds one package, and returns it with its bytes once opm's own
// validation has accepted those.
func soundBuild(t *testing.T, f failer, sources []*bundle.Source, o Options) (*graph.Graph, []byte) {
	f.Helper()
	for r, err := range Packages(t.Context(), sources, o) {
		if err != nil || r.Failed() {
			f.Fatal(err, r)
		}
		text, err := r.Package.Encode(t.Context(), catalog.YAML)
		if err != nil {
			f.Fatal(err)
		}
		cfg, err := declcfg.LoadReader(bytes.NewReader(text))
		if err == nil {
			_, err = declcfg.ConvertToModel(*cfg)
		}
		if err != nil {
			f.Fatal("opm rejects the result: ", err)
		}
		return r.Package.Graph(), text
	}
	f.Fatal("no package")
	return nil, nil
}

// reaching returns the bundles from which some choice of channels leads to the
// newest release by hops that the filter allows.
func reaching(g *graph.Graph, allowed func(from, to graph.Bundle) bool) map[string]bool {
	newest, _ := g.Newest()
	reaches, all := map[string]bool{newest.Name: true}, g.Bundles()
	for i := len(all) - 1; i >= 0; i-- {
		for _, c := range g.Chains() {
			if hop, ok := c.Next(all[i]); ok && reaches[hop.To.Name] && allowed(all[i], hop.To) {
				reaches[all[i].Name] = true
			}
		}
	}
	return reaches
}

func TestCorpusReachesItsNewest(t *testing.T) {
	image, err := ParseImageTemplate("example.com/{{.Package}}-bundle:v{{.Version}}")
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		dir  string
		mode graph.Mode
		want int
	}{
		{"cilium/bundles", graph.Semver, 30},
		{"cilium/bundles", graph.SemverSkipPatch, 30},
		{"cilium/bundles", graph.Declared, 1},
		{"community/operators/multi-nic-cni-operator", graph.Semver, 17},
	} {
		sources, err := bundle.Find(t.Context(), corpus.Path(t, tt.dir))
		if err != nil {
			t.Fatal(err)
		}
		g, _ := soundBuild(t, t, sources, Options{Mode: tt.mode, Image: image})
		gentle := func(from, to graph.Bundle) bool {
			return to.Version.Compare(from.Version) > 0 && to.Version.Semver.Minor <= from.Version.Semver.Minor+1
		}
		if got := len(reaching(g, gentle)); got != tt.want {
			t.Errorf("%s by %s: %d bundles reach the newest, want %d", tt.dir, tt.mode, got, tt.want)
		}
	}
}

func TestAnyOrderGivesTheSameSoundCatalog(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	version := rapid.StringMatching(`[01]\.(0|1|2|10)\.[0-2](-rc\.[12]|\+[12])?`)
	channels := rapid.SliceOfN(rapid.SampledFrom([]string{"stable", "fast", "1.10", "1.2"}), 1, 2)
	rapid.Check(t, func(rt *rapid.T) {
		fsys := fstest.MapFS{}
		for i, v := range rapid.SliceOfNDistinct(version, 1, 10, rapid.ID).Draw(rt, "versions") {
			fsys[fmt.Sprint(i, "/manifests/csv.yaml")] = &fstest.MapFile{Data: fmt.Appendf(nil,
				"kind: ClusterServiceVersion\nmetadata: {name: w.v%s}\nspec: {version: %s}\n", strings.ReplaceAll(v, "+", "-b"), v)}
			fsys[fmt.Sprint(i, "/metadata/annotations.yaml")] = &fstest.MapFile{Data: fmt.Appendf(nil,
				"annotations:\n  %[1]spackage.v1: w\n  %[1]schannels.v1: %[2]q\n", "operators.operatorframework.io.bundle.", strings.Join(channels.Draw(rt, "channels"), ","))}
		}
		sources, err := bundle.FindFS(t.Context(), fsys, t.TempDir())
		if err != nil {
			rt.Fatal(err)
		}
		o := Options{Mode: rapid.SampledFrom([]graph.Mode{graph.Semver, graph.SemverSkipPatch}).Draw(rt, "mode")}
		g, text := soundBuild(t, rt, sources, o)
		if _, again := soundBuild(t, rt, rapid.Permutation(sources).Draw(rt, "order"), o); !bytes.Equal(text, again) {
			rt.Fatal("the bytes depend on the order of the input")
		}
		reaches := reaching(g, func(_, _ graph.Bundle) bool { return true })
		for _, b := range g.Bundles() {
			if !b.Version.Prerelease() && !reaches[b.Name] {
				rt.Fatalf("%s does not reach the newest release in\n%s", b.Name, text)
			}
		}
	})
}
