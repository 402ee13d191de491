//go:build e2e && linux

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/clientset/versioned"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/informers/externalversions"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// A planLog remembers every InstallPlan, because OLM deletes all but the last five of a namespace.
type planLog struct {
	mu    sync.Mutex
	plans map[string]map[types.UID]*v1alpha1.InstallPlan // by namespace
}

func watchPlans(ctx context.Context, olm versioned.Interface) (*planLog, error) {
	l := &planLog{plans: map[string]map[types.UID]*v1alpha1.InstallPlan{}}
	informer := externalversions.NewSharedInformerFactory(olm, 0).Operators().V1alpha1().InstallPlans().Informer()
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { l.record(obj.(*v1alpha1.InstallPlan)) },
		UpdateFunc: func(_, obj any) { l.record(obj.(*v1alpha1.InstallPlan)) },
	})
	go informer.RunWithContext(ctx)
	return l, err
}

func (l *planLog) record(plan *v1alpha1.InstallPlan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.plans[plan.Namespace] == nil {
		l.plans[plan.Namespace] = map[types.UID]*v1alpha1.InstallPlan{}
	}
	l.plans[plan.Namespace][plan.UID] = plan
}

func (l *planLog) forget(namespace string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.plans, namespace)
}

// installPlans returns every InstallPlan that OLM has made in the scenario, oldest first. Do not modify them.
func (s *scenario) installPlans() []*v1alpha1.InstallPlan {
	l := cluster.plans
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.plans[s.namespace]), func(a, b *v1alpha1.InstallPlan) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Spec.Generation, b.Spec.Generation))
	})
}

// plannedBundles returns the sorted bundle names of each of installPlans.
func (s *scenario) plannedBundles() [][]string {
	var names [][]string
	for _, plan := range s.installPlans() {
		names = append(names, slices.Sorted(slices.Values(plan.Spec.ClusterServiceVersionNames)))
	}
	return names
}

// waitForApproval waits until an InstallPlan for the bundle requires approval, and returns the plan's name.
func (s *scenario) waitForApproval(bundle string) (name string) {
	s.t.Helper()
	s.waitFor("an InstallPlan for "+bundle+" that requires approval", func() error {
		for _, plan := range s.installPlans() {
			if plan.Status.Phase == v1alpha1.InstallPlanPhaseRequiresApproval && slices.Contains(plan.Spec.ClusterServiceVersionNames, bundle) {
				name = plan.Name
				return nil
			}
		}
		return fmt.Errorf("the plans are for %v", s.plannedBundles())
	})
	return name
}

// approve waits for the bundle's InstallPlan and approves it.
func (s *scenario) approve(bundle string) {
	s.t.Helper()
	s.kubectl("patch", "installplan", s.waitForApproval(bundle), "--type=merge", "--patch", `{"spec":{"approved":true}}`)
}

// subscription returns a Subscription that must exist.
func (s *scenario) subscription(name string) *v1alpha1.Subscription {
	s.t.Helper()
	sub, err := cluster.olm.OperatorsV1alpha1().Subscriptions(s.namespace).Get(s.t.Context(), name, metav1.GetOptions{})
	s.must(err)
	return sub
}

// waitForFailure waits until a Subscription reports ResolutionFailed with a message that contains text.
// The reason is not enough: a catalog that OLM has yet to read gives the same one as a real conflict.
func (s *scenario) waitForFailure(subscription, text string) {
	s.t.Helper()
	const kind = v1alpha1.SubscriptionResolutionFailed
	s.waitFor(fmt.Sprintf("Subscription %s to report %s with %q", subscription, kind, text), func() error {
		if c := s.subscription(subscription).Status.GetCondition(kind); c.Status != corev1.ConditionTrue || !strings.Contains(c.Message, text) {
			return fmt.Errorf("it is %s (%s): %s", c.Status, c.Reason, c.Message)
		}
		return nil
	})
}

// waitForCSV waits until a CSV has succeeded.
func (s *scenario) waitForCSV(name string) {
	s.t.Helper()
	s.waitFor("CSV "+name+" to succeed", func() error {
		csv, err := cluster.olm.OperatorsV1alpha1().ClusterServiceVersions(s.namespace).Get(s.t.Context(), name, metav1.GetOptions{})
		if err == nil && csv.Status.Phase != v1alpha1.CSVPhaseSucceeded {
			return fmt.Errorf("it is %s: %s", csv.Status.Phase, csv.Status.Message)
		}
		return err
	})
}

// waitForInstalled waits until a Subscription has installed the bundle and its CSV has succeeded.
// Use it for a bundle where the Subscription comes to rest: one on the way may pass unseen.
func (s *scenario) waitForInstalled(subscription, bundle string) {
	s.t.Helper()
	s.waitFor("Subscription "+subscription+" to install "+bundle, func() error {
		if status := s.subscription(subscription).Status; status.InstalledCSV != bundle {
			return fmt.Errorf("it is %q with %q installed", status.State, status.InstalledCSV)
		}
		return nil
	})
	s.waitForCSV(bundle)
}

// waitForPod waits until a Deployment has exactly one pod and it runs, and returns that pod.
func (s *scenario) waitForPod(deployment string) (pod corev1.Pod) {
	s.t.Helper()
	s.waitFor("one running pod of Deployment "+deployment, func() error {
		d, err := cluster.kube.AppsV1().Deployments(s.namespace).Get(s.t.Context(), deployment, metav1.GetOptions{})
		if err != nil {
			return err
		}
		pods, err := cluster.kube.CoreV1().Pods(s.namespace).List(s.t.Context(),
			metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.Spec.Selector)})
		if err != nil {
			return err
		}
		if len(pods.Items) != 1 {
			return fmt.Errorf("it has %d pods", len(pods.Items))
		}
		if pod = pods.Items[0]; pod.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("%s is %s", pod.Name, pod.Status.Phase)
		}
		return nil
	})
	return pod
}
