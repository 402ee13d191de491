// Package status says whether operators installed by OLM are up, and if not,
// where the fault lies. It walks Subscription, InstallPlan, CSV, Deployments,
// Pods and probed operands, and reports three independent conditions. Under
// OLM v1 it starts from the ClusterExtension, and reports ClusterCatalogs too.
//
// A [Source] reads a [Snapshot] from a [Dump], a live [Cluster] or [Objects] at
// hand; [Evaluate] is a pure function from that to one [Report] per operator;
// [Wait] repeats both until everything has settled. Nothing is ever written to
// a cluster.
package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// The conditions that every Report has, in this order.
const (
	Available   = "Available"
	Progressing = "Progressing"
	Degraded    = "Degraded"
)

// AsExpected is the reason of a condition that no finding bears on.
const AsExpected = "AsExpected"

var conditionTypes = []string{Available, Progressing, Degraded}

// Origin is where a fault came from. A condition's reason is Origin_Cause.
type Origin string

// The origins. OriginInput means that olmgraph was not given enough to judge.
const (
	OriginCatalog    Origin = "Catalog"
	OriginOLM        Origin = "OLM"
	OriginConfig     Origin = "Config"
	OriginKubernetes Origin = "Kubernetes"
	OriginOperator   Origin = "Operator"
	OriginOperand    Origin = "Operand"
	OriginInput      Origin = "Input"
)

// Report is the status of one operator.
type Report struct {
	// Cluster is set if the dump holds several. It is the file or folder that
	// this one was first seen in.
	Cluster string `json:"cluster,omitempty"`
	// Namespace, Name and Kind are those of the Subscription, or of a
	// ClusterServiceVersion that has none. A ClusterExtension or ClusterCatalog
	// has no Namespace.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Package   string `json:"package,omitempty"`
	Channel   string `json:"channel,omitempty"`
	// CSV and Version are those that serve. During an upgrade they are the old
	// ones until OLM has finished with them. Under OLM v1, CSV is the bundle.
	CSV     string `json:"csv,omitempty"`
	Version string `json:"version,omitempty"`
	// Remaining lists the bundles that OLM has yet to install, and Outcome says
	// where they end. Both need a catalog in Options.
	Remaining []string      `json:"remaining,omitempty"`
	Outcome   graph.Outcome `json:"outcome,omitempty"`
	// Conditions are Available, Progressing and Degraded, then any that a hook added.
	Conditions []metav1.Condition `json:"conditions"`
	// Findings are in the order of the walk.
	Findings []Finding `json:"findings"`
	// Objects are those walked, each after its parent.
	Objects []Step `json:"objects,omitempty"`
}

// reportKey pairs a report with an earlier one.
type reportKey struct{ cluster, namespace, title string }

func (r *Report) key() reportKey { return reportKey{r.Cluster, r.Namespace, r.title()} }

// title tells the report from the others of its cluster.
func (r *Report) title() string {
	if r.Kind == kindExtension.Kind || r.Kind == kindCatalog.Kind {
		return r.Kind + " " + r.Name
	}
	return r.Namespace + "/" + r.Name
}

// Object identifies a Kubernetes object. An operand that a probe did not find
// may have no name.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Step is an object in the tree of a Report.
type Step struct {
	Object
	// Level is the number of its ancestors.
	Level int `json:"level"`
	// State is a few words for people, such as "1 of 3 pods available".
	State string `json:"state"`
}

// Finding is one fact about an operator. A fact that bears on two conditions
// is listed once for each.
type Finding struct {
	finding.Finding
	// Condition is the one that this finding gives the value Status. Both are
	// empty if it changes none.
	Condition string                 `json:"condition,omitempty"`
	Status    metav1.ConditionStatus `json:"status,omitempty"`
	Origin    Origin                 `json:"origin"`
	Cause     string                 `json:"cause"`
	Object    Object                 `json:"object"`
	// Since is when it began, or was first seen. It is zero if that is unknown.
	Since metav1.Time `json:"since,omitzero"`
}

// Reason returns Origin_Cause.
func (f Finding) Reason() string { return string(f.Origin) + "_" + f.Cause }

// Condition returns the condition of that type, for reading or changing, or nil.
func (r *Report) Condition(conditionType string) *metav1.Condition {
	return meta.FindStatusCondition(r.Conditions, conditionType)
}

// AddCondition is for a Hook that has something of its own to say. The reason of
// c is a cause, such as "BackupOverdue", to which the origin is prefixed; c is
// listed as a finding too. Its transition time is settled like any other.
//
// A condition of a new type is added, and a later one of that type replaces it.
// Available, Progressing and Degraded can only get worse: Unknown replaces the
// value that is expected, and the opposite value replaces both.
func (r *Report) AddCondition(origin Origin, c metav1.Condition) {
	f := Finding{
		Finding:   finding.Finding{Rule: "added-condition", Severity: finding.Note, Message: c.Message, Package: r.Package, Channel: r.Channel, Bundle: r.CSV},
		Condition: c.Type, Status: c.Status, Origin: origin, Cause: c.Reason, Object: Object{r.Kind, r.Namespace, r.Name},
	}
	c.Reason = f.Reason()
	old := r.Condition(c.Type)
	switch {
	case old == nil:
		r.Conditions = append(r.Conditions, c)
	case !slices.Contains(conditionTypes, c.Type):
		*old = c
	case c.Status == normal(c.Type):
		return
	default:
		if c.Status == metav1.ConditionUnknown {
			f.Severity = finding.Warning
		} else if c.Type != Progressing {
			f.Severity = finding.Error
		}
		if old.Status == normal(c.Type) || old.Status == metav1.ConditionUnknown && c.Status != old.Status {
			*old = c
		}
	}
	r.Findings = append(r.Findings, f)
}

// Failed reports whether the operator is degraded, is not known to be
// available, or is not at the version that Options asked for. A ClusterCatalog
// that was disabled on purpose has not failed.
func (r *Report) Failed() bool {
	if r.find(catalogDisabled) != nil {
		return meta.IsStatusConditionTrue(r.Conditions, Degraded)
	}
	return !meta.IsStatusConditionTrue(r.Conditions, Available) || meta.IsStatusConditionTrue(r.Conditions, Degraded) ||
		r.find(wrongVersion) != nil
}

func (r *Report) find(c *cause) *Finding {
	if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Cause == c.name }); i >= 0 {
		return &r.Findings[i]
	}
	return nil
}

func (r *Report) clone() *Report {
	if r == nil {
		return nil
	}
	c := *r
	c.Remaining, c.Conditions = slices.Clone(r.Remaining), slices.Clone(r.Conditions)
	c.Findings, c.Objects = slices.Clone(r.Findings), slices.Clone(r.Objects)
	return &c
}

// normal returns the value of a condition when all is well.
func normal(conditionType string) metav1.ConditionStatus {
	if conditionType == Available {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}
