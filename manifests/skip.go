package manifests

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// skips reports whether a search leaves out the folder, with all below it.
func (m *Manifests) skips(dir disk.Path) bool {
	return disk.IsAside(dir) && !m.isNamed(dir.String()) || objects.RealID(dir) == m.exclude || isTemplateFolder(dir) || m.leavesAlone(dir)
}

// leavesAlone reports whether dir holds a bundle's manifests, and counts it if so.
func (m *Manifests) leavesAlone(dir disk.Path) bool {
	if !m.isBundleFolder(dir) {
		return false
	}
	m.bundles[objects.RealID(dir)] = true
	return true
}

func (m *Manifests) isBundleFolder(dir disk.Path) bool {
	m.folders.Lock()
	defer m.folders.Unlock()
	if m.folders.isBundle == nil {
		m.folders.isBundle = map[string]bool{}
	}
	dir = objects.Real(dir)
	id := objects.ID(dir.String())
	if _, known := m.folders.isBundle[id]; !known {
		m.folders.isBundle[id] = m.folders.HoldsManifests(dir.FS(), dir.String(), dir.Rel)
	}
	return m.folders.isBundle[id]
}

// folders has what isBundleFolder has found, by objects.ID, as each file of a folder asks.
type folders struct {
	sync.Mutex
	bundle.Recognizer
	isBundle map[string]bool
}

// isTemplateFolder reports whether dir holds what manifests are made from: the
// templates of a Helm chart, or the base of operator-sdk's CSV.
func isTemplateFolder(dir disk.Path) bool {
	id := filepath.ToSlash(objects.RealID(dir))
	return strings.HasSuffix(id, "/templates") && exists(objects.Resolve(dir, "../Chart.yaml")) || strings.HasSuffix(id, "/config/manifests/bases")
}

func exists(p disk.Path) bool {
	_, err := fs.Stat(p.FS(), p.Rel)
	return err == nil
}

// withoutStrays drops the files that a search met which neither look like
// manifests nor lie beside any, so that it does not matter whether they parse.
func withoutStrays(files []*objects.File) []*objects.File {
	used := map[string]bool{}
	for _, f := range files {
		if len(f.Objects) > 0 {
			used[folderOf(f.Path)] = true
		}
	}
	return slices.DeleteFunc(files, func(f *objects.File) bool {
		arg, dir := objects.ID(f.Arg), folderOf(f.Path)
		return len(f.Findings) > 0 && f.Stream != nil && f.Path != objects.Stdin && arg != objects.ID(f.Path) && arg != dir && !used[dir] &&
			!isKustomization(f) &&
			!strings.Contains(f.Stream.Text, "apiVersion") && !strings.Contains(f.Stream.Text, "kind")
	})
}
