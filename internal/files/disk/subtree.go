package disk

import (
	"io/fs"
	"os"

	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

// Subtree returns the tree whose root is the folder p.
func (p Path) Subtree() fs.FS {
	if tree, ok := p.fsys.(memfs.FS); ok {
		return tree.In(p.Rel)
	}
	if p.OnDisk() {
		return os.DirFS(p.String())
	}
	sub, _ := fs.Sub(p.fsys, p.Rel) // fails only for a path that Join does not make
	return sub
}
