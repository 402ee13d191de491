package disk

import (
	"errors"
	"path/filepath"
)

// Common returns the deepest folder that is or holds each of the paths, of which
// there is at least one.
func Common(paths ...string) string {
	common := paths[0]
	for _, path := range paths[1:] {
		for !Within(common, path) && RealPath(common) != filepath.Dir(RealPath(common)) {
			common = filepath.Join(common, "..")
		}
	}
	return common
}

// Within reports whether path is dir or is below it. Neither need exist.
func Within(dir, path string) bool {
	dir, errDir := filepath.Abs(dir)
	path, errPath := filepath.Abs(path)
	rel, err := filepath.Rel(dir, path)
	return errors.Join(errDir, errPath, err) == nil && filepath.IsLocal(rel)
}
