// Package renderer knows what OLM v1's renderer makes of a bundle's manifests: which
// bundles it refuses, and which cluster-scoped objects it creates for the others.
// It follows operator-controller with its default feature gates.
package renderer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	kindCSV = v1alpha1.ClusterServiceVersionKind
	kindCRD = "CustomResourceDefinition"
)

// clusterScoped holds the kinds that OLM v1 takes in a bundle, and is true for those
// that have no namespace.
var clusterScoped = map[string]bool{
	kindCSV: false, "ConfigMap": false, "NetworkPolicy": false, "PodDisruptionBudget": false, "PodMonitor": false,
	"PrometheusRule": false, "Role": false, "RoleBinding": false, "Secret": false, "Service": false,
	"ServiceAccount": false, "ServiceMonitor": false, "VerticalPodAutoscaler": false,

	kindCRD: true, "ClusterRole": true, "ClusterRoleBinding": true, "ConsoleCLIDownload": true, "ConsoleLink": true,
	"ConsolePlugin": true, "ConsoleQuickStart": true, "ConsoleYAMLSample": true, "PriorityClass": true,
}

// Bundle is as much of a bundle as is at hand.
type Bundle struct {
	// CSV is JSON. Unless WholeCSV, it has only what olm.csv.metadata keeps.
	CSV      []byte
	WholeCSV bool
	// Manifests are the bundle's objects. Unless Complete, its image may have more.
	Manifests []Manifest
	Complete  bool
}

// Manifest is an object that is decoded only if need be.
type Manifest interface {
	Kind() string
	JSON() []byte
}

// object is a manifest, or an item of one that is a list.
type object struct {
	apiVersion, kind, name string
	json                   []byte
}

// objects returns all but the CSV, with lists taken apart as OLM v1 does.
func (b Bundle) objects() []object {
	var all []object
	for _, m := range b.Manifests {
		if kind := m.Kind(); kind != kindCSV && kind != "" {
			all = appendObjects(all, m.JSON())
		}
	}
	return all
}

func appendObjects(all []object, data []byte) []object {
	o := readHeader(data)
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if !strings.HasSuffix(o.kind, "List") || json.Unmarshal(data, &list) != nil || list.Items == nil {
		return append(all, o)
	}
	for _, item := range list.Items {
		all = appendObjects(all, item)
	}
	return all
}

// readHeader stops once it knows what the object is. With sorted keys that is
// before the spec, which is nearly all of a CRD.
func readHeader(data []byte) object {
	o := object{json: data}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if _, err := decoder.Token(); err != nil {
		return o
	}
	for decoder.More() && (o.apiVersion == "" || o.kind == "" || o.name == "") {
		key, err := decoder.Token()
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		// A value of the wrong type leaves its field empty.
		switch key {
		case "apiVersion":
			_ = json.Unmarshal(value, &o.apiVersion)
		case "kind":
			_ = json.Unmarshal(value, &o.kind)
		case "metadata":
			var metadata struct{ Name string }
			_ = json.Unmarshal(value, &metadata)
			o.name = metadata.Name
		}
	}
	return o
}

// reasons are clauses that follow "OLM v1 refuses it, as", each once.
type reasons []string

func (r *reasons) add(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(*r, reason) {
		*r = append(*r, reason)
	}
}

// Refusals returns the reasons why OLM v1 will not install the bundle, each a clause
// such as "it owns an API service".
func (b Bundle) Refusals() []string {
	var r reasons
	var csv v1alpha1.ClusterServiceVersion
	if b.CSV != nil {
		if err := json.Unmarshal(b.CSV, &csv); err != nil && b.WholeCSV {
			r.add("its CSV cannot be decoded (%v)", err)
			return r
		}
	}
	r.checkCSV(&csv, b.WholeCSV)
	r.checkWebhooks(&csv.Spec)
	r.checkObjects(b.objects(), &csv.Spec, b.Complete)
	return r
}

func (r *reasons) checkCSV(csv *v1alpha1.ClusterServiceVersion, whole bool) {
	// Metadata that lists no modes at all does not say what the CSV supports.
	modes := csv.Spec.InstallModes
	if (whole || len(modes) > 0) && !slices.Contains(modes, v1alpha1.InstallMode{Type: v1alpha1.InstallModeTypeAllNamespaces, Supported: true}) {
		r.add("it does not support the AllNamespaces install mode")
	}
	if len(csv.Spec.APIServiceDefinitions.Owned) > 0 {
		r.add("it owns an API service")
	}
	if text, has := csv.Annotations["olm.properties"]; has && json.Unmarshal([]byte(text), new([]property.Property)) != nil {
		r.add("its olm.properties annotation is not a JSON list of properties")
	}
	seen := map[string]bool{}
	for _, d := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		if seen[d.Name] {
			r.add("it has two deployments named %s", d.Name)
		}
		if !isDNSName(d.Name) {
			r.add("the name of its deployment %q is not a DNS name", d.Name)
		}
		seen[d.Name] = true
	}
}

func isDNSName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func (r *reasons) checkObjects(objects []object, spec *v1alpha1.ClusterServiceVersionSpec, complete bool) {
	crds := map[string]bool{}
	for _, o := range objects {
		if _, supported := clusterScoped[o.kind]; !supported {
			r.add("it ships an object of kind %s", o.kind)
		} else if o.apiVersion == "" {
			// The renderer lets this through, but nothing can apply it.
			r.add("its %s %s has no apiVersion", o.kind, o.name)
		}
		if o.kind != kindCRD {
			continue
		}
		if crds[o.name] {
			r.add("it ships CRD %s twice", o.name)
		}
		crds[o.name] = true
		// The renderer lets this through, but no API server that runs OLM v1 does.
		if o.apiVersion == "apiextensions.k8s.io/v1beta1" {
			r.add("it ships a CRD of %s, which Kubernetes 1.22 removed", o.apiVersion)
		}
		if isConverted(spec, o.name) && preservesUnknownFields(o.json) {
			r.add("CRD %s has a conversion webhook and preserveUnknownFields", o.name)
		}
	}
	for _, owned := range spec.CustomResourceDefinitions.Owned {
		if complete && !crds[owned.Name] {
			r.add("it owns CRD %s and does not ship it", owned.Name)
		}
	}
}

func preservesUnknownFields(crd []byte) bool {
	var wire struct {
		Spec struct{ PreserveUnknownFields bool }
	}
	return json.Unmarshal(crd, &wire) == nil && wire.Spec.PreserveUnknownFields
}

// ClusterObjects returns the cluster-scoped objects whose names another bundle could
// have too, each as "KIND NAME", sorted. The RBAC of the CSV is not among them, as
// OLM v1 names it after the CSV.
func (b Bundle) ClusterObjects() []string {
	var names []string
	for _, o := range b.objects() {
		if clusterScoped[o.kind] && o.name != "" {
			names = append(names, o.kind+" "+o.name)
		}
	}
	var csv v1alpha1.ClusterServiceVersion
	_ = json.Unmarshal(b.CSV, &csv) // a CSV that does not decode is a refusal
	for _, owned := range csv.Spec.CustomResourceDefinitions.Owned {
		names = append(names, kindCRD+" "+owned.Name)
	}
	for _, w := range csv.Spec.WebhookDefinitions {
		switch w.Type {
		case v1alpha1.ValidatingAdmissionWebhook:
			names = append(names, "ValidatingWebhookConfiguration "+w.GenerateName)
		case v1alpha1.MutatingAdmissionWebhook:
			names = append(names, "MutatingWebhookConfiguration "+w.GenerateName)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
