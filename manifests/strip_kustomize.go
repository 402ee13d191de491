package manifests

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// listing is a place where a kustomization names a file.
type listing struct{ item, path yamldoc.Node }

// listings returns where the kustomization at path names one of the files.
func listings(path string, root yamldoc.Node, files map[string]bool) []listing {
	var found []listing
	for _, key := range []string{"resources", "patches", "patchesStrategicMerge"} {
		for _, item := range root.Get(key).Items() {
			l := listing{item, item}
			if item.Kind() == yamldoc.Map {
				l.path = item.Get("path")
			}
			if files[absolute(filepath.Join(filepath.Dir(path), l.path.Text()))] {
				found = append(found, l)
			}
		}
	}
	return found
}

// unlist takes deleted files out of the kustomizations that were loaded, which
// would no longer build, and warns of those beside them that were not.
func (s stripper) unlist(deleted map[string]bool) (failed []finding.Finding) {
	loaded := map[string]bool{}
	for _, f := range s.from.files {
		if f.Stream == nil || !slices.Contains(kustomizationNames, filepath.Base(f.Path)) {
			continue
		}
		loaded[absolute(f.Path)] = true
		for root := range f.Stream.Roots() {
			for _, l := range listings(f.Path, root, deleted) {
				if s.isRefused(f) {
					// Blaming the listed file refuses its folder too.
					failed = append(failed, finding.Finding{
						Rule: ruleStaleFile, Severity: finding.Error, Position: finding.Position{File: s.pathOf(f.Path, l)},
						Message: "this file cannot go while " + f.Path + " lists it, and that folder has errors",
					})
					continue
				}
				s.editor(f).Remove(l.item)
				s.Actions = append(s.Actions, Action{Unlist, f.Path, l.path.Text()})
			}
		}
	}
	folders := map[string]bool{}
	for _, c := range s.changes {
		folders[filepath.Dir(c.Path)] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		for _, name := range kustomizationNames {
			if path := filepath.Join(dir, name); !loaded[absolute(path)] {
				for _, l := range listings(path, firstDocument(path), deleted) {
					s.Findings = append(s.Findings, finding.Finding{
						Rule: ruleStaleFile, Severity: finding.Warning, Position: l.path.Pos(),
						Message: "this kustomization lists a file that stripping deletes",
						Fix:     "remove the entry, or strip the whole folder, which does that for you",
					})
				}
			}
		}
	}
	return failed
}

// pathOf returns the path under which a listed file was loaded.
func (s stripper) pathOf(kustomization string, l listing) string {
	path := filepath.Join(filepath.Dir(kustomization), l.path.Text())
	for _, f := range s.from.files {
		if absolute(f.Path) == absolute(path) {
			return f.Path
		}
	}
	return path
}
