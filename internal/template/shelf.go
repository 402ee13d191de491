package template

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/olmgraph/olmgraph/catalog"
)

// Shelf is a catalog at hand. It is read only if a bundle is looked for in it.
type Shelf struct {
	load func() (*catalog.Catalog, error)
	// Model makes it an example of the form that bundles should have.
	Model bool
}

// Loaded returns the shelf of a catalog that is in memory.
func Loaded(c *catalog.Catalog) Shelf {
	return Shelf{load: func() (*catalog.Catalog, error) { return c, nil }, Model: true}
}

// Folder returns the shelf of a catalog folder, which need not exist. As that
// may hold hundreds of packages, only the folders of those named are read. If
// it has none of them, search has all of it read.
func Folder(ctx context.Context, dir string, packages []string, search bool) Shelf {
	return Shelf{load: sync.OnceValues(func() (*catalog.Catalog, error) {
		var files []catalog.File
		for _, name := range packages {
			if info, err := os.Stat(filepath.Join(dir, name)); err != nil || !info.IsDir() || name == "" || !filepath.IsLocal(name) {
				continue
			}
			c, err := catalog.Load(ctx, filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			if c.Name = dir; len(packages) == 1 {
				return c, nil
			}
			files = append(files, c.Files...)
		}
		if len(files) == 0 && search {
			if c, err := catalog.Load(ctx, dir); !errors.Is(err, fs.ErrNotExist) {
				return c, err
			}
		}
		return catalog.Parse(ctx, dir, files...)
	})}
}
