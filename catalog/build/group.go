package build

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
)

// group is the sources of one package.
type group struct {
	name    string
	sources []*bundle.Source
}

// group sorts the sources into packages. One that does not say which it is in
// joins those that it may be in, so that they fail rather than get a gap.
func (b *builder) group(sources []*bundle.Source) []group {
	byName := map[string][]*bundle.Source{}
	beside := map[string][]string{} // the packages in each folder
	for _, s := range sources {
		if s.Package == "" {
			continue
		}
		byName[s.Package] = append(byName[s.Package], s)
		if dir := filepath.Dir(s.Dir); !slices.Contains(beside[dir], s.Package) {
			beside[dir] = append(beside[dir], s.Package)
		}
	}
	names := slices.Sorted(maps.Keys(byName))
	for _, s := range sources {
		if s.Package != "" {
			continue
		}
		read, _ := new(bundle.Reader).Read(s) // its findings come when its package is built
		owners := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(read.Name, name+".") })
		if len(owners) == 0 {
			owners = beside[filepath.Dir(s.Dir)]
		}
		if len(owners) == 0 && len(names) == 1 && read.Name == "" {
			owners = names
		}
		if len(owners) == 0 {
			owners = []string{""}
		}
		for _, name := range owners {
			byName[name] = append(byName[name], s)
		}
		b.total += len(owners) - 1
	}
	var groups []group
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		groups = append(groups, group{name, byName[name]})
	}
	return groups
}
