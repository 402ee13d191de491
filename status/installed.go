package status

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Installed returns what OLM v0 has installed on each cluster. An upgrade that is under
// way counts as done. It leaves out a cluster on which OLM has recorded nothing, as
// its objects are then only manifests.
func (s *Snapshot) Installed() []route.Cluster {
	var all []route.Cluster
	for _, state := range s.clusters {
		operators := state.operators(nil)
		if len(state.extensions) > 0 || slices.ContainsFunc(operators, (*operator).wasSeenByOLM) {
			all = append(all, state.installed(operators))
		}
	}
	return all
}

func (op *operator) wasSeenByOLM() bool {
	if op.sub != nil && (op.targetName() != "" || len(op.sub.Status.Conditions) > 0) {
		return true
	}
	return op.serving != nil && op.serving.Status.Phase != ""
}

func (s *clusterState) installed(operators []*operator) route.Cluster {
	c := route.Cluster{Name: s.name, Priorities: map[string]int{}}
	for _, name := range slices.Sorted(maps.Keys(s.namespaces)) {
		for _, source := range s.namespaces[name].sources {
			c.Priorities[source.Name] = source.Spec.Priority
		}
	}
	var unsettled []string
	for _, op := range operators {
		o := route.Operator{Namespace: op.id.Namespace, Pos: s.positions[op.id]}
		if op.sub != nil {
			spec := op.sub.Spec
			o.Subscription, o.Source, o.Package, o.Channel = op.sub.Name, spec.CatalogSource, spec.Package, spec.Channel
			o.Manual = spec.InstallPlanApproval == v1alpha1.ApprovalManual
			o.Bundle = cmp.Or(op.sub.Status.InstalledCSV, op.sub.Status.CurrentCSV, spec.StartingCSV)
		}
		if newest := cmp.Or(op.target, op.serving); newest != nil {
			o.Bundle, o.Version, o.Properties = newest.Name, newest.Spec.Version.String(), installedProperties(newest)
			if o.Version == "0.0.0" { // as it is for a CSV that gives none
				o.Version = ""
			}
			if phase := newest.Status.Phase; phase != "" && phase != v1alpha1.CSVPhaseSucceeded || slices.Contains(op.orphans, newest) {
				unsettled = append(unsettled, newest.Name)
			}
		}
		c.Operators = append(c.Operators, o)
	}
	if len(unsettled) > 0 {
		c.Unchecked = append(c.Unchecked, finding.Unchecked{
			What: "CSV " + printable.List(unsettled) + " taken to be installed", Why: "OLM has not finished with that, and olmgraph status says why",
		})
	}
	if len(s.extensions) > 0 {
		c.Unchecked = append(c.Unchecked, finding.Unchecked{
			What: "ClusterExtensions " + printable.List(slices.Sorted(maps.Keys(s.extensions))) + " passed over", Why: "only the operators of OLM v0 are followed",
		})
	}
	return c
}

// installedProperties returns the properties that OLM has noted on a CSV, or nil if it
// has noted none that can be read.
func installedProperties(c *csv) []catalog.Property {
	var noted struct {
		Properties []struct {
			Type  string          `json:"type"`
			Value json.RawMessage `json:"value"`
		} `json:"properties"`
	}
	if json.Unmarshal([]byte(c.Annotations["operatorframework.io/properties"]), &noted) != nil {
		return nil
	}
	var all []catalog.Property
	for _, p := range noted.Properties {
		all = append(all, catalog.Property{Type: p.Type, Value: p.Value})
	}
	return all
}
