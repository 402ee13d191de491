package manifests

import (
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/kube/pairing"
)

// excludeGlobal, on an OperatorGroup, keeps its namespace from seeing any
// CatalogSources but its own.
const excludeGlobal = "olm.operatorframework.io/exclude-global-namespace-resolution"

var globalCatalogs = []string{upstreamCatalogs, openShiftCatalogs}

func (n *namespace) excludesGlobal() bool {
	g, known := n.group()
	return known && g.declared.Object != nil && g.declared.Node.Get("metadata", "annotations", excludeGlobal).Text() == "true"
}

// sees reports whether the Subscriptions may draw on the CatalogSources of a namespace.
func (n *namespace) sees(other string) bool {
	return pairing.SameNamespace(n.name, other) || slices.Contains(globalCatalogs, other) && !n.excludesGlobal()
}

// catalogSources returns those of one name that can end up in the namespace, which is empty for any.
func (s *set) catalogSources(namespace, name string) []object {
	return s.indexed().In(namespace, sought{objects.OLMGroup, v1alpha1.CatalogSourceKind, name, true})
}

// checkSource reports a CatalogSource that is where the Subscription cannot see
// it, or does not look for it.
func (n *namespace) checkSource(sub object) []finding.Finding {
	name, at := sub.spec("source"), sub.spec("sourceNamespace")
	has := func(namespace string) bool {
		return n.set.has(namespace, objects.OLMGroup, v1alpha1.CatalogSourceKind, name)
	}
	declared := has(at)
	if at == "" || n.sees(at) && (declared || !has("") || n.set.partial) {
		return nil
	}
	f := about(sub, ruleSourceInvisible, finding.Warning, "sourceNamespace", "Subscription %s cannot see CatalogSource %s in namespace %s", sub.fullName(), name, at)
	f.Detail = fmt.Sprintf("A Subscription sees those of its own namespace and of OLM's global one, which is %s upstream and %s on OpenShift. %s",
		upstreamCatalogs, openShiftCatalogs, blocks)
	f.Fix = fmt.Sprintf("put the CatalogSource in %s or in the global namespace, and name that in sourceNamespace", n)
	likely, misspelt := printable.Closest(at, append([]string{n.name}, globalCatalogs...))
	switch {
	case n.sees(at):
		namesakes := n.set.catalogSources("", name)
		f.Message = fmt.Sprintf("Subscription %s looks for CatalogSource %s in namespace %s, but the manifests put it in %s", sub.fullName(), name, at, namesakes[0].Namespace)
		f.Detail, f.Fix = "Unless the cluster has one of that name there too, "+blocks, "move the CatalogSource to namespace "+at
		if n.sees(namesakes[0].Namespace) {
			f.Fix = "write " + namesakes[0].Namespace
		}
	case n.excludesGlobal():
		f.Severity = finding.Error
		f.Detail = fmt.Sprintf("Its OperatorGroup has the annotation %s, so it sees only those of its own namespace. %s", excludeGlobal, blocks)
		f.Fix = fmt.Sprintf("put the CatalogSource in %s and name that in sourceNamespace", n)
		if slices.Contains(globalCatalogs, at) {
			f.Fix += ", or delete the annotation"
		}
	case declared || n.set.creates(at):
	case misspelt:
		f.Fix = "write " + likely
	default:
		f.Severity = finding.Note
		f.Message = fmt.Sprintf("Subscription %s sees CatalogSource %s only if OLM was set up with %s as its global namespace", sub.fullName(), name, at)
		f.Detail = fmt.Sprintf("That is %s upstream and %s on OpenShift. Otherwise %s", upstreamCatalogs, openShiftCatalogs, blocks)
	}
	return []finding.Finding{f}
}
