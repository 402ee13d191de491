package template

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Form is how a bundle that has an image describes its content.
type Form int

const (
	// AsPublished is the form of the first catalog at hand that has one of the
	// bundles, if that is a model, and otherwise Metadata.
	AsPublished Form = iota
	// Objects is olm.bundle.object.
	Objects
	// Metadata is olm.csv.metadata.
	Metadata
)

// Options say where bundles come from. Supply must be set.
type Options struct {
	// Shelves are searched in order, before Supply.
	Shelves []Shelf
	Supply  *Supply
	Form    Form
	// Releases are added to the template, unless it has had them already.
	Releases []Release
	// Added holds, by image, the bundles that an edit has just put in the template.
	// They count before any other, as a catalog may have older content under a tag.
	Added map[string]*bundle.Bundle
	// LeftOut, if set, picks the bundles that will be dropped from the result, so
	// that any form of them will do. A semver template gives it no channels.
	LeftOut func(pkg string, r graph.Release) bool
	// Without names bundles that a semver template is linked without.
	Without func(pkg string) []string
	// Earlier, if set, returns the package whose records supplement a semver
	// template, or nil.
	Earlier func(pkg string) (*catalog.Package, error)
}

// Rendered is the outcome for one template.
type Rendered struct {
	// Packages are sorted by name, and have not been checked. There are none if
	// the findings hold an error.
	Packages []*catalog.Package
	// Origins say where each package's bundles came from.
	Origins  map[string][]Origin
	Findings []finding.Finding
}

// Origin is a place that bundles came from.
type Origin struct {
	Name    string
	Bundles int
}

// rendering is a template on its way to a catalog.
type rendering struct {
	*Template
	Options
	// uses are those of the template, and then those of releases.
	uses     []use
	supplied map[string]*supplied
	// form is Options.Form until the catalog formFrom has settled it.
	form     Form
	formFrom *catalog.Catalog
	packages map[string]*catalog.Package
	findings []finding.Finding
}

func (r *rendering) add(findings ...finding.Finding) { r.findings = append(r.findings, findings...) }

// Render expands the template. An error is that of ctx, of reading a catalog or
// of pulling.
func (t *Template) Render(ctx context.Context, o Options) (*Rendered, error) {
	r := &rendering{
		Template: t, Options: o, uses: slices.Clone(t.uses), findings: slices.Clone(t.Findings), form: o.Form,
		supplied: map[string]*supplied{}, packages: map[string]*catalog.Package{},
	}
	r.copyEntries()
	for _, step := range []func(context.Context) error{r.fetchListed, r.release, r.expand} {
		if failed(r.findings) {
			break
		}
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	finding.Sort(r.findings)
	result := &Rendered{Findings: r.findings}
	if failed(r.findings) {
		return result, nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.packages)) {
		result.Packages = append(result.Packages, r.packages[name])
	}
	// Blobs of no package have no file of their own, and opm writes them last.
	last := result.Packages[len(result.Packages)-1]
	last.Others = append(last.Others, t.entries.Others...)
	result.Origins = r.origins()
	return result, nil
}

// fetchListed takes the added bundles last, as the others settle the form.
func (r *rendering) fetchListed(ctx context.Context) error {
	others := slices.DeleteFunc(slices.Clone(r.uses), func(u use) bool { return r.Added[u.image] != nil })
	err := r.fetch(ctx, others)
	for _, u := range r.uses {
		if b := r.Added[u.image]; b != nil && err == nil {
			r.supplied[u.image], err = fromBundle(ctx, b, u.image, r.form == Objects, fromFolders)
		}
	}
	return err
}

func (r *rendering) expand(ctx context.Context) (err error) {
	switch r.Schema {
	case Basic:
		for _, u := range r.uses {
			r.addBundle(u)
		}
	case Semver:
		r.generateChannels(ctx)
		r.generateWithout(ctx)
		err = r.supplement()
	case Substitutes:
		err = r.substitute(ctx)
	}
	if len(r.packages) == 0 && !failed(r.findings) {
		r.add(invalid(r.Pos(), "this template yields no package", "list an olm.package, its channels and its bundles under entries"))
	}
	return err
}

func (r *rendering) leavesOut(pkg string, b *catalog.Bundle) bool {
	if r.LeftOut == nil {
		return false
	}
	release := graph.Release{Bundle: versioned(b)}
	for _, c := range cmp.Or(r.packages[pkg], &catalog.Package{}).Channels {
		if slices.ContainsFunc(c.Entries, func(e catalog.Entry) bool { return e.Name == b.Name }) {
			release.Channels = append(release.Channels, c.Name)
		}
	}
	return r.LeftOut(pkg, release)
}

func (r *rendering) supplement() error {
	if r.Earlier == nil || failed(r.findings) {
		return nil
	}
	for _, p := range r.packages {
		was, err := r.Earlier(p.Name)
		if err != nil {
			return err
		}
		if was != nil {
			relink.Supplement(p, was)
		}
	}
	return nil
}

func (r *rendering) origins() map[string][]Origin {
	counts := map[string]map[string]int{}
	for _, s := range r.supplied {
		if counts[s.pkg] == nil {
			counts[s.pkg] = map[string]int{}
		}
		counts[s.pkg][s.origin]++
	}
	origins := map[string][]Origin{}
	for pkg, byOrigin := range counts {
		for _, name := range slices.Sorted(maps.Keys(byOrigin)) {
			origins[pkg] = append(origins[pkg], Origin{name, byOrigin[name]})
		}
	}
	return origins
}
