// Package edit changes a file-based catalog on disk: it adds, withdraws,
// promotes, prunes and deprecates releases. The catalog may be any that opm
// reads. An edit touches only the text that it concerns, is checked against the
// catalog as it was, and changes nothing when repeated.
//
// A [Filter] makes a smaller catalog of one that stays as it is.
package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// Edit is one of Add, Remove, Promote, Prune and Deprecate.
type Edit interface {
	// change makes the edit to the transaction's copies of packages.
	change(ctx context.Context, s *transaction) error
}

// Options adjust an edit.
type Options struct {
	// Build holds the project's settings: how bundles are rendered, linked and
	// checked.
	Build build.Options
	// Published is the catalog that has shipped, or nil if that is not known.
	// Add.Overwrite and Remove.Unpublished refuse a bundle that it holds.
	Published *catalog.Catalog
	// DryRun leaves the files as they are.
	DryRun bool
	// Waiting, if set, is called if another process holds up the edit.
	Waiting func()
}

// Result is the outcome of an edit.
type Result struct {
	// Before and After hold the packages that the edit concerns. After is nil
	// if the edit was refused before it could be tried. Before lacks a bundle that
	// the edit cancels or swaps, as no cluster has seen it.
	Before, After *catalog.Catalog
	// Files are those that change. There are none if the edit had been made.
	Files []build.File
	// Findings are what the edit adds to those of the catalog, sorted.
	// Positions in the catalog refer to the files as edited.
	Findings []finding.Finding

	terms
}

// Refused reports whether the findings hold an error, and so nothing was written.
func (r *Result) Refused() bool { return finding.Count(r.Findings, finding.Error) > 0 }

// Apply makes an edit to the catalog in a folder or file, unless that would add
// an error. Edits that run at once take turns. The error is that of ctx or the
// file system, or says that path is no catalog or that the edit names something
// which is not there.
func Apply(ctx context.Context, path string, e Edit, o Options) (*Result, error) {
	c, unlock, err := load(ctx, path, o)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := plan(ctx, c, e, o, nil)
	if err != nil {
		return nil, err
	}
	if !s.Refused() && !o.DryRun {
		if err := build.Write(ctx, s.Files); err != nil {
			return nil, err
		}
		s.removeEmptyHomes()
	}
	return &s.Result, nil
}

// A Saver works out the files that hold the packages as an edit has made them. Of its
// result the Files count, the Findings, and After, which has the packages as those
// files will be read, or is nil if nothing changes.
type Saver func(ctx context.Context, packages []*catalog.Package) (*Result, error)

// Plan is Apply for a catalog that has been loaded. It takes no lock and writes
// nothing. If saver is nil, the edit is to the catalog's own files.
func Plan(ctx context.Context, c *catalog.Catalog, e Edit, o Options, saver Saver) (*Result, error) {
	s, err := plan(ctx, c, e, o, saver)
	if err != nil {
		return nil, err
	}
	return &s.Result, nil
}

func plan(ctx context.Context, c *catalog.Catalog, e Edit, o Options, saver Saver) (s *transaction, err error) {
	// What cannot be read may hold the very package.
	s = &transaction{catalog: c, options: o.Build, published: o.Published, Result: Result{Before: save.Only(c), Findings: c.Problems}}
	if saver == nil {
		saver, err = s.saveFiles, checkIsCatalog(c)
	}
	if err == nil && !s.Refused() {
		err = e.change(ctx, s)
		s.Findings = o.Build.Lint.Adjust(s.Findings)
	}
	if err == nil && !s.Refused() {
		err = s.try(ctx, saver)
	}
	finding.Sort(s.Findings)
	s.Findings = finding.Distinct(s.Findings)
	return s, err
}

// saveFiles is the Saver of a catalog on disk.
func (s *transaction) saveFiles(ctx context.Context, packages []*catalog.Package) (*Result, error) {
	saved, err := save.At(s.catalog.Name).Plan(ctx, s.catalog, save.Options{}, packages...)
	r := &Result{Findings: saved.Findings, After: saved.After}
	for _, change := range saved.Changes {
		r.Files = append(r.Files, build.File(change))
	}
	return r, err
}

// load takes the lock on a catalog, and then reads it.
func load(ctx context.Context, path string, o Options) (c *catalog.Catalog, unlock func(), err error) {
	lock := disk.Lock
	if o.DryRun {
		lock = disk.Hold
	}
	if unlock, err = lock(ctx, path, o.Waiting); err != nil {
		return nil, nil, err
	}
	c, err = catalog.Load(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("no catalog at %q: %w", path, fs.ErrNotExist)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return c, unlock, nil
}

// checkIsCatalog fails for a template, and for files that were never meant as a
// catalog. An empty file or folder is a catalog with no package yet.
func checkIsCatalog(c *catalog.Catalog) error {
	oneFile := len(c.Files) == 1 && c.Files[0].Name == c.Name
	hasPackage := slices.ContainsFunc(c.Packages, func(p *catalog.Package) bool { return len(p.Bundles) > 0 && p.Name != "" })
	if templates := save.Templates(c); len(templates) > 0 && (oneFile || !hasPackage) {
		return fmt.Errorf("%s is a template, not a catalog: edit it as a template, or edit the catalog that is built from it", templates[0].File)
	}
	if len(c.Packages) == 0 && slices.ContainsFunc(c.Problems, func(f finding.Finding) bool { return f.Rule == "missing-schema" }) {
		return fmt.Errorf("%s is not a catalog: it holds no package, and has documents with no schema", c.Name)
	}
	return nil
}

// transaction is an edit under way.
type transaction struct {
	Result
	catalog *catalog.Catalog
	options build.Options
	// published is Options.Published.
	published *catalog.Catalog
	// packages are the copies that the edit changes.
	packages []*catalog.Package
	// unshipped are the packages in which the edit cancels or swaps a bundle.
	unshipped []unshipped
}

// open returns a copy of a package, for the edit to change.
func (s *transaction) open(was *catalog.Package) *catalog.Package {
	if was.Undeclared {
		s.refuse(was, finding.Finding{
			Rule: "missing-package", Position: was.Pos, Message: fmt.Sprintf("package %s has no olm.package blob", was.Name),
			Fix: "add one, or edit the folder that holds all of the package",
		})
	}
	p := relink.Clone(was)
	s.packages = append(s.packages, p)
	return p
}

func (s *transaction) report(p *catalog.Package, f finding.Finding) {
	f.Package = p.Name
	s.Findings = append(s.Findings, f)
}

func (s *transaction) refuse(p *catalog.Package, f finding.Finding) {
	f.Severity = finding.Error
	s.report(p, f)
}

// try works out the edited files, and checks what they say against the catalog
// as it was.
func (s *transaction) try(ctx context.Context, saver Saver) error {
	saved, err := saver(ctx, s.packages)
	if err != nil {
		return err
	}
	s.Findings = append(s.Findings, saved.Findings...)
	if s.Refused() {
		return nil
	}
	var names []string
	for _, p := range s.packages {
		names = append(names, p.Name)
	}
	s.Before = save.Only(s.catalog, names...)
	if saved.After == nil {
		s.After = s.Before
		return nil
	}
	s.Files = saved.Files
	s.Before = s.replaceUnshipped(s.Before, func(u unshipped) *catalog.Package { return u.without })
	s.noteUnseen()
	s.After = save.Only(saved.After, names...)
	s.keepUnpacked()
	return s.check(ctx)
}

// keepUnpacked gives the bundles that were read back the objects that the edit had at hand.
func (s *transaction) keepUnpacked() {
	for _, p := range s.packages {
		saved := s.After.Package(p.Name)
		for _, b := range p.Bundles {
			if b.Unpacked != nil && saved != nil && saved.Bundle(b.Name) != nil {
				saved.Bundle(b.Name).Unpacked = b.Unpacked
			}
		}
	}
}

// check lints the edited packages, with the others, which may depend on them or
// provide what they need.
func (s *transaction) check(ctx context.Context) error {
	before, after := *s.Before, *s.After
	before.Packages, after.Packages = s.catalog.Packages, slices.Clone(after.Packages)
	for _, p := range s.catalog.Packages {
		if !slices.ContainsFunc(s.packages, func(edited *catalog.Package) bool { return edited.Name == p.Name }) {
			after.Packages = append(after.Packages, p)
		}
	}
	slices.SortFunc(after.Packages, func(a, b *catalog.Package) int { return cmp.Compare(a.Name, b.Name) })
	findings, err := s.lintChange(ctx, &before, &after)
	if err != nil {
		return err
	}
	// A new package has been checked as it was built, with positions in its CSVs.
	finding.MarkPreexisting(findings, s.Findings)
	s.Findings = append(s.Findings, s.Added(findings)...)
	return nil
}
