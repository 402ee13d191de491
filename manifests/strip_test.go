package manifests

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

func TestStripCiliumRemovesOnlyItsCSVFiles(t *testing.T) {
	original, dir := os.DirFS(corpus.Path(t, "cilium")), t.TempDir()
	if err := os.CopyFS(dir, original); err != nil {
		t.Fatal(err)
	}
	m, err := Load(t.Context(), []string{dir}, LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	r := m.Strip(Options{})
	if err := r.Apply(t.Context()); err != nil || len(r.Findings) > 0 {
		t.Fatal(err, r.Findings)
	}
	removed := 0
	err = fs.WalkDir(original, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		before, err := fs.ReadFile(original, path)
		after, gone := os.ReadFile(filepath.Join(dir, path))
		if gone != nil && strings.HasPrefix(path, "manifests/") && strings.HasSuffix(path, "clusterserviceversion.yaml") {
			removed++
		} else if !bytes.Equal(before, after) {
			t.Errorf("%s changed", path)
		}
		return err
	})
	if err != nil || removed != 30 {
		t.Errorf("removed %d CSV files, %v", removed, err)
	}
}
