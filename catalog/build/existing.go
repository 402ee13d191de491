package build

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
)

// folder is the catalog that a build continues.
type folder struct {
	dir string
	// holds is nil until the whole folder has been searched for a package.
	holds map[string]bool
}

// load sets the result's Existing. It reads only the package's own folder if
// that has the package, so that one package at a time is in memory.
func (f *folder) load(ctx context.Context, r *Result) error {
	if f.dir == "" || !filepath.IsLocal(r.Name) {
		return nil
	}
	c, err := loadIfThere(ctx, filepath.Join(f.dir, r.Name))
	if err != nil {
		return err
	}
	for _, problem := range c.Problems {
		if p := c.Package(r.Name); p != nil && p.Partial || strings.HasPrefix(filepath.Base(problem.File), "catalog.") {
			problem.AppendFix("to replace the catalog without checking against it, build with --fresh")
			r.add(problem)
		}
	}
	if p := c.Package(r.Name); (p == nil || p.Undeclared) && (f.holds == nil || f.holds[r.Name]) {
		if c, err = loadIfThere(ctx, f.dir); err != nil {
			return err
		}
		f.holds = map[string]bool{}
		for _, p := range c.Packages {
			f.holds[p.Name] = true
		}
	}
	if p := c.Package(r.Name); p != nil {
		r.Existing = save.Only(c, r.Name)
	}
	return nil
}

func loadIfThere(ctx context.Context, path string) (*catalog.Catalog, error) {
	c, err := catalog.Load(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return &catalog.Catalog{}, nil
	}
	return c, err
}

// existing returns the package that the build continues, or nil.
func (r *Result) existing() *catalog.Package {
	if r.Existing == nil {
		return nil
	}
	return r.Existing.Package(r.Name)
}
