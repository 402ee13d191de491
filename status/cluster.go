package status

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// Cluster is a Source that lists objects from an API server. A kind that is
// refused counts as unread, not absent.
type Cluster struct {
	Config *rest.Config
	// Namespace is that of the operators, or empty for all.
	Namespace string
	Probes    []Probe
}

var (
	subscriptions = resource{kindSubscription.WithVersion("v1alpha1"), "subscriptions"}
	installPlans  = resource{kindPlan.WithVersion("v1alpha1"), "installplans"}
	csvs          = resource{kindCSV.WithVersion("v1alpha1"), "clusterserviceversions"}
	deployments   = resource{kindDeployment.WithVersion("v1"), "deployments"}
	replicaSets   = resource{kindReplicaSet.WithVersion("v1"), "replicasets"}
	pods          = resource{kindPod.WithVersion("v1"), "pods"}
)

// Read lists OLM's objects, and then only the workloads and operands that they
// lead to. It fails if the connection does, or if neither Subscriptions nor
// CSVs can be listed.
func (c Cluster) Read(ctx context.Context) (*Snapshot, error) {
	api, err := newAPI(c.Config)
	if err != nil {
		return nil, err
	}
	r := clusterRead{api: api}
	// Lists are not taken at one instant. If OLM moved a Subscription on
	// meanwhile, its CSV would seem to be an orphan, or missing.
	for range attempts {
		if r.clusterState, err = newClusterState(c.Namespace, c.Probes); err != nil {
			return nil, err
		}
		moved, err := r.olm(ctx, c.Namespace)
		if err != nil {
			return nil, err
		}
		if !moved {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.namespaces)) {
		if err := r.workloads(ctx, name); err != nil {
			return nil, err
		}
	}
	operators := r.operators(nil)
	for _, p := range r.probes {
		if err := r.operands(ctx, p, p.subjects(operators)); err != nil {
			return nil, err
		}
	}
	return r.snapshot(), nil
}

// clusterRead fills a clusterState.
type clusterRead struct {
	*clusterState
	api api
}

// load adds a list to the snapshot, or records the server's refusal.
func (r clusterRead) load(ctx context.Context, res resource, q query) (*refusal, error) {
	found, err := r.api.list(ctx, res, q)
	if refused, ok := partial(err); ok {
		r.cover(res.GroupKind()).fail(q.namespace, refused.Error())
		return refused, nil
	}
	for _, o := range found {
		r.add(o)
	}
	r.cover(res.GroupKind()).see(q.namespace)
	return nil, err
}

// olm reads OLM's own objects, and reports whether a Subscription has since
// come to name other CSVs.
func (r clusterRead) olm(ctx context.Context, namespace string) (moved bool, err error) {
	q := query{namespace: namespace}
	noSubscriptions, err := r.load(ctx, subscriptions, q)
	if err != nil {
		return false, err
	}
	noCSVs, err := r.load(ctx, csvs, query{namespace: namespace, labels: "!" + v1alpha1.CopiedLabelKey})
	if err != nil {
		return false, err
	}
	if noSubscriptions != nil && noCSVs != nil {
		return false, fmt.Errorf("listing Subscriptions and ClusterServiceVersions %s: %w", where(q.namespaces()), noSubscriptions)
	}
	if _, err := r.load(ctx, installPlans, q); err != nil || noSubscriptions != nil {
		return false, err
	}
	again, err := r.api.list(ctx, subscriptions, q)
	return slices.ContainsFunc(again, r.moved), err
}

func (r clusterRead) moved(o *objects.Object) bool {
	ns := r.namespaces[o.Namespace]
	if ns == nil || ns.subscriptions[o.Name] == nil {
		return true
	}
	before, now := ns.subscriptions[o.Name].Status, o.Node.Get("status")
	return before.CurrentCSV != now.Get("currentCSV").Text() || before.InstalledCSV != now.Get("installedCSV").Text()
}

// workloads reads the Deployments of a namespace that has CSVs, and the pods of
// those that the CSVs name.
func (r clusterRead) workloads(ctx context.Context, name string) error {
	ns := r.namespaces[name]
	wanted := deploymentNames(slices.Collect(maps.Values(ns.csvs))...)
	if len(wanted) == 0 {
		return nil
	}
	if _, err := r.load(ctx, deployments, query{namespace: name}); err != nil {
		return err
	}
	for _, deployment := range wanted {
		d := ns.deployments[deployment]
		if d == nil || d.Spec.Selector == nil {
			continue
		}
		for _, res := range []resource{replicaSets, pods} {
			if _, err := r.load(ctx, res, query{namespace: name, labels: metav1.FormatLabelSelector(d.Spec.Selector)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// operands reads what a probe matches for the given operators.
func (r clusterRead) operands(ctx context.Context, p *probe, operators []*operator) error {
	var namespaces []string
	for _, op := range operators {
		namespaces = append(namespaces, p.namespaces(op)...)
	}
	if len(namespaces) == 0 {
		return nil
	}
	res, namespaced, err := r.api.discover(ctx, p.Group, p.Kind)
	if refused, ok := partial(err); ok {
		p.coverage.fail("", refused.Error())
		return nil
	}
	if p.unserved = errors.Is(err, errUnserved); p.unserved {
		p.coverage.see("")
		return nil
	} else if err != nil {
		return err
	}
	if slices.Sort(namespaces); !namespaced || namespaces[0] == "" {
		namespaces = []string{""}
	}
	for _, namespace := range slices.Compact(namespaces) {
		q := query{namespace: namespace, labels: p.Selector}
		if p.Name != "" {
			q.fields = fields.OneTermEqualSelector("metadata.name", p.Name).String()
		}
		found, err := r.api.list(ctx, res, q)
		if refused, ok := partial(err); ok {
			p.coverage.fail(namespace, refused.Error())
		} else if err != nil {
			return err
		}
		p.coverage.see(namespace)
		for _, o := range found {
			p.read(o)
		}
	}
	return nil
}
