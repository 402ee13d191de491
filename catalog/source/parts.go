package source

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/listing"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// Part is some packages of a catalog, which need not have them.
type Part struct {
	Input *Input
	// Options are those of Input.Catalog.
	Options  Options
	Packages []string
}

// Beyond these bounds it is as quick to read a catalog whole as to search it again.
const (
	mostPasses = 6
	mostWords  = 32
)

// ReadParts returns a catalog for each part, with its packages and with all that their
// dependencies could lead to from any of the parts. It may have other packages too.
//
// Of a folder, it parses only the files that can hold those. A package that has a folder
// of its name is taken to be in that, and in the files at the top. Any other package, and
// the providers of an API, are looked for in the text of every file.
func ReadParts(ctx context.Context, parts []Part) ([]*catalog.Catalog, error) {
	readers := make([]*partReader, len(parts))
	for i, part := range parts {
		readers[i] = newPartReader(part)
	}
	needed := needs{packages: map[string]bool{}, apis: map[graph.API]bool{}}
	for pass, grown := 1, true; grown; pass++ {
		needed.everything = needed.everything || pass > mostPasses
		for _, r := range readers {
			if err := r.read(ctx, needed); err != nil {
				return nil, err
			}
		}
		grown = false
		for _, r := range readers {
			grown = r.addTo(&needed) || grown
		}
		grown = grown && slices.ContainsFunc(readers, func(r *partReader) bool { return !r.whole })
	}
	catalogs := make([]*catalog.Catalog, len(parts))
	for i, r := range readers {
		// Files that only mention what was looked for may have brought pieces of others.
		r.catalog.Packages = slices.DeleteFunc(r.catalog.Packages, func(p *catalog.Package) bool { return !r.whole && !r.wants(p.Name, needed) })
		catalogs[i] = r.catalog
	}
	return catalogs, nil
}

// needs is what the dependencies that have been met so far ask for.
type needs struct {
	packages map[string]bool
	apis     map[graph.API]bool
	// everything is true if any package might be a provider, as for a CEL rule.
	everything bool
}

// partReader reads more and more of one input.
type partReader struct {
	Part
	own     map[string]bool
	catalog *catalog.Catalog
	// whole is true once nothing is left to read.
	whole bool

	// left are the files that have not been taken, and folders the names of those that hold any file.
	left     []disk.Path
	folders  map[string]bool
	taken    []catalog.File
	problems []finding.Finding
	// sought holds the words that have been looked for.
	sought map[string]bool
}

func newPartReader(part Part) *partReader {
	r := &partReader{Part: part, own: map[string]bool{}, folders: map[string]bool{}, sought: map[string]bool{}}
	for _, name := range part.Packages {
		r.own[name] = true
	}
	if in := part.Input; in.Kind == Catalog && !in.isFile && !in.Absent {
		listed := listing.Of(in.place.FS(), in.Name)
		r.left, r.problems = listed.Files, listed.Problems
	}
	for _, file := range r.left {
		for _, name := range foldersOf(file) {
			r.folders[name] = true
		}
	}
	return r
}

func foldersOf(file disk.Path) []string {
	names := strings.Split(file.Rel, "/")
	return names[:len(names)-1]
}

func (r *partReader) wants(pkg string, needed needs) bool { return r.own[pkg] || needed.packages[pkg] }

// read brings the catalog up to what is needed.
func (r *partReader) read(ctx context.Context, needed needs) (err error) {
	if r.whole {
		return nil
	}
	words := r.newWords(needed)
	if needed.everything || len(words) > mostWords || len(r.left) == 0 && r.catalog == nil {
		r.whole = true
		r.catalog, err = r.Input.Catalog(ctx, r.Options)
		return err
	}
	before := len(r.taken)
	if err := r.take(ctx, words, needed); err != nil {
		return err
	}
	if r.catalog == nil || len(r.taken) > before {
		if r.catalog, err = catalog.Parse(ctx, r.Input.Name, r.taken...); err != nil {
			return err
		}
	}
	r.catalog.Problems, r.whole = finding.Distinct(slices.Concat(r.problems, r.catalog.Problems)), len(r.left) == 0
	return r.Input.opener.gitFailure()
}

// newWords returns what to look for in the text of the files, and has not been yet. A
// file matches an item if it has all the item's words.
func (r *partReader) newWords(needed needs) [][]string {
	var all [][]string
	seek := func(words ...string) {
		if key := strings.Join(words, " "); !r.sought[key] {
			r.sought[key], all = true, append(all, words)
		}
	}
	for _, name := range slices.AppendSeq(slices.Clone(r.Packages), maps.Keys(needed.packages)) {
		if !r.folders[name] {
			seek(name)
		}
	}
	for api := range needed.apis {
		seek(api.Group, api.Kind)
	}
	return all
}

// take reads the files at the top, those in the folder of a wanted package, and those with the words.
func (r *partReader) take(ctx context.Context, words [][]string, needed needs) error {
	type result struct {
		data  []byte
		err   error
		taken bool
	}
	results, err := parallel.Map(ctx, r.left, func(file disk.Path) result {
		folders := foldersOf(file)
		isHome := len(folders) == 0 || slices.ContainsFunc(folders, func(name string) bool { return r.wants(name, needed) })
		if !isHome && len(words) == 0 {
			return result{}
		}
		data, err := file.Read()
		lacks := func(word string) bool { return !bytes.Contains(data, []byte(word)) }
		if isHome || err != nil || slices.ContainsFunc(words, func(item []string) bool { return !slices.ContainsFunc(item, lacks) }) {
			return result{data, err, true}
		}
		return result{}
	})
	var left []disk.Path
	for i, found := range results {
		switch file := r.left[i]; {
		case found.err != nil:
			r.problems = append(r.problems, listing.Unreadable(file.String(), found.err))
		case found.taken:
			r.taken = append(r.taken, catalog.File{Name: file.String(), Data: found.data})
		default:
			left = append(left, file)
		}
	}
	r.left = left
	return cmp.Or(err, ctx.Err())
}

// addTo notes the providers of needed APIs, and what the wanted packages need. It
// reports whether any of that is new.
func (r *partReader) addTo(needed *needs) bool {
	was, wasEverything := len(needed.packages)+len(needed.apis), needed.everything
	for _, p := range r.catalog.Packages {
		for _, b := range p.Bundles {
			if len(needed.apis) > 0 && slices.ContainsFunc(b.Content().APIs(), func(api graph.API) bool { return needed.apis[api] }) {
				needed.packages[p.Name] = true
			}
		}
		if !r.wants(p.Name, *needed) {
			continue
		}
		for _, b := range p.Bundles {
			for _, need := range b.Dependencies() {
				switch {
				case need.Package != "":
					needed.packages[need.Package] = true
				case need.API != graph.API{}:
					needed.apis[need.API] = true
				case need.Err == nil:
					needed.everything = true
				}
			}
		}
	}
	return len(needed.packages)+len(needed.apis) > was || needed.everything != wasEverything
}
