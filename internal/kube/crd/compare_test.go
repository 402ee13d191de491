package crd_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/olmgraph/olmgraph/internal/kube/crd"
)

func toJSON(t testing.TB, spec string) []byte {
	data, err := yaml.YAMLToJSON([]byte("kind: CustomResourceDefinition\nspec: " + spec))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(t *testing.T, spec string) *crd.CRD {
	c, err := new(crd.Reader).Parse(toJSON(t, spec))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func withSpec(schema string) string {
	return "{versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: " + schema + "}}}}]}"
}

func TestCompare(t *testing.T) {
	for _, c := range [][3]string{
		{"{type: string}", "{type: integer}", "v1 spec changes from string to integer"},
		{"{type: integer}", "{type: number}", ""},
		{"{description: a}", "{description: b}", ""},
		{"{properties: {a: {}}}", "{properties: {b: {}}, required: [b]}", "v1 spec.b is now required; v1 spec.a is removed"},
		{"{properties: {a: {}}, required: [a]}", "{properties: {a: {}, b: {required: [c]}}}", ""},
		{"{properties: {a: {}}}", "{x-kubernetes-preserve-unknown-fields: true}", ""},
		{"{enum: [a, b]}", "{enum: [a, c]}", `v1 spec no longer allows "b"`},
		{"{enum: [a]}", "{}", ""},
		{"{}", "{enum: [a]}", "v1 spec is now limited to a list of values"},
		{"{items: {maxLength: 9}}", "{items: {maxLength: 5}}", "v1 spec[] has its maxLength tightened from 9 to 5"},
		{"{minimum: 2, maximum: 3}", "{minimum: 1, maximum: 4, minItems: 0}", ""},
		{"{additionalProperties: {}}", "{additionalProperties: {minimum: 0}}", "v1 spec.* gains a minimum of 0"},
		{"{additionalProperties: true}", "{additionalProperties: true, pattern: a}", "v1 spec must now match a pattern"},
		{"{properties: {a: null}}", "{properties: {a: {}}}", ""},
	} {
		compare(t, withSpec(c[0]), withSpec(c[1]), c[2])
	}
	compare(t, withSpec("{}"), withSpec("{required: [a], properties: {a: {default: 1}}}"), "")
	compare(t, withSpec("{type: string}"), strings.Replace(withSpec("{type: object}"), "true", "false", 1), "")
	compare(t, "{version: v1, validation: {openAPIV3Schema: {properties: {kind: {}, spec: {type: string}}}}}", withSpec("{type: object}"), "v1 spec changes from string to object")
}

func compare(t *testing.T, was, now, want string) {
	t.Helper()
	var got []string
	for _, b := range crd.Compare(parse(t, was), parse(t, now)) {
		got = append(got, fmt.Sprint(b))
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("%s to %s: got %q, want %q", was, now, got, want)
	}
}

func FuzzCRDFitsItself(f *testing.F) {
	f.Add(toJSON(f, withSpec("{properties: {a: {enum: [1], minimum: 1}}, required: [a], additionalProperties: false}")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := new(crd.Reader).Parse(data); err == nil && len(c.Versions) < 2 && len(crd.Compare(c, c)) > 0 {
			t.Error(crd.Compare(c, c))
		}
	})
}
