package save

import (
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
)

// This file is about custom blobs: those of schemas that OLM does not know. A
// template may bring some. No write takes one away.

// customBlobs returns all that a catalog has.
func customBlobs(c *catalog.Catalog) []catalog.Blob {
	all := slices.Clone(c.Others)
	for _, p := range c.Packages {
		all = append(all, p.Others...)
	}
	return all
}

// counterparts returns, by index in now.Others, the blob of the catalog that each
// stands for: an equal one, or else the only one with its schema, package and
// name. One that has no name must also share a file with the olm.package.
func (w *writer) counterparts(was, now *catalog.Package) map[int]catalog.Blob {
	if len(now.Others) == 0 {
		return nil
	}
	pairs, free := map[int]catalog.Blob{}, customBlobs(w.catalog)
	for i, b := range now.Others {
		if k := slices.IndexFunc(free, func(old catalog.Blob) bool { return sameBlob(old, b) }); k >= 0 {
			pairs[i] = free[k]
			free = slices.Delete(free, k, k+1)
		}
	}
	for i, b := range now.Others {
		if _, paired := pairs[i]; paired {
			continue
		}
		namesakes, others := partition(free, func(old catalog.Blob) bool {
			beside := was != nil && !was.Undeclared && old.Pos.File == was.Pos.File
			return sameName(old, b) && (b.Name != "" || beside)
		})
		if len(namesakes) == 1 {
			pairs[i], free = namesakes[0], others
		}
	}
	for _, old := range pairs {
		w.concerned[old.Pos.File] = true
	}
	return pairs
}

func sameName(a, b catalog.Blob) bool {
	return a.Schema == b.Schema && a.Package == b.Package && a.Name == b.Name
}

func sameBlob(a, b catalog.Blob) bool { return sameName(a, b) && sameJSON(a.JSON, b.JSON) }

// rewriteOthers brings the package's custom blobs up to date, and returns those
// that the catalog lacks. The package as it was may be nil.
func (w *writer) rewriteOthers(was, now *catalog.Package) (lacking []catalog.Blob) {
	pairs := w.counterparts(was, now)
	for i, b := range now.Others {
		if old, paired := pairs[i]; !paired {
			lacking = append(lacking, b)
		} else if !sameBlob(old, b) {
			at := w.at(old.Pos)
			at.editor.Set(at.root(), b.JSON)
		}
	}
	return lacking
}

// Templates returns a position in each of opm's templates among the files of c.
func Templates(c *catalog.Catalog) []finding.Position {
	var all []finding.Position
	for _, b := range customBlobs(c) {
		if b.Schema == "olm.semver" || strings.HasPrefix(b.Schema, "olm.template.") || strings.HasPrefix(b.Schema, "olm.composite") {
			all = append(all, b.Pos)
		}
	}
	// The first form of the basic template is a stream of blobs, in which a
	// bundle is only an image.
	if p := c.Package(""); p != nil {
		for _, b := range p.Bundles {
			if b.Name == "" && b.Image != "" {
				all = append(all, b.Pos)
			}
		}
	}
	return all
}
