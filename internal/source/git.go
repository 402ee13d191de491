package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

const gitPrefix = "git:"

// ErrUnpublished is the cause of failing to open a path that a known revision
// does not have, as with a catalog that is new. It wraps fs.ErrNotExist.
var ErrUnpublished error = unpublished{}

type unpublished struct{}

func (unpublished) Error() string { return "the revision has no such path" }
func (unpublished) Unwrap() error { return fs.ErrNotExist }

// splitGit parts git:REV:PATH at the first colon outside braces, as a revision
// may be main@{10:30}.
func splitGit(ref string) (rev, name string, err error) {
	spec, depth := strings.TrimPrefix(ref, gitPrefix), 0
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

func openGit(ctx context.Context, ref string) (*catalog.Catalog, error) {
	c, err := readRevision(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return c, nil
}

func readRevision(ctx context.Context, ref string) (*catalog.Catalog, error) {
	rev, name, err := splitGit(ref)
	if err != nil {
		return nil, err
	}
	candidates, err := pathsInRepository(ctx, name)
	if err != nil {
		return nil, err
	}
	objects, err := openObjects(ctx)
	if err != nil {
		return nil, err
	}
	defer objects.close()
	root, err := objects.root(rev)
	if err != nil {
		return nil, err
	}
	tree := memfs.FS{Root: root}
	for _, name := range candidates {
		if _, err := tree.Lookup(name); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		c, err := load(ctx, tree.In(name), ref)
		// A failure of git's is no fault of the catalog's.
		if failure := objects.failure(); failure != nil {
			return nil, failure
		}
		return c, err
	}
	return nil, ErrUnpublished
}

// pathsInRepository returns what name may mean, counted from the top of the
// repository. It is a path like any other on the command line; but one that
// names nothing here may also start at the top, as git's own REV:PATH does.
func pathsInRepository(ctx context.Context, name string) ([]string, error) {
	prefix, err := revParse(ctx, "--show-prefix")
	if err != nil {
		return nil, err
	}
	inside := path.Join(".", prefix, filepath.ToSlash(name))
	if filepath.IsAbs(name) {
		top, err := revParse(ctx, "--show-toplevel")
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
