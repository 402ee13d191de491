// Package save is the one way by which a change to a catalog reaches its files.
// It turns packages in memory into the smallest edit, reads the edited files as
// opm will, and refuses the edit if anything is lost, doubled or hidden.
package save

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// Options adjust how packages are saved.
type Options struct {
	// Format is the one that the packages must have. If it is empty, each keeps
	// its own, and a new one gets that of the catalog.
	Format catalog.Format
	// Replace writes each package anew to its Home, and takes it out of any other
	// file. Otherwise it stays in its files, where only what differs is touched.
	Replace bool
}

// Plan is what saving comes to.
type Plan struct {
	// Findings say why the packages cannot be saved. If there are any, there are
	// no Changes.
	Findings []finding.Finding
	// Changes are in the order in which to make them.
	Changes []disk.Change
	// After holds the saved packages as they will be read, among others. It is
	// nil if there are no Changes.
	After *catalog.Catalog
}

// Plan works out how the folder comes to hold the packages, in place of those of
// their names. The catalog c is all of the folder, or what Load gives for them.
func (f *Folder) Plan(ctx context.Context, c *catalog.Catalog, o Options, packages ...*catalog.Package) (Plan, error) {
	w := &writer{ctx: ctx, Options: o, folder: f, catalog: c, files: map[string]*file{}, concerned: map[string]bool{}}
	for _, p := range packages {
		if err := ctx.Err(); err != nil {
			return Plan{}, err
		}
		w.save(c.Package(p.Name), p)
	}
	// What cannot be read may be part of a package, unless it has been replaced.
	for _, problem := range c.Problems {
		file := w.files[problem.File]
		if problem.Package == "" && (file == nil || file.whole == nil) {
			w.findings = append(w.findings, problem)
		}
	}
	if w.err != nil || len(w.findings) > 0 {
		return Plan{Findings: w.findings}, w.err
	}
	changes := w.changes(packages)
	if len(w.findings) > 0 || len(changes) == 0 {
		return Plan{Findings: w.findings}, nil
	}
	after, findings, err := reread(ctx, c, changes, w.concerned)
	if err != nil || len(findings) > 0 {
		return Plan{Findings: findings}, err
	}
	w.compare(after, pathsOf(changes), packages)
	if len(w.findings) > 0 {
		return Plan{Findings: w.findings}, nil
	}
	f.expect(after, pathsOf(changes))
	return Plan{Changes: changes, After: after}, nil
}

// Owners returns the names of the packages, and those that their custom blobs give.
func Owners(packages ...*catalog.Package) []string {
	var names []string
	for _, p := range packages {
		names = append(names, p.Name)
		for _, b := range p.Others {
			names = append(names, b.Package)
		}
	}
	return asSet(names)
}

// save edits the files from a package as it was, which may be nil, to what it is now.
func (w *writer) save(was, now *catalog.Package) {
	if was != nil {
		for _, pos := range positions(was) {
			w.concerned[pos.File] = true
		}
	}
	switch {
	case w.Replace:
		w.replace(was, now)
	case was == nil:
		lacking := *now
		lacking.Others = w.rewriteOthers(nil, now)
		w.create(&lacking)
	case was.Undeclared:
		w.complete(was, now)
	case w.Format != "" && w.Format != FormatOf(was.Pos.File):
		// Writing it anew in the other format would lose its comments and its layout.
		w.findings = append(w.findings, finding.Finding{
			Rule: "duplicate-name", Severity: finding.Error, Position: was.Pos, Package: now.Name,
			Message: fmt.Sprintf("this file defines package %s, and %s would do so again", now.Name, w.folder.Home(now.Name, w.Format)),
			Fix:     "write the format that it has", Hints: []finding.Hint{FreshHint},
		})
	default:
		w.rewrite(was, now)
	}
}

// changes returns the files that differ. New ones come first, since the others
// may refer to them, and then those with a package's records, from which an edit
// that was cut short can tell what it has done.
func (w *writer) changes(packages []*catalog.Package) []disk.Change {
	var edited []disk.Change
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		data, err := w.files[name].bytes()
		if err != nil {
			w.findings = append(w.findings, err.Finding())
		} else if change := (disk.Change{Path: name, Old: w.files[name].old, New: data}); !change.Empty() {
			edited = append(edited, change)
		}
	}
	hasRecords := map[string]bool{}
	for _, p := range packages {
		if was := w.catalog.Package(p.Name); was != nil {
			hasRecords[was.Pos.File] = true
		}
	}
	records, rest := partition(edited, func(c disk.Change) bool { return hasRecords[c.Path] })
	return slices.Concat(w.created, records, rest)
}
