package status

import (
	"context"
	"fmt"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Source is somewhere to read objects from: a Dump, a Cluster or Objects.
type Source interface {
	Read(context.Context) (*Snapshot, error)
}

// Snapshot is what was read from a Source. Of an operand it holds the identity
// and what the probe judges only, so nothing else can reach a report.
type Snapshot struct {
	// Time is the clock for a Cluster or Objects. For a Dump it is the newest
	// time that OLM or Kubernetes recorded in it, so that results repeat.
	Time time.Time
	// Problems say what could not be read or parsed. They never quote the input.
	Problems []finding.Finding

	// clusters has one item, unless a Dump turned out to be of several.
	clusters []*clusterState
}

// clusterState is what was read of one cluster.
type clusterState struct {
	// name tells it from the others of its Snapshot. It is empty if there are none.
	name string
	// lag is how much older than the Snapshot's Time it is.
	lag time.Duration
	// only, if set, is the namespace whose operators are reported.
	only string

	namespaces map[string]*namespace
	// extensions and catalogs are the objects of OLM v1, by name.
	extensions map[string]*extension.ClusterExtension
	catalogs   map[string]*extension.ClusterCatalog
	probes     []*probe
	positions  map[Object]finding.Position
	coverage   map[schema.GroupKind]*coverage
	problems   []finding.Finding
}

// namespace holds objects by name. Copied CSVs are left out.
type namespace struct {
	subscriptions map[string]*v1alpha1.Subscription
	plans         map[string]*v1alpha1.InstallPlan
	csvs          map[string]*v1alpha1.ClusterServiceVersion
	deployments   map[string]*appsv1.Deployment
	replicaSets   map[string]*metav1.PartialObjectMetadata
	pods          map[string]*corev1.Pod
	sources       map[string]*v1alpha1.CatalogSource
}

// The kinds that the walk reads.
var (
	kindSubscription = schema.GroupKind{Group: objects.OLMGroup, Kind: v1alpha1.SubscriptionKind}
	kindPlan         = schema.GroupKind{Group: objects.OLMGroup, Kind: v1alpha1.InstallPlanKind}
	kindCSV          = schema.GroupKind{Group: objects.OLMGroup, Kind: v1alpha1.ClusterServiceVersionKind}
	kindDeployment   = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	kindReplicaSet   = schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}
	kindPod          = schema.GroupKind{Kind: "Pod"}
	kindSource       = schema.GroupKind{Group: objects.OLMGroup, Kind: v1alpha1.CatalogSourceKind}
	kindExtension    = schema.GroupKind{Group: extension.Group, Kind: extension.Kind}
	kindCatalog      = schema.GroupKind{Group: extension.Group, Kind: extension.CatalogKind}
)

func kindOf(o *objects.Object) schema.GroupKind {
	return schema.GroupKind{Group: o.Group(), Kind: o.Kind}
}

// newClusterState returns an empty state. The error is for a malformed probe.
func newClusterState(only string, probes []Probe) (*clusterState, error) {
	s := &clusterState{
		only: only, namespaces: map[string]*namespace{},
		positions: map[Object]finding.Position{}, coverage: map[schema.GroupKind]*coverage{},
	}
	for _, p := range probes {
		compiled, err := p.compile()
		if err != nil {
			return nil, fmt.Errorf("probe of %s: %w", p.Kind, err)
		}
		s.probes = append(s.probes, compiled)
	}
	return s, nil
}

// snapshot returns a Snapshot of this cluster alone, as of now. Its objects came
// from no file, so they have no place that is of use to anyone.
func (s *clusterState) snapshot() *Snapshot {
	clear(s.positions)
	for _, p := range s.probes {
		for id, reading := range p.readings {
			reading.pos = finding.Position{}
			p.readings[id] = reading
		}
	}
	return &Snapshot{Time: time.Now(), Problems: s.problems, clusters: []*clusterState{s}}
}

// namespace returns the objects of a namespace, which may be none.
func (s *clusterState) namespace(name string) *namespace {
	if ns := s.namespaces[name]; ns != nil {
		return ns
	}
	return &namespace{}
}

// add keeps o if the walk reads its kind, and reports whether it does.
func (s *clusterState) add(o *objects.Object) bool {
	ns := s.namespace(o.Namespace)
	s.namespaces[o.Namespace] = ns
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
	case kindSource:
		keep(s, o, &ns.sources)
	case kindExtension:
		keep(s, o, &s.extensions)
	case kindCatalog:
		keep(s, o, &s.catalogs)
	default:
		return false
	}
	return true
}

// keep decodes o into a map, under its name, and returns it.
func keep[T any](s *clusterState, o *objects.Object, into *map[string]*T) *T {
	if *into == nil {
		*into = map[string]*T{}
	}
	value := new(T)
	for _, err := range (yamldoc.Decoder{Exact: true}).Decode(o.Node, value) {
		s.problems = append(s.problems, err.Discreet().Finding())
		// A count that did not decode would pass for zero.
		if kindOf(o) == kindDeployment {
			s.cover(kindDeployment).fail(o.Namespace, "Deployment "+o.Name+" is malformed")
		}
	}
	(*into)[o.Name] = value
	s.positions[Object{o.Kind, o.Namespace, o.Name}] = place(o.Pos())
	return value
}

// place drops the text of the line, which in JSON may be the whole dump.
func place(p finding.Position) finding.Position {
	return finding.Position{File: p.File, Line: p.Line, Column: p.Column}
}
