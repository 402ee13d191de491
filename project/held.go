package project

import (
	"fmt"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

const ruleHeldBack = "openshift-blocked"

// heldBack reports the heads in the earlier catalog that keep OpenShift from being
// upgraded, and from which no change of channel leads to a bundle that does not.
func (u *upgrade) heldBack() []finding.Finding {
	var findings []finding.Finding
	for _, p := range u.from.Packages {
		limits := u.limitsOf(p)
		// Where the package ends, a limit is the right way to say so.
		if len(limits) == 0 || u.to.Package(p.Name) == nil {
			continue
		}
		g := p.Graph()
		isFreed := route.NewMap(g).Reaches(func(b graph.Bundle) bool { return limits[b.Name] == nil })
		var heads []graph.Bundle
		channels := map[string][]string{}
		for _, c := range g.Chains() {
			if head, ok := c.Head(); ok && limits[head.Name] != nil {
				if channels[head.Name] == nil {
					heads = append(heads, head)
				}
				channels[head.Name] = append(channels[head.Name], c.Name)
			}
		}
		for _, head := range heads {
			if !isFreed(head) {
				findings = append(findings, u.held(p, head.Name, channels[head.Name], limits[head.Name]))
			}
		}
	}
	return findings
}

// limitsOf returns, by bundle, the properties that allow no upgrade of the earlier
// version. One that cannot be read is the business of max-openshift-version.
func (u *upgrade) limitsOf(p *catalog.Package) map[string]*catalog.Property {
	limits := map[string]*catalog.Property{}
	for _, b := range p.Bundles {
		for _, property := range b.Property(openshift.TypeLimit) {
			if last, err := openshift.ParseLimit(property.Value); err == nil && !last.Allows(u.from.Version) {
				limits[b.Name] = &property
			}
		}
	}
	return limits
}

func (u *upgrade) held(p *catalog.Package, head string, channels []string, limit *catalog.Property) finding.Finding {
	last, _ := openshift.ParseLimit(limit.Value) // limitsOf has read it
	return finding.Finding{
		Rule: ruleHeldBack, Severity: finding.Error, Position: limit.Pos, Package: p.Name, Channel: channels[0], Bundle: head,
		Message: fmt.Sprintf("%s has %s %s, and nothing follows it that allows more", head, openshift.TypeLimit, last.Number()),
		Detail: fmt.Sprintf("It is the head of %s in %s. Its clusters cannot start to upgrade OpenShift, so they never see the catalog for %s.",
			printable.List(channels), u.from.Version, u.to.Version),
		Fix: fmt.Sprintf("publish for %s a successor of %s with a higher limit, or none", u.from.Version, head),
	}
}
