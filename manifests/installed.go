package manifests

import (
	"slices"
	"strconv"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// Installed returns a cluster for each set that has a Subscription, on which each
// operator is at its startingCSV. The report says what could not be read or rendered.
func (m *Manifests) Installed() ([]route.Cluster, finding.Report) {
	var all []route.Cluster
	for _, s := range m.sets {
		c := route.Cluster{Name: s.name(), Priorities: map[string]int{}}
		for _, source := range s.ofKind(objects.OLMGroup, v1alpha1.CatalogSourceKind) {
			c.Priorities[source.Name], _ = strconv.Atoi(source.spec("priority")) // none is 0
		}
		for _, n := range s.namespaces() {
			for _, sub := range n.subs {
				pos := sub.Pos()
				if sub.rendered != nil {
					pos = sub.rendered.Locate(pos)
				}
				c.Operators = append(c.Operators, route.Operator{
					Namespace: sub.Namespace, Subscription: sub.Name, Source: sub.spec("source"), Package: sub.spec("name"), Channel: sub.spec("channel"),
					Manual: isManual(sub), Bundle: sub.spec("startingCSV"), Pos: pos,
				})
			}
		}
		if len(c.Operators) > 0 {
			all = append(all, c)
		}
	}
	if len(all) == 1 {
		all[0].Name = ""
	}
	return all, finding.Report{Findings: finding.Distinct(slices.Concat(m.loadFindings(), m.faults)), Checked: finding.Checked{Unchecked: m.unchecked}}
}
