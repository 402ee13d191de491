package relink

import (
	"encoding/json"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// shownCSV is what a catalog still shows of a bundle's ClusterServiceVersion.
type shownCSV struct {
	// Release has only edges. In olm.csv.metadata that is only the skipRange.
	graph.Release
	Description string
	// whole is false for olm.csv.metadata, which has no icon, replaces or skips.
	whole bool
	// icon is nil if the CSV has none.
	icon *declcfg.Icon
}

// csvOf returns nil for a bundle with neither its objects nor their metadata.
func csvOf(b *catalog.Bundle) *shownCSV {
	var csv struct {
		Metadata struct{ Annotations map[string]json.RawMessage }
		Spec     struct {
			Replaces, Description string
			Skips                 []string
			Icon                  json.RawMessage
		}
	}
	data, whole := b.CSV()
	if json.Unmarshal(data, &csv) != nil {
		return nil
	}
	var declared string
	_ = json.Unmarshal(csv.Metadata.Annotations[v1alpha1.SkipRangeAnnotationKey], &declared) // absent or no text: none
	if _, err := graph.ParseRange(declared); err != nil {
		declared, _ = graph.RespellRange(declared)
	}
	var icon *declcfg.Icon
	var icons []declcfg.Icon
	if json.Unmarshal(csv.Spec.Icon, &icons) == nil && len(icons) > 0 && len(icons[0].Data) > 0 {
		icon = &icons[0]
	}
	return &shownCSV{
		Release:     graph.Release{Replaces: csv.Spec.Replaces, Skips: csv.Spec.Skips, SkipRange: strings.TrimSpace(declared)},
		Description: csv.Spec.Description, whole: whole, icon: icon,
	}
}
