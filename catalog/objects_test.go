package catalog_test

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
)

func holding(manifests ...string) *catalog.Bundle {
	b := &catalog.Bundle{Image: "example.com/w:1"}
	for _, m := range manifests {
		value := `{"data":"` + base64.StdEncoding.EncodeToString([]byte(m)) + `"}`
		b.Properties = append(b.Properties, catalog.Property{Type: property.TypeBundleObject, Value: []byte(value)})
	}
	return b
}

func decodeCSV(t *testing.T, data []byte) v1alpha1.ClusterServiceVersion {
	t.Helper()
	var csv v1alpha1.ClusterServiceVersion
	if err := json.Unmarshal(data, &csv); err != nil {
		t.Fatal(err)
	}
	return csv
}

func TestObjectsInEverySpelling(t *testing.T) {
	const (
		rendered = `{"apiVersion":"v1alpha1","kind":"ClusterServiceVersion","spec":{"installModes":[{"supported":true,"type":"OwnNamespace"}]}}`
		block    = "apiVersion: v1alpha1\nkind: ClusterServiceVersion\nspec:\n  installModes:\n  - type: OwnNamespace\n    supported: yes\n"
		decoy    = `{"apiVersion":"v1","data":{"kind":"ClusterServiceVersion"},"kind":"ConfigMap"}`
	)
	for name, csv := range map[string]string{
		"rendered":      rendered,
		"indented":      "{\n  " + rendered[1:],
		"unsorted":      `{"spec":{"installModes":[{"supported":true,"type":"OwnNamespace"}]},"kind":"ClusterServiceVersion","apiVersion":"v1alpha1"}`,
		"block YAML":    block,
		"flow YAML":     "{apiVersion: v1alpha1, kind: ClusterServiceVersion, spec: {installModes: [{type: OwnNamespace, supported: true}]}}",
		"two documents": "# comment\n---\n" + block + "---\nkind: Service\n",
	} {
		t.Run(name, func(t *testing.T) {
			b := holding(decoy, "a: [", csv)
			var kinds []string
			for _, o := range b.Objects() {
				kinds = append(kinds, o.Kind())
			}
			if want := []string{"ConfigMap", "", "ClusterServiceVersion"}; !slices.Equal(kinds, want) {
				t.Errorf("the kinds are %q, want %q", kinds, want)
			}
			data, whole := b.CSV()
			want := decodeCSV(t, []byte(rendered))
			if diff := cmp.Diff(want, decodeCSV(t, data)); diff != "" || !whole {
				t.Errorf("whole is %t, and the CSV differs by:\n%s", whole, diff)
			}
			if got := b.InstallModes(); !slices.Equal(got, want.Spec.InstallModes) {
				t.Errorf("the install modes are %v", got)
			}
			if got := b.Content().Refusals(); len(got) != 1 {
				t.Errorf("OLM v1 refuses it for %q, want only for its install modes", got)
			}
			if got := b.Changes(holding(decoy, "a: [", rendered)); got != nil {
				t.Errorf("it differs from the rendered form in %q", got)
			}
		})
	}
}

func TestCSVFromMetadata(t *testing.T) {
	want := decodeCSV(t, []byte(`{"metadata": {"annotations": {"a": "b"}, "labels": {"c": "d"}}, "spec": {"description": "W",
		"customresourcedefinitions": {"owned": [{"name": "ws.w.io"}]}, "apiservicedefinitions": {"owned": [{"name": "x"}]}}}`))
	b := &catalog.Bundle{Properties: []catalog.Property{{Type: property.TypeCSVMetadata, Value: property.MustBuildCSVMetadata(want).Value}}}
	data, whole := b.CSV()
	if diff := cmp.Diff(want, decodeCSV(t, data)); diff != "" || whole {
		t.Errorf("whole is %t, and the CSV differs by:\n%s", whole, diff)
	}
	if data, _ := holding("kind: Service").CSV(); data != nil {
		t.Errorf("a bundle without a CSV shows %s", data)
	}
}
