package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
)

// usableCatalogs returns the ClusterCatalogs that the ClusterExtension draws on,
// the highest priority first. If none were read, the names in Options.Sources
// stand in for them.
func (w *walk) usableCatalogs() []*extension.ClusterCatalog {
	all := sorted(w.catalogs)
	if w.whyUnread(kindCatalog, "") != "" {
		for _, name := range slices.Sorted(maps.Keys(w.Sources)) {
			all = append(all, &extension.ClusterCatalog{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
	}
	all = slices.DeleteFunc(all, func(c *extension.ClusterCatalog) bool {
		selected, _ := w.extension.Spec.Source.Catalog.Selects(c)
		return !selected || c.Disabled()
	})
	slices.SortStableFunc(all, func(a, b *extension.ClusterCatalog) int { return cmp.Compare(b.Spec.Priority, a.Spec.Priority) })
	return all
}

// extensionCatalog returns the catalog to judge by. If there is none it says why.
func (w *walk) extensionCatalog() *catalog.Catalog {
	pkg := w.report.Package
	var names, offering []string
	allBound, tied := w.whyUnread(kindCatalog, "") == "", false
	var best *extension.ClusterCatalog
	for _, c := range w.usableCatalogs() {
		names = append(names, c.Name)
		switch bound := w.Sources[c.Name]; {
		case bound == nil:
			allBound = false
		case bound.Package(pkg) == nil:
		case best == nil:
			best, offering = c, []string{c.Name}
		case best.Spec.Priority == c.Spec.Priority:
			tied, offering = true, append(offering, c.Name)
		}
	}
	switch {
	case tied:
		w.warn(fact{cause: catalogMismatch, at: w.top(),
			message: fmt.Sprintf("ClusterCatalogs %s have the same priority and each offers %s, so its upgrades were not checked", printable.List(offering), pkg),
			detail:  "OLM fails to resolve whenever more than one of them has a bundle that fits.",
			fix:     "give one a higher spec.priority, or choose one with spec.source.catalog.selector"})
	case best != nil:
		return w.Sources[best.Name]
	case allBound && len(names) > 0:
		w.report.Outcome = graph.Unresolvable
		w.degraded(noPackage(fact{at: w.top()}, "ClusterCatalog "+strings.Join(names, " or "), pkg))
	case w.Catalog != nil && w.Catalog.Package(pkg) != nil:
		return w.Catalog
	default:
		w.notChecked(pkg, "a ClusterCatalog that has the package")
	}
	return nil
}

func (w *walk) checkExtensionUpgrades() {
	c := w.extensionCatalog()
	if c == nil {
		return
	}
	filter, installed := w.extension.Spec.Source.Catalog, w.installedBundle()
	p := c.Package(filter.PackageName)
	q := route.Question{Catalog: c, Package: p, OLM: route.V1, Version: filter.Version}
	// OLM v1 pools the channels, and passes over one that does not exist.
	q.Channels = slices.DeleteFunc(slices.Clone(filter.Channels), func(name string) bool { return p.Channel(name) == nil })
	if len(q.Channels) == 0 && len(filter.Channels) > 0 {
		w.report.Outcome = graph.Unresolvable
		w.degraded(noChannel(fact{at: w.top()}, c.Name, p.Name, strings.Join(filter.Channels, " or ")))
		return
	}
	// With no regard for edges, OLM picks what it would for a fresh install.
	if filter.UpgradeConstraintPolicy != extension.SelfCertified {
		q.From = installed.Name
		if p.Bundle(installed.Name) == nil {
			q.FromVersion = installed.Version
		}
	}
	answer, err := route.Ask(w.ctx, q)
	if err != nil {
		w.warn(fact{cause: catalogMismatch, at: w.top(), detail: err.Error(),
			message: fmt.Sprintf("the upgrades of %s could not be checked against %s", p.Name, c.Name)})
		return
	}
	w.report.Outcome = answer.Outcome
	for _, hop := range answer.Hops {
		if hop.Bundle != installed.Name {
			w.report.Remaining = append(w.report.Remaining, hop.Bundle)
		}
	}
	w.noteRemaining(installed.Name, "")
	if answer.Outcome != graph.AtHead {
		w.checkExtensionEnd(c, answer)
	}
}

// checkExtensionEnd is for upgrades that end short of what a fresh install would get.
func (w *walk) checkExtensionEnd(c *catalog.Catalog, answer *route.Answer) {
	f := fact{cause: stranded, at: w.top(), detail: answer.Reason, fix: answer.Fix}
	switch {
	case answer.Outcome == graph.Stuck && len(w.report.Remaining) == 0:
		f.message = fmt.Sprintf("%s never upgrades, though %s has a newer bundle that fits", w.report.CSV, c.Name)
		w.degraded(f)
	case answer.Outcome == graph.Stuck:
		f.message = "upgrades will stop at " + answer.End.Bundle + ", short of the newest bundle that fits"
		w.warn(f)
	case len(w.report.Remaining) > 0:
		f.cause, f.message = catalogMismatch, fmt.Sprintf("after %s, OLM would fail to resolve this ClusterExtension against %s", answer.End.Bundle, c.Name)
		w.warn(f)
	case !w.has(unsatisfiable) && !w.has(invalidBundle):
		f.cause, f.message = catalogMismatch, "OLM would fail to resolve this ClusterExtension against "+c.Name
		w.warn(f)
	}
}
