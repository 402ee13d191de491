// Package save turns a change to a catalog in memory into the smallest change
// to its files.
package save

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Changes returns what must happen to the files of c, loaded from disk, for it
// to hold the given packages in place of those of their names. Only the values
// that differ are touched. Findings say why a file cannot be edited.
func Changes(ctx context.Context, c *catalog.Catalog, packages ...*catalog.Package) ([]disk.Change, []finding.Finding, error) {
	w := &writer{ctx: ctx, catalog: c, files: map[string]*file{}}
	for _, p := range packages {
		if was := c.Package(p.Name); was != nil {
			w.rewrite(was, p)
		} else {
			w.create(p)
		}
	}
	if w.err != nil {
		return nil, nil, w.err
	}
	var changes []disk.Change
	var findings []finding.Finding
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		f := w.files[name]
		data, err := f.editor.Bytes()
		if err != nil {
			findings = append(findings, err.Finding())
			continue
		}
		if len(bytes.TrimSpace(data)) == 0 {
			data = nil
		}
		if change := (disk.Change{Path: name, Old: f.old, New: data}); !change.Empty() {
			changes = append(changes, change)
		}
	}
	return append(changes, w.created...), findings, nil
}

// writer gathers the edits to a catalog's files.
type writer struct {
	ctx     context.Context
	catalog *catalog.Catalog
	files   map[string]*file
	created []disk.Change
	err     error
}

type file struct {
	*yamldoc.File
	old    []byte
	editor *yamldoc.Editor
}

// blob is a document of a file that is being edited.
type blob struct {
	*file
	index int
}

func (w *writer) open(name string) *file {
	if w.files[name] == nil {
		i := slices.IndexFunc(w.catalog.Files, func(f catalog.File) bool { return f.Name == name })
		f := &file{File: yamldoc.New(name, w.catalog.Files[i].Data), old: w.catalog.Files[i].Data}
		f.editor, w.files[name] = f.Edit(), f
	}
	return w.files[name]
}

// at returns the document that holds a position.
func (w *writer) at(pos finding.Position) blob {
	f := w.open(pos.File)
	i, _ := slices.BinarySearchFunc(f.Docs, pos, func(d *yamldoc.Doc, pos finding.Position) int {
		start := d.Pos()
		return cmp.Or(cmp.Compare(start.Line, pos.Line), cmp.Compare(start.Column, pos.Column), -1)
	})
	return blob{f, max(i-1, 0)}
}

func (b blob) root() yamldoc.Node {
	root, _ := b.Docs[b.index].Parse() // it did when it was loaded
	return root
}

func (b blob) remove() { b.editor.RemoveDoc(b.Docs[b.index]) }

func (b blob) format() catalog.Format {
	if b.Docs[b.index].JSON {
		return catalog.JSON
	}
	return catalog.YAML
}

func (b blob) mentions(word string) bool { return strings.Contains(b.Docs[b.index].Text(), word) }

// alone reports whether the document is the only one in its file.
func (b blob) alone() bool {
	return !slices.ContainsFunc(b.Docs, func(d *yamldoc.Doc) bool {
		return d != b.Docs[b.index] && strings.Contains(strings.ToLower(d.Text()), "schema")
	})
}

func (w *writer) encode(p *catalog.Package, format catalog.Format) []byte {
	text, err := p.Encode(w.ctx, format)
	w.err = cmp.Or(w.err, err)
	return text
}

// insert writes the blobs of part before or after a document.
func (w *writer) insert(beside blob, after bool, part *catalog.Package) {
	at := beside.index
	if after {
		at++
	}
	for _, d := range yamldoc.New("", w.encode(part, beside.format())).Docs {
		if strings.TrimSpace(d.Text()) != "" {
			beside.editor.InsertDoc(at, d)
		}
	}
}

// free reports whether a file can be made at path.
func (w *writer) free(path string) bool {
	_, err := os.Lstat(path)
	return err != nil && !slices.ContainsFunc(w.created, func(c disk.Change) bool { return c.Path == path })
}

// create adds a package: to the end of a catalog that is one file, and else in
// a folder of its own, in the format of the others.
func (w *writer) create(p *catalog.Package) {
	c, format := w.catalog, catalog.YAML
	if len(c.Files) > 0 && !slices.ContainsFunc(c.Files, func(f catalog.File) bool { return !strings.EqualFold(filepath.Ext(f.Name), ".json") }) {
		format = catalog.JSON
	}
	path := filepath.Join(c.Name, p.Name, "catalog."+string(format))
	i := slices.IndexFunc(c.Files, func(f catalog.File) bool { return f.Name == c.Name || f.Name == path })
	switch {
	case i >= 0 && len(w.open(c.Files[i].Name).Docs) > 0:
		f := w.open(c.Files[i].Name)
		w.insert(blob{f, len(f.Docs) - 1}, true, p)
	case i >= 0:
		f := w.open(c.Files[i].Name)
		for _, d := range yamldoc.New("", w.encode(p, format)).Docs {
			f.editor.InsertDoc(0, d)
		}
	case !filepath.IsLocal(p.Name) || filepath.Base(p.Name) != p.Name:
		w.err = fmt.Errorf("package %q cannot be written: its name is no folder's", p.Name)
	case !w.free(path):
		w.err = fmt.Errorf("package %s cannot be written: %s exists, and is not part of the catalog", p.Name, path)
	default:
		w.created = append(w.created, disk.Change{Path: path, New: w.encode(p, format)})
	}
}

// named is a channel or bundle that a file has, with the word by which a file
// of its own would be named.
type named struct {
	name, short string
	pos         finding.Position
}

// place writes a new channel or bundle among others of its kind: in a file of
// its own if each of them has one, in order of name if they are, else last.
func (w *writer) place(it named, others []named, first finding.Position, part *catalog.Package) {
	if len(others) == 0 {
		w.insert(w.at(first), true, part)
		return
	}
	i, after := len(others)-1, true
	if slices.IsSortedFunc(others, func(a, b named) int { return cmp.Compare(a.name, b.name) }) {
		i, _ = slices.BinarySearchFunc(others, it.name, func(n named, name string) int { return cmp.Compare(n.name, name) })
		i, after = max(i-1, 0), i > 0
	}
	neighbour, beside := others[i], w.at(others[i].pos)
	dir, base := filepath.Split(beside.Name)
	for _, pair := range [][2]string{{neighbour.name, it.name}, {neighbour.short, it.short}} {
		own := strings.Replace(base, pair[0], pair[1], 1)
		if pair[0] != "" && own != base && filepath.Base(own) == own && beside.alone() && beside.Name != w.catalog.Name && w.free(dir+own) {
			w.created = append(w.created, disk.Change{Path: dir + own, New: w.encode(part, beside.format())})
			return
		}
	}
	w.insert(beside, after, part)
}

// Positions returns a position in each blob of the package.
func Positions(p *catalog.Package) []finding.Position {
	var all []finding.Position
	if !p.Undeclared {
		all = append(all, p.Pos)
	}
	for _, c := range p.Channels {
		all = append(all, c.Pos)
	}
	for _, b := range p.Bundles {
		all = append(all, b.Pos)
	}
	for _, o := range p.Others {
		all = append(all, o.Pos)
	}
	if len(p.Deprecations) > 0 {
		all = append(all, p.Deprecations[0].Pos)
	}
	return all
}
