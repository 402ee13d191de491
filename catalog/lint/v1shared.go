package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// claim is a package's hold on a cluster-scoped object.
type claim struct {
	pkg    string
	bundle *catalog.Bundle
}

// claimsOf returns, by object, the packages that make it on a fresh install, in order.
func claimsOf(passes map[string]*pass) map[string][]claim {
	claims := map[string][]claim{}
	for _, pkg := range slices.Sorted(maps.Keys(passes)) {
		p := passes[pkg]
		for _, name := range p.freshInstalls() {
			if len(p.contentRefusals(name)) > 0 {
				continue
			}
			for _, object := range p.bundles[name].ClusterObjects() {
				if held := claims[object]; len(held) == 0 || held[len(held)-1].pkg != pkg {
					claims[object] = append(held, claim{pkg, p.bundles[name]})
				}
			}
		}
	}
	return claims
}

// sharedObjects reports the packages that OLM v1 cannot install on one cluster. Such a
// finding is about a package, so it names no bundle or channel.
func sharedObjects(passes map[string]*pass) []finding.Finding {
	claims := claimsOf(passes)
	// Two packages often share many objects, for one cause.
	byPackages := map[string][]string{}
	for _, object := range slices.Sorted(maps.Keys(claims)) {
		if held := claims[object]; len(held) > 1 {
			var key strings.Builder
			for _, c := range held {
				key.WriteString(c.pkg + "\n")
			}
			byPackages[key.String()] = append(byPackages[key.String()], object)
		}
	}
	var findings []finding.Finding
	for _, objects := range byPackages {
		findings = append(findings, sharingFinding(claims[objects[0]], objects))
	}
	return findings
}

func sharingFinding(held []claim, objects []string) finding.Finding {
	var packages, bundles []string
	for _, c := range held {
		packages, bundles = append(packages, c.pkg), append(bundles, c.bundle.Name)
	}
	last := held[len(held)-1]
	return finding.Finding{
		Rule: v1Refusal.rule, Severity: finding.Warning, Position: last.bundle.Pos, Package: last.pkg,
		Message: fmt.Sprintf("OLM v1 can install only one of %s on a cluster, as each ships %s", printable.List(packages), printable.List(objects)),
		Detail:  fmt.Sprintf("A cluster-scoped object belongs to one ClusterExtension, and the next that ships it fails. See %s.", printable.List(bundles)),
		Fix:     "if they are meant to run side by side, give each its own name for the object, or leave it to one of them",
	}
}
