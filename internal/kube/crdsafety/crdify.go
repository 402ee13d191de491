package crdsafety

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/crdify/pkg/config"
	"sigs.k8s.io/crdify/pkg/runner"
	"sigs.k8s.io/crdify/pkg/validations/property"
	"sigs.k8s.io/crdify/pkg/validators/version"
)

// run calls crdify as operator-controller configures it.
func run(was, now *apiextensionsv1.CustomResourceDefinition) *runner.Results {
	r, err := runner.New(&config.Config{
		Conversion:           config.ConversionPolicyIgnore,
		UnhandledEnforcement: config.EnforcementPolicyError,
		Validations: []config.ValidationConfig{
			{Name: "description", Enforcement: config.EnforcementPolicyNone},
			{Name: "enum", Enforcement: config.EnforcementPolicyError, Configuration: map[string]any{"additionPolicy": property.AdditionPolicyAllow}},
		},
	}, runner.DefaultRegistry())
	if err != nil {
		panic(fmt.Sprint("crdify does not take our fixed configuration: ", err))
	}
	return r.Run(withoutCommonFields(was, now))
}

// refusedChanges returns a line for each change that crdify refuses, sorted.
func refusedChanges(was, now *apiextensionsv1.CustomResourceDefinition, converted bool) []string {
	// Often only an annotation differs, such as the version of the generator.
	if equality.Semantic.DeepEqual(was.Spec, now.Spec) {
		return nil
	}
	if converted {
		now = withConversion(now, &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter})
	}
	results := run(was, now)
	var lines []string
	within := complaints(results.SameVersionValidation)
	for _, result := range results.CRDValidation {
		for _, text := range result.Errors {
			// This reads "removed field : v1.^.spec.size".
			_, removed, _ := strings.Cut(text, " : ")
			if name, path, isField := strings.Cut(removed, ".^"); isField && result.Name == "existingFieldRemoval" {
				within = append(within, complaint{name, "^" + path, result.Name, text})
			} else {
				lines = append(lines, reword(text))
			}
		}
	}
	lines = append(lines, describeAll(within, was, now)...)
	lines = append(lines, describeAll(withoutOld(complaints(results.ServedVersionValidation), was), now, now)...)
	slices.Sort(lines)
	return slices.Compact(lines)
}

func withConversion(crd *apiextensionsv1.CustomResourceDefinition, conversion *apiextensionsv1.CustomResourceConversion) *apiextensionsv1.CustomResourceDefinition {
	changed := *crd
	changed.Spec.Conversion = conversion
	return &changed
}

// complaint is one error of crdify about one field.
type complaint struct {
	// versions is one, as "v1", or a served pair, as "v1 -> v2".
	versions string
	// field is a path such as "^.spec.size".
	field string
	// check names crdify's validation.
	check, text string
}

func complaints(results []version.VersionedPropertyComparisonResult) []complaint {
	var all []complaint
	for _, versions := range results {
		for _, field := range versions.PropertyComparisons {
			for _, check := range field.ComparisonResults {
				for _, text := range check.Errors {
					if check.Name == "required" {
						text = sortList(text)
					}
					all = append(all, complaint{versions.Version, field.Property, check.Name, text})
				}
			}
		}
	}
	return all
}

// sortList sorts the words between the brackets that end a text.
func sortList(text string) string {
	before, list, _ := strings.Cut(strings.TrimSuffix(text, "]"), "[")
	return before + "[" + strings.Join(slices.Sorted(strings.FieldsSeq(list)), " ") + "]"
}

// withoutOld drops the complaints about served versions that the old CRD gives too.
// crdify does that itself, but by their text, in which required fields come in any
// order. OLM v1 retries until the orders match, so such an upgrade goes through.
func withoutOld(served []complaint, was *apiextensionsv1.CustomResourceDefinition) []complaint {
	if !slices.ContainsFunc(served, func(c complaint) bool { return c.check == "required" }) {
		return served
	}
	old := complaints(run(&apiextensionsv1.CustomResourceDefinition{}, withConversion(was, nil)).ServedVersionValidation)
	return slices.DeleteFunc(served, func(c complaint) bool { return slices.Contains(old, c) })
}
