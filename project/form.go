package project

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
)

// checkForms reports the packages whose bundles have their objects in a catalog for
// OpenShift versions that want only their metadata.
func checkForms(t Target, v *Validation) []finding.Finding {
	if len(t.OpenShift) == 0 || t.newest().NeedsObjects() || t.BundleObjects != nil || len(v.Catalog.Files) == 0 {
		return nil
	}
	findings := packagesWithObjects(v.Catalog)
	if v.Published != nil {
		finding.MarkPreexisting(findings, packagesWithObjects(v.Published))
	}
	return findings
}

func packagesWithObjects(c *catalog.Catalog) []finding.Finding {
	var findings []finding.Finding
	for _, p := range c.Packages {
		// A bundle with no image has nowhere else to keep its objects.
		i := slices.IndexFunc(p.Bundles, func(b *catalog.Bundle) bool { return b.Image != "" && len(b.Objects()) > 0 })
		if i < 0 {
			continue
		}
		findings = append(findings, finding.Finding{
			Rule: "openshift-bundle-form", Severity: finding.Error, Position: p.Bundles[i].Objects()[0].Property.Pos, Package: p.Name,
			Message: fmt.Sprintf("bundles of %s have olm.bundle.object, and from OpenShift v4.17 on they must have olm.csv.metadata", p.Name),
			Detail:  "opm accepts this, but Red Hat's pipeline does not.",
			Fix:     "build this catalog for its OpenShift version, which converts them",
		})
	}
	return findings
}
