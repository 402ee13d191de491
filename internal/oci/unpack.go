package oci

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/olmgraph/olmgraph/internal/files/memfs"
	"github.com/olmgraph/olmgraph/internal/files/tarball"
)

// A layer deletes what lower layers have with files of these names:
// https://github.com/opencontainers/image-spec/blob/v1.1.1/layer.md#whiteouts
const (
	whiteoutPrefix = ".wh."
	whiteoutOpaque = ".wh..wh..opq"
)

// unpacker applies layers to a tree in memory, the lowest first.
type unpacker struct {
	tree    memfs.FS
	folders []string
	layers  *tarball.Reader
}

func newUnpacker(folders []string, limit int64) *unpacker {
	u := &unpacker{tree: memfs.FS{Root: newFolder(), Chroot: true}, layers: tarball.NewReader("image", limit)}
	for _, folder := range folders {
		u.folders = append(u.folders, path.Join("/", folder))
	}
	return u
}

func newFolder() *memfs.Node {
	return memfs.Dir(func() (map[string]*memfs.Node, error) { return map[string]*memfs.Node{}, nil })
}

func within(name, folder string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

func (u *unpacker) wants(name string) bool {
	return slices.ContainsFunc(u.folders, func(folder string) bool { return within(name, folder) })
}

func (u *unpacker) image(image v1.Image) error {
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	for i, layer := range layers {
		r, err := layer.Uncompressed()
		if err == nil {
			err = u.layer(r)
			r.Close()
		}
		if err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	return nil
}

// entry is a member of a layer, by its clean absolute path.
type entry struct {
	name string
	// node is nil for a hard link to target.
	node   *memfs.Node
	target string
}

func (u *unpacker) layer(r io.Reader) error {
	var entries []entry
	err := u.layers.Walk(r, func(m tarball.Member) error {
		e, err := u.read(m)
		entries = append(entries, e)
		return err
	})
	if err != nil {
		return err
	}
	// Whiteouts concern lower layers only, wherever they stand in this one.
	for _, e := range slices.DeleteFunc(entries, u.whiteout) {
		if err := u.put(e); err != nil {
			// Not wrapped: a missing link target must not pass for a missing image.
			return fmt.Errorf("%s: %s", e.name, err.Error())
		}
	}
	return nil
}

var (
	passedOver = memfs.File(func() ([]byte, error) { return nil, errors.New("it is outside the folders that were pulled") })
	special    = memfs.File(func() ([]byte, error) { return nil, errors.New("it is a device or a pipe") })
)

// missed reports whether links lead from the folders to a file that was passed over.
func (u *unpacker) missed() bool {
	seen := map[*memfs.Node]bool{}
	for queue := slices.Clone(u.folders); len(queue) > 0 && !seen[passedOver]; queue = queue[1:] {
		if n, err := u.tree.Lookup(queue[0]); err == nil && !seen[n] {
			seen[n] = true
			members, _ := n.Members() // a file has none
			for name := range members {
				queue = append(queue, queue[0]+"/"+name)
			}
		}
	}
	return seen[passedOver]
}

func (u *unpacker) read(m tarball.Member) (entry, error) {
	e := entry{name: m.Name, node: special, target: m.Target}
	switch {
	case m.Type == tar.TypeDir:
		e.node = newFolder()
	case m.Type == tar.TypeLink:
		e.node = nil
	case m.Type == tar.TypeSymlink:
		e.node = memfs.Link(func() ([]byte, error) { return []byte(e.target), nil })
	case m.IsFile() && !u.wants(e.name):
		e.node = passedOver
	case m.IsFile():
		data, err := m.Read()
		if err != nil {
			return e, err
		}
		e.node = memfs.File(func() ([]byte, error) { return data, nil })
	}
	return e, nil
}

// whiteout applies e if it is a whiteout, and reports whether it was.
func (u *unpacker) whiteout(e entry) bool {
	dir, base := path.Split(e.name)
	gone, ok := strings.CutPrefix(base, whiteoutPrefix)
	if !ok {
		return false
	}
	if parent, err := u.tree.Lookup(dir); err == nil {
		members, _ := parent.Members() // what is no folder has nothing to delete
		if delete(members, gone); base == whiteoutOpaque {
			clear(members)
		}
	}
	return true
}

func (u *unpacker) put(e entry) error {
	if e.name == "/" {
		return nil
	}
	members, err := u.folder(path.Dir(e.name))
	if err != nil {
		return err
	}
	if e.node == nil {
		if e.node, err = u.tree.Lookup(e.target); err != nil || e.node.IsDir() {
			return fmt.Errorf("it is a hard link to %q, which is not a file of the image", e.target)
		}
	}
	if old := members[path.Base(e.name)]; old == nil || !old.IsDir() || !e.node.IsDir() {
		members[path.Base(e.name)] = e.node
	}
	return nil
}

// folder returns the members of a folder, making those that the layer leaves implied.
func (u *unpacker) folder(name string) (map[string]*memfs.Node, error) {
	n, err := u.tree.Lookup(name)
	if errors.Is(err, fs.ErrNotExist) {
		n = newFolder()
		if err = u.layers.Count(); err == nil {
			err = u.put(entry{name: name, node: n})
		}
	}
	if err != nil {
		return nil, err
	}
	return n.Members()
}
