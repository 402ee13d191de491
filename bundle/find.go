package bundle

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Source is a bundle that has been found, of which only the metadata has been
// read. That lets a large repository be read a package at a time.
type Source struct {
	// Dir is the bundle's folder as messages show it.
	Dir string
	// Package is empty if the metadata does not say.
	Package string
	// Image is set for a bundle that was pulled from one.
	Image string

	folder disk.Path
	// manifests is the folder that holds them, unless the layout is broken.
	manifests *disk.Path
	metadata  metadata
}

// Find returns the bundles at or below the given folders, each once, sorted by
// Dir. A folder that looks like a bundle but is none is returned too, and
// fails when read. Hidden folders, test fixtures, vendored code and a copy left
// inside a bundle's own folder are passed over. It is an error if a path is not a folder.
func Find(ctx context.Context, paths ...string) ([]*Source, error) {
	var all []*Source
	seen := map[string]bool{}
	for _, dir := range paths {
		if info, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("no bundles at %q: %w", dir, disk.Cause(err))
		} else if !info.IsDir() {
			return nil, fmt.Errorf("no bundles at %q: it is a file, not a folder", dir)
		}
		found, err := FindFS(ctx, os.DirFS(dir), dir)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			if key := disk.RealPath(s.Dir); !seen[key] {
				seen[key], all = true, append(all, s)
			}
		}
	}
	slices.SortFunc(all, func(a, b *Source) int { return strings.Compare(a.Dir, b.Dir) })
	return all, nil
}

// FindFS is Find for one tree, which messages call name.
func FindFS(ctx context.Context, fsys fs.FS, name string) ([]*Source, error) {
	var folders []*folder
	parents := map[string]*folder{}
	disk.Tree(fsys, name).Walk(func(dir disk.Path, members []disk.Entry, err error) (into []disk.Entry) {
		f := newFolder(dir, members, err)
		f.parent, folders = parents[dir.Rel], append(folders, f)
		if f.standard && f.parent != nil && f.Base() != sdkBundleDir {
			f.parent.holdsBundles = true
		}
		for _, e := range members {
			if e.IsDir && !e.Hidden() && !disk.IsAside(e.Path) && ctx.Err() == nil && (!f.standard || e.Base() != manifestsDir && e.Base() != metadataDir) {
				into, parents[e.Rel] = append(into, e), f
			}
		}
		return into
	})
	if _, err := parallel.Map(ctx, folders, (*folder).findPackageFile); err != nil {
		return nil, err
	}
	sources, err := parallel.Map(ctx, folders, (*folder).source)
	if err != nil {
		return nil, err
	}
	var found []*Source
	for i, f := range folders {
		f.bundle = sources[i]
		if f.bundle != nil && !f.isStrayCopy() {
			found = append(found, f.bundle)
		}
	}
	if len(found) == 0 {
		return oldStyleBundle(disk.Tree(fsys, name)), nil
	}
	return found, nil
}

// A Recognizer tells the folders of bundles from others. It keeps what it learns about
// the folder above each, which many may share. The zero Recognizer is ready.
type Recognizer struct{ hasPackageFile map[string]bool }

// HoldsManifests reports whether dir, in the tree that messages call name, holds
// the manifests of a bundle. Unlike FindFS it does not guess: the bundle's
// metadata or package file must be there. A stray copy of a bundle counts.
func (r *Recognizer) HoldsManifests(fsys fs.FS, name, dir string) bool {
	f := listFolder(disk.Tree(fsys, name).Join(dir))
	parent := f.Parent()
	if parent.Join(metadataDir).IsFolder() {
		m := readMetadata(parent.Join(metadataDir))
		_, err := fs.Stat(parent.FS(), path.Join(parent.Rel, metadataDir, "annotations.yaml"))
		declared := path.Clean(m.annotations[annotationManifests])
		if (m.ofBundle || err == nil) && (disk.SameFolder(f.Path, parent.Join(manifestsDir)) || disk.SameFolder(f.Path, parent.Join(declared))) {
			return true
		}
	}
	if r.hasPackageFile == nil {
		r.hasPackageFile = map[string]bool{}
	}
	if _, known := r.hasPackageFile[parent.String()]; !known {
		r.hasPackageFile[parent.String()] = listFolder(parent).findPackageFile() != nil
	}
	// The oldest layout has the package file beside the CSVs.
	return (r.hasPackageFile[parent.String()] || readPackageFile(f.members) != nil) && holdsLoneCSV(f.Path)
}

const (
	manifestsDir = "manifests"
	metadataDir  = "metadata"
	// sdkBundleDir is where operator-sdk puts a project's one bundle. The
	// folders beside it are the project's sources, not other releases.
	sdkBundleDir = "bundle"
)

// folder is a candidate for being a bundle.
type folder struct {
	disk.Path
	members []disk.Entry
	err     error
	parent  *folder
	// standard is true if it has both folders of a bundle, and holdsBundles
	// if one of its folders has.
	standard, holdsBundles bool
	packageFile            *packageFile
	// bundle is what the folder was found to be, if anything.
	bundle *Source
}

func newFolder(dir disk.Path, members []disk.Entry, err error) *folder {
	f := &folder{Path: dir, members: members, err: err}
	f.standard = f.has(manifestsDir) && f.has(metadataDir)
	return f
}

func listFolder(dir disk.Path) *folder {
	members, err := dir.List()
	return newFolder(dir, members, err)
}

// isStrayCopy reports whether the folder's bundle lies inside another of its
// package, as 1.0.0/bundle does. A project that keeps its earlier releases inside
// its current one, as in bundle/0.9.0, has no stray copies.
func (f *folder) isStrayCopy() bool {
	for outer := f.parent; outer != nil; outer = outer.parent {
		if outer.bundle == nil || outer.bundle.Package == "" {
			continue
		}
		samePackage := f.bundle.Package == "" || f.bundle.Package == outer.bundle.Package
		if samePackage && (outer.namedAsRelease() || !f.namedAsRelease()) {
			return true
		}
	}
	return false
}

func (f *folder) namedAsRelease() bool {
	_, named := graph.VersionInName(filepath.Base(f.String()))
	return named
}

func (f *folder) has(dir string) bool {
	return slices.ContainsFunc(f.members, func(e disk.Entry) bool { return e.IsDir && e.Base() == dir })
}

// source returns nil for a folder that does not look like a bundle.
func (f *folder) source() *Source {
	s, manifests := &Source{Dir: f.String(), folder: f.Path}, f.Join(manifestsDir)
	broken := func(message, fix string) *Source {
		s.metadata.invalid(at(f.Path), message, fix)
		return s
	}
	switch {
	case f.err != nil:
		s.metadata.findings = append(s.metadata.findings, yamldoc.Unreadable(s.Dir, f.err))
		return s
	case f.has(metadataDir):
		s.metadata = readMetadata(f.Join(metadataDir))
		s.Package = s.metadata.pkg
		if !s.metadata.ofBundle && !holdsLoneCSV(manifests) && (!f.standard || f.parent == nil || !f.parent.versioned(f)) {
			return nil
		}
		if !f.standard {
			return broken("this bundle has no manifests folder", "put its ClusterServiceVersion and CRDs in manifests/")
		}
		s.manifests = &manifests
		return s
	case f.has(manifestsDir) && f.placedAsBundle() && holdsLoneCSV(manifests):
		s.manifests = &manifests
		return broken("this bundle has no metadata folder", "add metadata/annotations.yaml with its package and channels")
	case f.parent == nil || f.Base() == manifestsDir && f.parent.packageFile == nil:
	case f.parent.packageFile != nil && (holdsLoneCSV(f.Path) || f.parent.versioned(f)):
		return f.parent.packageFile.source(f.Path)
	case f.parent.holdsBundles && holdsLoneCSV(f.Path):
		s.manifests = &f.Path
		return broken("this folder holds a ClusterServiceVersion but is not laid out like the bundles beside it",
			"move its files into manifests/ and add metadata/annotations.yaml")
	}
	return nil
}

// placedAsBundle reports whether the folder's name or place suggests a bundle,
// which tells one that lost its metadata from an example in the docs.
func (f *folder) placedAsBundle() bool {
	return f.namedAsRelease() || f.Base() == sdkBundleDir || f.parent == nil || f.parent.holdsBundles || f.parent.packageFile != nil
}

// versioned reports whether child is named as the folder of a release is, in a
// folder of releases. Then it is one, whatever is missing from it.
func (f *folder) versioned(child *folder) bool {
	return child.namedAsRelease() && len(child.members) > 0 && (f.holdsBundles || f.packageFile != nil)
}

// holdsLoneCSV reports whether dir has a ClusterServiceVersion and no
// Subscription, which would make it a set of bootstrap manifests. It goes by
// the text, as a CSV that does not parse counts too.
func holdsLoneCSV(dir disk.Path) bool {
	members, _ := dir.List() // what cannot be listed shows no CSV
	found := false
	for _, e := range members {
		if e.IsDir || e.Hidden() || !disk.IsDataFile(e.Base()) {
			continue
		}
		f, err := yamldoc.Read(e.Path)
		if err != nil {
			continue
		}
		if declaresKind(f.Text, "Subscription") || strings.HasPrefix(e.Base(), "kustomization.") {
			return false
		}
		found = found || declaresKind(f.Text, kindCSV)
	}
	return found
}

// declaresKind reports whether text has a line, or in JSON a key, that gives
// an object the kind.
func declaresKind(text, kind string) bool {
	for rest := text; ; {
		before, after, found := strings.Cut(rest, kind)
		if !found {
			return false
		}
		key := strings.TrimRight(before, ` "'`)
		if key == "kind:" || strings.HasSuffix(key, "\nkind:") || strings.HasSuffix(key, `"kind":`) && strings.HasPrefix(strings.TrimSpace(text), "{") {
			return true
		}
		rest = after
	}
}
