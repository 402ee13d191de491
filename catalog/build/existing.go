package build

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
)

// folder is the catalog that a build continues. Its dir is empty for none.
type folder struct {
	dir     string
	like    []string
	outputs *outputs
}

// outputs holds the catalogs that the Results of one run continue or are written
// to, so that each is read through only once.
type outputs struct{ byDir sync.Map }

func (o *outputs) at(dir string) *save.Folder {
	f, _ := o.byDir.LoadOrStore(dir, save.At(dir))
	return f.(*save.Folder)
}

// load sets the result's Existing, and reports what cannot be read of it.
func (f *folder) load(ctx context.Context, r *Result) error {
	if f.outputs == nil {
		f.outputs = &outputs{}
	}
	r.outputs = f.outputs
	if f.dir == "" || !filepath.IsLocal(r.Name) {
		return nil
	}
	output := f.outputs.at(filepath.Clean(f.dir))
	c, err := output.Load(ctx, r.Name)
	if err != nil {
		return err
	}
	for _, problem := range c.Problems {
		if problem.Package == r.Name || output.IsHome(r.Name, problem.File) {
			problem.Hints = append(problem.Hints, save.FreshHint)
		}
		if problem.Package == r.Name || problem.Package == "" {
			r.add(problem)
		}
	}
	if c.Package(r.Name) != nil {
		r.Existing = save.Only(c, r.Name)
		return nil
	}
	return f.loadSibling(ctx, r)
}

// loadSibling takes the package from the first sibling that has it whole. What that
// has pruned is its own affair, so the record of it is left out.
func (f *folder) loadSibling(ctx context.Context, r *Result) error {
	for _, dir := range f.like {
		c, err := f.outputs.at(filepath.Clean(dir)).Load(ctx, r.Name)
		if err != nil {
			return err
		}
		if p := c.Package(r.Name); p != nil && !p.Undeclared && len(c.Problems) == 0 {
			own := relink.Clone(p)
			own.Properties = slices.DeleteFunc(own.Properties, func(p catalog.Property) bool { return p.Type == catalog.TypePruned })
			r.sibling = &catalog.Catalog{Name: c.Name, Packages: []*catalog.Package{own}}
			return nil
		}
	}
	return nil
}

// existing returns the package that the build continues, or nil.
func (r *Result) existing() *catalog.Package {
	if c := cmp.Or(r.Existing, r.sibling); c != nil {
		return c.Package(r.Name)
	}
	return nil
}
