package manifests

import (
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/pairing"
)

// overlap returns words for the namespaces that the OperatorGroups of both are
// known to cover. For OLM, a group covers its own namespace as well as its targets.
func overlap(a, b *namespace) (string, bool) {
	first, firstKnown := a.group()
	second, secondKnown := b.group()
	if !firstKnown || !secondKnown || a.name == "" || b.name == "" {
		return "", false
	}
	if first.watchesAll() && second.watchesAll() {
		return "all namespaces", true
	}
	ours, theirs := slices.Concat(first.targets, []string{a.name}), slices.Concat(second.targets, []string{b.name})
	switch {
	case first.watchesAll():
		ours = theirs
	case !second.watchesAll():
		ours = slices.DeleteFunc(ours, func(name string) bool { return !slices.Contains(theirs, name) })
	}
	return printable.List(slices.Compact(slices.Sorted(slices.Values(ours)))), len(ours) > 0
}

// tenant is the operator of one package in a namespace.
type tenant struct {
	*namespace
	pkg string
}

// stake is a package or an API, over which two tenants may clash.
type stake struct {
	pkg string
	api property.GVK
}

// mostClashes bounds the findings of one tenant, as each may clash with all the others.
const mostClashes = 10

// checkOverlaps reports operators that provide one API from namespaces whose
// OperatorGroups overlap.
func (j *judge) checkOverlaps(namespaces []*namespace) {
	// The index has the tenants under each namespace that their group covers.
	var earlier pairing.Index[stake, tenant]
	for _, n := range namespaces {
		g, known := n.group()
		if !known || n.name == "" {
			continue
		}
		covered := append(slices.Clip(g.targets), n.name)
		if g.watchesAll() {
			covered = []string{""}
		}
		packages := n.packages()
		for _, pkg := range packages {
			var rivals []tenant
			for _, name := range covered {
				rivals = append(rivals, earlier.In(name, j.stakesOf(tenant{n, pkg})...)...)
			}
			j.checkClashes(tenant{n, pkg}, rivals)
		}
		for _, pkg := range packages {
			for _, name := range covered {
				earlier.Add(tenant{n, pkg}, name, j.stakesOf(tenant{n, pkg})...)
			}
		}
	}
}

func (j *judge) stakesOf(t tenant) []stake {
	stakes := []stake{{pkg: t.pkg}}
	for _, step := range t.routes[t.pkg] {
		for _, api := range j.release(step).owned {
			stakes = append(stakes, stake{api: api})
		}
	}
	return stakes
}

// checkClashes reports those of the rivals, which may repeat, that the tenant clashes with.
func (j *judge) checkClashes(t tenant, rivals []tenant) {
	seen, reported := map[tenant]bool{}, 0
	for _, rival := range rivals {
		if seen[rival] || reported == mostClashes {
			continue
		}
		seen[rival] = true
		f, clashes := j.clash(rival, t)
		if !clashes {
			continue
		}
		if shared, overlaps := overlap(rival.namespace, t.namespace); overlaps {
			f.Detail = fmt.Sprintf("The OperatorGroups of %s and %s both cover %s. The CSV that comes second fails with InterOperatorGroupOwnerConflict.%s",
				rival.name, t.name, shared, f.Detail)
			f.Fix = "install only one of them, or give the groups targetNamespaces that include neither the other's targets nor its namespace"
			j.report(f)
			reported++
		}
	}
}

// clash starts a finding if two operators share an API, or may.
func (j *judge) clash(a, b tenant) (finding.Finding, bool) {
	if ours, theirs := a.routes[a.pkg], b.routes[b.pkg]; len(ours) > 0 && len(theirs) > 0 {
		return j.clashOnRoutes(a.namespace, b.namespace, ours, theirs)
	}
	f := about(b.subscriberOf(Step{Package: b.pkg}), ruleAPIConflict, finding.Warning, "name", "%s is installed in both %s and %s, whose OperatorGroups overlap", a.pkg, a.name, b.name)
	f.Detail = " An operator that provides no API is spared; without its bundles, that is not known."
	return f, a.pkg == b.pkg
}

// clashOnRoutes finds the newest bundles of two routes that share an API. It is
// certain to hurt only if both are where their Subscriptions come to rest.
func (j *judge) clashOnRoutes(a, b *namespace, ours, theirs []Step) (finding.Finding, bool) {
	for k, second := range slices.Backward(theirs) {
		for i, first := range slices.Backward(ours) {
			shared := sharedAPIs(j.release(first), j.release(second))
			if len(shared) == 0 {
				continue
			}
			f := about(b.subscriberOf(second), ruleAPIConflict, finding.Error, "name", "%s in %s and %s in %s both provide %s",
				first.Bundle, a.name, second.Bundle, b.name, printable.List(shared))
			f.Package, f.Channel, f.Bundle = second.Package, second.Channel, second.Bundle
			if i < len(ours)-1 || k < len(theirs)-1 {
				f.Severity, f.Detail = finding.Warning, " Later releases share no API, so it depends on which operator upgrades first."
			}
			return f, true
		}
	}
	return finding.Finding{}, false
}

// sharedAPIs names those that both provide. OLM compares their versions too.
func sharedAPIs(a, b *release) (names []string) {
	for _, api := range a.owned {
		if slices.Contains(b.owned, api) {
			names = append(names, api.Kind+"."+api.Group)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// packages returns those that the namespace subscribes to or is predicted to get.
func (n *namespace) packages() (names []string) {
	for _, sub := range n.subs {
		names = append(names, sub.spec("name"))
	}
	for _, step := range slices.Concat(n.rounds...) {
		names = append(names, step.Package)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
