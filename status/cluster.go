package status

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/olmgraph/olmgraph/finding"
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
	subscriptions     = resource{kindSubscription.WithVersion("v1alpha1"), "subscriptions"}
	installPlans      = resource{kindPlan.WithVersion("v1alpha1"), "installplans"}
	csvs              = resource{kindCSV.WithVersion("v1alpha1"), "clusterserviceversions"}
	deployments       = resource{kindDeployment.WithVersion("v1"), "deployments"}
	replicaSets       = resource{kindReplicaSet.WithVersion("v1"), "replicasets"}
	pods              = resource{kindPod.WithVersion("v1"), "pods"}
	catalogSources    = resource{kindSource.WithVersion("v1alpha1"), "catalogsources"}
	clusterExtensions = resource{kindExtension.WithVersion("v1"), "clusterextensions"}
	clusterCatalogs   = resource{kindCatalog.WithVersion("v1"), "clustercatalogs"}
)

// Read lists OLM's objects, and then only the workloads and operands that they
// lead to. It fails if the connection does, or if neither version of OLM can
// be read.
func (c Cluster) Read(ctx context.Context) (*Snapshot, error) {
	api, err := newAPI(c.Config)
	if err != nil {
		return nil, err
	}
	r := clusterRead{api: api}
	var noV0 *refusal
	// Lists are not taken at one instant. If OLM moved a Subscription on
	// meanwhile, its CSV would seem to be an orphan, or missing.
	for range attempts {
		if r.clusterState, err = newClusterState(c.Namespace, c.Probes); err != nil {
			return nil, err
		}
		var moved bool
		if moved, noV0, err = r.olm(ctx, c.Namespace); err != nil {
			return nil, err
		}
		if !moved {
			break
		}
	}
	if err := r.olmV1(ctx, noV0); err != nil {
		return nil, err
	}
	if err := r.workloads(ctx); err != nil {
		return nil, err
	}
	operators := r.reported()
	if err := r.unseenSources(ctx, operators); err != nil {
		return nil, err
	}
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

// olm reads the objects of OLM v0, and reports whether a Subscription has since
// come to name other CSVs. The refusal is set if it could read none.
func (r clusterRead) olm(ctx context.Context, namespace string) (moved bool, _ *refusal, err error) {
	q := query{namespace: namespace}
	noSubscriptions, err := r.load(ctx, subscriptions, q)
	if err != nil {
		return false, nil, err
	}
	noCSVs, err := r.load(ctx, csvs, query{namespace: namespace, labels: "!" + v1alpha1.CopiedLabelKey})
	if err != nil {
		return false, nil, err
	}
	if noSubscriptions != nil && noCSVs != nil {
		return false, noSubscriptions, nil
	}
	if _, err := r.load(ctx, installPlans, q); err != nil || noSubscriptions != nil {
		return false, nil, err
	}
	again, err := r.api.list(ctx, subscriptions, q)
	return slices.ContainsFunc(again, r.moved), nil, err
}

// olmV1 reads the objects of OLM v1. A cluster may lack either version of OLM,
// but one that it has and that cannot be read does not pass unremarked.
func (r clusterRead) olmV1(ctx context.Context, noV0 *refusal) error {
	noV1, err := r.load(ctx, clusterExtensions, query{})
	if err != nil {
		return err
	}
	// An account is refused before the server looks whether there is such a kind.
	hasV1 := len(r.extensions) > 0
	if !hasV1 && (noV0 != nil || noV1 != nil && noV1.code != http.StatusNotFound) {
		if hasV1, err = r.serves(ctx, kindExtension.Group); err != nil {
			return err
		}
	}
	const kindsOfV0 = "Subscriptions and ClusterServiceVersions"
	switch {
	case noV0 == nil:
	case noV0.code == http.StatusNotFound && hasV1 && noV1 != nil:
		return fmt.Errorf("listing ClusterExtensions: %w", noV1)
	case noV0.code == http.StatusNotFound && hasV1:
	case len(r.extensionOperators()) == 0:
		return fmt.Errorf("listing %s %s: %w", kindsOfV0, where([]string{r.only}), noV0)
	default:
		if hasV0, err := r.serves(ctx, kindSubscription.Group); err != nil {
			return err
		} else if hasV0 {
			r.passOver(kindsOfV0, noV0)
		}
	}
	if hasV1 && noV1 != nil {
		r.passOver("ClusterExtensions", noV1)
	} else if hasV1 {
		_, err = r.load(ctx, clusterCatalogs, query{})
	}
	return err
}

// serves reports whether the cluster has an API group. If it will not say, it may.
func (r clusterRead) serves(ctx context.Context, group string) (bool, error) {
	_, err := r.api.versions(ctx, group)
	if refused, ok := partial(err); ok {
		return refused.code != http.StatusNotFound, nil
	}
	if errors.Is(err, errUnserved) {
		return false, nil
	}
	return err == nil, err
}

// passOver records that operators may have gone unseen. Lack of access is only a
// warning, as an account is often meant for one namespace.
func (r clusterRead) passOver(kinds string, why *refusal) {
	severity := finding.Error
	if why.code == http.StatusForbidden {
		severity = finding.Warning
	}
	r.problems = append(r.problems, finding.Finding{Rule: notObserved.rule, Severity: severity, Message: kinds + " were not read: " + why.Error()})
}

// unseenSources looks for each CatalogSource that a Subscription cannot see. That
// only adds detail, so it needs no access.
func (r clusterRead) unseenSources(ctx context.Context, operators []*operator) error {
	asked := map[string]bool{"": true}
	for _, op := range operators {
		if op.sub == nil || !op.ownSourceFails() {
			continue
		}
		namespace := op.sub.Spec.CatalogSourceNamespace
		if _, visible := sourceHealth(op.sub)[ownSource(op.sub)]; visible || asked[namespace] || len(rest.IsValidPathSegmentName(namespace)) > 0 {
			continue
		}
		asked[namespace] = true
		if _, err := r.load(ctx, catalogSources, query{namespace: namespace}); err != nil {
			return err
		}
	}
	return nil
}

func (r clusterRead) moved(o *objects.Object) bool {
	ns := r.namespaces[o.Namespace]
	if ns == nil || ns.subscriptions[o.Name] == nil {
		return true
	}
	before, now := ns.subscriptions[o.Name].Status, o.Node.Get("status")
	return before.CurrentCSV != now.Get("currentCSV").Text() || before.InstalledCSV != now.Get("installedCSV").Text()
}

// workloads reads the Deployments of each namespace that has an operator, and
// then the pods of those that are an operator's.
func (r clusterRead) workloads(ctx context.Context) error {
	asked := map[string]bool{"": true}
	for _, op := range r.reported() {
		if asked[op.home] {
			continue
		}
		asked[op.home] = true
		if _, err := r.load(ctx, deployments, query{namespace: op.home}); err != nil {
			return err
		}
	}
	for _, op := range r.reported() {
		for _, d := range op.deployments() {
			if d.Spec.Selector == nil {
				continue
			}
			for _, res := range []resource{replicaSets, pods} {
				if _, err := r.load(ctx, res, query{namespace: op.home, labels: metav1.FormatLabelSelector(d.Spec.Selector)}); err != nil {
					return err
				}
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
