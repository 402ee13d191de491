package objects

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

// SplitRevision parts the name of a file into "git:REV:", which is empty for a
// file on disk, and its path.
func SplitRevision(name string) (revision, file string) {
	if strings.HasPrefix(name, git.Prefix) {
		if _, file, err := git.Split(name); err == nil {
			return strings.TrimSuffix(name, file), file
		}
	}
	return "", name
}

// ID returns an absolute path that stands for the named file or folder, for
// comparing names. Each git revision gets a top folder of its own.
func ID(name string) string {
	revision, file := SplitRevision(name)
	if abs, err := filepath.Abs(file); err == nil {
		file = abs
	}
	if revision == "" {
		return file
	}
	return filepath.Join(string(filepath.Separator)+url.QueryEscape(revision), file)
}

// RealID is ID after following the symlinks on disk.
func RealID(p disk.Path) string { return ID(Real(p).String()) }

// Real returns p after following the symlinks on disk.
func Real(p disk.Path) disk.Path {
	if p.OnDisk() {
		return disk.Dir(disk.RealPath(p.String()))
	}
	return p
}

// Resolve returns what a relative, slash-separated path leads to from dir. As
// for the operating system, ".." leads out of a symlink's target.
func Resolve(dir disk.Path, rel string) disk.Path {
	rel = path.Clean(rel)
	for rel == ".." || strings.HasPrefix(rel, "../") {
		rel = path.Clean("." + rel[len(".."):])
		if tree, ok := dir.FS().(memfs.FS); ok {
			dir = disk.Tree(tree.In(dir.Rel), dir.String())
		}
		parent := Real(dir).Parent()
		dir = dir.Parent()
		if RealID(dir) != RealID(parent) {
			dir = parent
		}
	}
	return dir.Join(rel)
}
