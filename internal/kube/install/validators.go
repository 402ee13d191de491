package install

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	"github.com/operator-framework/api/pkg/validation/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// validatorFaults runs the default bundle validators of operator-framework/api, which
// operator-sdk bundle validate and the community pipelines apply. Their warnings
// are advice, and become notes.
func (s *Set) validatorFaults() []Fault {
	// Other rules judge the size and the related images.
	csv := *s.csv.csv
	csv.Spec.RelatedImages = nil
	whole := &manifests.Bundle{Name: csv.Name, Package: s.bundle.Identity.PackageName, CSV: &csv, Size: 1, CompressedSize: 1}
	var faults []Fault
	for _, o := range s.ofKind(kindCRD) {
		checked := o.checked.Get(func() checkedCRD { return checkCRD(o) })
		whole.V1CRDs, whole.V1beta1CRDs = append(whole.V1CRDs, checked.v1...), append(whole.V1beta1CRDs, checked.v1beta1...)
		faults = append(faults, s.describe(o, checked.results)...)
	}
	for _, o := range s.ofKind(kindServiceAccount) { // the only other kind that they look at
		if u := new(unstructured.Unstructured); o.path == "" && u.UnmarshalJSON(o.source.JSON()) == nil {
			whole.Objects = append(whole.Objects, u)
		}
	}
	results, ok := validateWithoutExamples(*whole)
	if !ok {
		results = validation.DefaultBundleValidators.Validate(whole.CSV, whole)
	}
	for i := range results {
		results[i].Errors = slices.DeleteFunc(results[i].Errors, s.missesMalformedCRD)
	}
	return append(faults, s.describe(s.csv, results)...)
}

// validateWithoutExamples spares the validators the CSV's examples, which they slowly read as
// YAML only to match them with the provided APIs. Given none, they warn of each such API, and
// each example then cancels its warning. It returns false if an example may be at fault.
func validateWithoutExamples(whole manifests.Bundle) ([]errors.ManifestResult, bool) {
	const key = "alm-examples"
	csv := *whole.CSV
	apis, ok := apisOfExamples(csv.Annotations[key])
	if !ok {
		return nil, false
	}
	whole.CSV, csv.Annotations = &csv, maps.Clone(csv.Annotations)
	csv.Annotations[key] = ""
	results := validation.DefaultBundleValidators.Validate(whole.CSV, &whole)
	unmatched := maps.Clone(apis)
	for i := range results {
		results[i].Warnings = slices.DeleteFunc(results[i].Warnings, func(e errors.Error) bool {
			api, isAPI := e.BadValue.(schema.GroupVersionKind)
			delete(unmatched, api)
			return isAPI && apis[api]
		})
	}
	return results, len(unmatched) == 0
}

// apisOfExamples returns false for what is not a JSON list of objects, and for JSON that
// YAML may refuse.
func apisOfExamples(text string) (map[schema.GroupVersionKind]bool, bool) {
	if strings.Contains(text, "\t") || strings.Contains(text, `\/`) || strings.Contains(text, `\ud`) || strings.Contains(text, `\uD`) {
		return nil, false
	}
	var examples []metav1.TypeMeta
	var fits bool
	yamldoc.BorrowJSON([]byte(text), func(root yamldoc.Node) { fits = yamldoc.Decoder{Exact: true}.Decode(root, &examples) == nil })
	apis := map[schema.GroupVersionKind]bool{}
	for _, e := range examples {
		if e.Kind == "" {
			return nil, false
		}
		apis[e.GroupVersionKind()] = true
	}
	return apis, fits
}

// missesMalformedCRD reports whether an error only repeats that a CRD could not be decoded.
func (s *Set) missesMalformedCRD(e errors.Error) bool {
	return strings.Contains(e.Detail, "owned CRD") && slices.ContainsFunc(s.objects, func(o Object) bool { return o.kind == kindCRD && o.err != nil })
}

// checkedCRD is a CRD in one of its two forms, with the verdict on it.
type checkedCRD struct {
	v1      []*apiextensionsv1.CustomResourceDefinition
	v1beta1 []*apiextensionsv1beta1.CustomResourceDefinition
	results []errors.ManifestResult
}

// checkCRD leaves out the schemas where it can. Checking them takes most of the
// validator's time, and it then discards what it found in them.
func checkCRD(o *Object) checkedCRD {
	var c checkedCRD
	var err error
	if o.apiVersion == apiextensionsv1beta1.SchemeGroupVersion.String() {
		var old *apiextensionsv1beta1.CustomResourceDefinition
		data := o.source.JSON()
		if old, err = yamldoc.Unmarshal[apiextensionsv1beta1.CustomResourceDefinition](data); err == nil {
			dropSharedSchema(old, data)
			c.v1beta1, c.results = append(c.v1beta1, old), validation.DefaultBundleValidators.Validate(old)
		}
	} else {
		current := o.crd.Outline()
		if current == nil {
			current, err = yamldoc.Unmarshal[apiextensionsv1.CustomResourceDefinition](o.source.JSON())
		}
		if err == nil {
			c.v1, c.results = append(c.v1, current), validation.DefaultBundleValidators.Validate(current)
		}
	}
	if err != nil {
		c.results = []errors.ManifestResult{{Errors: []errors.Error{errors.ErrInvalidParse("it does not fit its type: "+err.Error(), nil)}}}
	}
	return c
}

// dropSharedSchema empties the schema that all versions of a CRD share, unless the
// validity of some other field may depend on it. The CRD was decoded from data.
func dropSharedSchema(c *apiextensionsv1beta1.CustomResourceDefinition, data []byte) {
	shared := c.Spec.Validation
	if shared == nil || shared.OpenAPIV3Schema == nil || bytes.Contains(data, []byte(`"default"`)) || bytes.Contains(data, []byte(`"selectableFields"`)) {
		return
	}
	shared.OpenAPIV3Schema = &apiextensionsv1beta1.JSONSchemaProps{Type: "object"}
}

func (s *Set) describe(o *Object, results []errors.ManifestResult) []Fault {
	var faults []Fault
	for _, r := range results {
		for _, e := range slices.Concat(r.Errors, r.Warnings) {
			f := Fault{Rule: RuleValidator, Severity: finding.Note, What: "draws a validator's advice: " + s.wordsOf(e), place: place{in: o, field: fieldOf(e)}}
			if e.Level == errors.LevelError {
				f.Severity, f.What = finding.Warning, "fails a bundle validator: "+s.wordsOf(e)
				f.Detail, f.Fix = "operator-sdk bundle validate rejects it for that.", "correct that in the "+o.kind
			}
			if e.Level == errors.LevelError && s.isFatal(o, e) {
				f.Severity, f.Detail = finding.Error, "operator-sdk bundle validate rejects it for that, and OLM cannot install it."
			}
			faults = append(faults, f)
		}
	}
	// Some come in the order of a map.
	slices.SortStableFunc(faults, func(a, b Fault) int { return strings.Compare(a.What, b.What) })
	return faults
}

// fatal holds a part of each message about a CSV that OLM fails on too. The
// validators ask for more than OLM does, such as a display name.
var fatal = []string{
	"'apiVersion' is missing", "install modes not found", "duplicate install modes", "none of InstallModeTypes",
	"only AllNamespaces InstallModeType", "MinKubeVersion has an invalid value", "owned CRD",
}

// isFatal reports whether an error keeps OLM from installing an operator. Those about
// a CRD are the API server's own. A CSV with no Deployment only stands in for an
// operator, as in a catalog for trying out a graph, so nothing is lost with it.
func (s *Set) isFatal(o *Object, e errors.Error) bool {
	isListed := slices.ContainsFunc(fatal, func(part string) bool { return strings.Contains(e.Detail, part) })
	return o.kind == kindCRD || isListed && len(s.deployments()) > 0
}

// wordsOf returns a validator's message in one line, and without the bundle's name.
func (s *Set) wordsOf(e errors.Error) string {
	message, _, _ := strings.Cut(strings.TrimPrefix(e.Detail, "("+s.csv.name+") "), "\n")
	message = strings.ReplaceAll(message, fmt.Sprintf("bundle %q", s.csv.name), "the bundle")
	switch {
	case e.Field != "" && !strings.Contains(message, e.Field):
		return e.Field + ": " + message
	case e.Type == errors.ErrorInvalidOperation || e.Type == errors.ErrorInvalidParse && e.BadValue != nil:
		value, _, _ := strings.Cut(fmt.Sprint(e.BadValue), "\n")
		return message + ": " + value
	}
	return message
}

// subjects gives the field for each of the messages that name none, by a word
// of the message in lower case.
var subjects = []struct{ word, path string }{
	{"metadata.name", "metadata.name"},
	{"spec.replaces", "spec.replaces"},
	{"example", "metadata.annotations.alm-examples"},
	{"annotation", "metadata.annotations"},
	{"install mode", "spec.installModes"},
	{"installmode", "spec.installModes"},
	{"minkubeversion", "spec.minKubeVersion"},
	{"service account", "spec.install"},
	{"crd ", "spec.customresourcedefinitions.owned"},
}

// fieldOf returns the field that a validator's error is about, or "" if that is not known.
func fieldOf(e errors.Error) string {
	if e.Field != "" {
		return e.Field
	}
	for _, s := range subjects {
		if strings.Contains(strings.ToLower(e.Detail), s.word) {
			return s.path
		}
	}
	return ""
}
