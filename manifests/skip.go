package manifests

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// isTemplateFolder reports whether dir holds what manifests are made from: the
// templates of a Helm chart, or the base of operator-sdk's CSV.
func isTemplateFolder(dir string) bool {
	return filepath.Base(dir) == "templates" && exists(filepath.Join(dir, "..", "Chart.yaml")) ||
		strings.HasSuffix(filepath.ToSlash(dir), "/config/manifests/bases")
}

// isBundleFolder reports whether dir holds the manifests of a bundle, in
// today's layout or in the packagemanifest one. Like package bundle, it knows
// their files by content.
func isBundleFolder(dir string) bool {
	const prefix = "operators.operatorframework.io.bundle."
	parent, name := filepath.Dir(dir), filepath.Base(dir)
	metadata, _ := disk.Dir(filepath.Join(parent, "metadata")).List() // most folders have none
	if files := mentioning(metadata, prefix); len(files) > 0 {
		return name == "manifests" || anyDocument(files, func(root yamldoc.Node) bool {
			return name == filepath.Clean(root.Get("annotations", prefix+"manifests.v1").Text())
		})
	}
	return name == "manifests" && exists(filepath.Join(parent, "metadata", "annotations.yaml")) || hasPackageFile(dir) || hasPackageFile(parent)
}

func hasPackageFile(dir string) bool {
	members, _ := disk.Dir(dir).List() // what cannot be listed is reported when it is read
	if !slices.ContainsFunc(members, func(e disk.Entry) bool { return e.IsDir || strings.Contains(e.Base(), "package.") }) {
		return false
	}
	return anyDocument(mentioning(members, "packageName"), func(root yamldoc.Node) bool {
		return root.Get("packageName").Exists() && root.Get("channels").Exists()
	})
}

// mentioning returns the YAML and JSON files among members that have the word.
func mentioning(members []disk.Entry, word string) []*yamldoc.File {
	var files []*yamldoc.File
	for _, e := range members {
		if e.IsDir || e.Hidden() || !disk.IsDataFile(e.Base()) {
			continue
		}
		if f, err := yamldoc.Read(e.Path); err == nil && strings.Contains(f.Text, word) {
			files = append(files, f)
		}
	}
	return files
}

func anyDocument(files []*yamldoc.File, match func(root yamldoc.Node) bool) bool {
	for _, f := range files {
		for root, err := range f.Roots() {
			if err == nil && match(root) {
				return true
			}
		}
	}
	return false
}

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
