package bundle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const (
	annotationProperties = "olm.properties"
)

// declared is a property or dependency as its author wrote it.
type declared struct {
	Type  string       `json:"type"`
	Value yamldoc.Node `json:"value"`
	// raw is the value as opm copies it.
	raw json.RawMessage
	pos finding.Position
}

// readProperties derives the bundle's properties, but for its objects.
func (b *reading) readProperties(root yamldoc.Node, spec *csvSpec, provided []api, m metadata) {
	identity := property.Package{PackageName: b.Package, Version: b.Version.Semver.String(), Release: b.Version.Release}
	for _, d := range b.declaredIn(m.properties) {
		b.addDeclared(d)
	}
	for _, d := range b.annotatedProperties(root.Get("metadata", "annotations", annotationProperties)) {
		if d.Type == property.TypePackage {
			identity = property.Package{}
			b.decodeValue(d, &identity)
		}
		b.addDeclared(d)
	}
	b.add(property.MustBuild(&identity), b.Pos.Version)

	for _, a := range provided {
		b.add(property.MustBuild(&a.GVK), finding.Position{})
	}
	for _, a := range spec.APIServiceDefinitions.Owned {
		b.add(property.MustBuildGVK(a.Group, a.Version, a.Kind), finding.Position{})
	}
	for _, a := range spec.APIServiceDefinitions.Required {
		b.add(property.MustBuildGVKRequired(a.Group, a.Version, a.Kind), root.Get("spec", "apiservicedefinitions", "required").Pos())
	}
	for _, description := range root.Get("spec", "customresourcedefinitions", "required").Items() {
		if a, ok := b.crdAPI(description); ok {
			b.add(property.MustBuildGVKRequired(a.Group, a.Version, a.Kind), description.Pos())
		}
	}
	for _, d := range b.declaredIn(m.dependencies) {
		b.addDependency(d)
	}
	slices.SortFunc(b.properties, compareProperties)
}

func compareProperties(a, b property.Property) int {
	return cmp.Or(cmp.Compare(a.Type, b.Type), slices.Compare(a.Value, b.Value))
}

// add adds a property unless the bundle has that very one.
func (b *reading) add(p property.Property, pos finding.Position) {
	if !slices.ContainsFunc(b.properties, func(q property.Property) bool { return compareProperties(p, q) == 0 }) {
		b.repeat(p, pos)
	}
}

// repeat is add for the dependencies that opm does not merge.
func (b *reading) repeat(p property.Property, pos finding.Position) {
	b.properties = append(b.properties, p)
	if pos.File != "" {
		b.Pos.Properties[string(p.Value)] = pos
	}
}

func (b *reading) addDeclared(d declared) {
	switch d.Type {
	case property.TypePackage:
		return
	case property.TypeGVK:
		var gvk property.GVK
		b.decodeValue(d, &gvk)
		b.add(property.MustBuild(&gvk), d.pos)
		return
	case property.TypeGVKRequired:
		b.decodeValue(d, new(property.GVK))
	case property.TypePackageRequired:
		b.decodeValue(d, new(property.PackageRequired))
	}
	b.add(property.Property{Type: d.Type, Value: b.faithful(d)}, d.pos)
}

func (b *reading) addDependency(d declared) {
	switch d.Type {
	case property.TypeGVK:
		var gvk property.GVKRequired
		b.decodeValue(d, &gvk)
		b.add(property.MustBuild(&gvk), d.pos)
	case property.TypePackage:
		var p property.Package
		if b.decodeValue(d, &p); p.PackageName == "" && !b.failed() {
			b.invalid(d.pos, "this dependency names no package, so OLM could never install the bundle", "add packageName to its value")
		}
		b.repeat(property.MustBuildPackageRequired(p.PackageName, p.Version), d.pos)
	default:
		b.repeat(property.Property{Type: d.Type, Value: b.faithful(d)}, d.pos)
	}
}

// faithful returns the value to copy, and reports one that YAML changes.
func (b *reading) faithful(d declared) json.RawMessage {
	typed, read := d.Value.Text(), d.Value.Resolved()
	switch fix := fmt.Sprintf("write it in quotes: %q", typed); {
	case typed == read:
	case d.Type == openshift.TypeLimit:
		b.warn(ruleMended, d.pos, fmt.Sprintf("the unquoted %s would become %s in a catalog; using %q", typed, read, typed), fix)
		return json.RawMessage(strconv.Quote(typed))
	case d.Value.Kind() == yamldoc.Number:
		b.warn(ruleMended, d.pos, fmt.Sprintf("the unquoted %s is a number, and becomes %s in the catalog", typed, read), fix)
	}
	return d.raw
}

// decodeValue reports at the declaration, as the value may be inside a string.
func (b *reading) decodeValue(d declared, pointer any) {
	for _, err := range d.Value.Decode(pointer) {
		b.invalid(d.pos, fmt.Sprintf("in this %s, %s", d.Type, err.Message), err.Fix)
	}
}

func (b *reading) declaredIn(list yamldoc.Node) []declared {
	var items []yamldoc.Node
	b.decode(list, &items)
	var all []declared
	for _, item := range items {
		d := declared{pos: item.Pos()}
		if !b.decode(item, &d) {
			continue
		}
		if d.raw = d.Value.EscapedJSON(); d.Type == "" || d.raw == nil {
			b.invalid(d.pos, "this item needs both a type and a value", `write it as "type:" and "value:", one below the other`)
			continue
		}
		all = append(all, d)
	}
	return all
}

// annotatedProperties reads the JSON list in a CSV's olm.properties. The
// values keep their author's key order, as they do in opm.
func (b *reading) annotatedProperties(annotation yamldoc.Node) []declared {
	if annotation.Text() == "" {
		return nil
	}
	var list []property.Property
	if err := json.Unmarshal([]byte(annotation.Text()), &list); err != nil {
		b.warn(ruleIgnored, annotation.Pos(), fmt.Sprintf("%s is ignored, as it is not a JSON list of properties: %v", annotationProperties, err),
			`write it like '[{"type": "olm.maxOpenShiftVersion", "value": "4.16"}]'`)
		return nil
	}
	var all []declared
	for _, p := range list {
		value, err := yamldoc.From(p.Value)
		if err != nil || p.Value == nil {
			b.invalid(annotation.Pos(), fmt.Sprintf("the property %q has no value", p.Type), "add a value, or delete the property")
			continue
		}
		all = append(all, declared{Type: p.Type, Value: value, raw: p.Value, pos: annotation.Pos()})
	}
	return all
}
