package edit_test

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/testkit/edittest"
)

// TestMain makes the property test repeatable. Flags override these settings.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "150", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func model(t edittest.T, dir string) edittest.Walker {
	g := (&edittest.Story{Dir: dir}).Package(t).Graph()
	return func(channel string, from graph.Bundle) string { return g.Chain(channel).Fate(from).End.Name }
}

// After any edit, a build of every release so far finds nothing to change.
func TestRandomEditsLeaveNobodyBehind(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := edittest.Story{Dir: t.TempDir(), Oracle: model}
		s.Tell(rt, func(sources []*bundle.Source) {
			o := s.Options
			o.Over = s.Dir
			for r, err := range build.Packages(rt.Context(), sources, o) {
				if err != nil || r.Failed() {
					rt.Fatalf("the build gives %v and %+v", err, r)
				}
				files, err := r.Files(rt.Context(), s.Dir, "")
				if err != nil {
					rt.Fatal(err)
				}
				for _, f := range files {
					rt.Fatalf("the build would change:\n%s", disk.Change(f).Diff())
				}
			}
		})
	})
}
