package save

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/listing"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Folder is a catalog on disk, which need not exist yet. It is read through
// once, for which files hold which package, so that many packages can then be
// loaded and saved with only one in memory. It is safe for concurrent use.
type Folder struct {
	root string
	list func() *listing.Listing

	mu sync.Mutex
	// holders gives, by package, the files that hold part of it or may have come
	// to. It is nil until the folder has been read.
	holders map[string][]string
	// unreadable are the files and folders that may hold anything.
	unreadable []finding.Finding
	damages    []damage
	// strays are the files with a document that is no blob, until Stray is called.
	strays []string
	// last is what Load returned, which is good for as long as its files are.
	last *catalog.Catalog
}

// damage is a file with documents that cannot be read as blobs. It may hold part
// of the package whose folder it is in, and of any that its text names.
type damage struct {
	file string
	// text is that of the documents which look like blobs all the same.
	text string
}

// At returns the catalog in a folder or file. It reads nothing yet.
func At(root string) *Folder {
	return &Folder{root: root, list: sync.OnceValue(func() *listing.Listing {
		if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
			return &listing.Listing{}
		}
		return listing.Of(os.DirFS(root), root)
	})}
}

// Home returns the file that a package goes to if it is not in the catalog.
func (f *Folder) Home(pkg string, format catalog.Format) string {
	return filepath.Join(f.root, pkg, "catalog."+string(format))
}

// IsHome reports whether a file is the package's Home in either format.
func (f *Folder) IsHome(pkg, file string) bool {
	return file == f.Home(pkg, catalog.YAML) || file == f.Home(pkg, catalog.JSON)
}

// hides reports whether opm would pass over a file at path.
func (f *Folder) hides(path string) bool {
	rel, err := filepath.Rel(f.root, path)
	return err == nil && f.list().Hides(rel)
}

// Load returns the catalog of the files that hold or may hold part of the named
// packages, and of their Homes. The caller must not change it.
func (f *Folder) Load(ctx context.Context, packages ...string) (*catalog.Catalog, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.holders == nil {
		if err := f.index(ctx); err != nil {
			return nil, err
		}
	}
	var files []catalog.File
	for _, name := range f.filesOf(packages) {
		data, err := disk.Read(name)
		if err == nil {
			files = append(files, catalog.File{Name: name, Data: data})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	same := func(a, b catalog.File) bool { return a.Name == b.Name && bytes.Equal(a.Data, b.Data) }
	if f.last != nil && slices.EqualFunc(f.last.Files, files, same) {
		return f.last, nil
	}
	f.last = nil // so that only one is in memory
	c, err := catalog.Parse(ctx, f.root, files...)
	if err != nil {
		return nil, err
	}
	c.Problems = slices.Concat(f.unreadable, c.Problems)
	f.last = c
	return c, nil
}

func (f *Folder) filesOf(packages []string) []string {
	var names []string
	for _, pkg := range packages {
		names = append(names, f.holders[pkg]...)
		itsFolder := filepath.Join(f.root, pkg) + string(filepath.Separator)
		for _, d := range f.damages {
			if pkg != "" && (strings.HasPrefix(d.file, itsFolder) || strings.Contains(d.text, pkg)) {
				names = append(names, d.file)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// blobLike matches text that may have been meant as a blob.
var blobLike = regexp.MustCompile(`(?i)schema\W+olm\.|(^|[\n{,])\s*"?package"?\s*:`)

// index reads the folder, one file at a time.
func (f *Folder) index(ctx context.Context) error {
	if info, err := os.Stat(f.root); err == nil && !info.IsDir() {
		return &fs.PathError{Op: "list", Path: f.root, Err: errors.New("it is not a folder")}
	}
	holders, unreadable := map[string][]string{}, slices.Clone(f.list().Problems)
	var damages []damage
	var strays []string
	for _, path := range f.list().Files {
		file, err := yamldoc.Read(path)
		if err != nil {
			unreadable = append(unreadable, listing.Unreadable(path.String(), err))
			continue
		}
		heads, err := parallel.Map(ctx, file.Docs, headOf)
		if err != nil {
			return err
		}
		owners := map[string]bool{}
		if pkg := filepath.Base(filepath.Dir(file.Name)); f.IsHome(pkg, file.Name) {
			owners[pkg] = true
		}
		var damaged strings.Builder
		for i, h := range heads {
			switch text := file.Docs[i].Text(); {
			case h.schema != "":
				owners[strings.Clone(h.owner)] = true // a copy does not keep the file in memory
			case !h.empty && blobLike.MatchString(text):
				damaged.WriteString(text)
			}
		}
		for owner := range owners {
			holders[owner] = append(holders[owner], file.Name)
		}
		if slices.ContainsFunc(heads, func(h head) bool { return h.schema == "" && !h.empty }) {
			strays = append(strays, file.Name)
		}
		if damaged.Len() > 0 || disk.IsDataFile(file.Name) && slices.ContainsFunc(heads, func(h head) bool { return h.broken }) {
			damages = append(damages, damage{file.Name, damaged.String()})
		}
	}
	f.holders, f.unreadable, f.damages, f.strays = holders, unreadable, damages, strays
	return nil
}

// Stray returns a note on a file outside c for which opm rejects the whole
// catalog, if there is one. Only the first call gives any.
func (f *Folder) Stray(c *catalog.Catalog) []finding.Finding {
	f.mu.Lock()
	defer f.mu.Unlock()
	strays := f.strays
	f.strays = nil
	for _, name := range strays {
		if !slices.ContainsFunc(c.Files, func(file catalog.File) bool { return file.Name == name }) {
			return []finding.Finding{{
				Rule: "opm-unreadable", Severity: finding.Note, Position: finding.Position{File: name}, Preexisting: true,
				Message: "opm cannot load " + f.root + " as a catalog while this file is in it",
				Fix:     "mend the file, move it away, or list it in " + listing.IgnoreFile,
			}}
		}
	}
	return nil
}

// expect notes that a file may come to hold the packages.
func (f *Folder) expect(file string, packages []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, pkg := range packages {
		if f.holders != nil && !slices.Contains(f.holders[pkg], file) {
			f.holders[pkg] = append(f.holders[pkg], file)
		}
	}
}

// head is what a document says that it is.
type head struct {
	// schema is empty for a document that is no blob.
	schema string
	// owner is the package that the blob is or names.
	owner         string
	empty, broken bool
}

func headOf(d *yamldoc.Doc) (h head) {
	d.Borrow(func(root yamldoc.Node, err *yamldoc.Error) {
		h.broken, h.empty = err != nil, err == nil && !root.Exists()
		h.schema, h.owner = root.FieldFold("schema").Value.Text(), root.FieldFold("package").Value.Text()
		if h.schema == declcfg.SchemaPackage {
			h.owner = root.FieldFold("name").Value.Text()
		}
	})
	return h
}

// isOLMs reports whether OLM knows a schema.
func isOLMs(schema string) bool {
	return slices.Contains([]string{declcfg.SchemaPackage, declcfg.SchemaChannel, declcfg.SchemaBundle, declcfg.SchemaDeprecation}, schema)
}
