package catalog

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog/internal/renderer"
)

// refusalsByV1 returns the reasons for refusal that are at hand, for an OLM v1 with
// its default feature gates.
func (b *Bundle) refusalsByV1() []string {
	var reasons []string
	for _, typ := range []string{property.TypePackageRequired, property.TypeGVKRequired, property.TypeConstraint} {
		if b.Has(typ) {
			reasons = append(reasons, "it declares a dependency ("+typ+")")
		}
	}
	if reason, refused := renderer.RefusesImage(b.Image); refused {
		reasons = append(reasons, reason)
	}
	if b.Unpacked != nil {
		reasons = append(reasons, b.Unpacked.RefusalsByV1()...)
	}
	return append(reasons, b.forRenderer().Refusals()...)
}

// ClusterObjects returns the cluster-scoped objects that OLM v1 creates for the bundle
// under names of the bundle's choosing, each as "KIND NAME", sorted. An object belongs
// to one ClusterExtension, so two bundles that share one cannot both be installed.
// Where the manifests are only in the image, only the owned CRDs are known.
func (b *Bundle) ClusterObjects() []string { return b.forRenderer().ClusterObjects() }

func (b *Bundle) forRenderer() renderer.Bundle {
	var r renderer.Bundle
	for _, o := range b.Manifests() {
		r.Manifests = append(r.Manifests, o)
		if r.CSV == nil && o.Kind() == v1alpha1.ClusterServiceVersionKind {
			r.CSV, r.WholeCSV = o.JSON(), true
		}
	}
	if r.CSV == nil {
		r.CSV, r.WholeCSV = b.CSV()
	}
	// Beside an image, some catalogs hold only the CSV.
	isCRD := func(m renderer.Manifest) bool { return m.Kind() == "CustomResourceDefinition" }
	r.Complete = b.Unpacked != nil || b.Image == "" && r.WholeCSV || slices.ContainsFunc(r.Manifests, isCRD)
	return r
}
