package disk

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

// Path is a file or folder in a tree, which may be on disk or in memory.
type Path struct {
	fsys fs.FS
	root string
	// Rel is the slash-separated path below the tree's root, "." for the root.
	Rel string
}

// Dir returns the root of the tree at dir on disk.
func Dir(dir string) Path { return Tree(os.DirFS(dir), dir) }

// File returns the file at a path on disk.
func File(path string) Path {
	dir, name := filepath.Split(path) // cleaning would change what a .. after a symlink means
	return Dir(cmp.Or(dir, ".")).Join(name)
}

// Tree returns the root of fsys, which messages call name.
func Tree(fsys fs.FS, name string) Path { return Path{fsys: fsys, root: name, Rel: "."} }

// Join returns the path of name inside p.
func (p Path) Join(name string) Path {
	p.Rel = path.Join(p.Rel, name)
	return p
}

// Base returns the last element of p.
func (p Path) Base() string { return path.Base(p.Rel) }

// revision matches the part of git:REV:PATH before the path.
var revision = regexp.MustCompile(`^git:(\{[^}]*\}|[^:])*:`)

// String returns p as messages show it. For a tree on disk that is its path.
func (p Path) String() string { return p.shown(p.Rel) }

// shown returns the name of what is at rel, counted from the root.
func (p Path) shown(rel string) string {
	switch {
	case strings.HasPrefix(p.root, "git:"):
		label := revision.FindString(p.root)
		return label + path.Join(p.root[len(label):], rel)
	case !strings.Contains(p.root, "://"):
		return filepath.Join(p.root, filepath.FromSlash(rel))
	case rel == ".":
		return p.root
	}
	return p.root + "/" + rel
}

// OnDisk reports whether String is a path that the operating system knows.
func (p Path) OnDisk() bool { return p.fsys == os.DirFS(p.root) }

// FS returns the tree that p is in.
func (p Path) FS() fs.FS { return p.fsys }

// Parent returns the folder that holds p, which may be above the root. Where a
// tree has nothing above its root, nothing can be read in that folder.
func (p Path) Parent() Path {
	if p.Rel != "." {
		p.Rel = path.Dir(p.Rel)
		return p
	}
	if p.OnDisk() {
		return Dir(p.shown(".."))
	}
	if tree, ok := p.fsys.(memfs.FS); ok && tree.HasParent() {
		return Tree(tree.In(".."), p.shown(".."))
	}
	return Tree(embed.FS{}, p.shown(".."))
}

// IsFolder reports whether p is a folder, or a link to one.
func (p Path) IsFolder() bool {
	info, err := fs.Stat(p.fsys, p.Rel)
	return err == nil && info.IsDir()
}

// Size returns that of the file at p, which says nothing of a pipe or a device.
func (p Path) Size() (int64, error) {
	info, err := fs.Stat(p.fsys, p.Rel)
	if err != nil {
		return 0, pathError("read", p.String(), err)
	}
	return info.Size(), nil
}

// Open opens the regular file at p.
func (p Path) Open() (fs.File, error) {
	info, err := fs.Stat(p.fsys, p.Rel)
	if err == nil && !info.Mode().IsRegular() {
		err = ErrIrregular
	}
	if err != nil {
		return nil, pathError("read", p.String(), err)
	}
	var f fs.File
	if p.OnDisk() {
		f, err = openToReread(p.root + "/" + p.Rel)
	} else {
		f, err = p.fsys.Open(p.Rel)
	}
	if err != nil {
		return nil, pathError("read", p.String(), err)
	}
	return f, nil
}

// Read returns the content of the regular file at p.
func (p Path) Read() ([]byte, error) {
	f, err := p.Open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readFile(f, p.String())
}

// Entry is a member of a folder. A symlink stands for its target; a broken
// one is a file that cannot be read.
type Entry struct {
	Path
	IsDir  bool
	IsLink bool
}

// Hidden reports whether the entry's name begins with a dot.
func (e Entry) Hidden() bool { return strings.HasPrefix(e.Base(), ".") }

// List returns the members of the folder p by name, leaving out what an
// unfinished Apply is staging.
func (p Path) List() ([]Entry, error) {
	members, err := fs.ReadDir(p.fsys, p.Rel)
	if err != nil {
		return nil, pathError("list", p.String(), err)
	}
	entries := make([]Entry, 0, len(members))
	for _, m := range members {
		if strings.HasPrefix(m.Name(), stagePrefix) {
			continue
		}
		e := Entry{Path: p.Join(m.Name()), IsDir: m.IsDir(), IsLink: m.Type()&fs.ModeSymlink != 0}
		if e.IsLink {
			info, err := fs.Stat(p.fsys, e.Rel)
			e.IsDir = err == nil && info.IsDir()
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Walk calls visit with the members of p, or the error of listing them, and
// goes on into the folders that visit returns. Symlinked folders are followed
// after all others, and only to folders not yet seen, so each is visited once
// and under its own name where it has one.
func (p Path) Walk(visit func(dir Path, members []Entry, err error) (into []Entry)) {
	var seen []fs.FileInfo
	var links []Path
	var walk func(dir Path, linked bool)
	walk = func(dir Path, linked bool) {
		if info, err := fs.Stat(dir.fsys, dir.Rel); err == nil {
			if linked && slices.ContainsFunc(seen, func(s fs.FileInfo) bool { return sameFolder(s, info) }) {
				return
			}
			seen = append(seen, info)
		}
		members, err := dir.List()
		for _, e := range visit(dir, members, err) {
			switch {
			case !e.IsDir:
			case e.IsLink:
				links = append(links, e.Path)
			default:
				walk(e.Path, linked)
			}
		}
	}
	walk(p, false)
	for i := 0; i < len(links); i++ { //nolint:intrange // walking appends to links
		// Not every tree can say that two paths are one folder.
		if strings.Count(links[i].Rel, "/") < maxLinkDepth {
			walk(links[i], true)
		} else {
			visit(links[i], nil, pathError("list", links[i].String(), errLinkTooDeep))
		}
	}
}

const maxLinkDepth = 32

var errLinkTooDeep = fmt.Errorf("it is a link to a folder more than %d levels down, which is not followed", maxLinkDepth)

// sameFolder also knows the folders of a tree in memory that gives each its
// own pointer as FileInfo.Sys.
func sameFolder(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) || reflect.ValueOf(a.Sys()).Kind() == reflect.Pointer && a.Sys() == b.Sys()
}
