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
func Load(ctx context.Context, path string) (*Catalog, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return LoadFS(ctx, os.DirFS(path), path)
	}
	data, err := disk.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(ctx, path, File{Name: path, Data: data})
}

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
	// of a catalog, in the text of their files. That saves time and half of the memory.
	// They are still checked, but must then be read with Property.JSON.
	Defer bool
}

// LoadFS is the function of that name, with options.
func (l Loader) LoadFS(ctx context.Context, fsys fs.FS, name string) (*Catalog, error) {
	if _, err := fs.ReadDir(fsys, "."); err != nil {
		return nil, &fs.PathError{Op: "list", Path: name, Err: disk.Cause(err)}
	}
	listed := listing.Of(fsys, name)
	problems := listed.Problems
	var remarks []finding.Finding
	for _, link := range listed.Links {
		remarks = append(remarks, refusal(finding.Position{File: link.String()},
			"opm cannot follow a symlink to a folder", "copy the folder here, or list the link in "+ignoreFile))
	}
	type result struct {
		File
		err error
	}
	results, err := parallel.Map(ctx, listed.Files, func(p disk.Path) result {
		data, err := p.Read()
		return result{File{p.String(), data}, err}
	})
	if err != nil {
		return nil, err
	}
	var files []File
	for _, r := range results {
		if r.err != nil {
			problems = append(problems, listing.Unreadable(r.Name, r.err))
		} else {
			files = append(files, r.File)
		}
	}
	c, err := l.Parse(ctx, name, files...)
	if err != nil {
		return nil, err
	}
	c.Problems, c.Remarks = append(problems, c.Problems...), append(remarks, c.Remarks...)
	return c, nil
}

// Parse is the function of that name, with options.
func (l Loader) Parse(ctx context.Context, name string, files ...File) (*Catalog, error) {
	c := &Catalog{Name: name, Files: slices.Clone(files)}
	slices.SortFunc(c.Files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	streams, err := parallel.Map(ctx, c.Files, func(f File) *yamldoc.File { return yamldoc.Guess(f.Name, f.Data) })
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
	blobs := make([]*blob, 0, len(rest))
	for i, s := range streams {
		own := rest[:len(s.Docs)]
		rest = rest[len(own):]
		if s.Guessed && slices.ContainsFunc(own, func(b *blob) bool { return b.unparsed }) {
			s = yamldoc.New(s.Name, c.Files[i].Data)
			if own, err = parallel.Map(ctx, s.Docs, l.readBlob); err != nil {
				return nil, err
			}
		}
		c.Remarks, blobs = append(c.Remarks, opmRefusals(s, own)...), append(blobs, own...)
	}
	c.assemble(blobs)
	return c, nil
}
