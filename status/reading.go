package status

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// reading is all that is kept of an operand.
type reading struct {
	pos finding.Position
	// stale is true if its controller has yet to act on the latest change.
	stale bool

	// value is what the probe's path led to, if that was found.
	value string
	found bool
	// shape names what the path gave, if that was not one scalar.
	shape string

	// rollout is set for a Deployment, StatefulSet or DaemonSet, unless it is malformed.
	rollout   *rollout
	malformed bool
	// conditions are those of conventionalTypes that it has, if the probe has no path.
	conditions map[string]metav1.ConditionStatus
}

// conditionReady is what many kinds call Available.
const conditionReady = "Ready"

var conventionalTypes = []string{Available, conditionReady, Progressing, Degraded}

// read takes what the probe judges from an object of its kind.
func (p *probe) read(o *objects.Object) {
	if p.Name != "" && o.Name != p.Name || !p.selector.Matches(labels.Set(o.Strings("metadata", "labels"))) {
		return
	}
	r := reading{pos: place(o.Pos())}
	r.readRollout(o)
	var used []yamldoc.Node
	if p.Path != "" {
		used = r.readPath(o, p.path)
	} else {
		used = r.readConditions(o)
	}
	generation, _ := strconv.ParseInt(o.Node.Get("metadata", "generation").Text(), 10, 64)
	for _, holder := range append(used, o.Node.Get("status")) {
		if observed, err := strconv.ParseInt(holder.Get("observedGeneration").Text(), 10, 64); err == nil && observed < generation {
			r.stale = true
		}
	}
	p.readings[Object{o.Kind, o.Namespace, o.Name}] = r
}

// readPath returns the list entries that the path went through.
func (r *reading) readPath(o *objects.Object, path []pathStep) []yamldoc.Node {
	values, picked := follow(o.Node, path)
	switch {
	case len(values) == 0:
	case len(values) > 1:
		r.shape = "several values"
	case values[0].Kind() == yamldoc.Map:
		r.shape = "a map"
	case values[0].Kind() == yamldoc.List:
		r.shape = "a list"
	default:
		r.value, r.found = values[0].Text(), true
	}
	return picked
}

// readConditions returns the conditions that it took. Any status but True and
// False becomes Unknown, so that no text of the operand's is kept.
func (r *reading) readConditions(o *objects.Object) (taken []yamldoc.Node) {
	r.conditions = map[string]metav1.ConditionStatus{}
	for _, c := range o.Node.Get("status", "conditions").Items() {
		conditionType := c.Get("type").Text()
		if !slices.Contains(conventionalTypes, conditionType) {
			continue
		}
		taken, r.conditions[conditionType] = append(taken, c), metav1.ConditionUnknown
		if value, err := strconv.ParseBool(c.Get("status").Text()); err == nil && value {
			r.conditions[conditionType] = metav1.ConditionTrue
		} else if err == nil {
			r.conditions[conditionType] = metav1.ConditionFalse
		}
	}
	return taken
}

func (r *reading) readRollout(o *objects.Object) {
	switch {
	case o.Is(appsv1.GroupName, "Deployment"):
		decodeRollout(r, o, deploymentRollout)
	case o.Is(appsv1.GroupName, "StatefulSet"):
		decodeRollout(r, o, statefulSetRollout)
	case o.Is(appsv1.GroupName, "DaemonSet"):
		decodeRollout(r, o, daemonSetRollout)
	}
}

func decodeRollout[T any](r *reading, o *objects.Object, convert func(*T) rollout) {
	workload := new(T)
	// A count that did not decode would pass for zero.
	if r.malformed = len(yamldoc.Decoder{Exact: true}.Decode(o.Node, workload)) > 0; r.malformed {
		return
	}
	r.rollout = new(convert(workload))
	r.rollout.operand = true
	r.rollout.availability.Message, r.rollout.progress.Message, r.rollout.failure.Message = "", "", ""
}
