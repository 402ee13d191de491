package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// content is the catalog that a CatalogSource serves.
type content struct {
	*catalog.Catalog
	// graphs is the same as the resolver has it.
	graphs graph.Source
	// bound is false if the caller did not say which source serves it. Such a
	// catalog may be only a part of what the source has.
	bound bool
}

// allCatalogs returns the bound catalogs by the names of their sources, and then the other.
func (o Options) allCatalogs() []*catalog.Catalog {
	return slices.DeleteFunc(append(sorted(o.Sources), o.Catalog), func(c *catalog.Catalog) bool { return c == nil })
}

// bindCatalogs decides what each CatalogSource serves, and makes the resolver.
func (e *evaluation) bindCatalogs() {
	e.contents = map[string]content{}
	var sources []graph.Source
	offer := func(c *catalog.Catalog, name string, bound bool) content {
		graphs := c.Source()
		graphs.Name = name
		sources = append(sources, graphs)
		return content{c, graphs, bound}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Sources)) {
		if c := e.Sources[name]; c != nil {
			e.contents[name] = offer(c, name, true)
		}
	}
	if e.Catalog != nil {
		name := e.Catalog.Name
		if e.Sources[name] != nil {
			name += " (unbound)"
		}
		unbound := offer(e.Catalog, name, false)
		for _, source := range e.likelySources() {
			e.contents[source] = unbound
		}
	}
	if len(sources) > 0 {
		e.resolver = graph.NewResolver(sources...)
		e.resolver.Interrupt = e.ctx.Err
	}
}

// likelySources returns the CatalogSources that Options.Catalog stands for. A
// package of one name can be in a vendor's catalog and in a community's. So if
// a catalog's packages are subscribed to from several sources, it stands only for
// those from which one of its bundles has been installed. Catalogs that were
// joined are judged each on its own.
func (e *evaluation) likelySources() []string {
	// Both hold sources, by the catalog that the package is from.
	offers, lists := map[string][]string{}, map[string][]string{}
	for _, sub := range e.subscriptions() {
		p, source := e.Catalog.Package(sub.Spec.Package), sub.Spec.CatalogSource
		if p == nil || e.Sources[source] != nil {
			continue
		}
		if !slices.Contains(offers[p.From], source) {
			offers[p.From] = append(offers[p.From], source)
		}
		installed := cmp.Or(sub.Status.InstalledCSV, sub.Status.CurrentCSV, sub.Spec.StartingCSV)
		if slices.ContainsFunc(p.KnownBundles(), func(b graph.Bundle) bool { return b.Name == installed }) {
			lists[p.From] = append(lists[p.From], source)
		}
	}
	var likely []string
	for from, sources := range offers {
		if len(sources) > 1 {
			sources = lists[from]
		}
		likely = append(likely, sources...)
	}
	return likely
}

// subscriptions returns those of all namespaces, in no order.
func (s *clusterState) subscriptions() []*v1alpha1.Subscription {
	var all []*v1alpha1.Subscription
	for _, ns := range s.namespaces {
		all = slices.AppendSeq(all, maps.Values(ns.subscriptions))
	}
	return all
}

// unusedSources returns the names in Options.Sources that nothing here has or
// subscribes to, which may be misspelt.
func (e *evaluation) unusedSources() []string {
	subs := e.subscriptions()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.Sources)), func(name string) bool {
		return e.catalogs[name] != nil || slices.ContainsFunc(subs, func(sub *v1alpha1.Subscription) bool { return sub.Spec.CatalogSource == name })
	})
}

// checkUnbound says why no catalog was taken for the Subscription's source.
func (w *walk) checkUnbound() {
	spec := w.sub.Spec
	f := fact{cause: catalogMismatch, at: w.top()}
	if w.Catalog != nil && w.Catalog.Package(spec.Package) != nil {
		from := cmp.Or(w.Catalog.Package(spec.Package).From, w.Catalog.Name)
		f.message = fmt.Sprintf("%s may not be what CatalogSource %s serves, so the upgrades of %s were not checked", from, spec.CatalogSource, spec.Package)
		f.detail = "It has a package of that name, but no bundle that was installed from that source."
		f.hints = []finding.Hint{{Text: "if it is, say so", Option: "catalog", Values: []string{spec.CatalogSource + "=" + from}}}
		w.warn(f)
		return
	}
	w.notChecked(spec.Package, "CatalogSource "+spec.CatalogSource)
}

// notChecked is for a package that no catalog was given for.
func (w *walk) notChecked(pkg, source string) {
	f := fact{cause: catalogMismatch, at: w.top(), message: fmt.Sprintf("no catalog was given for %s, so the upgrades of %s were not checked", source, pkg)}
	if w.Catalog != nil {
		f.message = fmt.Sprintf("%s has no package %s, so its upgrades were not checked", w.Catalog.Name, pkg)
	}
	if unused := w.unusedSources(); len(unused) > 0 {
		f.detail = fmt.Sprintf("A catalog was given for %s, which nothing here uses.", printable.List(unused))
		w.warn(f)
		return
	}
	w.note(f)
}
