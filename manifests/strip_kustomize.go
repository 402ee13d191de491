package manifests

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
	"github.com/olmgraph/olmgraph/manifests/internal/kustomize"
)

// listing is a place where a kustomization names a file.
type listing struct {
	item yamldoc.Node
	file *objects.File
}

// listings returns where the kustomization has one of the files as a resource.
func listings(kustomization *objects.File, files map[string]*objects.File) []listing {
	if kustomization.Stream == nil {
		return nil
	}
	var found []listing
	for root := range kustomization.Stream.Roots() {
		for _, item := range slices.Concat(root.FieldFold("resources").Value.Items(), root.FieldFold("bases").Value.Items()) {
			if file := files[filepath.Join(folderOf(kustomization.Path), item.Text())]; file != nil {
				found = append(found, listing{item, file})
			}
		}
	}
	return found
}

// unlist takes deleted files out of the kustomizations that were loaded, which
// would no longer build, and warns of those beside them that were not.
func (s stripper) unlist(deleted map[string]*objects.File) (failed []finding.Finding) {
	seen := map[string]bool{}
	for _, f := range s.from.files {
		if !isKustomization(f) {
			continue
		}
		seen[objects.ID(f.Path)] = true
		for _, l := range listings(f, deleted) {
			if s.isRefused(f) {
				// Blaming the listed file refuses its folder too.
				failed = append(failed, finding.Finding{
					Rule: ruleStaleFile, Severity: finding.Error, Position: finding.Position{File: l.file.Path},
					Message: "this file cannot go while " + f.Path + " lists it, and that folder has errors",
					Fix:     "mend those errors, and strip again",
				})
				continue
			}
			s.editor(f).Remove(l.item)
			s.Actions = append(s.Actions, Action{Unlist, f.Path, l.item.Text()})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(deleted)) {
		for _, name := range kustomize.Names {
			beside := filepath.Join(filepath.Dir(id), name)
			if seen[beside] || deleted[id].Path == objects.Stdin {
				continue
			}
			seen[beside] = true
			for _, l := range listings(objects.Read(deleted[id].At.Parent().Join(name)), deleted) {
				s.Findings = append(s.Findings, finding.Finding{
					Rule: ruleStaleFile, Severity: finding.Warning, Position: l.item.Pos(),
					Message: "this kustomization lists a file that stripping deletes",
					Fix:     "remove the entry, or strip the whole folder, which does that for you",
				})
			}
		}
	}
	return failed
}
