// Package memfs is a read-only file tree in memory, for content that comes from
// a git revision or an image. It never touches the disk, so no name or link in
// it can lead anywhere else.
package memfs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// Node is a file, a folder or a symlink.
type Node struct {
	mode fs.FileMode
	// data gives a file's content or a link's target.
	data    func() ([]byte, error)
	members func() (map[string]*Node, error)
}

// File returns a file. Like the other constructors, it calls its argument at
// most once, when first needed.
func File(content func() ([]byte, error)) *Node { return &Node{data: sync.OnceValues(content)} }

// Link returns a symlink.
func Link(target func() ([]byte, error)) *Node {
	return &Node{mode: fs.ModeSymlink, data: sync.OnceValues(target)}
}

// Dir returns a folder.
func Dir(members func() (map[string]*Node, error)) *Node {
	return &Node{mode: fs.ModeDir, members: sync.OnceValues(members)}
}

// IsDir reports whether the node is a folder itself, and not a link to one.
func (n *Node) IsDir() bool { return n.mode.IsDir() }

// Members returns the folder's own map, which may be changed until the tree is
// shared.
func (n *Node) Members() (map[string]*Node, error) {
	if !n.IsDir() {
		return nil, errNotDir
	}
	return n.members()
}

var (
	errNotDir  = errors.New("a file is in the place of a folder")
	errIsDir   = errors.New("it is a folder")
	errLoop    = errors.New("too many levels of symlinks")
	errEscapes = errors.New("a symlink leads outside the tree")
)

// maxLinks is the number of symlinks that Linux follows in one path.
const maxLinks = 40

// FS is the tree below Root. It follows symlinks, and is safe for concurrent use.
type FS struct {
	Root *Node
	// Chroot makes Root the / of every symlink, as in a container. Without it,
	// a link that is absolute or climbs above Root is an error.
	Chroot bool

	prefix string
	only   []string
}

// Lookup returns the file or folder at a slash-separated path.
func (f FS) Lookup(name string) (*Node, error) {
	trail := []*Node{f.Root}
	rest, links := strings.Split(f.prefix+name, "/"), 0
	for len(rest) > 0 {
		part := rest[0]
		rest = rest[1:]
		switch {
		case part == "" || part == ".":
			continue
		case part == ".." && len(trail) == 1 && !f.Chroot:
			return nil, errEscapes
		case part == "..":
			trail = trail[:max(1, len(trail)-1)]
			continue
		}
		if !trail[len(trail)-1].IsDir() {
			return nil, fs.ErrNotExist
		}
		members, err := trail[len(trail)-1].members()
		if err != nil {
			return nil, err
		}
		n := members[part]
		if n == nil {
			return nil, fs.ErrNotExist
		}
		if n.mode != fs.ModeSymlink {
			trail = append(trail, n)
			continue
		}
		target, err := n.data()
		switch links++; {
		case err != nil:
			return nil, err
		case links > maxLinks:
			return nil, errLoop
		case !bytes.HasPrefix(target, []byte("/")):
		case f.Chroot:
			trail = trail[:1]
		default:
			return nil, errEscapes
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

// In returns the tree below dir, whose links may still lead to the rest.
func (f FS) In(dir string) FS {
	f.prefix += dir + "/"
	return f
}

// HasParent reports whether the tree is below Root, so that In("..") has a meaning.
func (f FS) HasParent() bool {
	_, err := f.Lookup("..")
	return err == nil && !f.Chroot
}

// Only returns the tree with no other names listed at its top.
func (f FS) Only(names ...string) FS {
	f.only = names
	return f
}

func (f FS) find(op, name string) (info, error) {
	n, err := f.Lookup(name)
	if !fs.ValidPath(name) {
		err = fs.ErrInvalid
	}
	if err != nil {
		return info{}, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return info{path.Base(name), n}, nil
}

// Stat implements fs.StatFS. Sys is the *Node, and so tells whether two paths
// are one folder. Size is 0, as it is not known before reading.
func (f FS) Stat(name string) (fs.FileInfo, error) {
	i, err := f.find("stat", name)
	if err != nil {
		return nil, err
	}
	return i, nil
}

// Open implements fs.FS.
func (f FS) Open(name string) (fs.File, error) {
	i, err := f.find("open", name)
	if err != nil {
		return nil, err
	}
	opened := &file{info: i}
	if i.IsDir() {
		var members map[string]*Node
		members, err = i.node.members()
		for _, member := range slices.Sorted(maps.Keys(members)) {
			if name != "." || f.only == nil || slices.Contains(f.only, member) {
				opened.entries = append(opened.entries, fs.FileInfoToDirEntry(info{member, members[member]}))
			}
		}
	} else {
		var data []byte
		data, err = i.node.data()
		opened.content.Reset(data)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return opened, nil
}

type info struct {
	name string
	node *Node
}

func (i info) Name() string      { return i.name }
func (info) Size() int64         { return 0 }
func (i info) Mode() fs.FileMode { return i.node.mode | 0o555 }
func (info) ModTime() time.Time  { return time.Time{} }
func (i info) IsDir() bool       { return i.node.IsDir() }
func (i info) Sys() any          { return i.node }

type file struct {
	info    info
	content bytes.Reader
	entries []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*file) Close() error                 { return nil }

func (f *file) Read(p []byte) (int, error) {
	if f.info.IsDir() {
		return 0, errIsDir
	}
	return f.content.Read(p)
}

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case !f.info.IsDir():
		return nil, errNotDir
	case n > 0 && len(f.entries) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.entries):
		n = len(f.entries)
	}
	entries := f.entries[:n:n]
	f.entries = f.entries[n:]
	return entries, nil
}
