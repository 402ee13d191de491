package manifests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// isTemplateFolder reports whether dir holds what manifests are made from: the
// templates of a Helm chart, or the base of operator-sdk's CSV.
func isTemplateFolder(dir string) bool {
	return filepath.Base(dir) == "templates" && exists(filepath.Join(dir, "..", "Chart.yaml")) ||
		strings.HasSuffix(filepath.ToSlash(dir), "/config/manifests/bases")
}

func isBundleFolder(dir string) bool { return bundle.HoldsManifests(os.DirFS(dir), dir, ".") }

// withoutStrays drops the files that a search met which neither look like
// manifests nor lie beside any, so that it does not matter whether they parse.
func withoutStrays(files []*objects.File) []*objects.File {
	used := map[string]bool{}
	for _, f := range files {
		if len(f.Objects) > 0 {
			used[filepath.Dir(f.Path)] = true
		}
	}
	return slices.DeleteFunc(files, func(f *objects.File) bool {
		arg, dir := filepath.Clean(f.Arg), filepath.Dir(f.Path)
		return len(f.Findings) > 0 && f.Stream != nil && f.Path != objects.Stdin && arg != f.Path && arg != dir && !used[dir] &&
			!slices.Contains(kustomizationNames, filepath.Base(f.Path)) &&
			!strings.Contains(f.Stream.Text, "apiVersion") && !strings.Contains(f.Stream.Text, "kind")
	})
}
