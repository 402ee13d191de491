package build

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/disk"
)

// File is a package's file as it is, nil if absent, and as it should be.
type File struct {
	Path     string
	Old, New []byte
}

// Current reports whether the file is already as it should be.
func (f File) Current() bool { return disk.Change(f).Empty() }

// Write brings the file up to date. If interrupted, it leaves it old or new.
func (f File) Write(ctx context.Context) error { return disk.Apply(ctx, []disk.Change{disk.Change(f)}) }

// File returns the package's file under dir, PACKAGE/catalog.FORMAT. It must
// not be written if the result has Failed, to which this call may lead.
func (r *Result) File(ctx context.Context, dir string, format catalog.Format) (File, error) {
	if r.Package == nil || !filepath.IsLocal(r.Name) || filepath.Base(r.Name) != r.Name {
		return File{}, fmt.Errorf("package %q cannot be written", r.Name)
	}
	content, err := r.Package.Encode(ctx, format)
	if err != nil {
		return File{}, err
	}
	change, err := disk.Replace(filepath.Join(dir, r.Name, "catalog."+string(format)), content)
	if err != nil {
		return File{}, err
	}
	return File(change), r.checkNeighbours(ctx, change.Path)
}

// checkNeighbours refuses a package that another file of its folder defines.
func (r *Result) checkNeighbours(ctx context.Context, path string) error {
	members, _ := disk.Dir(filepath.Dir(path)).List() // a new folder has none
	if !slices.ContainsFunc(members, func(e disk.Entry) bool { return e.String() != path }) {
		return nil
	}
	there, err := catalog.Load(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	old := there.Package(r.Name)
	if old == nil {
		return nil
	}
	var places []finding.Position
	if !old.Undeclared {
		places = append(places, old.Pos)
	}
	for _, c := range old.Channels {
		places = append(places, c.Pos)
	}
	for _, b := range old.Bundles {
		places = append(places, b.Pos)
	}
	if i := slices.IndexFunc(places, func(p finding.Position) bool { return p.File != path }); i >= 0 {
		r.add(finding.Finding{
			Rule: "duplicate-name", Severity: finding.Error, Position: places[i],
			Message: fmt.Sprintf("this file defines package %s, and %s would do so again", r.Name, path),
			Fix:     "move this file away, or write the format that it has",
		})
	}
	return nil
}
