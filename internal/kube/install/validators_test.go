package install

import (
	"fmt"
	"slices"
	"testing"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/api/pkg/validation"
	"github.com/operator-framework/api/pkg/validation/errors"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// This file holds the shortcuts around upstream's validators to what those say unaided.

func verdict(results []errors.ManifestResult) []string {
	var all []string
	for _, r := range results {
		for _, e := range slices.Concat(r.Errors, r.Warnings) {
			all = append(all, fmt.Sprint(e.Level, e.Field, e.Detail))
			if api, isAPI := e.BadValue.(schema.GroupVersionKind); isAPI {
				all = append(all, api.String())
			}
		}
	}
	slices.Sort(all)
	return all
}

func TestExamplesAreSparedOnlyIfSound(t *testing.T) {
	const a, b = `{"apiVersion": "example.com/v1", "kind": "A", "spec": {}}`, `{"apiVersion": "example.com/v1", "kind": "B"}`
	for examples, spared := range map[string]bool{
		"[]": true, "[" + a + "]": true, "[" + a + "," + b + "," + a + "]": true,
		`[{"apiVersion": "example.com/v2", "kind": "A"}]`: false, `[{"apiVersion": "example.com/v1"}]`: false,
		`[{"apiVersion": "example.com/v1", "Kind": "A"}]`: false, `[{"apiversion": "example.com/v1", "kind": "A"}]`: false,
		a: false, "[" + a: false, "[\t" + a + "]": false, "": false,
	} {
		csv := new(v1alpha1.ClusterServiceVersion)
		csv.Annotations = map[string]string{"alm-examples": examples}
		csv.Spec.CustomResourceDefinitions.Owned = []v1alpha1.CRDDescription{
			{Name: "as.example.com", Version: "v1", Kind: "A"}, {Name: "bs.example.com", Version: "v1", Kind: "B"},
		}
		whole := manifests.Bundle{CSV: csv, Size: 1, CompressedSize: 1}
		got, ok := validateWithoutExamples(whole)
		want := verdict(validation.DefaultBundleValidators.Validate(csv, &whole))
		if ok != spared || ok && !slices.Equal(verdict(got), want) {
			t.Errorf("%s: got %q and %t, want %q and %t", examples, verdict(got), ok, want, spared)
		}
	}
}

func TestSharedSchemaIsDroppedOnlyIfNothingDependsOnIt(t *testing.T) {
	const text = `{metadata: {name: ws.example.com}, spec: {group: example.com, names: {kind: W, plural: ws}, scope: Namespaced, version: v1,
  validation: {openAPIV3Schema: {type: object, properties: {spec: %s}}}, %s}}`
	for _, c := range []struct {
		schema, spec string
		dropped      bool
	}{
		{"{type: string}", "", true},
		{"{type: wrong}", "preserveUnknownFields: false", true},
		{"{type: string}", "versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {type: object}}}]", true},
		{"{type: string, default: a}", "", false},
		{"{type: string}", "selectableFields: [{jsonPath: .spec}]", false},
	} {
		data, err := yaml.YAMLToJSON(fmt.Appendf(nil, text, c.schema, c.spec))
		whole := new(apiextensionsv1beta1.CustomResourceDefinition)
		if err != nil || yaml.Unmarshal(data, whole) != nil {
			t.Fatalf("%+v cannot be read: %v", c, err)
		}
		cut := whole.DeepCopy()
		dropSharedSchema(cut, data)
		dropped := len(cut.Spec.Validation.OpenAPIV3Schema.Properties) == 0
		got, want := verdict(validation.DefaultBundleValidators.Validate(cut)), verdict(validation.DefaultBundleValidators.Validate(whole))
		if dropped != c.dropped || !slices.Equal(got, want) {
			t.Errorf("%+v: dropped is %t, with %q; want %q", c, dropped, got, want)
		}
	}
}
