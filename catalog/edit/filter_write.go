package edit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// Files returns what stays as files named PACKAGE/catalog.FORMAT, which also make one
// stream when joined. Blobs keep their text, but for the entries and deprecations that
// go and a default channel that changes. An empty format stands for the original's.
// The Catalog must not be nil.
func (r *Filtered) Files(ctx context.Context, format catalog.Format) ([]catalog.File, error) {
	files, err := save.Excerpt(ctx, r.Catalog, format)
	if err != nil {
		return nil, err
	}
	written, err := catalog.Parse(ctx, "", files...)
	if err != nil {
		return nil, err
	}
	for _, f := range slices.Concat(written.Problems, written.Remarks) {
		if f.Refused {
			return nil, fmt.Errorf("the copy would not read back: %s: %s", f.Location(), f.Message)
		}
	}
	for _, p := range r.Catalog.Packages {
		if q := written.Package(p.Name); q == nil || len(q.Bundles) != len(p.Bundles) || len(q.Channels) != len(p.Channels) {
			return nil, fmt.Errorf("the copy of package %s would not read back whole", p.Name)
		}
	}
	return files, nil
}

// Write makes a folder hold the Files and no other catalog. If it holds one already,
// that is an error unless it is the same or overwrite is set. A folder with anything
// else in it, or that overlaps the original, is never written to.
func (r *Filtered) Write(ctx context.Context, dir string, format catalog.Format, overwrite bool) error {
	files, err := r.Files(ctx, format)
	if err != nil {
		return err
	}
	if _, err := os.Stat(r.original.Name); err == nil {
		from, to := disk.RealPath(r.original.Name), disk.RealPath(dir)
		if disk.Within(from, to) || disk.Within(to, from) {
			return fmt.Errorf("%s overlaps %s, which a filter leaves as it is; write to another folder", dir, r.original.Name)
		}
	}
	unlock, err := disk.Lock(ctx, dir, nil)
	if err != nil {
		return err
	}
	defer unlock()
	old, err := catalogFilesIn(ctx, dir)
	if err != nil {
		return err
	}
	changes := replacements(old, files, dir)
	if len(old) > 0 && len(changes) > 0 && !overwrite {
		return finding.Hint{Text: "replace it", Option: "overwrite"}.Wrap(fmt.Errorf("%s holds another catalog", dir))
	}
	if err := disk.Apply(ctx, changes); err != nil {
		return err
	}
	for _, change := range changes {
		if change.New == nil {
			_ = os.Remove(filepath.Dir(change.Path)) // it fails unless the folder is empty
		}
	}
	return nil
}

// catalogFilesIn returns the files of the catalog in a folder, which need not exist.
func catalogFilesIn(ctx context.Context, dir string) ([]catalog.File, error) {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	c, err := catalog.Load(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, f := range c.Files {
		rel, _ := filepath.Rel(dir, f.Name) // it was found below dir
		isHome := slices.Contains([]string{"catalog.yaml", "catalog.json"}, filepath.Base(rel)) && filepath.Dir(filepath.Dir(rel)) == "."
		if !isHome || disk.RealPath(f.Name) != filepath.Join(disk.RealPath(dir), rel) {
			return nil, fmt.Errorf("%s holds %s, which no filter has written; write to a new or empty folder", dir, rel)
		}
	}
	if len(c.Problems) > 0 {
		return nil, fmt.Errorf("%s holds %s, which is not part of a catalog; write to a new or empty folder", dir, c.Problems[0].File)
	}
	return c.Files, nil
}

// replacements returns the changes that take a folder from the old files to the new,
// whose names are relative to it.
func replacements(old, files []catalog.File, dir string) []disk.Change {
	stale := map[string][]byte{}
	for _, f := range old {
		stale[filepath.Clean(f.Name)] = f.Data
	}
	var changes []disk.Change
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		changes = append(changes, disk.Change{Path: path, Old: stale[path], New: f.Data})
		delete(stale, path)
	}
	for _, f := range old {
		if _, goes := stale[filepath.Clean(f.Name)]; goes {
			changes = append(changes, disk.Change{Path: f.Name, Old: f.Data})
		}
	}
	return slices.DeleteFunc(changes, disk.Change.Empty)
}
