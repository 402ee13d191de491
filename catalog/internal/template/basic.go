package template

import (
	"cmp"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// readBasic takes the bundles, which are only images, out of the entries.
func (t *Template) readBasic() {
	t.decode(&struct {
		Schema  string         `json:"schema"`
		Entries []yamldoc.Node `json:"entries"`
	}{})
	for _, p := range t.entries.Packages {
		for _, b := range p.Bundles {
			if at := cmp.Or(b.ImagePos, b.Pos); p.Name != "" || len(b.Properties)+len(b.RelatedImages) > 0 {
				t.reject(at, "a bundle of a basic template can have no package, properties or relatedImages", "keep only its schema and image")
			} else {
				t.use(use{image: b.Image, pos: at})
			}
		}
		p.Bundles = nil
	}
	t.entries.Packages = slices.DeleteFunc(t.entries.Packages, func(p *catalog.Package) bool {
		return p.Undeclared && len(p.Channels)+len(p.Deprecations)+len(p.Others) == 0
	})
}

// copyEntries starts the result as the template's entries.
func (r *rendering) copyEntries() {
	for _, p := range r.entries.Packages {
		own := *p
		own.Bundles, own.Others, own.Channels = slices.Clone(p.Bundles), slices.Clone(p.Others), nil
		for _, c := range p.Channels {
			channel := *c
			channel.Entries = slices.Clone(c.Entries)
			own.Channels = append(own.Channels, &channel)
		}
		r.packages[p.Name] = &own
	}
}

// addBundle puts the bundle of an image into its package.
func (r *rendering) addBundle(u use) {
	s := r.supplied[u.image]
	if r.packages[s.pkg] == nil {
		r.packages[s.pkg] = &catalog.Package{Name: s.pkg, Undeclared: true, Pos: u.pos}
	}
	r.packages[s.pkg].Bundles = append(r.packages[s.pkg].Bundles, s.at(u.pos))
}
