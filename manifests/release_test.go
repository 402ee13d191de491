package manifests

import (
	"slices"
	"testing"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
)

func TestReleaseInEachForm(t *testing.T) {
	const modes = `{"installModes": [{"type": "OwnNamespace", "supported": true}]}`
	for form, p := range map[string]property.Property{
		"JSON":     property.MustBuildBundleObject([]byte(`{"kind": "ClusterServiceVersion", "spec": ` + modes + "}")),
		"YAML":     property.MustBuildBundleObject([]byte("kind: ClusterServiceVersion\nspec: " + modes)),
		"metadata": {Type: property.TypeCSVMetadata, Value: []byte(modes)},
	} {
		r := catalogRelease(&catalog.Bundle{Properties: []catalog.Property{{Type: p.Type, Value: p.Value}}})
		if !slices.Equal(r.supported(), []string{"OwnNamespace"}) || r.csv.Exists() != (form != "metadata") {
			t.Errorf("as %s it supports %q, and its CSV is known: %t", form, r.supported(), r.csv.Exists())
		}
	}
}
