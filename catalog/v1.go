package catalog

import (
	"bytes"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// installSpec is the part of a CSV's spec that decides whether OLM v1 installs
// it. olm.csv.metadata has the same keys, but no webhooks.
type installSpec struct {
	InstallModes []v1alpha1.InstallMode         `json:"installModes"`
	APIServices  v1alpha1.APIServiceDefinitions `json:"apiServiceDefinitions"`
	Webhooks     []v1alpha1.WebhookDescription  `json:"webhookdefinitions"`
}

func (b *Bundle) installSpec() (installSpec, bool) {
	for _, object := range values[property.BundleObject](b, property.TypeBundleObject) {
		if !bytes.Contains(object.Data, []byte(v1alpha1.ClusterServiceVersionKind)) {
			continue
		}
		var csv struct {
			Kind string      `json:"kind"`
			Spec installSpec `json:"spec"`
		}
		if yaml.NewYAMLOrJSONDecoder(bytes.NewReader(object.Data), 64).Decode(&csv) == nil && csv.Kind == v1alpha1.ClusterServiceVersionKind {
			return csv.Spec, true
		}
	}
	if specs := values[installSpec](b, property.TypeCSVMetadata); len(specs) > 0 {
		return specs[0], true
	}
	return installSpec{}, false
}

// refusalsByV1 returns the reasons for refusal that a catalog shows, for an
// OLM v1 with its default feature gates.
func (b *Bundle) refusalsByV1() []string {
	var reasons []string
	for _, typ := range []string{property.TypePackageRequired, property.TypeGVKRequired, property.TypeConstraint} {
		if b.Property(typ) != nil {
			reasons = append(reasons, "it declares a dependency ("+typ+")")
		}
	}
	if b.Image == "" {
		reasons = append(reasons, "it has no image")
	}
	if spec, ok := b.installSpec(); ok {
		reasons = append(reasons, spec.refusals()...)
	}
	return reasons
}

func (s installSpec) refusals() []string {
	var reasons []string
	refuse := func(applies bool, reason string) {
		if applies && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	var all, other bool
	for _, m := range s.InstallModes {
		all = all || m.Supported && m.Type == v1alpha1.InstallModeTypeAllNamespaces
		other = other || m.Supported && m.Type != v1alpha1.InstallModeTypeAllNamespaces
	}
	// Metadata that lists no modes at all does not say what the CSV supports.
	refuse(len(s.InstallModes) > 0 && !all, "it does not support the AllNamespaces install mode")
	refuse(len(s.APIServices.Owned) > 0, "it owns an API service")
	for _, w := range s.Webhooks {
		refuse(w.Type == v1alpha1.ConversionWebhook && other, "it has a conversion webhook and an install mode other than AllNamespaces")
		for _, rule := range w.Rules {
			has := func(list []string, words ...string) bool {
				return slices.ContainsFunc(list, func(s string) bool { return slices.Contains(words, s) })
			}
			refuse(has(rule.APIGroups, "*", "olm.operatorframework.io") || has(rule.APIGroups, "admissionregistration.k8s.io") &&
				has(rule.Resources, "*", "mutatingwebhookconfiguration", "mutatingwebhookconfigurations", "validatingwebhookconfiguration", "validatingwebhookconfigurations"),
				"it has a webhook rule that covers OLM's own resources or webhook configurations")
		}
	}
	return reasons
}
