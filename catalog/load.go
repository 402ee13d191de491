package catalog

import (
	"context"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/internal/listing"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const ignoreFile = listing.IgnoreFile

// Load reads the catalog in a directory or a single file. Faults in its
// content are reported in the Catalog; an error means that there is nothing to
// read at path, or that ctx is done.
func Load(ctx context.Context, path string) (*Catalog, error) { return Loader{}.Load(ctx, path) }

// Read is Load for a stream, which messages call name.
func Read(ctx context.Context, r io.Reader, name string) (*Catalog, error) {
	data, err := disk.ReadStream(r, name)
	if err != nil {
		return nil, err
	}
	return Parse(ctx, name, File{Name: name, Data: data})
}

// LoadFS is Load for a tree, which messages call name. Like opm it reads every
// file, whatever its name, that no .indexignore excludes.
func LoadFS(ctx context.Context, fsys fs.FS, name string) (*Catalog, error) {
	return Loader{}.LoadFS(ctx, fsys, name)
}

// Parse is Load for files that are already in memory. It keeps their data.
func Parse(ctx context.Context, name string, files ...File) (*Catalog, error) {
	return Loader{}.Parse(ctx, name, files...)
}

// Loader loads catalogs with options.
type Loader struct {
	// Defer leaves the values of olm.bundle.object and olm.csv.metadata, which are most
	// of a catalog, in the text of their files, and compresses that text if there is much
	// of it. That saves time and most of the memory. The values are still checked, but must
	// then be read with Property.JSON, and the files with File.Bytes.
	Defer bool
}

// namedPath is a file to load, with the name that messages give it.
type namedPath struct {
	name string
	path disk.Path
}

// loadedFile is a file with what its documents say.
type loadedFile struct {
	File
	blobs    []*blob
	refusals []finding.Finding
}

// Load is the function of that name, with options.
func (l Loader) Load(ctx context.Context, path string) (*Catalog, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return l.LoadFS(ctx, os.DirFS(path), path)
	}
	if l.Defer {
		loaded, left, err := l.loadInPieces(ctx, []namedPath{{path, disk.File(path)}}, usualSizes)
		if err != nil {
			return nil, err
		}
		if len(left) == 0 {
			return newCatalog(path, loaded), nil
		}
	}
	data, err := disk.Read(path)
	if err != nil {
		return nil, err
	}
	return l.Parse(ctx, path, File{Name: path, Data: data})
}

// LoadFS is the function of that name, with options.
func (l Loader) LoadFS(ctx context.Context, fsys fs.FS, name string) (*Catalog, error) {
	return l.loadFS(ctx, fsys, name, usualSizes)
}

func (l Loader) loadFS(ctx context.Context, fsys fs.FS, name string, s sizes) (_ *Catalog, err error) {
	if _, err := fs.ReadDir(fsys, "."); err != nil {
		return nil, &fs.PathError{Op: "list", Path: name, Err: disk.Cause(err)}
	}
	listed := listing.Of(fsys, name)
	var remarks []finding.Finding
	for _, link := range listed.Links {
		remarks = append(remarks, refusal(finding.Position{File: link.String()},
			"opm cannot follow a symlink to a folder", "copy the folder here, or list the link in "+ignoreFile))
	}
	paths := make([]namedPath, len(listed.Files))
	for i, p := range listed.Files {
		paths[i] = namedPath{p.String(), p}
	}
	var inPieces []loadedFile
	if l.Defer {
		if inPieces, paths, err = l.loadInPieces(ctx, paths, s); err != nil {
			return nil, err
		}
	}
	files, unreadable, err := readWhole(ctx, paths)
	if err != nil {
		return nil, err
	}
	whole, err := l.parseWhole(ctx, files)
	if err != nil {
		return nil, err
	}
	c := newCatalog(name, append(inPieces, whole...))
	c.Problems, c.Remarks = slices.Concat(listed.Problems, unreadable, c.Problems), append(remarks, c.Remarks...)
	return c, nil
}

// Parse is the function of that name, with options.
func (l Loader) Parse(ctx context.Context, name string, files ...File) (*Catalog, error) {
	loaded, err := l.parseWhole(ctx, files)
	if err != nil {
		return nil, err
	}
	return newCatalog(name, loaded), nil
}

func readWhole(ctx context.Context, paths []namedPath) (files []File, unreadable []finding.Finding, err error) {
	type result struct {
		File
		err error
	}
	results, err := parallel.Map(ctx, paths, func(p namedPath) result {
		data, err := p.path.Read()
		return result{File{Name: p.name, Data: data}, err}
	})
	for _, r := range results {
		if r.err != nil {
			unreadable = append(unreadable, listing.Unreadable(r.Name, r.err))
		} else {
			files = append(files, r.File)
		}
	}
	return files, unreadable, err
}

func (l Loader) parseWhole(ctx context.Context, files []File) ([]loadedFile, error) {
	loaded := make([]loadedFile, len(files))
	for i, f := range files {
		loaded[i].File = File{Name: f.Name, Data: f.Bytes()}
	}
	streams, err := parallel.Map(ctx, loaded, func(f loadedFile) *yamldoc.File { return yamldoc.Guess(f.Name, f.Data) })
	if err != nil {
		return nil, err
	}
	var docs []*yamldoc.Doc
	for _, s := range streams {
		docs = append(docs, s.Docs...)
	}
	rest, err := parallel.Map(ctx, docs, l.readBlob)
	if err != nil {
		return nil, err
	}
	for i, s := range streams {
		f := &loaded[i]
		f.blobs, rest = rest[:len(s.Docs)], rest[len(s.Docs):]
		if s.Guessed && slices.ContainsFunc(f.blobs, func(b *blob) bool { return b.unparsed }) {
			s = yamldoc.New(f.Name, f.Data)
			if f.blobs, err = parallel.Map(ctx, s.Docs, l.readBlob); err != nil {
				return nil, err
			}
		}
		f.refusals = opmRefusals(s, f.blobs)
	}
	return loaded, nil
}

func newCatalog(name string, files []loadedFile) *Catalog {
	slices.SortStableFunc(files, func(a, b loadedFile) int { return strings.Compare(a.Name, b.Name) })
	c := &Catalog{Name: name}
	var blobs []*blob
	for _, f := range files {
		c.Files, c.Remarks, blobs = append(c.Files, f.File), append(c.Remarks, f.refusals...), append(blobs, f.blobs...)
	}
	c.assemble(blobs)
	return c
}
