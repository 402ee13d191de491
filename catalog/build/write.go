package build

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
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
// differs is changed. Any other goes to PACKAGE/catalog.FORMAT, and is taken out
// of the files that had it. Other packages and custom blobs stay as they are. The
// format may be empty, for that of the package in dir or else YAML.
//
// In a new folder, a package that has a sibling (Options.Like) is laid out as that is.
//
// The files must not be written if the result has Failed, to which this call
// may lead. Where packages share a file, write one before asking for the next,
// or use a Batch.
func (r *Result) Files(ctx context.Context, dir string, format catalog.Format) ([]File, error) {
	output, err := r.output(dir)
	if err != nil {
		return nil, err
	}
	c, err := output.Load(ctx, save.Owners(r.Package)...)
	if err != nil {
		return nil, err
	}
	if r.followsSibling(c) {
		if files, ok, err := r.filesLikeSibling(ctx, dir, format); ok || err != nil {
			return files, err
		}
	}
	o := r.saveOptions(c, format)
	r.prepare(output, c, o)
	plan, err := output.Plan(ctx, c, o, r.Package)
	for _, f := range append(plan.Findings, output.Stray(c)...) {
		r.add(f)
	}
	r.tidy()
	return asFiles(plan.Changes), err
}

// output returns the folder that the package is to be written to.
func (r *Result) output(dir string) (*save.Folder, error) {
	if r.Package == nil || !filepath.IsLocal(r.Name) || filepath.Base(r.Name) != r.Name {
		return nil, fmt.Errorf("package %q cannot be written", r.Name)
	}
	if r.outputs == nil {
		r.outputs = &outputs{}
	}
	return r.outputs.at(filepath.Clean(dir)), nil
}

// followsSibling reports whether the package is new to c, and may be laid out as its sibling.
func (r *Result) followsSibling(c *catalog.Catalog) bool {
	return r.sibling != nil && c.Package(r.Name) == nil
}

func (r *Result) saveOptions(c *catalog.Catalog, format catalog.Format) save.Options {
	if was := c.Package(r.Name); format == "" && was != nil && !was.Undeclared {
		format = save.FormatOf(was.Pos.File)
	}
	return save.Options{Format: cmp.Or(format, catalog.YAML), Replace: r.Existing == nil}
}

// prepare gives the package what must survive its being replaced in c.
func (r *Result) prepare(output *save.Folder, c *catalog.Catalog, o save.Options) {
	if o.Replace {
		r.keepDeprecations(output.OwnDeprecations(c.Package(r.Name)))
	}
}

func asFiles(changes []disk.Change) []File {
	var files []File
	for _, change := range changes {
		files = append(files, File(change))
	}
	return files
}

// filesLikeSibling returns the sibling's files, edited to hold the package and moved
// to dir. It is false if they will not do: they hold another package too, have
// another format, or would not be the only files of a new folder.
func (r *Result) filesLikeSibling(ctx context.Context, dir string, format catalog.Format) ([]File, bool, error) {
	if members, _ := os.ReadDir(dir); len(members) > 0 { // what cannot be listed fails when it is written
		return nil, false, nil
	}
	// A Folder of its own, since the plan is never made there.
	sibling := save.At(r.sibling.Name)
	c, err := sibling.Load(ctx, save.Owners(r.Package)...)
	if err != nil || len(c.Packages) != 1 {
		return nil, false, err
	}
	plan, err := sibling.Plan(ctx, c, save.Options{Format: format}, r.Package)
	if err != nil || len(plan.Findings) > 0 {
		return nil, false, err
	}
	contents := map[string][]byte{}
	for _, f := range c.Files {
		contents[f.Name] = f.Bytes()
	}
	for _, change := range plan.Changes {
		contents[change.Path] = change.New
	}
	var files []File
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		rel, err := filepath.Rel(r.sibling.Name, path)
		if err != nil {
			return nil, false, err
		}
		if contents[path] != nil {
			files = append(files, File{Path: filepath.Join(dir, rel), New: contents[path]})
		}
	}
	return files, true, nil
}
