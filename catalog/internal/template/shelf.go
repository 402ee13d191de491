package template

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/files/disk"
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
// may hold hundreds of packages, only the folders of those named are read.
func Folder(ctx context.Context, dir disk.Path, packages []string) Shelf {
	return Shelf{load: sync.OnceValues(func() (*catalog.Catalog, error) { return loadPackages(ctx, dir, packages) })}
}

// Output is Folder for the catalog that the template was last rendered to. It is
// a model, and is read whole if the packages have no folders of their own.
func Output(ctx context.Context, dir disk.Path, packages []string) Shelf {
	return Shelf{Model: true, load: sync.OnceValues(func() (*catalog.Catalog, error) {
		c, err := loadPackages(ctx, dir, packages)
		if err != nil || len(c.Files) > 0 || !dir.IsFolder() {
			return c, err
		}
		return catalog.LoadFS(ctx, dir.Subtree(), dir.String())
	})}
}

func loadPackages(ctx context.Context, dir disk.Path, packages []string) (*catalog.Catalog, error) {
	var files []catalog.File
	for _, name := range packages {
		own := dir.Join(name)
		if name == "" || !filepath.IsLocal(name) || !own.IsFolder() {
			continue
		}
		c, err := catalog.LoadFS(ctx, own.Subtree(), own.String())
		if err != nil {
			return nil, err
		}
		if len(packages) == 1 {
			c.Name = dir.String()
			return c, nil
		}
		files = append(files, c.Files...)
	}
	return catalog.Parse(ctx, dir.String(), files...)
}
