package build

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// File is a file as it is and as it should be. Nil stands for no file.
type File struct {
	Path     string
	Old, New []byte
}

// Write brings the files up to date. If interrupted, it leaves each old or new.
func Write(ctx context.Context, files []File) error {
	changes := make([]disk.Change, len(files))
	for i, f := range files {
		changes[i] = disk.Change(f)
	}
	return disk.Apply(ctx, changes)
}

// Files returns the files under dir that are out of date. A package that is
// there already, as Existing, stays in the files that it has, of which only what
// differs is changed. Any other goes to PACKAGE/catalog.FORMAT. The format may
// be empty, for that of the existing package or else YAML.
//
// The files must not be written if the result has Failed, to which this call
// may lead.
func (r *Result) Files(ctx context.Context, dir string, format catalog.Format) ([]File, error) {
	if r.Package == nil || !filepath.IsLocal(r.Name) || filepath.Base(r.Name) != r.Name {
		return nil, fmt.Errorf("package %q cannot be written", r.Name)
	}
	if was := r.existing(); was != nil && (format == "" || (format == catalog.JSON) == (filepath.Ext(was.Pos.File) == ".json")) {
		changes, findings, err := save.Changes(ctx, r.Existing, r.Package)
		for _, f := range findings {
			r.add(f)
		}
		files := make([]File, len(changes))
		for i, c := range changes {
			files[i] = File(c)
		}
		return files, err
	}
	format = cmp.Or(format, catalog.YAML)
	content, err := r.Package.Encode(ctx, format)
	if err != nil {
		return nil, err
	}
	change, err := disk.Replace(filepath.Join(dir, r.Name, "catalog."+string(format)), content)
	if err == nil {
		err = r.checkNeighbours(ctx, change.Path)
	}
	if err != nil || change.Empty() {
		return nil, err
	}
	return []File{File(change)}, nil
}

// checkNeighbours refuses a package that another file defines.
func (r *Result) checkNeighbours(ctx context.Context, path string) error {
	old := r.existing()
	members, _ := disk.Dir(filepath.Dir(path)).List() // a new folder has none
	if old == nil && slices.ContainsFunc(members, func(e disk.Entry) bool { return e.String() != path }) {
		there, err := catalog.Load(ctx, filepath.Dir(path))
		if err != nil {
			return err
		}
		old = there.Package(r.Name)
	}
	if old == nil {
		return nil
	}
	places := save.Positions(&catalog.Package{Undeclared: old.Undeclared, Pos: old.Pos, Channels: old.Channels, Bundles: old.Bundles})
	if i := slices.IndexFunc(places, func(p finding.Position) bool { return p.File != path }); i >= 0 {
		r.add(finding.Finding{
			Rule: "duplicate-name", Severity: finding.Error, Position: places[i],
			Message: fmt.Sprintf("this file defines package %s, and %s would do so again", r.Name, path),
			Fix:     "move this file away, or write the format that it has",
		})
	}
	return nil
}
