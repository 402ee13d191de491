package build

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/internal/testkit/memory"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// One name that still points into a file would keep all of that in memory.
func TestWrittenPackagesLeaveMemory(t *testing.T) {
	const packages, size = 20, 500_000
	tree, description := fstest.MapFS{}, "  description: "+strings.Repeat("x", size)+"\n  version:"
	for i := range packages {
		for name, text := range notation.Bundle("1.0.0") {
			text = strings.NewReplacer("widget", fmt.Sprint("p", i), "  version:", description).Replace(text)
			tree[fmt.Sprintf("p%d/%s", i, name)] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	sources, err := bundle.FindFS(t.Context(), tree, "operators")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	var live []int
	for r, err := range Packages(t.Context(), sources, Options{Over: dir}) {
		if err != nil || r.Failed() {
			t.Fatal(err, r)
		}
		files, err := r.Files(t.Context(), dir, "")
		if err != nil || len(files) != 1 || len(files[0].New) < size || Write(t.Context(), files) != nil {
			t.Fatalf("%s has %d files and the error %v", r.Name, len(files), err)
		}
		live = append(live, memory.Live())
	}
	if grown := live[packages-1] - live[0]; grown > packages*size/4 {
		t.Errorf("writing %d packages of %d bytes keeps %d bytes", packages, size, grown)
	}
}
