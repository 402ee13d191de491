package catalog

import (
	"encoding/json"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
)

// installSpec is the part of a CSV's spec that decides whether OLM v1 installs it.
type installSpec struct {
	InstallModes []v1alpha1.InstallMode         `json:"installModes"`
	APIServices  v1alpha1.APIServiceDefinitions `json:"apiservicedefinitions"`
	Webhooks     []v1alpha1.WebhookDescription  `json:"webhookdefinitions"`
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
	var csv struct{ Spec installSpec }
	data, _ := b.CSV()
	if json.Unmarshal(data, &csv) == nil {
		reasons = append(reasons, csv.Spec.refusals()...)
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
