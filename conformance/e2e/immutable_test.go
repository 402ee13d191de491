//go:build e2e && linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/operator-lifecycle-manager/pkg/lib/operatorclient"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/olmgraph/olmgraph/finding"
)

// An update is an object in two releases. Its body has two holes, for its name and for
// the text that changes.
type update struct {
	body, was, now string
	// refused is a part of the API server's objection, or empty if it has none.
	refused string
}

const (
	rbacAPI      = "apiVersion: rbac.authorization.k8s.io/v1, "
	bindingBody  = "metadata: {name: %s}, roleRef: {apiGroup: rbac.authorization.k8s.io, %s}"
	roleBinding  = rbacAPI + "kind: RoleBinding, " + bindingBody
	clusterWide  = rbacAPI + "kind: ClusterRoleBinding, " + bindingBody
	secret       = "apiVersion: v1, kind: Secret, metadata: {name: %s}, %s"
	configMap    = "apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, %s"
	priority     = "apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, %s"
	service      = "apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {a: b}, ports: [{port: 80}], %s}"
	budget       = "apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {%s}"
	policy       = "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: %s}, spec: {%s}"
	localBalance = "type: LoadBalancer, externalTrafficPolicy: Local, "
	definition   = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.%[1]s.example.com}, " +
		"spec: {group: %[1]s.example.com, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}], %s}"
)

var updates = []update{
	{roleBinding, "kind: Role, name: a", "kind: Role, name: b", "roleRef"},
	{roleBinding, "kind: Role, name: a", "kind: ClusterRole, name: a", "roleRef"},
	{clusterWide, "kind: ClusterRole, name: a", "kind: ClusterRole, name: b", "roleRef"},
	{definition, "scope: Namespaced, names: {plural: things, kind: Thing}", "scope: Cluster, names: {plural: things, kind: Thing}", "spec.scope"},
	{definition, "scope: Cluster, names: {plural: things, kind: Thing}", "scope: Cluster, names: {plural: things, kind: Item}", "spec.names.kind"},
	{definition, "scope: Cluster, names: {plural: things, kind: Thing}", "scope: Cluster, names: {plural: things, kind: Thing, singular: item}", ""},
	{secret, "type: Opaque", "type: example.com/token", "type"},
	{secret, "type: Opaque", "immutable: true", ""},
	{secret, "immutable: true, stringData: {a: b}", "immutable: true, stringData: {a: c}", "data"},
	{secret, "immutable: true, stringData: {a: b}", "immutable: true, data: {a: Yg==}", ""},
	{secret, "immutable: true", "immutable: false", "immutable"},
	{configMap, "immutable: true, data: {a: b}", "immutable: true, data: {a: c}", "data"},
	{configMap, "immutable: true, binaryData: {a: Yg==}", "immutable: true, binaryData: {a: Yw==}", "binaryData"},
	{configMap, "immutable: true, data: {a: b}", "immutable: true, binaryData: {a: Yg==}", "data"},
	{configMap, "immutable: true, data: {a: b}", "data: {a: b}", "immutable"},
	{configMap, "data: {a: b}", "immutable: true, data: {a: c}", ""},
	{priority, "value: 1", "value: 2", "value"},
	{priority, "value: 1", "value: 1, preemptionPolicy: Never", "preemptionPolicy"},
	{priority, "value: 1", "value: 1, preemptionPolicy: PreemptLowerPriority", ""},
	{service, "type: ClusterIP", "clusterIP: None", "clusterIP"},
	{service, "clusterIP: 10.96.0.21", "clusterIP: 10.96.0.22", "clusterIP"},
	{service, "clusterIP: None", "type: ClusterIP", ""},
	{service, "clusterIP: None", "type: NodePort", "clusterIP"},
	{service, "type: ClusterIP", "type: NodePort", ""},
	{service, "clusterIP: None", "type: ExternalName, externalName: example.com", ""},
	{service, "ipFamilies: [IPv4]", "ipFamilies: [IPv6]", "ipFamilies"},
	{service, "type: LoadBalancer, loadBalancerClass: example.com/a", "type: LoadBalancer, loadBalancerClass: example.com/b", "loadBalancerClass"},
	{service, "type: LoadBalancer", "type: LoadBalancer, loadBalancerClass: example.com/b", "loadBalancerClass"},
	{service, "type: LoadBalancer, loadBalancerClass: example.com/a", "type: LoadBalancer", "loadBalancerClass"},
	{service, "type: LoadBalancer, loadBalancerClass: example.com/a", "type: ClusterIP", ""},
	{service, localBalance + "healthCheckNodePort: 30001", localBalance + "healthCheckNodePort: 30002", "healthCheckNodePort"},
	{service, localBalance, localBalance + "healthCheckNodePort: 30003", "healthCheckNodePort"},
	{service, localBalance + "healthCheckNodePort: 30004", localBalance, ""},
	{budget, "selector: {matchLabels: {a: b}}", "selector: {matchLabels: {a: c}}", ""},
	{policy, "podSelector: {matchLabels: {a: b}}", "podSelector: {}", ""},
}

// olmgraph reports a change exactly where the API server refuses it. The selector of a
// Deployment is left to the scenarios that go through OLM.
func TestImmutableFields(t *testing.T) {
	s := newScenario(t)
	name := func(i int) string { return fmt.Sprintf("object-%02d", i) }
	for i, u := range updates {
		s.write(inBundle(firstRelease, name(i)+".yaml"), "---\n"+u.manifest(name(i), u.was))
		s.write(inBundle(nextRelease, name(i)+".yaml"), "---\n"+u.manifest(name(i), u.now))
	}
	found := s.validate("immutable-field", "bundles/widget.v"+firstRelease, "bundles/widget.v"+nextRelease)
	for i, u := range updates {
		predicted := slices.ContainsFunc(found, func(f finding.Finding) bool { return strings.Contains(f.Message, name(i)) })
		err := s.createAndUpdate(u.manifest(name(i), u.was), u.manifest(name(i), u.now))
		if want := u.refused != ""; predicted != want || (err != nil) != want || want && !strings.Contains(err.Error(), u.refused) {
			t.Errorf("from %s to {%s}: olmgraph objects: %t; the API server: %v", u.manifest(name(i), u.was), u.now, predicted, err)
		}
	}
}

func (u update) manifest(name, text string) string {
	return "{" + fmt.Sprintf(u.body, name, text) + "}"
}

// createAndUpdate returns the API server's answer to the update. As OLM does, it patches a
// Service and replaces any other object.
func (s *scenario) createAndUpdate(was, now string) error {
	var before, after unstructured.Unstructured
	s.must(yaml.Unmarshal([]byte(was), &before))
	s.must(yaml.Unmarshal([]byte(now), &after))
	resource, _ := meta.UnsafeGuessKindToResource(before.GroupVersionKind())
	namespace := s.namespace
	if slices.Contains([]string{"ClusterRoleBinding", "CustomResourceDefinition", "PriorityClass"}, before.GetKind()) {
		namespace = ""
	}
	client := cluster.dynamic.Resource(resource).Namespace(namespace)
	created, err := client.Create(s.t.Context(), &before, metav1.CreateOptions{})
	s.must(err)
	switch before.GetKind() {
	case "Service":
		var typed corev1.Service
		s.must(yaml.Unmarshal([]byte(now), &typed))
		typed.Namespace = namespace
		olm, err := operatorclient.NewClientFromRestConfig(cluster.config)
		s.must(err)
		_, err = olm.UpdateService(&typed)
		return err
	case "CustomResourceDefinition": // its names are fixed only once it is established
		s.kubectl("wait", "--for=condition=Established", "crd/"+created.GetName())
		created, err = client.Get(s.t.Context(), created.GetName(), metav1.GetOptions{})
		s.must(err)
	}
	after.SetResourceVersion(created.GetResourceVersion())
	_, err = client.Update(s.t.Context(), &after, metav1.UpdateOptions{})
	return err
}
