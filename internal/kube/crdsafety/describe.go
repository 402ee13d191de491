package crdsafety

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/crdify/pkg/validations"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Rule is the ID of the findings about a Refusal.
const Rule = "olm-v1-crd-unsafe"

// Finding describes the refusal of the hop between two bundles. It has no position.
func (r Refusal) Finding(from, to string) finding.Finding {
	f := finding.Finding{
		Rule: Rule, Severity: finding.Error, Bundle: to,
		Message: fmt.Sprintf("OLM v1 refuses the upgrade from %s to %s for its changes to CRD %s", from, to, r.CRD),
		Fix:     "undo them, or make them in a new version of the API with a conversion webhook; if this release is published, do so in a new one that skips it",
	}
	const most = 3
	for _, line := range r.Changes[:min(len(r.Changes), most)] {
		f.AppendDetail("- " + line)
	}
	if len(r.Changes) > most {
		f.AppendDetail(fmt.Sprintf("- and %d more", len(r.Changes)-most))
	}
	if r.OnlyWithHistory {
		f.Severity = finding.Warning
		f.Fix = "keep the version in the CRD, with served: false if you like, until a release has removed it from status.storedVersions"
		f.AppendDetail("That stops the clusters whose CRD still lists the version in status.storedVersions.")
	} else {
		f.AppendDetail("Its CRD preflight stops every cluster here, whatever objects it has, unless its ClusterExtension sets crdUpgradeSafety.enforcement to None.")
	}
	return f
}

// fields holds the schemas of one version of a CRD, by crdify's paths.
type fields map[string]apiextensionsv1.JSONSchemaProps

func fieldsOf(crd *apiextensionsv1.CustomResourceDefinition, version string) fields {
	all, root := fields{}, field.NewPath("^")
	note := func(s *apiextensionsv1.JSONSchemaProps, _, path *field.Path, _ []*apiextensionsv1.JSONSchemaProps) bool {
		all[path.String()] = *s
		return false
	}
	if v := validations.GetCRDVersionByName(crd, version); v != nil {
		validations.SchemaHas(v.Schema.OpenAPIV3Schema, root, root, nil, note)
	}
	return all
}

// describeAll puts complaints into words. The older version of each is one of was,
// and the newer one of now. A field that is gone has one line, whatever it held.
func describeAll(all []complaint, was, now *apiextensionsv1.CustomResourceDefinition) []string {
	var lines []string
	schemas := map[string][2]fields{}
	for _, c := range all {
		older, newer, isPair := strings.Cut(c.versions, " -> ")
		if _, seen := schemas[c.versions]; !seen {
			schemas[c.versions] = [2]fields{fieldsOf(was, older), fieldsOf(now, cmp.Or(newer, older))}
		}
		before, after := schemas[c.versions][0], schemas[c.versions][1]
		path, text := c.field, reword(c.text)
		if _, kept := after[path]; !kept {
			path, text = outermostGone(path, before, after), "removed"
		} else if c.check == "unhandled" {
			text = describeUnhandled(before[path], after[path])
		}
		lines = append(lines, describeField(older, newer, isPair, path, text))
	}
	return lines
}

func describeField(older, newer string, isPair bool, path, text string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(path, "^"), ".")
	if !isPair {
		return strings.TrimSpace(older+" "+name) + ": " + text
	}
	return fmt.Sprintf("%s: %s between the served versions %s and %s, with no conversion webhook", cmp.Or(name, "the schema"), text, older, newer)
}

// outermostGone returns the field that a removed one went with, which may be itself.
func outermostGone(path string, before, after fields) string {
	for i, r := range path {
		_, had := before[path[:i]]
		if _, has := after[path[:i]]; r == '.' && had && !has {
			return path[:i]
		}
	}
	return path
}

// reword shortens a message of crdify, but keeps the words that a cluster shows.
func reword(text string) string {
	what, values, _ := strings.Cut(strings.Replace(text, " : ", ": ", 1), ": ")
	const longest = 80
	if values == "" || len(values) > longest {
		return what
	}
	return what + " (" + strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(values, "["), "]"), `\"`, "") + ")"
}

// classified are the keywords that crdify has a validation for, or compares as fields.
var classified = []string{
	"default", "description", "enum", "items", "maximum", "maxItems", "maxLength", "maxProperties", "minimum", "minItems",
	"minLength", "minProperties", "nullable", "oneOf", "pattern", "properties", "required", "type",
}

// describeUnhandled names the other keywords that differ. crdify's own message is
// a diff of Go values.
func describeUnhandled(before, after apiextensionsv1.JSONSchemaProps) string {
	was, now := keywords(before), keywords(after)
	either := maps.Clone(was)
	maps.Copy(either, now)
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(key string) bool {
		return slices.Contains(classified, key) || bytes.Equal(was[key], now[key])
	})
	return "unhandled change (" + cmp.Or(printable.List(changed), "a constraint") + ")"
}

func keywords(schema apiextensionsv1.JSONSchemaProps) map[string]json.RawMessage {
	schema.Properties, schema.Items = nil, nil
	all := map[string]json.RawMessage{}
	data, _ := json.Marshal(schema) // it came from JSON
	_ = json.Unmarshal(data, &all)
	return all
}
