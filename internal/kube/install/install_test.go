package install_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/operator-registry/alpha/property"
	"sigs.k8s.io/yaml"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/kube/install"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// csv is a sound CSV with one Deployment. Each field is added to the part that it is
// named after, in YAML's flow style, or takes its place.
type csv struct{ metadata, spec, strategy, selector, pod, container, neighbour string }

func (c csv) String() string {
	if c.selector == "" {
		c.selector = "{matchLabels: {app: w}}"
	}
	return fmt.Sprintf(`{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion,
metadata: {name: w.v1.0.0, annotations: {alm-examples: '[]'}, %s},
spec: {version: 1.0.0, displayName: W, minKubeVersion: 1.25.0, installModes: [{type: AllNamespaces, supported: true}],
  install: {strategy: deployment, spec: {deployments: [
    {name: w, spec: {selector: %s, template: {spec: {containers: [{name: c, image: 'example.com/w:1', %s}], %s}}}}, %s], %s}}, %s}}`,
		c.metadata, c.selector, c.container, c.pod, c.neighbour, c.strategy, c.spec)
}

// setOf returns the Set of a bundle with those objects, and a plain CSV unless one is given.
func setOf(t testing.TB, objects ...string) *install.Set {
	t.Helper()
	if !strings.Contains(strings.Join(objects, ""), "ClusterServiceVersion") {
		objects = append(objects, csv{}.String())
	}
	b := &catalog.Bundle{Name: "w.v1.0.0", RelatedImages: []catalog.RelatedImage{{Image: "example.com/w:1"}, {Image: "example.com/db@sha256:" + digest}}}
	for _, text := range objects {
		data, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		b.Properties = append(b.Properties, catalog.Property{Type: property.TypeBundleObject, Value: property.MustBuildBundleObject(data).Value})
	}
	return new(install.Cache).Of(b)
}

var digest = strings.Repeat("a", 64)

func object(kind, fields string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: x}, %s}", kind, fields)
}

func crd(spec string, schemas ...string) string {
	var versions []string
	for i, schema := range schemas {
		versions = append(versions, fmt.Sprintf("{name: v%d, served: true, storage: %t, schema: {openAPIV3Schema: {properties: {spec: %s}}}}", i+1, i == 0, schema))
	}
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.example.com},
spec: {group: example.com, names: {kind: W, plural: ws}, scope: Namespaced, versions: [%s], %s}}`, strings.Join(versions, ", "), spec)
}

const (
	owned   = "customresourcedefinitions: {owned: [{name: ws.example.com, kind: W, version: v1}]}"
	webhook = "webhookdefinitions: [{type: ValidatingAdmissionWebhook, generateName: v, deploymentName: w}]"
	convert = owned + ", webhookdefinitions: [{type: ConversionWebhook, generateName: c, deploymentName: w, conversionCRDs: [ws.example.com]}]"
)

func TestUpgrade(t *testing.T) {
	selector := func(text string) string { return csv{selector: text}.String() }
	service := func(spec string) string { return object("Service", "spec: {"+spec+"}") }
	const balancer = "type: LoadBalancer, externalTrafficPolicy: Local, "
	for name, c := range map[string]struct{ was, now, want string }{
		"selector":            {selector(""), selector("{matchLabels: {app: w, a: b}}"), "spec.selector"},
		"selector respelt":    {selector("{matchLabels: {a: b, c: d}}"), selector("{matchExpressions: [], stray: 1, matchLabels: {c: d, a: b}}"), ""},
		"selector reordered":  {selector("{matchExpressions: [{key: a, operator: In, values: [b, c]}]}"), selector("{matchExpressions: [{key: a, operator: In, values: [c, b]}]}"), "spec.selector"},
		"Deployment renamed":  {selector(""), strings.Replace(selector("{matchLabels: {a: b}}"), "{name: w,", "{name: w2,", 1), ""},
		"role":                {object("RoleBinding", "roleRef: {kind: Role, name: a}"), object("RoleBinding", "roleRef: {kind: ClusterRole, name: a}"), "roleRef"},
		"cluster role":        {object("ClusterRoleBinding", "roleRef: {kind: ClusterRole, name: a}"), object("ClusterRoleBinding", "roleRef: {kind: ClusterRole, name: b}"), "roleRef"},
		"role's default":      {object("RoleBinding", "roleRef: {kind: Role, name: a}"), object("RoleBinding", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}"), ""},
		"other kind":          {object("RoleBinding", "roleRef: {kind: Role, name: a}"), object("ClusterRoleBinding", "roleRef: {kind: ClusterRole, name: a}"), ""},
		"scope":               {crd("", "{}"), strings.Replace(crd("", "{}"), "Namespaced", "Cluster", 1), "spec.scope"},
		"CRD's kind":          {crd("", "{}"), strings.Replace(crd("", "{}"), "kind: W,", "kind: WW,", 1), "spec.names.kind"},
		"type":                {object("Secret", ""), object("Secret", "type: kubernetes.io/tls"), "type"},
		"type's default":      {object("Secret", ""), object("Secret", "type: Opaque"), ""},
		"mutable data":        {object("ConfigMap", "data: {a: b}"), object("ConfigMap", "immutable: true, data: {a: c}"), ""},
		"immutable data":      {object("ConfigMap", "immutable: true, data: {a: b}"), object("ConfigMap", "immutable: true, data: {a: b, c: ''}"), "data"},
		"thawed":              {object("ConfigMap", "immutable: true"), object("ConfigMap", ""), "immutable"},
		"secret respelt":      {object("Secret", "immutable: true, data: {a: Yg==}"), object("Secret", "immutable: true, stringData: {a: b}"), ""},
		"secret changed":      {object("Secret", "immutable: true, data: {a: Yg==}"), object("Secret", "immutable: true, stringData: {a: hidden}"), "data"},
		"priority":            {object("PriorityClass", "value: 1"), object("PriorityClass", "value: 2, preemptionPolicy: PreemptLowerPriority"), "value"},
		"preemption":          {object("PriorityClass", "value: 1"), object("PriorityClass", "value: 1, preemptionPolicy: Never"), "preemptionPolicy"},
		"made headless":       {service(""), service("clusterIP: None"), "spec.clusterIP"},
		"left headless":       {service("clusterIP: None"), service(""), ""},
		"headless exposed":    {service("clusterIP: None"), service("type: NodePort"), "spec.clusterIP"},
		"from external name":  {service("type: ExternalName"), service("clusterIP: None"), ""},
		"family":              {service("ipFamilies: [IPv4]"), service("ipFamilies: [IPv6]"), "spec.ipFamilies"},
		"second family":       {service("ipFamilies: [IPv4]"), service("ipFamilies: [IPv4, IPv6]"), ""},
		"balancer class":      {service(balancer), service(balancer + "loadBalancerClass: a/b"), "spec.loadBalancerClass"},
		"becomes a balancer":  {service(""), service(balancer + "loadBalancerClass: a/b"), ""},
		"made binary":         {object("ConfigMap", "immutable: true, data: {a: b}"), object("ConfigMap", "immutable: true, binaryData: {a: Yg==}"), "data"},
		"health port named":   {service(balancer), service(balancer + "healthCheckNodePort: 30002"), "spec.healthCheckNodePort"},
		"health port":         {service(balancer + "healthCheckNodePort: 30001"), service(balancer + "healthCheckNodePort: 30002"), "spec.healthCheckNodePort"},
		"OLM's own Secret":    {"{apiVersion: v1, kind: Secret, metadata: {name: w-service-cert}}", csv{spec: webhook}.String(), "type"},
		"a budget's selector": {object("PodDisruptionBudget", "spec: {selector: {}}"), object("PodDisruptionBudget", "spec: {selector: {matchLabels: {a: b}}}"), ""},
	} {
		var got []string
		for _, f := range install.Upgrade(setOf(t, c.was), setOf(t, c.now)) {
			got = append(got, strings.Fields(f.What)[1])
			if strings.Contains(f.Detail, "hidden") {
				t.Errorf("%s: a secret is shown: %s", name, f.Detail)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFaults(t *testing.T) {
	const (
		mount     = "volumeMounts: [{name: v, mountPath: /v}]"
		certMount = "volumeMounts: [{name: v, mountPath: /tmp/k8s-webhook-server/serving-certs}]"
		secret    = "volumes: [{name: v, secret: {secretName: x}}]"
		needsKey  = "env: [{name: A, valueFrom: {configMapKeyRef: {name: x, key: k}}}]"
		arm       = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]}]}}}"
		neighbour = "{name: other, spec: {template: {spec: {serviceAccountName: other}}}}"
		missing   = "warning missing-reference"
	)
	sendsTo := func(service string) string {
		return "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: s, name: " + service + "}}}}"
	}
	for name, c := range map[string]struct {
		csv       csv
		object    string
		openshift int
		want      string
	}{
		"sound":               {},
		"no account":          {csv: csv{pod: "serviceAccountName: x"}, want: "error missing-service-account"},
		"old account field":   {csv: csv{pod: "serviceAccount: x"}, want: "error missing-service-account"},
		"account of a rule":   {csv: csv{pod: "serviceAccountName: x", strategy: "clusterPermissions: [{serviceAccountName: x}]"}},
		"account for operand": {csv: csv{strategy: "permissions: [{serviceAccountName: x}]"}},
		"account shipped":     {csv: csv{pod: "serviceAccountName: x"}, object: object("ServiceAccount", ""), want: "warning bundle-validator"},

		"no Secret":          {csv: csv{pod: secret, container: mount}, want: missing},
		"Secret shipped":     {csv: csv{pod: secret, container: mount}, object: object("Secret", "")},
		"only a ConfigMap":   {csv: csv{pod: secret, container: mount}, object: object("ConfigMap", ""), want: missing},
		"not mounted":        {csv: csv{pod: secret}, want: "note missing-reference"},
		"optional":           {csv: csv{pod: "volumes: [{name: v, secret: {secretName: x, optional: true}}]", container: mount}},
		"projected":          {csv: csv{pod: "volumes: [{name: v, projected: {sources: [{configMap: {name: kube-root-ca.crt}}, {secret: {name: x}}]}}]", container: mount}, want: missing},
		"init container":     {csv: csv{pod: "initContainers: [{name: i, image: 'example.com/w:1', envFrom: [{configMapRef: {name: x}}]}]"}, want: missing},
		"claim":              {csv: csv{pod: "volumes: [{name: v, persistentVolumeClaim: {claimName: x}}]"}, want: missing},
		"priority class":     {csv: csv{pod: "priorityClassName: x"}, want: missing},
		"system priority":    {csv: csv{pod: "priorityClassName: system-cluster-critical"}},
		"pull secret":        {csv: csv{pod: "imagePullSecrets: [{name: x}]"}},
		"no key":             {csv: csv{container: needsKey}, object: object("ConfigMap", "data: {a: b}"), want: missing},
		"injected key":       {csv: csv{container: needsKey}, object: "{apiVersion: v1, kind: ConfigMap, metadata: {name: x, annotations: {service.beta.openshift.io/inject-cabundle: 'true'}}}"},
		"service CA":         {csv: csv{pod: secret, container: mount}, object: "{apiVersion: v1, kind: Service, metadata: {name: s, annotations: {service.beta.openshift.io/serving-cert-secret-name: x}}}"},
		"for the admin":      {csv: csv{pod: secret, container: mount, spec: "description: 'First make the Secret `x`.'"}},
		"part of a word":     {csv: csv{pod: secret, container: mount, spec: "description: 'An example.'"}, want: missing},
		"displaced by OLM":   {csv: csv{pod: secret, container: certMount, spec: webhook}},
		"with no webhook":    {csv: csv{pod: secret, container: certMount}, want: missing},
		"OLM's certificate":  {csv: csv{pod: "volumes: [{name: v, secret: {secretName: w-service-cert}}]", container: mount, spec: webhook}},
		"made by another":    {csv: csv{pod: secret, container: mount, neighbour: neighbour, strategy: "permissions: [{serviceAccountName: other, rules: [{resources: [secrets], verbs: ['*']}]}]"}},
		"another that can't": {csv: csv{pod: secret, container: mount, neighbour: neighbour, strategy: "permissions: [{serviceAccountName: other}]"}, want: missing},
		"webhook's server":   {csv: csv{spec: strings.Replace(webhook, "deploymentName: w", "deploymentName: x", 1)}, want: missing},

		"conversion elsewhere": {csv: csv{spec: convert}, object: crd(sendsTo("x"), "{}", "{}"), want: "warning conversion-service"},
		"conversion by OLM":    {csv: csv{spec: convert}, object: crd(sendsTo("w-service"), "{}", "{required: [a]}")},
		"nothing to convert":   {csv: csv{spec: owned}, object: crd(sendsTo("x"), "{}")},
		"versions disagree":    {csv: csv{spec: owned}, object: crd("", "{}", "{required: [a]}"), want: "warning crd-versions-disagree"},
		"older is stricter":    {csv: csv{spec: owned}, object: crd("", "{enum: [a]}", "{}"), want: "warning crd-versions-disagree"},
		"versions converted":   {csv: csv{spec: convert}, object: crd("", "{}", "{required: [a]}")},
		"a field is pruned":    {csv: csv{spec: owned}, object: crd("", "{properties: {a: {}}}", "{properties: {b: {}}}")},
		"invalid CRD":          {csv: csv{spec: owned}, object: strings.Replace(crd("", "{}"), "plural: ws", "plural: others", 1), want: "error bundle-validator"},
		"malformed schema":     {csv: csv{spec: owned}, object: crd("", "{required: true}"), want: "error malformed-object"},

		"Ingress":             {object: object("Ingress", ""), want: "error unsupported-kind"},
		"PodMonitor":          {object: object("PodMonitor", ""), want: "error unsupported-kind"},
		"loose Deployment":    {object: object("Deployment", ""), want: "error unsupported-kind"},
		"malformed":           {object: object("ConfigMap", "data: {a: 1}"), want: "error malformed-object"},
		"monitor":             {object: object("ServiceMonitor", ""), want: "note undeclared-api"},
		"monitor, OpenShift":  {object: object("ServiceMonitor", ""), openshift: 16},
		"scaler, OpenShift":   {object: object("VerticalPodAutoscaler", ""), openshift: 16, want: "note undeclared-api"},
		"old budget":          {object: "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget}", want: "error removed-api"},
		"old budget, 4.12":    {object: "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget}", openshift: 12, want: "error removed-api"},
		"old budget, 4.11":    {object: "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget}", openshift: 11, want: "error min-kube-version"},
		"old role":            {object: "{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role}", want: "note removed-api"},
		"architecture":        {csv: csv{pod: arm}, want: "note arch-label-missing"},
		"only arm64 labelled": {csv: csv{pod: arm, metadata: "labels: {operatorframework.io/arch.arm64: supported}"}, want: "note arch-label-missing"},
		"both labelled":       {csv: csv{pod: arm, metadata: "labels: {operatorframework.io/arch.arm64: supported, operatorframework.io/arch.amd64: supported}"}},

		"operand":        {csv: csv{container: "env: [{name: RELATED_IMAGE_A, value: 'example.com/a:1'}]"}, want: "warning related-image-missing"},
		"operand listed": {csv: csv{container: "env: [{name: RELATED_IMAGE_A, value: 'example.com/db:1@sha256:" + digest + "'}]"}},
		"other variable": {csv: csv{container: "env: [{name: IMAGE, value: example.com/a}, {name: RELATED_IMAGE_A, value: $(IMAGE)}]"}},
		"no tag":         {csv: csv{container: "env: [{name: RELATED_IMAGE_A, value: 'example.com:5000/a'}]"}, want: "warning related-image-missing, warning untagged-image"},
		"empty variable": {csv: csv{container: "env: [{name: RELATED_IMAGE_A}]"}, want: "warning empty-image"},
		"no image":       {csv: csv{pod: "initContainers: [{name: i}]"}, want: "error empty-image"},
	} {
		objects := []string{c.csv.String()}
		if c.object != "" {
			objects = append(objects, c.object)
		}
		var platform install.Platform
		if c.openshift != 0 {
			platform = append(platform, openshift.Version{Major: 4, Minor: c.openshift})
		}
		if got := brief(t, setOf(t, objects...).Faults(platform)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// brief lists the faults, but for the validators' advice.
func brief(t *testing.T, faults []install.Fault) string {
	var all []string
	for _, f := range faults {
		if !rules.Must(f.Rule).Allows(f.Severity) {
			t.Errorf("the page of %s does not say when it is a %s", f.Rule, f.Severity)
		}
		if line := fmt.Sprint(f.Severity, " ", f.Rule); line != "note bundle-validator" {
			all = append(all, line)
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

// Random bytes do not compress, so as stored they take a third more than they did.
func TestSizeCountsBase64(t *testing.T) {
	for kib, want := range map[int]string{600: "", 720: "note bundle-too-large", 800: "error bundle-too-large"} {
		noise := make([]byte, kib<<10)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it cannot fail
		data := fmt.Sprintf("binaryData: {a: %s}", base64.StdEncoding.EncodeToString(noise))
		if got := brief(t, setOf(t, object("ConfigMap", data)).Faults(nil)); got != want {
			t.Errorf("%d KiB: got %q, want %q", kib, got, want)
		}
	}
	if got := brief(t, setOf(t, object("ConfigMap", "data: {a: "+strings.Repeat("text ", 400_000)+"}")).Faults(nil)); got != "" {
		t.Errorf("2 MB that compress well: got %q", got)
	}
}

func FuzzObjectsDoNotPanic(f *testing.F) {
	for _, seed := range []string{
		csv{spec: convert, pod: "volumes: [{name: v, projected: {sources: [{secret: {name: x}}]}}]"}.String(),
		crd("", "{items: [{}]}", "{required: [a]}"), object("Service", "spec: {clusterIP: None}"), object("Secret", "immutable: true"),
		object("RoleBinding", ""), object("PriorityClass", ""), "{kind: ClusterServiceVersion}",
	} {
		data, err := yaml.YAMLToJSON([]byte(seed))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	plain := setOf(f, crd("", "{}"), object("Service", ""), object("Secret", ""))
	csvJSON, _ := yaml.YAMLToJSON([]byte(csv{}.String())) // setOf has converted it
	f.Fuzz(func(t *testing.T, data []byte) {
		b := &catalog.Bundle{}
		for _, manifest := range [][]byte{data, csvJSON} {
			b.Properties = append(b.Properties, catalog.Property{Type: property.TypeBundleObject, Value: property.MustBuildBundleObject(manifest).Value})
		}
		s := new(install.Cache).Of(b)
		install.Failures(plain, s)
		install.Failures(s, plain)
		if faults := install.Upgrade(s, new(install.Cache).Of(b)); len(faults) > 0 {
			t.Errorf("a bundle cannot be upgraded to its own content: %s", faults[0].What)
		}
	})
}
