package save

import (
	"context"
	"errors"
	"io/fs"
	"maps"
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
	// shared gives the size of each file that holds parts of several packages.
	shared map[string]int
	// last is what Load returned, which is good for as long as its files are as in stamps.
	last   *catalog.Catalog
	stamps map[string]fs.FileInfo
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
	if err := f.index(ctx); err != nil {
		return nil, err
	}
	stamps := map[string]fs.FileInfo{}
	for _, name := range f.filesOf(packages) {
		if info, err := os.Stat(name); err == nil {
			stamps[name] = info
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if len(stamps) == 0 { // a new package, for which the last need not go
		return &catalog.Catalog{Name: f.root, Problems: slices.Clone(f.unreadable)}, nil
	}
	if maps.EqualFunc(f.stamps, stamps, sameStamp) {
		return f.last, nil
	}
	f.last, f.stamps = nil, nil // so that only one is in memory
	var files []catalog.File
	for name := range stamps {
		data, err := disk.Read(name)
		if err != nil {
			return nil, err
		}
		files = append(files, catalog.File{Name: name, Data: data})
	}
	c, err := catalog.Parse(ctx, f.root, files...)
	if err != nil {
		return nil, err
	}
	c.Problems = slices.Concat(f.unreadable, c.Problems)
	f.last, f.stamps = c, stamps
	return c, nil
}

// sameStamp spares reading a large file again for each of its packages. Should it miss a
// change, the write is refused, as that compares the content.
func sameStamp(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Shared returns the size of the files that hold part of the package and of others too.
func (f *Folder) Shared(ctx context.Context, pkg string) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.index(ctx)
	size := 0
	for _, name := range f.holders[pkg] {
		size += f.shared[name]
	}
	return size, err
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

// index reads the folder, one file at a time, unless it has done so.
func (f *Folder) index(ctx context.Context) error {
	if f.holders != nil {
		return nil
	}
	f.shared = map[string]int{}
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
		if len(owners) > 1 {
			f.shared[file.Name] = len(file.Text)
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

// expect notes that the changed files may come to hold what they do in after.
func (f *Folder) expect(after *catalog.Catalog, changed map[string]bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	holds := func(pkg, file string) {
		if f.holders != nil && changed[file] && !slices.Contains(f.holders[pkg], file) {
			pkg = strings.Clone(pkg) // a copy does not keep the file in memory
			f.holders[pkg] = append(f.holders[pkg], file)
		}
	}
	for _, p := range after.Packages {
		for _, pos := range positions(p) {
			holds(p.Name, pos.File)
		}
	}
	for _, b := range after.Others {
		holds(b.Package, b.Pos.File)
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
