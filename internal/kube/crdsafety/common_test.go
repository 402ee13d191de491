package crdsafety

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// crdOf returns a CRD that has a version for each schema.
func crdOf(t *testing.T, schemas ...string) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	crd := new(apiextensionsv1.CustomResourceDefinition)
	for _, text := range schemas {
		schema := new(apiextensionsv1.CustomResourceValidation)
		if err := yaml.Unmarshal([]byte("openAPIV3Schema: "+text), schema); err != nil {
			t.Fatal(err)
		}
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{Schema: schema})
	}
	return crd
}

func TestOnlyCommonFieldsAreLeftOut(t *testing.T) {
	const (
		a, b           = "{properties: {same: {}, list: {items: {properties: {same: {}, x: {type: a}}}}}}", "{properties: {same: {}, list: {items: {properties: {same: {}, x: {type: b}}}}}}"
		lessA, lessB   = "{properties: {list: {items: {properties: {x: {type: a}}}}}}", "{properties: {list: {items: {properties: {x: {type: b}}}}}}"
		openA, openB   = "{additionalProperties: {properties: {same: {}, x: {type: a}}}}", "{additionalProperties: {properties: {same: {}, x: {type: b}}}}"
		lacksAllFields = "{type: object}"
	)
	for name, c := range map[string]struct{ was, now, wantWas, wantNow []string }{
		"within a list":                   {[]string{a}, []string{b}, []string{lessA}, []string{lessB}},
		"only between versions":           {[]string{a, b}, []string{a, b}, []string{lessA, lessB}, []string{lessA, lessB}},
		"one version lacks them":          {[]string{a}, []string{a, lacksAllFields}, []string{a}, []string{a, lacksAllFields}},
		"one version has no schema":       {[]string{a, "null"}, []string{a}, []string{a, "null"}, []string{a}},
		"what crdify compares as a whole": {[]string{openA}, []string{openB}, []string{openA}, []string{openB}},
	} {
		was, now := crdOf(t, c.was...), crdOf(t, c.now...)
		gotWas, gotNow := withoutCommonFields(was, now)
		if diff := cmp.Diff(crdOf(t, c.wantWas...), gotWas) + cmp.Diff(crdOf(t, c.wantNow...), gotNow); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if diff := cmp.Diff(crdOf(t, c.was...), was) + cmp.Diff(crdOf(t, c.now...), now); diff != "" {
			t.Errorf("%s: the CRDs that were given have changed: %s", name, diff)
		}
	}
}
