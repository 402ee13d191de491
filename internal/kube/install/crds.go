package install

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/crd"
)

// CRDChange is one CRD in two bundles. Equal contents give equal values.
type CRDChange struct{ Was, Now *crd.CRD }

// ChangedCRDs returns the CRDs that both bundles hold, with other content.
func ChangedCRDs(from, to *Set) []CRDChange {
	var changes []CRDChange
	for _, was := range from.ofKind(kindCRD) {
		if now := to.CRD(was.name); now != nil && now != was.crd {
			changes = append(changes, CRDChange{was.crd, now})
		}
	}
	return changes
}

// droppedStorage finds the CRDs that lose the version in which the older bundle stores objects.
func droppedStorage(from, to *Set) []Fault {
	var faults []Fault
	for _, c := range ChangedCRDs(from, to) {
		for _, v := range c.Was.Versions {
			if v.Storage && c.Now.Version(v.Name) == nil {
				faults = append(faults, Fault{
					Rule: ruleStoredVersion, Severity: finding.Error, place: place{in: to.find(kindCRD, c.Now.Name)},
					What:   fmt.Sprintf("drops version %s of CRD %s, its storage version", v.Name, c.Was.Name),
					Detail: "The cluster's CRD lists it in status.storedVersions, so OLM fails the InstallPlan.",
					Fix:    "keep the version in the CRD until a release has removed it from status.storedVersions",
				})
			}
		}
	}
	return faults
}

// converter returns the Deployment to which OLM sends the conversions of a CRD, if any.
func (s *Set) converter(name string) (deployment string, ok bool) {
	for _, hook := range s.spec().WebhookDefinitions {
		if hook.Type == v1alpha1.ConversionWebhook && slices.Contains(hook.ConversionCRDs, name) {
			return hook.DeploymentName, true
		}
	}
	return "", false
}

// crdFaults finds the CRDs whose served versions disagree, with nothing to convert between them.
func (s *Set) crdFaults() []Fault {
	var faults []Fault
	for _, o := range s.ofKind(kindCRD) {
		if _, converted := s.converter(o.name); converted || o.crd.Converted {
			continue
		}
		for _, f := range o.crdFaults.Get(func() []Fault { return disagreement(o.crd) }) {
			f.in = o
			faults = append(faults, f)
		}
	}
	return faults
}

func disagreement(c *crd.CRD) []Fault {
	breaks := c.Disagreements()
	if len(breaks) == 0 {
		return nil
	}
	return []Fault{{
		Rule: RuleVersionsDisagree, Severity: finding.Warning, place: place{field: "spec.versions"},
		What: fmt.Sprintf("serves versions of CRD %s that disagree, with no conversion webhook", c.Name),
		Detail: "An object that is valid in one need not be in another: " + strings.Join(crd.Describe(breaks), "; ") +
			". Before OLM updates the CRD it checks existing objects in each served version, so one such object fails every later InstallPlan.",
		Fix: "give the served versions the same constraints, or add a conversion webhook",
	}}
}

// conversionFaults finds the CRDs that send conversions to a Service which will not exist.
func (s *Set) conversionFaults() []Fault {
	var faults []Fault
	for _, o := range s.ofKind(kindCRD) {
		service := o.crd.ConversionService
		if service == "" || len(o.crd.Versions) < 2 || s.find(kindService, service) != nil {
			continue
		}
		f := Fault{
			Rule: RuleConversionService, Severity: finding.Warning, place: place{in: o, field: "spec.conversion.webhook.clientConfig.service.name"},
			What:   fmt.Sprintf("sends the conversions of CRD %s to Service %s, which nothing makes", o.name, service),
			Detail: "Objects cannot be read in any version but the one that they are stored in, and OLM reads them in each before it updates the CRD.",
			Fix:    "list the CRD under conversionCRDs of a ConversionWebhook in the CSV, and delete spec.conversion from the CRD",
		}
		if deployment, ok := s.converter(o.name); ok {
			f.Detail = fmt.Sprintf("OLM applies the CRD as written, and points it at %s only when it installs the CSV. "+
				"If it checks existing objects again in between, the InstallPlan fails.", serviceOf(deployment))
			f.Fix = "delete spec.conversion from the CRD, as OLM fills it in"
		}
		faults = append(faults, f)
	}
	return faults
}
