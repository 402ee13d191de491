package build

import (
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// watchedFS counts how often the folder of manifests of a bundle of package b is listed.
type watchedFS struct {
	fstest.MapFS
	listed atomic.Int64
}

func (w *watchedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if strings.HasPrefix(name, "b/") && strings.HasSuffix(name, "/manifests") {
		w.listed.Add(1)
	}
	return w.MapFS.ReadDir(name)
}

func TestReadingAheadIsBounded(t *testing.T) {
	const releases = mostAhead + 8
	tree := &watchedFS{MapFS: fstest.MapFS{}}
	for _, pkg := range []string{"a", "b"} {
		for i := range releases {
			for name, text := range notation.Bundle(fmt.Sprintf("1.0.%d", i)) {
				tree.MapFS[fmt.Sprintf("%s/%d/%s", pkg, i, name)] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "widget", pkg))}
			}
		}
	}
	sources, err := bundle.FindFS(t.Context(), tree, "operators")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		tree.listed.Store(0)
		want := map[string]int64{"a": mostAhead, "b": releases}
		for r, err := range Packages(t.Context(), sources, Options{}) {
			if err != nil || len(r.Bundles) != releases {
				t.Fatalf("got %+v and %v", r, err)
			}
			if synctest.Wait(); tree.listed.Load() != want[r.Name] {
				t.Errorf("with %s built, %d bundles of b have been read; want %d", r.Name, tree.listed.Load(), want[r.Name])
			}
			delete(want, r.Name)
		}
		if len(want) > 0 {
			t.Errorf("%v were not built", want)
		}
	})
}
