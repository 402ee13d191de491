package status

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Source is somewhere to read objects from: a Dump or a Cluster.
type Source interface {
	Read(context.Context) (*Snapshot, error)
}

// Snapshot is what was read from a Source. Of an operand it holds the identity
// and the probed value only, so nothing else can reach a report.
type Snapshot struct {
	// Time is the clock for a Cluster. For a Dump it is the newest time that
	// OLM or Kubernetes recorded in it, so that results repeat.
	Time time.Time
	// Problems say what could not be parsed. They never quote the input.
	Problems []finding.Finding

	namespaces map[string]*namespace
	probes     []*probe
	positions  map[Object]finding.Position
	// unread says why a kind was not read in a namespace, "" standing for all.
	unread map[scope]string
}

// namespace holds objects by name. Copied CSVs are left out.
type namespace struct {
	subscriptions map[string]*v1alpha1.Subscription
	plans         map[string]*v1alpha1.InstallPlan
	csvs          map[string]*v1alpha1.ClusterServiceVersion
	deployments   map[string]*appsv1.Deployment
	replicaSets   map[string]*metav1.PartialObjectMetadata
	pods          map[string]*corev1.Pod
}

type scope struct {
	kind      schema.GroupKind
	namespace string
}

// The kinds that the walk reads.
var (
	kindSubscription = schema.GroupKind{Group: objects.OLMGroup, Kind: v1alpha1.SubscriptionKind}
	kindPlan         = schema.GroupKind{Group: objects.OLMGroup, Kind: v1alpha1.InstallPlanKind}
	kindCSV          = schema.GroupKind{Group: objects.OLMGroup, Kind: v1alpha1.ClusterServiceVersionKind}
	kindDeployment   = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	kindReplicaSet   = schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}
	kindPod          = schema.GroupKind{Kind: "Pod"}
)

func kindOf(o *objects.Object) schema.GroupKind {
	return schema.GroupKind{Group: o.Group(), Kind: o.Kind}
}

func newSnapshot(probes []Probe) (*Snapshot, error) {
	s := &Snapshot{namespaces: map[string]*namespace{}, positions: map[Object]finding.Position{}, unread: map[scope]string{}}
	for _, p := range probes {
		compiled, err := p.compile()
		if err != nil {
			return nil, fmt.Errorf("probe of %s: %w", p.Kind, err)
		}
		s.probes = append(s.probes, compiled)
	}
	return s, nil
}

// whyUnread is empty if the kind was read in the namespace.
func (s *Snapshot) whyUnread(kind schema.GroupKind, namespace string) string {
	if why, ok := s.unread[scope{kind, namespace}]; ok {
		return why
	}
	return s.unread[scope{kind, ""}]
}

// add keeps o if the walk reads its kind, and reports whether it does.
func (s *Snapshot) add(o *objects.Object) bool {
	ns := s.namespaces[o.Namespace]
	if ns == nil {
		ns = &namespace{}
		s.namespaces[o.Namespace] = ns
	}
	switch kindOf(o) {
	case kindSubscription:
		if sub := keep(s, o, &ns.subscriptions); sub.Spec == nil {
			sub.Spec = &v1alpha1.SubscriptionSpec{}
		}
	case kindPlan:
		keep(s, o, &ns.plans)
	case kindCSV:
		if keep(s, o, &ns.csvs).IsCopied() {
			delete(ns.csvs, o.Name)
		}
	case kindDeployment:
		keep(s, o, &ns.deployments)
	case kindReplicaSet:
		keep(s, o, &ns.replicaSets)
	case kindPod:
		keep(s, o, &ns.pods)
	default:
		return false
	}
	return true
}

// keep decodes o into a map, and returns what that then holds under its name.
// Of two copies, as a must-gather has, the later revision counts.
func keep[T any, P interface {
	*T
	metav1.Object
}](s *Snapshot, o *objects.Object, into *map[string]P) P {
	if *into == nil {
		*into = map[string]P{}
	}
	value := P(new(T))
	for _, err := range (yamldoc.Decoder{Exact: true}).Decode(o.Node, value) {
		s.Problems = append(s.Problems, err.Discreet().Finding())
		// A count that did not decode would pass for zero.
		if kindOf(o) == kindDeployment {
			s.unread[scope{kindDeployment, o.Namespace}] = "Deployment " + o.Name + " is malformed"
		}
	}
	if old, ok := (*into)[o.Name]; ok && revision(old.GetResourceVersion()) > revision(value.GetResourceVersion()) {
		return old
	}
	(*into)[o.Name] = value
	s.positions[Object{o.Kind, o.Namespace, o.Name}] = place(o.Pos())
	return value
}

// revision is 0 for a resourceVersion that is no number.
func revision(resourceVersion string) uint64 {
	n, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return n
}

// place drops the text of the line, which in JSON may be the whole dump.
func place(p finding.Position) finding.Position {
	return finding.Position{File: p.File, Line: p.Line, Column: p.Column}
}
