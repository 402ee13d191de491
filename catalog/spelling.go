package catalog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// This file finds text that opm loads without a word, but not as it was meant.

var (
	knownSchemas = []string{declcfg.SchemaPackage, declcfg.SchemaChannel, declcfg.SchemaBundle, declcfg.SchemaDeprecation}
	knownTypes   = []string{
		property.TypePackage, property.TypePackageRequired, property.TypeGVK, property.TypeGVKRequired, property.TypeBundleObject,
		property.TypeCSVMetadata, property.TypeConstraint, property.TypeChannel, typeLabel, typeLabelRequired, typeProhibited, openshift.TypeLimit,
	}
	edgeKeys = []string{"replaces", "skips", "skiprange"}
)

// misspelt returns the word that typed is a slip of the fingers for. Catalogs
// may hold words of their own, so this is stricter than a suggestion.
func misspelt(typed string, known []string) (string, bool) {
	likely, ok := printable.Closest(typed, known)
	a, b := []byte(strings.ToLower(typed)), []byte(strings.ToLower(likely))
	distance := levenshtein.ComputeDistance(string(a), string(b))
	slices.Sort(a)
	slices.Sort(b)
	return likely, ok && (distance <= 1 || distance == 2 && (len(typed) > 6 || bytes.Equal(a, b)))
}

func (b *blob) warn(rule string, at yamldoc.Node, f finding.Finding) {
	if f.Rule, f.Position = rule, at.Pos(); f.Severity == "" {
		f.Severity = finding.Warning
	}
	b.remarks = append(b.remarks, f)
}

func setTo(n yamldoc.Node, text string) []finding.Edit {
	return []finding.Edit{{Position: n.Pos(), Action: finding.Set, Value: text}}
}

// unknownKey examines a key of a mapping that opm drops.
func (b *blob) unknownKey(holder yamldoc.Node, f yamldoc.Field, known []string) {
	const dropped = "opm drops a key that it does not know, without a word."
	if likely, ok := misspelt(strings.TrimPrefix(f.Name, "olm."), known); ok {
		found := finding.Finding{Message: fmt.Sprintf("the key %s looks like a misspelling of %s", f.Name, likely), Detail: dropped, Fix: "merge it into " + likely}
		if !holder.FieldFold(likely).Key.Exists() {
			found.Fix = "write " + likely
			// skip: NAME needs more than a new key to become a list.
			if likely != "skips" || f.Value.Kind() == yamldoc.List {
				found.Edits = setTo(f.Key, likely)
			}
		}
		b.warn("unknown-key", f.Key, found)
	} else if slices.Contains(edgeKeys, strings.ToLower(f.Name)) && slices.Contains(known, "schema") {
		b.warn("unknown-key", f.Key, finding.Finding{
			Message: f.Name + " has no effect here", Detail: "Edges belong to the entries of a channel. " + dropped, Fix: "move it to an entry",
		})
	}
}

// checkSchema examines a schema that OLM does not know.
func (b *blob) checkSchema(schema yamldoc.Node) {
	if likely, ok := misspelt(schema.Text(), knownSchemas); ok {
		b.warn("unknown-schema", schema, finding.Finding{
			Message: fmt.Sprintf("the schema %s looks like a misspelling of %s", schema.Text(), likely),
			Detail:  "OLM ignores a blob whose schema it does not know.", Fix: "write " + likely, Edits: setTo(schema, likely),
		})
	} else if strings.HasPrefix(schema.Text(), "olm.template.") || schema.Text() == "olm.semver" {
		b.warn("unknown-schema", schema, finding.Finding{
			Message: "this is a catalog template, which OLM ignores", Fix: "render it with olmgraph build, and keep it outside the catalog",
		})
	} else if name, reserved := strings.CutPrefix(strings.ToLower(schema.Text()), "olm."); reserved {
		f := finding.Finding{
			Message: fmt.Sprintf("OLM has no schema %s", schema.Text()),
			Detail:  "OLM ignores a blob whose schema it does not know, and names that begin with olm. are reserved for it.",
			Fix:     fmt.Sprintf("write one of %s, or give a schema of your own another prefix", strings.Join(knownSchemas, ", ")),
		}
		lastWord := name[strings.LastIndex(name, ".")+1:]
		if likely, ok := misspelt("olm."+lastWord, knownSchemas); ok {
			f.Fix = fmt.Sprintf("if you mean %s, write that; give a schema of your own another prefix", likely)
		}
		b.warn("unknown-schema", schema, f)
	}
}

// checkProperty examines the text of a bundle's property.
func (b *blob) checkProperty(p wireProperty) {
	if !slices.Contains(knownTypes, p.Type.Value) {
		if likely, ok := misspelt(p.Type.Value, knownTypes); ok && strings.HasPrefix(strings.ToLower(p.Type.Value), "olm") {
			b.warn("unknown-schema", p.Type.Node, finding.Finding{
				Message: fmt.Sprintf("the property type %s looks like a misspelling of %s", p.Type.Value, likely),
				Detail:  "OLM ignores a property whose type it does not know.", Fix: "write " + likely, Edits: setTo(p.Type.Node, likely),
			})
		}
	}
	if v := p.Value; p.Type.Value == openshift.TypeLimit && v.Kind() == yamldoc.Number && strings.TrimSuffix(v.Text(), ".0") != v.Resolved() {
		b.warn("changed-scalar", v, finding.Finding{
			Severity: finding.Error, Message: fmt.Sprintf("the unquoted %s is a number, so OLM reads %s as %s", v.Text(), openshift.TypeLimit, v.Resolved()),
			Detail: "opm accepts this. OpenShift then refuses its own next upgrade on every cluster that runs the bundle.",
			Fix:    fmt.Sprintf("write it in quotes: %q", v.Text()), Edits: setTo(v, v.Text()),
		})
	}
}

// checkDuplicates reports keys that are written twice in one mapping.
func (b *blob) checkDuplicates(root yamldoc.Node) {
	duplicates, schema := root.Duplicates(), root.Field("schema").Key
	if i := slices.IndexFunc(duplicates, func(d yamldoc.Duplicate) bool { return d.Second.Key == schema }); i >= 0 {
		if d := duplicates[i]; len(duplicates) > 1 {
			b.merged = true
			b.warn("duplicate-key", d.Second.Key, finding.Finding{
				Severity: finding.Error, Refused: true, Message: "this document has two schemas, so two blobs have run together",
				Detail: fmt.Sprintf("The first is on line %d. Of each repeated key opm keeps only the last, and so loses a blob.", d.First.Key.Pos().Line),
				Fix:    "put a line of --- between the blobs",
			})
			return
		}
	}
	for _, d := range duplicates {
		f := finding.Finding{
			Message: fmt.Sprintf("the key %s is given twice", d.Second.Name), Fix: "merge the two, or delete one",
			Detail: fmt.Sprintf("The first is on line %d. Only the last counts.", d.First.Key.Pos().Line),
		}
		if bytes.Equal(d.First.Value.JSON(), d.Second.Value.JSON()) {
			f.Fix, f.Edits = "delete one of them", []finding.Edit{{Position: d.Second.Key.Pos(), Action: finding.Delete}}
		}
		b.warn("duplicate-key", d.Second.Key, f)
	}
}
