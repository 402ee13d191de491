package conformance

import (
	"flag"
	"os"
	"strconv"
	"testing"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/conformance/olm"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
	"github.com/olmgraph/olmgraph/internal/testkit/edittest"
)

// askOLM loads and validates an edited catalog as opm does, and has OLM's
// resolver say where clusters end.
func askOLM(t edittest.T, dir string) edittest.Walker {
	config, err := declcfg.LoadFS(t.Context(), os.DirFS(dir))
	if err == nil {
		_, err = declcfg.ConvertToModel(*config)
	}
	if err != nil {
		t.Fatalf("opm rejects the catalog: %v", err)
	}
	cluster, err := olm.New(olm.Catalog{Name: "edited", Config: config})
	if err != nil {
		t.Fatalf("%v", err)
	}
	ends := map[graph.Membership]string{}
	return func(channel string, from graph.Bundle) string {
		if end, ok := ends[graph.Membership{Bundle: from.Name, Channel: channel}]; ok {
			return end
		}
		hops, err := cluster.Walk(olm.Subscription{
			Package: config.Packages[0].Name, Channel: channel, Installed: olm.CSV{Name: from.Name, Version: from.Version.Semver.String()},
		})
		if err != nil {
			t.Fatalf("from %s in channel %s: %v", from.Name, channel, err)
		}
		route := append([]string{from.Name}, hops...)
		for _, name := range route {
			ends[graph.Membership{Bundle: name, Channel: channel}] = route[len(hops)]
		}
		return route[len(hops)]
	}
}

func TestEditsOfCilium(t *testing.T) {
	find := func(names ...string) []*bundle.Source {
		for i, name := range names {
			names[i] = corpus.Path(t, "cilium", "bundles", name)
		}
		sources, err := bundle.Find(t.Context(), names...)
		if err != nil {
			t.Fatal(err)
		}
		return sources
	}
	s := edittest.Story{Dir: t.TempDir(), Oracle: askOLM}
	for r, err := range build.Packages(t.Context(), find("."), build.Options{Exclude: []string{"1.13.0", "1.11.10"}}) {
		if err != nil || r.Failed() {
			t.Fatal(r, err)
		}
		files, err := r.Files(t.Context(), s.Dir, "")
		if err == nil {
			err = build.Write(t.Context(), files)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	below, _ := graph.ParseVersion("1.9.0", "")
	for _, step := range []struct {
		edit    edit.Edit
		bundles int
		newest  string
	}{
		{nil, 28, "1.12.7"},
		{edit.Add{Sources: find("cilium.v1.13.0", "cilium.v1.11.10")}, 30, "1.13.0"}, // Do makes each edit twice
		{edit.Remove{Bundle: "1.12.3"}, 29, "1.13.0"},
		{edit.Prune{Below: below}, 27, "1.13.0"},
	} {
		if step.edit == nil {
			s.Check(t)
		} else {
			s.Do(t, step.edit)
		}
		g := s.Package(t).Graph()
		newest, _ := g.Newest()
		if version := newest.Version.Semver.FinalizeVersion(); len(g.Bundles()) != step.bundles || version != step.newest {
			t.Fatalf("after %T there are %d bundles up to %s", step.edit, len(g.Bundles()), version)
		}
	}
}

func TestRandomEdits(t *testing.T) {
	// One story asks OLM a few hundred questions.
	checks := flag.Lookup("rapid.checks").Value
	all, _ := strconv.Atoi(checks.String())
	if err := checks.Set(strconv.Itoa(max(all/40, 1))); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = checks.Set(strconv.Itoa(all)) }()
	rapid.Check(t, func(rt *rapid.T) {
		(&edittest.Story{Dir: t.TempDir(), Oracle: askOLM}).Tell(rt, nil)
	})
}
