package relink

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// shownCSV is what a catalog still shows of a bundle's ClusterServiceVersion.
type shownCSV struct {
	// Release has only edges. In olm.csv.metadata that is only the skipRange.
	graph.Release
	Description string
	// Whole is true if the CSV is inline, and so no edge is missing.
	Whole bool
}

// csvOf returns nil for a bundle with neither its objects nor their metadata.
func csvOf(b *catalog.Bundle) *shownCSV {
	type annotated struct {
		Annotations map[string]json.RawMessage
		Description string
	}
	for _, p := range slices.Backward(b.Properties) {
		var object property.BundleObject
		var csv struct {
			Kind     string
			Metadata annotated
			Spec     struct {
				Replaces, Description string
				Skips                 []string
			}
		}
		switch p.Type {
		case property.TypeCSVMetadata:
			if json.Unmarshal(p.Value, &csv.Metadata) != nil {
				continue
			}
			csv.Spec.Description = csv.Metadata.Description
		case property.TypeBundleObject:
			if json.Unmarshal(p.Value, &object) != nil || json.Unmarshal(object.Data, &csv) != nil || csv.Kind != v1alpha1.ClusterServiceVersionKind {
				continue
			}
		default:
			continue
		}
		var declared string
		_ = json.Unmarshal(csv.Metadata.Annotations[v1alpha1.SkipRangeAnnotationKey], &declared) // absent or no text: none
		if _, err := graph.ParseRange(declared); err != nil {
			declared, _ = graph.RespellRange(declared)
		}
		return &shownCSV{
			Release:     graph.Release{Replaces: csv.Spec.Replaces, Skips: csv.Spec.Skips, SkipRange: strings.TrimSpace(declared)},
			Description: csv.Spec.Description, Whole: p.Type == property.TypeBundleObject,
		}
	}
	return nil
}
