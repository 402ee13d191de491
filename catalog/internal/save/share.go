package save

import (
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Share returns, for each of the packages that the plan was made for, the changes to the
// files in which its text differs. The first also gets any that are left over.
func (p Plan) Share(before *catalog.Catalog, packages []*catalog.Package) [][]disk.Change {
	shares := make([][]disk.Change, len(packages))
	was, now, places := map[string]*yamldoc.File{}, map[string]*yamldoc.File{}, map[string]int{}
	for i, c := range p.Changes {
		was[c.Path], now[c.Path], places[c.Path] = yamldoc.New(c.Path, c.Old), yamldoc.New(c.Path, c.New), i
	}
	if len(places) == 0 {
		return shares
	}
	taken := map[string]bool{}
	for i, pkg := range packages {
		old, fresh := textsOf(before.Package(pkg.Name), was), textsOf(p.After.Package(pkg.Name), now)
		either := maps.Clone(old)
		maps.Copy(either, fresh)
		for _, path := range slices.SortedFunc(maps.Keys(either), func(a, b string) int { return places[a] - places[b] }) {
			if !slices.Equal(old[path], fresh[path]) {
				shares[i], taken[path] = append(shares[i], p.Changes[places[path]]), true
			}
		}
	}
	for _, c := range p.Changes {
		if !taken[c.Path] {
			shares[0] = append(shares[0], c)
		}
	}
	return shares
}

// textsOf returns the documents that a package, which may be nil, has in each of the files.
func textsOf(p *catalog.Package, files map[string]*yamldoc.File) map[string][]string {
	texts := map[string][]string{}
	if p == nil {
		return texts
	}
	for _, pos := range positions(p) {
		if f := files[pos.File]; f != nil {
			texts[pos.File] = append(texts[pos.File], f.Docs[docAt(f, pos)].Text())
		}
	}
	return texts
}

// docAt returns the index of the document that holds a position.
func docAt(f *yamldoc.File, pos finding.Position) int {
	i, _ := slices.BinarySearchFunc(f.Docs, pos, func(d *yamldoc.Doc, pos finding.Position) int { return compareStart(d.Pos(), pos) })
	return max(i-1, 0)
}
