package conformance

import (
	"context"
	"errors"
	"fmt"
	"testing"

	ocv1 "github.com/operator-framework/operator-controller/api/v1"
	"github.com/operator-framework/operator-controller/olmv1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/status"
)

// v1Status returns the three reasons that status gives an installed ClusterExtension
// whose last reconcile ended in err. The controller is not run, so the conditions are
// set here as its source sets them.
func v1Status(t failer, err error) string {
	progress := metav1.Condition{Type: ocv1.TypeProgressing, Status: metav1.ConditionTrue, Reason: ocv1.ReasonSucceeded}
	if err != nil {
		progress.Reason, progress.Message = ocv1.ReasonRetrying, err.Error()
	}
	extension := &ocv1.ClusterExtension{
		ObjectMeta: metav1.ObjectMeta{Name: "app"},
		Spec:       ocv1.ClusterExtensionSpec{Namespace: "ns", Source: ocv1.SourceConfig{Catalog: &ocv1.CatalogFilter{PackageName: "app"}}},
		Status: ocv1.ClusterExtensionStatus{
			Install:    &ocv1.ClusterExtensionInstallStatus{Bundle: ocv1.BundleMetadata{Name: "app.v1.0.0", Version: "1.0.0"}},
			Conditions: []metav1.Condition{{Type: ocv1.TypeInstalled, Status: metav1.ConditionTrue, Reason: ocv1.ReasonSucceeded}, progress},
		},
	}
	catalog := &ocv1.ClusterCatalog{
		ObjectMeta: metav1.ObjectMeta{Name: "catalog"},
		Status:     ocv1.ClusterCatalogStatus{Conditions: []metav1.Condition{{Type: ocv1.TypeServing, Status: metav1.ConditionTrue, Reason: ocv1.ReasonAvailable}}},
	}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "op", Labels: olmv1.OwnerLabels("app")},
		Status:     appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
	}
	scheme := runtime.NewScheme()
	if err := ocv1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	snapshot, err := status.Objects{Items: []runtime.Object{extension, catalog, deployment}, Scheme: scheme}.Read(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	reports, err := status.Evaluate(snapshot, status.Options{})
	if err != nil || len(snapshot.Problems) > 0 || len(reports) != 2 || reports[0].CSV != "app.v1.0.0" || reports[1].Failed() {
		t.Fatalf("got %+v, with %v and %v", reports, snapshot.Problems, err)
	}
	c := reports[0].Conditions
	return c[0].Reason + " " + c[1].Reason + " " + c[2].Reason
}

// requireDegraded requires status to give that reason for an error of OLM v1's.
func requireDegraded(t failer, err error, reason string) {
	if got := v1Status(t, err); got != "AsExpected AsExpected "+reason {
		t.Fatalf("for the error %q, status gives %s, not %s", err, got, reason)
	}
}

// afterResolution words an error as the controller does once it has picked a bundle.
func afterResolution(err error) error {
	return fmt.Errorf(`error for resolved bundle "app.v1.1.0" with version "1.1.0": %w`, err)
}

func TestV1StatusOfResolutions(t *testing.T) {
	t.Parallel()
	requireDegraded(t, nil, status.AsExpected)
	requireDegraded(t, afterResolution(errors.New("field is immutable")), "Kubernetes_ApplyFailed")
	p := newV1Pair(t, t.TempDir(), encode([]object{{"schema": "olm.package", "name": "app"}, {
		"schema": "olm.bundle", "package": "app", "name": "app.v2.0.0", "image": "example.com/bundle:1",
		"properties": []object{{"type": "olm.package", "value": object{"packageName": "app", "version": "2.0.0"}}, {"type": "olm.gvk.required", "value": gvk("db")}},
	}}))
	for _, c := range []struct {
		filter    ocv1.CatalogFilter
		installed *ocv1.BundleMetadata
		want      string
	}{
		{ocv1.CatalogFilter{PackageName: "app"}, nil, "Catalog_InvalidBundle"},
		{ocv1.CatalogFilter{PackageName: "other"}, nil, "Catalog_Unsatisfiable"},
		{ocv1.CatalogFilter{PackageName: "app", Version: "3.x"}, nil, "Catalog_Unsatisfiable"},
		{ocv1.CatalogFilter{PackageName: "app"}, &ocv1.BundleMetadata{Name: "app.v1.0.0", Version: "1.0.0"}, "Catalog_Unsatisfiable"},
	} {
		_, err := p.theirs.Resolve(t.Context(), c.filter, c.installed)
		requireDegraded(t, err, c.want)
	}
}

// Whatever the renderer refuses is the fault of the bundle, and not of Kubernetes.
func TestV1StatusOfRefusedBundles(t *testing.T) {
	t.Parallel()
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		if _, err := olmv1.Render(quietly(t, drawBundleFiles)); err != nil {
			requireDegraded(t, afterResolution(err), "Catalog_InvalidBundle")
			met["refusals"]++
		}
	})
	met.require(t, "refusals")
}

func TestV1StatusOfAnUnsafeCRD(t *testing.T) {
	t.Parallel()
	var cluster olmv1.Cluster
	var refusal error
	for _, kind := range []string{"string", "integer"} {
		_, files := plainBundle("1.0.0")
		schema := object{"type": "object", "properties": object{"spec": object{"type": kind}}}
		objects, err := olmv1.Render(files(widgetCRD(object{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": schema}})))
		if err != nil {
			t.Fatal(err)
		}
		refusal = cluster.Preflight(t.Context(), objects)
		cluster.Store(objects)
	}
	requireDegraded(t, afterResolution(refusal), "Catalog_CRDUnsafe")
}
