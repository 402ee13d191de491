package manifests

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// fields is part of an object in the making. It is untyped so that what a
// bundle holds is copied whole, whichever Kubernetes it was written for.
type fields = map[string]any

func fieldsOf(n yamldoc.Node) fields {
	f := fields{}
	if n.Kind() == yamldoc.Map {
		_ = json.Unmarshal(n.JSON(), &f) // valid, so it cannot fail
	}
	return f
}

// child returns the mapping at path, made where there is none.
func child(f fields, path ...string) fields {
	for _, key := range path {
		next, ok := f[key].(fields)
		if !ok {
			next = fields{}
			f[key] = next
		}
		f = next
	}
	return f
}

// generator makes the objects of one set.
type generator struct {
	GenerateOptions
	*release
	pkg  string
	made []*unstructured.Unstructured
	// at is where findings point: the name in the CSV.
	at       finding.Position
	findings []finding.Finding
}

// add makes an object. One with no namespace is cluster-scoped.
func (g *generator) add(apiVersion, kind, namespace, name string, body fields) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: body}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetName(name)
	o.SetNamespace(namespace)
	g.made = append(g.made, o)
	return o
}

// namespaces returns the operator's own and those that it watches.
func (g *generator) namespaces() []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{g.Namespace}, g.TargetNamespaces...))))
}

// builtIn has the kinds of a bundle that every cluster serves from the start,
// and whether each is namespaced.
var builtIn = map[string]bool{
	kindCRD: false, "ClusterRole": false, "ClusterRoleBinding": false, "PriorityClass": false,
	kindServiceAccount: true, "Role": true, "RoleBinding": true, "Service": true,
	"ConfigMap": true, "Secret": true, "PodDisruptionBudget": true, "NetworkPolicy": true,
}

// addShipped copies the bundle's own objects, and returns those that must wait
// for OLM.
func (g *generator) addShipped() (later []string) {
	for _, o := range g.objects {
		namespaced, ok := builtIn[o.Kind]
		if !ok {
			later = append(later, o.Kind+" "+o.Name)
			continue
		}
		body, namespace := fieldsOf(o.Node), ""
		if namespaced {
			namespace = g.Namespace
		}
		delete(body, "status")
		delete(child(body, "metadata"), "creationTimestamp")
		g.add(o.APIVersion, o.Kind, namespace, o.Name, body)
	}
	return later
}

func (g *generator) addServiceAccounts() {
	names := g.created.Accounts()
	for _, d := range g.deployments() {
		names[accountOf(d.Get("spec"))] = true
	}
	for _, o := range g.objects {
		if o.Kind == kindServiceAccount {
			delete(names, o.Name)
		}
	}
	delete(names, "default")
	for name := range names {
		g.add("v1", kindServiceAccount, g.Namespace, name, fields{})
	}
}

// accountOf returns the service account in the spec of a Deployment.
func accountOf(spec yamldoc.Node) string {
	pod := spec.Get("template", "spec")
	return cmp.Or(pod.Get("serviceAccountName").Text(), pod.Get("serviceAccount").Text(), "default")
}

// addRBAC grants what OLM would: permissions in every watched namespace, or
// across the cluster if that is all of them.
func (g *generator) addRBAC() {
	rulesOf := func(key string) map[string][]any {
		rules := map[string][]any{}
		for _, permission := range g.strategy().Get(key).Items() {
			account := cmp.Or(permission.Get("serviceAccountName").Text(), "default")
			for _, rule := range permission.Get("rules").Items() {
				rules[account] = append(rules[account], fieldsOf(rule))
			}
		}
		return rules
	}
	local, global := rulesOf("permissions"), rulesOf("clusterPermissions")
	for account, rules := range local {
		if g.AllNamespaces {
			seeNamespaces := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get", "list", "watch"}}
			global[account] = slices.Concat(global[account], rules, []any{seeNamespaces})
			continue
		}
		for _, namespace := range g.namespaces() {
			g.grant("Role", namespace, account, rules)
		}
	}
	for account, rules := range global {
		g.grant("ClusterRole", "", account, rules)
	}
}

func (g *generator) grant(kind, namespace, account string, rules []any) {
	// OLM makes roles of its own, so these must not take a name that matters.
	name := account + "-bootstrap"
	if namespace != g.Namespace {
		name = g.Namespace + "-" + name
	}
	if !strings.Contains(account, g.pkg) {
		name = g.pkg + "-" + name
	}
	apiVersion := rbacv1.SchemeGroupVersion.String()
	g.add(apiVersion, kind, namespace, name, fields{"rules": rules})
	g.add(apiVersion, kind+"Binding", namespace, name, fields{
		"roleRef":  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name},
		"subjects": []rbacv1.Subject{{Kind: kindServiceAccount, Name: account, Namespace: g.Namespace}},
	})
}

// addDeployments writes the CSV's Deployments with what OLM adds to their pods.
func (g *generator) addDeployments() {
	for _, d := range g.deployments() {
		spec := fieldsOf(d.Get("spec"))
		annotations := child(spec, "template", "metadata", "annotations")
		// OLM copies all of the CSV's annotations; only those that the pod reads matter.
		template := string(d.Get("spec", "template", "spec").JSON())
		for key, value := range fieldsOf(g.csv.Get("metadata", "annotations")) {
			if strings.Contains(template, "metadata.annotations['"+key+"']") {
				annotations[key] = value
			}
		}
		maps.Copy(annotations, fields{
			"olm.operatorGroup":     g.groupName(),
			"olm.operatorNamespace": g.Namespace,
			"olm.targetNamespaces":  strings.Join(g.TargetNamespaces, ","),
		})
		containers, _ := child(spec, "template", "spec")["containers"].([]any)
		for _, c := range containers {
			if container, ok := c.(fields); ok {
				setEnv(container, "OPERATOR_CONDITION_NAME", g.name)
			}
		}
		o := g.add("apps/v1", kindDeployment, g.Namespace, d.Get("name").Text(), fields{"spec": spec})
		if labels := fieldsOf(d.Get("label")); len(labels) > 0 {
			child(o.Object, "metadata")["labels"] = labels
		}
	}
}

func setEnv(container fields, name, value string) {
	env, _ := container["env"].([]any)
	env = slices.DeleteFunc(env, func(v any) bool {
		variable, _ := v.(fields)
		return variable["name"] == name
	})
	container["env"] = append(env, fields{"name": name, "value": value})
}

// addOLM writes what hands the operator over to OLM.
func (g *generator) addOLM() {
	group := fields{}
	if !g.AllNamespaces {
		group["targetNamespaces"] = g.TargetNamespaces
	}
	if !g.inGlobalNamespace() {
		g.add(objects.OLMGroup+"/v1", kindOperatorGroup, g.Namespace, g.groupName(), fields{"spec": group})
	}
	if g.CatalogImage != "" {
		g.add(v1alpha1.CatalogSourceCRDAPIVersion, v1alpha1.CatalogSourceKind, g.SourceNamespace, g.Source,
			fields{"spec": fields{"sourceType": v1alpha1.SourceTypeGrpc, "image": g.CatalogImage}})
	}
	subscription := v1alpha1.SubscriptionSpec{
		Package: g.pkg, Channel: g.Channel, StartingCSV: g.name, InstallPlanApproval: v1alpha1.ApprovalAutomatic,
		CatalogSource: g.Source, CatalogSourceNamespace: g.SourceNamespace,
	}
	if g.Manual {
		subscription.InstallPlanApproval = v1alpha1.ApprovalManual
	}
	g.add(v1alpha1.SubscriptionCRDAPIVersion, kindSubscription, g.Namespace, g.pkg, fields{"spec": subscription})
}
