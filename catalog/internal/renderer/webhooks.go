package renderer

import (
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
)

func (r *reasons) checkWebhooks(spec *v1alpha1.ClusterServiceVersionSpec) {
	for i, w := range spec.WebhookDefinitions {
		if !isDNSName(w.GenerateName) {
			r.add("the name of its webhook %q is not a DNS name", w.GenerateName)
		}
		sameName := func(other v1alpha1.WebhookDescription) bool {
			return other.Type == w.Type && other.GenerateName == w.GenerateName
		}
		if slices.ContainsFunc(spec.WebhookDefinitions[:i], sameName) {
			r.add("it has two webhooks of type %s named %s", w.Type, w.GenerateName)
		}
		serves := func(d v1alpha1.StrategyDeploymentSpec) bool { return d.Name == w.DeploymentName }
		if !slices.ContainsFunc(spec.InstallStrategy.StrategySpec.DeploymentSpecs, serves) {
			r.add("its webhook %s names a deployment that it lacks, %q", w.GenerateName, w.DeploymentName)
		}
		if w.Type != v1alpha1.ConversionWebhook && slices.ContainsFunc(w.Rules, isForbidden) {
			r.add("it has a webhook rule that covers OLM's own resources or webhook configurations")
		}
	}
	r.checkConversions(spec)
}

func (r *reasons) checkConversions(spec *v1alpha1.ClusterServiceVersionSpec) {
	narrower := slices.ContainsFunc(spec.InstallModes, func(m v1alpha1.InstallMode) bool {
		return m.Supported && m.Type != v1alpha1.InstallModeTypeAllNamespaces
	})
	converted := map[string]bool{}
	for _, w := range spec.WebhookDefinitions {
		if w.Type != v1alpha1.ConversionWebhook {
			continue
		}
		if narrower {
			r.add("it has a conversion webhook and an install mode other than AllNamespaces")
		}
		for _, name := range w.ConversionCRDs {
			if converted[name] {
				r.add("its conversion webhooks name CRD %s twice", name)
			}
			converted[name] = true
			if !slices.ContainsFunc(spec.CustomResourceDefinitions.Owned, func(d v1alpha1.CRDDescription) bool { return d.Name == name }) {
				r.add("it has a conversion webhook for CRD %s, which it does not own", name)
			}
		}
	}
}

func isConverted(spec *v1alpha1.ClusterServiceVersionSpec, crd string) bool {
	return slices.ContainsFunc(spec.WebhookDefinitions, func(w v1alpha1.WebhookDescription) bool {
		return w.Type == v1alpha1.ConversionWebhook && slices.Contains(w.ConversionCRDs, crd)
	})
}

// isForbidden reports whether a rule would let the webhook get in the way of OLM v1.
func isForbidden(rule admissionv1.RuleWithOperations) bool {
	if slices.Contains(rule.APIGroups, "*") || slices.Contains(rule.APIGroups, "olm.operatorframework.io") {
		return true
	}
	return slices.Contains(rule.APIGroups, admissionv1.GroupName) && slices.ContainsFunc(rule.Resources, func(resource string) bool {
		singular := strings.TrimSuffix(strings.ToLower(resource), "s")
		return resource == "*" || singular == "mutatingwebhookconfiguration" || singular == "validatingwebhookconfiguration"
	})
}
