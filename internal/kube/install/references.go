package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/olmgraph/olmgraph/finding"
)

// reference is a pod's need for another object.
type reference struct {
	kind, name string
	// keys are those that the pod needs of a Secret or ConfigMap.
	keys []string
	// field is the reference's path in the pod's spec.
	field string
	// idle is true of a volume that no container mounts, which the kubelet passes over.
	idle bool
}

func (r reference) String() string { return r.kind + " " + r.name }

// provided holds what Kubernetes or OpenShift make in every cluster or namespace.
var provided = map[Ref]bool{
	{kindServiceAccount, "default"}: true, {kindConfigMap, "kube-root-ca.crt"}: true, {kindConfigMap, "openshift-service-ca.crt"}: true,
	{kindPriorityClass, "system-cluster-critical"}: true, {kindPriorityClass, "system-node-critical"}: true,
	{kindPriorityClass, "openshift-user-critical"}: true,
}

// certificateMounts gives the path of each volume that OLM adds for a certificate.
// It replaces a volume of the same name, and a mount at the same path.
var certificateMounts = map[string]string{
	"apiservice-cert": "/apiserver.local.config/certificates",
	"webhook-cert":    "/tmp/k8s-webhook-server/serving-certs",
}

// container is a container or an init container, with its path in the pod's spec.
type container struct {
	*corev1.Container
	field  string
	isInit bool
}

func containersOf(pod *corev1.PodSpec) []container {
	var all []container
	for i := range pod.Containers {
		all = append(all, container{&pod.Containers[i], item("containers", i), false})
	}
	for i := range pod.InitContainers {
		all = append(all, container{&pod.InitContainers[i], item("initContainers", i), true})
	}
	return all
}

const podField = "spec.template.spec."

func accountOf(pod *corev1.PodSpec) string {
	return cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
}

// referencesOf returns what a pod cannot start without. With certified, that is
// once OLM has mounted its certificate.
func referencesOf(pod *corev1.PodSpec, certified bool) []reference {
	all := []reference{{kind: kindServiceAccount, name: accountOf(pod), field: "serviceAccountName"}}
	if pod.PriorityClassName != "" {
		all = append(all, reference{kind: kindPriorityClass, name: pod.PriorityClassName, field: "priorityClassName"})
	}
	mounted, displaced := map[string]bool{}, map[string]bool{}
	for _, c := range containersOf(pod) {
		all = append(all, c.references()...)
		for _, m := range c.VolumeMounts {
			if certified && !c.isInit && (m.MountPath == certificateMounts["webhook-cert"] || m.MountPath == certificateMounts["apiservice-cert"]) {
				displaced[m.Name] = true
			} else {
				mounted[m.Name] = true
			}
		}
	}
	for i, v := range pod.Volumes {
		if certified && certificateMounts[v.Name] != "" || displaced[v.Name] && !mounted[v.Name] {
			continue
		}
		for _, r := range volumeReferences(v) {
			// The scheduler waits for a claim whether or not it is mounted.
			r.field, r.idle = item("volumes", i)+"."+r.field, !mounted[v.Name] && r.kind != kindVolumeClaim
			all = append(all, r)
		}
	}
	return all
}

// needs gathers the references that are not optional.
type needs []reference

func (n *needs) add(kind, name, field string, optional *bool, keys ...string) {
	if name != "" && (optional == nil || !*optional) {
		*n = append(*n, reference{kind: kind, name: name, field: field, keys: keys})
	}
}

func (c container) references() []reference {
	var n needs
	for i, env := range c.Env {
		field := item(c.field+".env", i) + ".valueFrom."
		if env.ValueFrom == nil {
			continue
		}
		if r := env.ValueFrom.SecretKeyRef; r != nil {
			n.add(kindSecret, r.Name, field+"secretKeyRef.name", r.Optional, r.Key)
		}
		if r := env.ValueFrom.ConfigMapKeyRef; r != nil {
			n.add(kindConfigMap, r.Name, field+"configMapKeyRef.name", r.Optional, r.Key)
		}
	}
	for i, from := range c.EnvFrom {
		field := item(c.field+".envFrom", i) + "."
		if r := from.SecretRef; r != nil {
			n.add(kindSecret, r.Name, field+"secretRef.name", r.Optional)
		}
		if r := from.ConfigMapRef; r != nil {
			n.add(kindConfigMap, r.Name, field+"configMapRef.name", r.Optional)
		}
	}
	return n
}

func volumeReferences(v corev1.Volume) []reference {
	var n needs
	switch {
	case v.Secret != nil:
		n.add(kindSecret, v.Secret.SecretName, "secret.secretName", v.Secret.Optional, keysOf(v.Secret.Items)...)
	case v.ConfigMap != nil:
		n.add(kindConfigMap, v.ConfigMap.Name, "configMap.name", v.ConfigMap.Optional, keysOf(v.ConfigMap.Items)...)
	case v.PersistentVolumeClaim != nil:
		n.add(kindVolumeClaim, v.PersistentVolumeClaim.ClaimName, "persistentVolumeClaim.claimName", nil)
	case v.Projected != nil:
		for i, source := range v.Projected.Sources {
			if r := source.Secret; r != nil {
				n.add(kindSecret, r.Name, item("projected.sources", i)+".secret.name", r.Optional, keysOf(r.Items)...)
			}
			if r := source.ConfigMap; r != nil {
				n.add(kindConfigMap, r.Name, item("projected.sources", i)+".configMap.name", r.Optional, keysOf(r.Items)...)
			}
		}
	}
	return n
}

func keysOf(items []corev1.KeyToPath) []string {
	keys := make([]string, len(items))
	for i := range items {
		keys[i] = items[i].Key
	}
	return keys
}

// deployments returns those of the CSV.
func (s *Set) deployments() []*Object {
	return slices.DeleteFunc(s.ofKind(kindDeployment), func(d *Object) bool { return !d.updatable() })
}

// UnshippedNeeds names the Secrets and ConfigMaps that the pods need and that are no
// file of the bundle, as when they are started without OLM.
func (s *Set) UnshippedNeeds() []string {
	var names []string
	for _, d := range s.deployments() {
		for _, r := range referencesOf(&d.deployment.Template.Spec, false) {
			o := s.find(r.kind, r.name)
			if (r.kind == kindSecret || r.kind == kindConfigMap) && r.name != "kube-root-ca.crt" && (o == nil || o.path != "") {
				names = append(names, r.String())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Set) referenceFaults() []Fault {
	var faults []Fault
	for _, d := range s.deployments() {
		for _, r := range referencesOf(&d.deployment.Template.Spec, d.certified) {
			if f, ok := s.referenceFault(d, r); ok {
				f.in, f.field = d, podField+r.field
				faults = append(faults, f)
			}
		}
	}
	for i, hook := range s.spec().WebhookDefinitions {
		if s.find(kindDeployment, hook.DeploymentName) == nil {
			faults = append(faults, Fault{
				Rule: RuleMissingReference, Severity: finding.Warning, place: place{in: s.csv, field: item("spec.webhookdefinitions", i) + ".deploymentName"},
				What:   fmt.Sprintf("has its webhooks served by Deployment %s, which its CSV lacks", hook.DeploymentName),
				Detail: "OLM makes no Service or certificate for it, so every call to such a webhook fails.",
				Fix:    "set deploymentName to the name of one of the CSV's Deployments",
			})
		}
	}
	return faults
}

func (s *Set) referenceFault(d *Object, r reference) (Fault, bool) {
	if o := s.find(r.kind, r.name); o != nil {
		return missingKey(d, r, o)
	}
	if provided[Ref{r.kind, r.name}] || r.kind == kindSecret && s.issuedByServiceCA(r.name) {
		return Fault{}, false
	}
	if r.kind == kindServiceAccount {
		return Fault{
			Rule: RuleMissingAccount, Severity: finding.Error, Missing: Ref{r.kind, r.name},
			What:   fmt.Sprintf("runs %s as service account %s, which nothing makes", d, r.name),
			Detail: "OLM makes only the accounts that permissions and clusterPermissions name, and those among the bundle's files. No pod can be created, so the CSV never succeeds.",
			Fix:    fmt.Sprintf("add an item with serviceAccountName: %s to spec.install.spec.permissions", r.name),
		}, true
	}
	if s.tellsAdmin(r.name) || s.madeByNeighbour(d, r) {
		return Fault{}, false
	}
	f := Fault{
		Rule: RuleMissingReference, Severity: finding.Warning, Missing: Ref{r.kind, r.name},
		What:   fmt.Sprintf("needs %s for %s, but nothing makes it", r, d),
		Detail: "The pod does not start, and the CSV does not succeed, unless an admin has made it.",
		Fix:    "ship it in the bundle or mark the reference optional; if admins are to make it, name it in the CSV's description",
	}
	switch {
	case r.idle:
		f.Severity, f.What = finding.Note, fmt.Sprintf("names %s in a volume of %s, but nothing makes it", r, d)
		f.Detail, f.Fix = "No container mounts that volume, so the pod starts all the same.", "delete the volume"
	case r.kind == kindVolumeClaim:
		f.Fix = "use a volume that needs no claim; if admins are to make the claim, name it in the CSV's description"
	case r.kind == kindPriorityClass:
		f.Fix = "ship it in the bundle; if admins are to make it, name it in the CSV's description"
	}
	return f, true
}

func missingKey(d *Object, r reference, o *Object) (Fault, bool) {
	if o.store == nil || o.store.open || r.idle {
		return Fault{}, false
	}
	for _, key := range r.keys {
		if _, ok := o.store.data[key]; !ok {
			return Fault{
				Rule: RuleMissingReference, Severity: finding.Warning,
				What:   fmt.Sprintf("needs the key %s of %s for %s, but ships it without", key, r, d),
				Detail: "The pod does not start, and the CSV does not succeed, unless something adds the key.",
				Fix:    "add the key, or mark the reference optional",
			}, true
		}
	}
	return Fault{}, false
}

// issuedByServiceCA reports whether a Service of the bundle asks OpenShift for the Secret.
func (s *Set) issuedByServiceCA(secret string) bool {
	return slices.ContainsFunc(s.ofKind(kindService), func(o *Object) bool {
		return serviceCAAnnotation(o.service.Annotations, "serving-cert-secret-name") == secret
	})
}

// tellsAdmin reports whether the CSV's description has the name as a word. That is
// how authors tell admins what to make before they install.
func (s *Set) tellsAdmin(name string) bool {
	words := strings.FieldsFunc(s.spec().Description, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '.'
	})
	return slices.ContainsFunc(words, func(word string) bool { return strings.Trim(word, ".") == name })
}

// madeByNeighbour reports whether another Deployment of the bundle can start
// without the object, and is allowed to create it.
func (s *Set) madeByNeighbour(d *Object, r reference) bool {
	resource := strings.ToLower(r.kind) + "s"
	if r.kind == kindPriorityClass {
		resource = "priorityclasses"
	}
	creates := func(rule rbacv1.PolicyRule) bool {
		allows := func(list []string, word string) bool {
			return slices.Contains(list, word) || slices.Contains(list, "*")
		}
		return allows(rule.Resources, resource) && allows(rule.Verbs, "create")
	}
	for _, other := range s.deployments() {
		pod := &other.deployment.Template.Spec
		if other == d || slices.ContainsFunc(referencesOf(pod, other.certified), func(own reference) bool { return own.String() == r.String() }) {
			continue
		}
		for _, p := range slices.Concat(s.strategy().Permissions, s.strategy().ClusterPermissions) {
			if p.ServiceAccountName == accountOf(pod) && slices.ContainsFunc(p.Rules, creates) {
				return true
			}
		}
	}
	return false
}
