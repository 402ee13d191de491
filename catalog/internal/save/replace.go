package save

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// FreshHint is the way past a package that cannot be continued.
var FreshHint = finding.Hint{Text: "replace the package, and forget its edits,", Option: "fresh"}

// OwnDeprecations returns the deprecations that Options.Replace edits where they
// are: those that somebody has given a file apart from the package's.
func (f *Folder) OwnDeprecations(p *catalog.Package) []catalog.Deprecation {
	if p == nil || len(p.Deprecations) == 0 {
		return nil
	}
	if file := p.Deprecations[0].Pos.File; f.IsHome(p.Name, file) || !p.Undeclared && file == p.Pos.File {
		return nil
	}
	return p.Deprecations
}

// replace takes a package out of every file, and writes it to its Home. The
// package as it was may be nil.
func (w *writer) replace(was, now *catalog.Package) {
	rest, keep := *now, map[*yamldoc.Doc]bool{}
	if own := w.folder.OwnDeprecations(was); own != nil {
		w.rewriteDeprecations(was, now)
		rest.Deprecations, keep[w.at(own[0].Pos).doc()] = nil, true
	}
	rewritten := map[*file][]int{}
	for _, old := range w.counterparts(was, now) {
		b := w.at(old.Pos)
		rewritten[b.file] = append(rewritten[b.file], b.index)
	}
	for _, loaded := range w.catalog.Files {
		f := w.open(loaded.Name)
		if f.census == nil {
			var err error
			if f.census, err = takeCensus(w.ctx, f.Docs); err != nil {
				w.err = err
				return
			}
		}
		going := slices.DeleteFunc(slices.Clone(f.census.owned[now.Name]), func(i int) bool { return keep[f.Docs[i]] })
		going = append(going, rewritten[f]...)
		damaged := 0
		for _, d := range f.census.broken {
			if w.folder.IsHome(now.Name, f.Name) && namesOnly(d.Text(), now.Name) {
				damaged++
			}
		}
		shared := f.census.documents > len(going)+damaged
		if !shared && (damaged > 0 || len(going) > 0 && !strings.Contains("\n"+f.Text, "\n#")) {
			f.whole = []byte{}
			continue
		}
		for _, i := range going {
			blob{f, i}.remove()
		}
		if len(going) > 0 {
			f.end = slices.Min(going)
		}
	}
	w.create(&rest)
}

// census says whose the documents of a file are.
type census struct {
	// documents counts those that are not empty.
	documents int
	// owned has the indexes of each package's blobs, custom ones aside.
	owned  map[string][]int
	broken []*yamldoc.Doc
}

func takeCensus(ctx context.Context, docs []*yamldoc.Doc) (*census, error) {
	heads, err := parallel.Map(ctx, docs, headOf)
	c := &census{owned: map[string][]int{}}
	for i, h := range heads {
		if h.empty {
			continue
		}
		c.documents++
		if h.broken {
			c.broken = append(c.broken, docs[i])
		} else if isOLMs(h.schema) {
			c.owned[h.owner] = append(c.owned[h.owner], i)
		}
	}
	return c, err
}

// topKey matches a blob's schema or package, in text that does not parse.
var topKey = regexp.MustCompile(`(?mi)(?:^|^ {1,4}"|[{,] ?")(schema|package)"?: *["']?([\w.-]+)`)

// namesOnly reports whether damaged text shows no sign of another package, or
// of a custom blob.
func namesOnly(text, pkg string) bool {
	for _, match := range topKey.FindAllStringSubmatch(text, -1) {
		if strings.EqualFold(match[1], "schema") && !isOLMs(match[2]) || strings.EqualFold(match[1], "package") && match[2] != pkg {
			return false
		}
	}
	return !strings.Contains(text, declcfg.SchemaPackage) || strings.Contains(text, pkg)
}

// complete writes what a package with no olm.package blob lacks to its Home, and
// edits the rest where it is.
func (w *writer) complete(was, now *catalog.Package) {
	lacking, had := *now, *now
	isNewChannel := func(c *catalog.Channel) bool { return was.Channel(c.Name) == nil }
	isNewBundle := func(b *catalog.Bundle) bool { return was.Bundle(b.Name) == nil }
	lacking.Channels, had.Channels = partition(now.Channels, isNewChannel)
	lacking.Bundles, had.Bundles = partition(now.Bundles, isNewBundle)
	lacking.Others = w.rewriteOthers(was, now)
	w.rewriteChannels(was, &had)
	w.rewriteBundles(was, &had)
	if _, found := w.deprecationsOf(was); found {
		w.rewriteDeprecations(was, now)
		lacking.Deprecations = nil
	}
	w.create(&lacking)
}

func partition[T any](items []T, test func(T) bool) (passed, failed []T) {
	passed = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) })
	return passed, slices.DeleteFunc(slices.Clone(items), test)
}
