package manifests

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/pairing"
)

// claim is the hold of a Subscription or ClusterExtension on cluster-scoped objects.
type claim struct {
	owner object
	pkg   string
	// bundle and objects are empty if what it installs is not known.
	bundle  string
	objects []string
}

// shared returns the objects that both claim.
func (c claim) shared(other claim) []string {
	return slices.DeleteFunc(slices.Clone(c.objects), func(name string) bool { return !slices.Contains(other.objects, name) })
}

// claims finds those that have a package, or an object, in common with another.
type claims struct{ index pairing.Index[string, claim] }

func (c claim) keys() []string { return append(slices.Clip(c.objects), "package "+c.pkg) }

func (all *claims) add(c claim) { all.index.Add(c, "", c.keys()...) }

// rivalsOf returns the first few, as each may be a rival of all the others.
func (all *claims) rivalsOf(c claim) []claim {
	rivals := all.index.In("", c.keys()...)
	return rivals[:min(len(rivals), mostClashes)]
}

// claimsOf returns those of the operators in a namespace, where they come to rest.
func (j *judge) claimsOf(n *namespace) (own []claim) {
	for _, pkg := range n.packages() {
		c := claim{owner: n.subscriberOf(Step{Package: pkg}), pkg: pkg}
		if route := n.routes[pkg]; len(route) > 0 {
			last := route[len(route)-1]
			c.bundle, c.objects = last.Bundle, j.offers[last.Source].bundle(pkg, last.Bundle).ClusterObjects()
		}
		own = append(own, c)
	}
	return own
}

// checkClaim reports an extension that ships a cluster-scoped object which another
// operator of the set has too. OLM v1 takes over no object that exists.
func (j *judge) checkClaim(e clusterExtension, own claim, others []claim) {
	for _, other := range others {
		rival := other.owner.Kind + " " + other.owner.Name
		f := e.about(ruleExtensionConflict, finding.Error, "packageName", "")
		f.Bundle, f.Fix = own.bundle, "install only one of them on a cluster"
		switch shared := own.shared(other); {
		case len(shared) > 0:
			f.Message = fmt.Sprintf("ClusterExtension %s and %s both install %s", e.Name, rival, printable.List(shared))
			f.Detail = fmt.Sprintf("They get %s and %s. A cluster-scoped object belongs to one ClusterExtension, and the next that ships it fails.", own.bundle, other.bundle)
			if other.owner.Kind == kindSubscription {
				f.Severity = finding.Warning
				f.Detail = fmt.Sprintf("They get %s and %s. If OLM v0 is first, the extension fails; if not, both write to the object.", own.bundle, other.bundle)
			}
		case own.pkg == other.pkg:
			f.Severity, f.Message = finding.Warning, fmt.Sprintf("ClusterExtension %s and %s both install package %s", e.Name, rival, own.pkg)
			f.Detail = "The extension fails if the two share a cluster-scoped object, such as a CRD. Otherwise two copies of the operator run."
		default:
			continue
		}
		j.report(f)
	}
}
