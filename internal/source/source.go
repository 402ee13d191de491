// Package source opens what a command line gives as a CATALOG.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
	"github.com/olmgraph/olmgraph/internal/oci"
)

// Stdin is the argument that stands for standard input, and StdinName is what
// messages call it.
const (
	Stdin     = "-"
	StdinName = "<stdin>"
)

// maxSize bounds the files read from one revision or image.
const maxSize = 2 << 30

// Opener opens catalogs.
type Opener struct {
	Stdin    io.Reader
	Registry oci.Client
}

// OnDisk reports whether ref is the path of a file or folder. Only its prefix
// decides, so a mistyped path is never taken for anything else.
func OnDisk(ref string) bool {
	return ref != Stdin && !strings.HasPrefix(ref, git.Prefix) && !strings.HasPrefix(ref, oci.Prefix)
}

// Open loads the catalog that ref names. If there is none, the error wraps
// fs.ErrNotExist.
func (o Opener) Open(ctx context.Context, ref string) (*catalog.Catalog, error) {
	switch {
	case ref == Stdin:
		return catalog.Read(ctx, o.Stdin, StdinName)
	case strings.HasPrefix(ref, git.Prefix):
		tree, err := new(git.Reader).Open(ctx, ref)
		if err != nil {
			return nil, err
		}
		return load(ctx, tree.FS().(memfs.FS), ref)
	case strings.HasPrefix(ref, oci.Prefix):
		return o.openImage(ctx, ref)
	}
	c, err := catalog.Load(ctx, ref)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no catalog at %q: %w%s", ref, fs.ErrNotExist, oci.Hint(ref))
	}
	return c, err
}

func (o Opener) openImage(ctx context.Context, ref string) (*catalog.Catalog, error) {
	var dir string
	trees, err := o.Registry.Pull(ctx, []string{strings.TrimPrefix(ref, oci.Prefix)}, maxSize, func(labels map[string]string) ([]string, error) {
		switch dir = labels[oci.LabelConfigs]; {
		case dir != "":
			return []string{dir}, nil
		case labels[oci.LabelDatabase] != "":
			return nil, errors.New("it is an SQLite catalog; convert it with opm migrate")
		case labels[oci.LabelBundle] != "":
			return nil, errors.New("it is a bundle, not a catalog")
		}
		return nil, errors.New("it is not a catalog: it lacks the label " + oci.LabelConfigs)
	})
	if err != nil {
		return nil, err
	}
	if _, err := trees[0].Lookup(dir); err != nil {
		return nil, fmt.Errorf("%s has no catalog at %s, where its label says that it is: %s", ref, dir, err.Error())
	}
	return load(ctx, trees[0].In(dir), ref)
}

// load reads the folder or the single file that tree is.
func load(ctx context.Context, tree memfs.FS, name string) (*catalog.Catalog, error) {
	if info, err := tree.Stat("."); err == nil && info.IsDir() {
		return catalog.LoadFS(ctx, tree, name)
	}
	data, err := disk.Tree(tree, name).Read()
	if err != nil {
		return nil, err
	}
	return catalog.Parse(ctx, name, catalog.File{Name: name, Data: data})
}

// ErrUnpublished is the cause of failing to open a path that a revision lacks.
var ErrUnpublished = git.ErrNoPath
