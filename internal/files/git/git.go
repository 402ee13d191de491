// Package git reads what a revision holds, as a tree in memory. It runs the git
// command, and changes nothing in the repository or the working tree.
package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

// Prefix begins a reference, which is git:REV:PATH.
const Prefix = "git:"

// ErrNoPath is the cause of failing to open a path that a known revision
// does not have, as with a catalog that is new. It wraps fs.ErrNotExist.
var ErrNoPath error = noPath{}

type noPath struct{}

func (noPath) Error() string { return "the revision has no such path" }
func (noPath) Unwrap() error { return fs.ErrNotExist }

// Split parts git:REV:PATH at the first colon outside braces, as a revision
// may be main@{10:30}.
func Split(ref string) (rev, name string, err error) {
	spec, depth := strings.TrimPrefix(ref, Prefix), 0
	colon := strings.IndexFunc(spec, func(r rune) bool {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		return r == ':' && depth <= 0
	})
	if colon <= 0 || strings.HasPrefix(spec, "//") {
		return "", "", errors.New("write git:REV:PATH, such as git:origin/main:catalog")
	}
	rev, name = spec[:colon], spec[colon+1:]
	if strings.HasPrefix(rev, "-") || strings.ContainsFunc(rev, unicode.IsControl) {
		return "", "", fmt.Errorf("%q is not a revision", rev)
	}
	return rev, name, nil
}

// Reader opens revisions of the repository around the working directory. Its
// limits hold for all that it opens together. The zero Reader is ready.
type Reader struct {
	objects *objects
	// places holds the result of pathsInRepository for each path.
	places map[string][]string
}

// Open returns the file or folder that git:REV:PATH names. Files are read when
// they are asked for, until the ctx of the first call is done.
func (r *Reader) Open(ctx context.Context, ref string) (disk.Path, error) {
	tree, err := r.open(ctx, ref)
	if err != nil {
		return disk.Path{}, fmt.Errorf("reading %s: %w", ref, err)
	}
	return disk.Tree(tree, ref), nil
}

func (r *Reader) open(ctx context.Context, ref string) (memfs.FS, error) {
	rev, name, err := Split(ref)
	if err != nil {
		return memfs.FS{}, err
	}
	if r.objects == nil {
		r.objects, r.places = &objects{ctx: ctx}, map[string][]string{}
	}
	if r.places[name] == nil {
		if r.places[name], err = pathsInRepository(ctx, name); err != nil {
			return memfs.FS{}, err
		}
	}
	root, err := r.objects.root(rev)
	if err != nil {
		return memfs.FS{}, err
	}
	tree := memfs.FS{Root: root}
	for _, place := range r.places[name] {
		if _, err := tree.Lookup(place); !errors.Is(err, fs.ErrNotExist) {
			return tree.In(place), err
		}
	}
	return memfs.FS{}, ErrNoPath
}

// Err returns why git stopped answering, if it did. Files then seem unreadable,
// which is no fault of theirs.
func (r *Reader) Err() error {
	if r.objects == nil {
		return nil
	}
	return r.objects.failure()
}

// InWorkingTree reports whether the working tree has the path of git:REV:PATH.
func InWorkingTree(ctx context.Context, ref string) bool {
	_, name, _ := Split(ref) // what does not split has no such path
	places, _ := pathsInRepository(ctx, name)
	top, err := run(ctx, "rev-parse", "--show-toplevel")
	return err == nil && slices.ContainsFunc(places, func(place string) bool {
		_, err := os.Lstat(filepath.Join(top, filepath.FromSlash(place)))
		return err == nil
	})
}

// pathsInRepository returns what name may mean, counted from the top of the
// repository. It is a path like any other on the command line; but one that
// names nothing here may also start at the top, as git's own REV:PATH does.
func pathsInRepository(ctx context.Context, name string) ([]string, error) {
	prefix, err := run(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	inside := path.Join(".", prefix, filepath.ToSlash(name))
	if filepath.IsAbs(name) {
		top, err := run(ctx, "rev-parse", "--show-toplevel")
		if err != nil {
			return nil, err
		}
		inside = below(top, name)
	}
	if !fs.ValidPath(inside) {
		return nil, fmt.Errorf("%s is outside the repository", name)
	}
	if _, err := os.Lstat(name); err != nil && fs.ValidPath(filepath.ToSlash(name)) {
		return []string{inside, filepath.ToSlash(name)}, nil
	}
	return []string{inside}, nil
}

// below returns the path of name inside top, or "" if it is elsewhere. The way
// to top may lead through symlinks.
func below(top, name string) string {
	want, err := os.Stat(top)
	rest := "."
	for dir := filepath.Clean(name); err == nil; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, want) {
			return rest
		}
		if dir == filepath.Dir(dir) {
			break
		}
		rest = path.Join(filepath.Base(dir), rest)
	}
	return ""
}
