package manifests

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// unbound stands for the name of the source of Options.Catalog.
const unbound = ""

// catalogs returns all that are given, by the name of their source.
func (o Options) catalogs() map[string]*catalog.Catalog {
	all := map[string]*catalog.Catalog{}
	maps.Copy(all, o.Sources)
	all[unbound] = o.Catalog
	maps.DeleteFunc(all, func(_ string, c *catalog.Catalog) bool { return c == nil })
	return all
}

// against names the catalogs in a sentence.
func (o Options) against() string {
	var names []string
	all := o.catalogs()
	for _, source := range slices.Sorted(maps.Keys(all)) {
		if !slices.Contains(names, all[source].Name) {
			names = append(names, all[source].Name)
		}
	}
	return printable.List(names)
}

// offer is a catalog that is ready for resolution.
type offer struct {
	*catalog.Catalog
	// boundTo is the name of its CatalogSource or ClusterCatalog, or unbound.
	boundTo string
	source  graph.Source
	graphs  map[string]*graph.Graph
}

// offers holds the catalogs by the name of their source.
type offers map[string]*offer

func newOffers(opts Options) offers {
	all := offers{}
	for name, c := range opts.catalogs() {
		c = withObjects(c, opts.Bundles)
		o := &offer{Catalog: c, boundTo: name, source: c.Source(), graphs: map[string]*graph.Graph{}}
		o.source.Name = cmp.Or(name, c.Name)
		for name == unbound && opts.Sources[o.source.Name] != nil {
			o.source.Name += "'"
		}
		for _, g := range o.source.Packages {
			o.graphs[g.Name] = g
		}
		all[name] = o
	}
	return all
}

// withObjects returns a copy of the catalog in which each bundle that lacks its CSV
// has the objects of its namesake among the supplied.
func withObjects(c *catalog.Catalog, supplied []*bundle.Bundle) *catalog.Catalog {
	whole := *c
	whole.Packages = slices.Clone(c.Packages)
	for _, b := range supplied {
		i := slices.IndexFunc(c.Packages, func(p *catalog.Package) bool { return p.Name == b.Package })
		if i < 0 {
			continue
		}
		p := *whole.Packages[i]
		p.Bundles = slices.Clone(p.Bundles)
		for k, entry := range p.Bundles {
			if entry.Name != b.Name || entry.Unpacked != nil {
				continue
			}
			if _, hasCSV := entry.CSV(); !hasCSV {
				unpacked := *entry
				unpacked.Unpacked, p.Bundles[k] = b, &unpacked
			}
		}
		whole.Packages[i] = &p
	}
	return &whole
}

// of returns the catalog that stands for a Subscription's source, or nil.
func (all offers) of(sub object) *offer { return cmp.Or(all[sub.spec("source")], all[unbound]) }

// bundle returns nil if the catalog has no such bundle.
func (o *offer) bundle(pkg, name string) *catalog.Bundle {
	if p := o.Package(pkg); p != nil {
		return p.Bundle(name)
	}
	return nil
}

// resolverFor returns one over the catalogs that the namespace may see, in OLM's
// order of preference as far as the manifests show it.
func (j *judge) resolverFor(n *namespace) *graph.Resolver {
	type rank struct{ priority, foreign int }
	ranks, hidden := map[string]rank{}, map[string]bool{}
	for name := range j.offers {
		hidden[name] = n.set.has("", objects.OLMGroup, v1alpha1.CatalogSourceKind, name)
		// Of two with one name, the namespace's own counts, so it comes last.
		for _, at := range append(slices.Clip(globalCatalogs), n.name) {
			if !n.sees(at) {
				continue
			}
			for _, source := range n.set.catalogSources(at, name) {
				var r rank
				r.priority, _ = strconv.Atoi(source.spec("priority")) // none is 0
				if source.Namespace != n.name {
					r.foreign = 1
				}
				ranks[name] = r
			}
		}
	}
	// That a Subscription cannot see its own source is a finding of its own.
	for _, sub := range n.subs {
		delete(hidden, sub.spec("source"))
	}
	names := slices.DeleteFunc(slices.Collect(maps.Keys(j.offers)), func(name string) bool {
		_, seen := ranks[name]
		return hidden[name] && !seen && name != unbound
	})
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(ranks[b].priority, ranks[a].priority), cmp.Compare(ranks[a].foreign, ranks[b].foreign), cmp.Compare(a, b))
	})
	key := strings.Join(names, "/")
	if j.resolvers[key] == nil {
		sources := make([]graph.Source, len(names))
		for i, name := range names {
			sources[i] = j.offers[name].source
		}
		j.resolvers[key] = graph.NewResolver(sources...)
		j.resolvers[key].Interrupt = j.interrupt
	}
	return j.resolvers[key]
}

// boundTo turns the name that the resolver has for a catalog into that of its source.
func (all offers) boundTo(resolversName string) string {
	if all[resolversName] == nil {
		return unbound
	}
	return resolversName
}
