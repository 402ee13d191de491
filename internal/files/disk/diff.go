package disk

import (
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns the change as a unified diff.
func (c Change) Diff() string {
	label := func(content []byte) string {
		if content == nil {
			return "/dev/null"
		}
		return filepath.ToSlash(c.Path)
	}
	return udiff.Unified(label(c.Old), label(c.New), string(c.Old), string(c.New))
}
