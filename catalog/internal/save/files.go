package save

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/listing"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// writer gathers the edits to a catalog's files.
type writer struct {
	Options
	ctx     context.Context
	folder  *Folder
	catalog *catalog.Catalog
	files   map[string]*file
	created []disk.Change
	// concerned are the files that hold part of a package that is being saved.
	concerned map[string]bool
	findings  []finding.Finding
	err       error
}

func (w *writer) refuse(f finding.Finding) { w.findings = append(w.findings, uneditable(f)) }

// file is one that is being edited.
type file struct {
	*yamldoc.File
	old    []byte
	editor *yamldoc.Editor
	// whole, unless nil, takes the place of all that the file holds.
	whole []byte
	// end is the index of the document after which a new package goes.
	end int
	// template is the root of a basic template, whose blobs are not documents but
	// the items of its entries.
	template yamldoc.Node
	items    []yamldoc.Node
	// census is nil until a package is replaced.
	census *census
}

// bytes returns the edited file. That is nil if no blob is left in it, as opm
// rejects a file of nothing but comments.
func (f *file) bytes() ([]byte, *yamldoc.Error) {
	data, err := f.whole, (*yamldoc.Error)(nil)
	if data == nil {
		data, err = f.editor.Bytes()
	}
	if err != nil || bytes.Equal(data, f.old) {
		return f.old, err
	}
	for range yamldoc.New(f.Name, data).Roots() {
		return data, nil
	}
	return nil, nil
}

// FormatOf returns the format that a file's name stands for.
func FormatOf(name string) catalog.Format {
	if strings.EqualFold(filepath.Ext(name), ".json") {
		return catalog.JSON
	}
	return catalog.YAML
}

// blob is a document of a file that is being edited, or an entry of a template.
type blob struct {
	*file
	index int
}

func (w *writer) open(name string) *file {
	if w.files[name] == nil {
		i := slices.IndexFunc(w.catalog.Files, func(f catalog.File) bool { return f.Name == name })
		old := w.catalog.Files[i].Bytes()
		f := &file{File: yamldoc.New(name, old), old: old}
		f.editor, f.end, w.files[name] = f.Edit(), len(f.Docs)-1, f
	}
	return w.files[name]
}

// at returns the document that holds a position.
func (w *writer) at(pos finding.Position) blob {
	f := w.open(pos.File)
	if f.isTemplate() {
		return blob{f, ItemAt(f.items, pos)}
	}
	return blob{f, docAt(f.File, pos)}
}

// size is the number of the file's blobs.
func (f *file) size() int {
	if f.isTemplate() {
		return len(f.items)
	}
	return len(f.Docs)
}

func (b blob) root() yamldoc.Node {
	if b.isTemplate() {
		return b.items[b.index]
	}
	root, _ := b.doc().Parse() // it did when it was loaded
	return root
}

func (b blob) doc() *yamldoc.Doc {
	if b.isTemplate() {
		return b.template.Doc()
	}
	return b.Docs[b.index]
}

func (b blob) remove() {
	if b.isTemplate() {
		b.editor.Remove(b.root())
	} else {
		b.editor.RemoveDoc(b.doc())
	}
}

func (b blob) format() catalog.Format {
	if b.doc().JSON {
		return catalog.JSON
	}
	return catalog.YAML
}

func (b blob) mentions(word string) bool { return strings.Contains(b.doc().Text(), word) }

// alone reports whether the document is the only one in its file.
func (b blob) alone() bool {
	return !slices.ContainsFunc(b.Docs, func(d *yamldoc.Doc) bool {
		return d != b.doc() && strings.Contains(strings.ToLower(d.Text()), "schema")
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
		switch {
		case strings.TrimSpace(d.Text()) == "":
		case beside.isTemplate():
			root, _ := d.Parse() // it has just been encoded
			beside.editor.Insert(beside.entries(), at, beside.ordered(json.RawMessage(root.JSON())))
		default:
			beside.editor.InsertDoc(at, d)
		}
	}
}

// free reports whether a file can be made at path, for opm to read.
func (w *writer) free(path string) bool {
	_, err := os.Lstat(path)
	return err != nil && !w.folder.hides(path) && !slices.ContainsFunc(w.created, func(c disk.Change) bool { return c.Path == path })
}

// create adds a package: to a catalog that is one file, and else to its Home,
// after whatever else that holds.
func (w *writer) create(p *catalog.Package) {
	c, format := w.catalog, cmp.Or(w.Format, catalog.YAML)
	if w.Format == "" && len(c.Files) > 0 && !slices.ContainsFunc(c.Files, func(f catalog.File) bool { return FormatOf(f.Name) != catalog.JSON }) {
		format = catalog.JSON
	}
	path := w.folder.Home(p.Name, format)
	i := slices.IndexFunc(c.Files, func(f catalog.File) bool { return f.Name == c.Name || f.Name == path })
	refusal := finding.Finding{Position: finding.Position{File: path}, Package: p.Name}
	switch {
	case i >= 0:
		f := w.open(c.Files[i].Name)
		if f.whole != nil || strings.TrimSpace(f.Text) == "" {
			f.whole = append(f.whole, w.encode(p, format)...)
		} else {
			w.insert(blob{f, f.end}, true, p)
		}
	case !filepath.IsLocal(p.Name) || filepath.Base(p.Name) != p.Name:
		w.err = fmt.Errorf("package %q cannot be written: its name is no folder's", p.Name)
	case w.folder.hides(path):
		refusal.Message = fmt.Sprintf("package %s belongs in this file, which an %s hides from opm", p.Name, listing.IgnoreFile)
		refusal.Fix = "take the pattern out of the " + listing.IgnoreFile + ", or write to another folder"
		w.refuse(refusal)
	case !w.free(path):
		refusal.Message = fmt.Sprintf("package %s belongs in this file, which exists and is not part of the catalog", p.Name)
		refusal.Fix = "move it away"
		w.refuse(refusal)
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

// positions returns a position in each blob of the package.
func positions(p *catalog.Package) []finding.Position {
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
