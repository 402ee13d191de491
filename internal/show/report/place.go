package report

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// place is a file as a CI system knows it.
type place struct {
	// path has forward slashes, and starts at the top of the file's repository.
	// For a file in none it is relative to the working directory, or absolute.
	// It goes through no symlink, as git knows a file only by its real path.
	path string
	// onDisk is false for standard input, a revision or an image, whose path
	// is just its name.
	onDisk bool
}

// places remembers the place of each file.
type places map[string]place

func (p places) of(file string) place {
	if _, ok := p[file]; !ok {
		p[file] = locate(file)
	}
	return p[file]
}

func locate(file string) place {
	if _, err := os.Lstat(file); err != nil {
		return place{filepath.ToSlash(file), false}
	}
	abs, err := filepath.EvalSymlinks(file)
	if err != nil { // it is a link that leads nowhere, and so itself at fault
		dir, _ := filepath.EvalSymlinks(filepath.Dir(file))
		abs = filepath.Join(dir, filepath.Base(file))
	}
	top := disk.RealPath(".")
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(top, abs)
	}
	for dir := abs; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			top = dir
			break
		}
	}
	if rel, err := filepath.Rel(top, abs); err == nil && filepath.IsLocal(rel) {
		abs = rel
	}
	return place{filepath.ToSlash(abs), true}
}

// fingerprints gives each finding an ID by which CI systems follow it from one
// run to the next. It survives lines moving and messages changing.
type fingerprints map[string]int

func (seen fingerprints) next(f finding.Finding, at place) string {
	key := fmt.Sprintf("%q", []string{f.Rule, at.path, f.Package, f.Channel, f.Bundle})
	seen[key]++
	sum := sha256.Sum256(fmt.Append(nil, key, seen[key]))
	return hex.EncodeToString(sum[:16])
}
