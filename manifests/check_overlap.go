package manifests

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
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
	ours, theirs := append(first.targets, a.name), append(second.targets, b.name)
	switch {
	case first.watchesAll():
		ours = theirs
	case !second.watchesAll():
		ours = slices.DeleteFunc(ours, func(name string) bool { return !slices.Contains(theirs, name) })
	}
	return printable.List(slices.Compact(slices.Sorted(slices.Values(ours)))), len(ours) > 0
}

// checkOverlaps reports operators that provide one API from namespaces whose
// OperatorGroups overlap.
func (j *judge) checkOverlaps(namespaces []*namespace) {
	for i, b := range namespaces {
		for _, a := range namespaces[:i] {
			clashes := j.clashes(a, b)
			if len(clashes) == 0 {
				continue
			}
			shared, overlaps := overlap(a, b)
			if !overlaps {
				continue
			}
			for _, f := range clashes {
				f.Detail = fmt.Sprintf("The OperatorGroups of %s and %s both cover %s. The CSV that comes second fails with InterOperatorGroupOwnerConflict.%s",
					a.name, b.name, shared, f.Detail)
				f.Fix = "install only one of them, or give the groups targetNamespaces that include neither the other's targets nor its namespace"
				j.report(f)
			}
		}
	}
}

// clashes starts a finding for each two operators of the namespaces that share an API.
func (j *judge) clashes(a, b *namespace) (findings []finding.Finding) {
	for _, second := range b.packages() {
		for _, first := range a.packages() {
			ours, theirs := routeOf(a.rounds, first), routeOf(b.rounds, second)
			if len(ours) > 0 && len(theirs) > 0 {
				if f, found := j.clashOnRoutes(a, b, ours, theirs); found {
					findings = append(findings, f)
				}
			} else if first == second {
				f := about(b.subscriberOf(Step{Package: second}), ruleAPIConflict, finding.Warning, "name", "%s is installed in both %s and %s, whose OperatorGroups overlap", first, a.name, b.name)
				f.Detail = " An operator that provides no API is spared; without its bundles, that is not known."
				findings = append(findings, f)
			}
		}
	}
	return findings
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
