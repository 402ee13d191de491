package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// immutable is a field that the API server does not let an update change.
type immutable struct {
	field string
	// change describes how the field differs, or returns "" if the update passes.
	change func(was, now *content) string
}

// immutables has, for each kind that OLM updates in place, what Kubernetes'
// validation of an update holds fixed. Roles, ClusterRoles, ServiceAccounts,
// PodDisruptionBudgets and NetworkPolicies have no such field.
var immutables = map[string][]immutable{
	kindDeployment:         {{"spec.selector", selectorChange}},
	kindRoleBinding:        {{"roleRef", differs(roleOf)}},
	kindClusterRoleBinding: {{"roleRef", differs(roleOf)}},
	kindCRD: { // the group and the plural are in its name
		{"spec.scope", differs(func(c *content) string { return c.crd.Scope })},
		{"spec.names.kind", differs(func(c *content) string { return c.crd.Kind })},
	},
	kindSecret: {
		{"type", differs(func(c *content) string { return string(c.store.typ) })},
		{"data", dataChange}, {"immutable", thawing},
	},
	kindConfigMap: {{"data", dataChange}, {"immutable", thawing}},
	kindPriorityClass: {
		{"value", differs(func(c *content) string { return fmt.Sprint(c.priority.Value) })},
		{"preemptionPolicy", differs(preemptionOf)},
	},
	kindService: {
		{"spec.clusterIP", clusterIPChange},
		{"spec.ipFamilies", differs(primaryFamilyOf)},
		{"spec.loadBalancerClass", differs(loadBalancerClassOf)},
		{"spec.healthCheckNodePort", healthCheckPortChange},
	},
}

// Upgrade returns the changes from one bundle to the next that the API server refuses.
func Upgrade(from, to *Set) []Fault {
	var faults []Fault
	for i := range to.objects {
		now := &to.objects[i]
		was := from.find(now.kind, now.name)
		if was == nil || was.content == now.content || !was.updatable() || !now.updatable() || to.find(now.kind, now.name) != now {
			continue
		}
		for _, fixed := range immutables[now.kind] {
			if change := fixed.change(was.content, now.content); change != "" {
				faults = append(faults, immutableFault(now, fixed.field, change))
			}
		}
	}
	return faults
}

// updatable reports whether OLM gets as far as applying the object. It takes
// Deployments only from the CSV.
func (o *Object) updatable() bool { return o.err == nil && (o.kind != kindDeployment || o.path != "") }

func immutableFault(o *Object, field, change string) Fault {
	f := Fault{
		Rule: RuleImmutable, Severity: finding.Error, place: place{in: o, field: field},
		What:   fmt.Sprintf("changes %s of %s, which is immutable", field, o),
		Detail: fmt.Sprintf("%s OLM updates the %s in place and the API server refuses, so the InstallPlan fails.", change, o.kind),
		Fix:    fmt.Sprintf("keep %s as it was, or give the %s a new name", field, o.kind),
		escape: fmt.Sprintf("gives the %s a new name", o.kind),
	}
	if o.path != "" {
		f.Detail = fmt.Sprintf("%s OLM updates the %s in place and the API server refuses, so the new CSV fails with InstallComponentFailed until someone deletes the %[2]s.", change, o.kind)
	}
	if o.kind == kindCRD {
		f.Fix, f.escape = fmt.Sprintf("keep %s as it was, and define another CRD for the new API", field), ""
	}
	return f
}

// differs compares one value of two objects. An empty value stands for a field that
// the API server does not hold fixed in that object.
func differs(value func(*content) string) func(was, now *content) string {
	return func(was, now *content) string {
		if before, after := value(was), value(now); before != after && before != "" && after != "" {
			return goes(before, after)
		}
		return ""
	}
}

func goes(before, after string) string { return fmt.Sprintf("It goes from %s to %s.", before, after) }

// SameSelector compares the selectors of two Deployments as the API server does.
func SameSelector(a, b *metav1.LabelSelector) bool { return equality.Semantic.DeepEqual(a, b) }

func selectorChange(was, now *content) string {
	before, after := was.deployment.Selector, now.deployment.Selector
	if before == nil || after == nil || SameSelector(before, after) {
		return "" // a Deployment with no selector was never created
	}
	if a, b := metav1.FormatLabelSelector(before), metav1.FormatLabelSelector(after); a != b {
		return goes("{"+a+"}", "{"+b+"}")
	}
	return "It selects the same pods, but the order in its lists counts too."
}

func roleOf(c *content) string { return c.roleRef.Kind + " " + c.roleRef.Name }

func preemptionOf(c *content) string {
	if c.priority.PreemptionPolicy == nil {
		return string(corev1.PreemptLowerPriority)
	}
	return string(*c.priority.PreemptionPolicy)
}

// dataChange names only keys, as the values may be secret.
func dataChange(was, now *content) string {
	if !was.store.immutable {
		return ""
	}
	changed := maps.Clone(was.store.data)
	maps.Copy(changed, now.store.data)
	maps.DeleteFunc(changed, func(key, _ string) bool {
		before, had := was.store.data[key]
		after, has := now.store.data[key]
		_, wasBinary := was.store.binary[key]
		_, isBinary := now.store.binary[key]
		return had && has && before == after && wasBinary == isBinary
	})
	if len(changed) == 0 {
		return ""
	}
	return fmt.Sprintf("The older one has immutable: true, and the two differ in %s.", printable.List(slices.Sorted(maps.Keys(changed))))
}

func thawing(was, now *content) string {
	if was.store.immutable && !now.store.immutable && dataChange(was, now) == "" {
		return goes("true", "false")
	}
	return ""
}

// clusterIPChange allows for OLM's patch, which keeps the address of a Service if the
// new manifest names none.
func clusterIPChange(was, now *content) string {
	before, after := was.service.Spec, now.service.Spec
	exposed := after.Type == corev1.ServiceTypeNodePort || after.Type == corev1.ServiceTypeLoadBalancer
	switch {
	case before.Type == corev1.ServiceTypeExternalName, after.Type == corev1.ServiceTypeExternalName, before.ClusterIP == after.ClusterIP:
		return ""
	case after.ClusterIP != "":
		return goes(cmp.Or(before.ClusterIP, "an assigned address"), after.ClusterIP)
	case before.ClusterIP == corev1.ClusterIPNone && exposed:
		return fmt.Sprintf("It stays None, which a Service of type %s cannot have.", after.Type)
	}
	return ""
}

func primaryFamilyOf(c *content) string {
	spec := c.service.Spec
	unrouted := spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0
	if len(spec.IPFamilies) == 0 || unrouted || spec.Type == corev1.ServiceTypeExternalName {
		return ""
	}
	return string(spec.IPFamilies[0])
}

func loadBalancerClassOf(c *content) string {
	switch spec := c.service.Spec; {
	case spec.Type != corev1.ServiceTypeLoadBalancer:
		return ""
	case spec.LoadBalancerClass == nil:
		return "the default class"
	default:
		return *spec.LoadBalancerClass
	}
}

// healthCheckPortChange allows for the port that stays if the new manifest names none.
func healthCheckPortChange(was, now *content) string {
	hasPort := func(spec corev1.ServiceSpec) bool {
		return spec.Type == corev1.ServiceTypeLoadBalancer && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	}
	before, after := was.service.Spec.HealthCheckNodePort, now.service.Spec.HealthCheckNodePort
	switch {
	case !hasPort(was.service.Spec) || !hasPort(now.service.Spec) || after == 0 || after == before:
		return ""
	case before == 0:
		return goes("an assigned port", fmt.Sprint(after))
	}
	return goes(fmt.Sprint(before), fmt.Sprint(after))
}
