package relink

import (
	"encoding/json"
	"testing"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
)

func TestEdgesOfACSVWrittenAsYAML(t *testing.T) {
	const csv = "kind: ClusterServiceVersion\nmetadata: {annotations: {olm.skipRange: <1.1.0}}\nspec: {replaces: w.v1.0.0}\n"
	got := csvOf(&catalog.Bundle{Properties: []catalog.Property{
		{Type: property.TypeBundleObject, Value: property.MustBuildBundleObject([]byte(csv)).Value},
		{Type: property.TypeCSVMetadata, Value: json.RawMessage(`{}`)},
	}})
	if got == nil || got.Replaces != "w.v1.0.0" || got.SkipRange != "<1.1.0" {
		t.Errorf("got %+v", got)
	}
}
