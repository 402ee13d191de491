package bundle

import (
	"context"
	"fmt"
	"io/fs"
	"os"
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
// fails when read. Hidden folders, test fixtures and vendored code are passed
// over. It is an error if a path is not a folder.
func Find(ctx context.Context, paths ...string) ([]*Source, error) {
	var all []*Source
	seen := map[string]bool{}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("no bundles at %q: %w", path, disk.Cause(err))
		} else if !info.IsDir() {
			return nil, fmt.Errorf("no bundles at %q: it is a file, not a folder", path)
		}
		found, err := FindFS(ctx, os.DirFS(path), path)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			found = oldStyleBundle(path)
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
		f := &folder{Path: dir, members: members, err: err, parent: parents[dir.Rel]}
		folders = append(folders, f)
		if f.standard = f.has(manifestsDir) && f.has(metadataDir); f.standard && f.parent != nil && f.Base() != sdkBundleDir {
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
	return slices.DeleteFunc(sources, func(s *Source) bool { return s == nil }), nil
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
	_, named := graph.VersionInName(f.Base())
	return named || f.Base() == sdkBundleDir || f.parent == nil || f.parent.holdsBundles || f.parent.packageFile != nil
}

// versioned reports whether child is named as the folder of a release is, in a
// folder of releases. Then it is one, whatever is missing from it.
func (f *folder) versioned(child *folder) bool {
	_, named := graph.VersionInName(child.Base())
	return named && len(child.members) > 0 && (f.holdsBundles || f.packageFile != nil)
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
