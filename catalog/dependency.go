package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/constraints"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog/internal/celrule"
	"github.com/olmgraph/olmgraph/graph"
)

const (
	typeLabel         = "olm.label"
	typeLabelRequired = "olm.label.required"
)

// Dependency is a bundle's dependency with the property that declares it.
type Dependency struct {
	graph.Dependency
	Property Property
}

// Dependencies reads the bundle's olm.package.required, olm.gvk.required,
// olm.label.required and olm.constraint properties as OLM v0 does. One that it
// cannot read has Err set.
func (b *Bundle) Dependencies() []Dependency {
	var all []Dependency
	for _, p := range b.Properties {
		var d graph.Dependency
		var err error
		switch p.Type {
		case property.TypePackageRequired:
			var v property.PackageRequired
			if err = json.Unmarshal(p.Value, &v); err == nil {
				d, err = needPackage(v.PackageName, v.VersionRange)
			}
		case property.TypeGVKRequired:
			var v graph.API
			err = json.Unmarshal(p.Value, &v)
			d = needAPI(v)
		case typeLabelRequired:
			var v label
			err = json.Unmarshal(p.Value, &v)
			d = unversioned("label "+v.Label, func(o graph.Operator) bool { return contentOf(o).hasLabel(v) })
		case property.TypeConstraint:
			var v constraints.Constraint
			if v, err = constraints.Parse(p.Value); err == nil {
				d, err = needConstraint(v, false)
			}
		default:
			continue
		}
		if err != nil {
			d = graph.Dependency{Text: p.Type, Err: err}
		}
		all = append(all, Dependency{d, p})
	}
	return all
}

func unversioned(text string, met func(graph.Operator) bool) graph.Dependency {
	return graph.Dependency{Text: text, MetBy: met, MetByAnyVersion: met}
}

func needAPI(api graph.API) graph.Dependency {
	d := unversioned("API "+api.String(), func(o graph.Operator) bool { return slices.Contains(o.APIs(), api) })
	d.API = api
	return d
}

func needPackage(name, versions string) (graph.Dependency, error) {
	r, err := graph.ParseRange(versions)
	if err != nil {
		return graph.Dependency{}, fmt.Errorf("versionRange %q: %w", versions, err)
	}
	return graph.Dependency{
		Text: "package " + name + " " + versions, Package: name,
		MetBy:           func(o graph.Operator) bool { return o.Package == name && r.Contains(o.Version) },
		MetByAnyVersion: func(o graph.Operator) bool { return o.Package == name },
	}, nil
}

// needConstraint converts an olm.constraint. Of several keys OLM reads only
// one, in this order. negated is whether an odd number of nots enclose it.
func needConstraint(c constraints.Constraint, negated bool) (graph.Dependency, error) {
	switch {
	case c.GVK != nil:
		return needAPI(graph.API{Group: c.GVK.Group, Version: c.GVK.Version, Kind: c.GVK.Kind}), nil
	case c.Package != nil:
		d, err := needPackage(c.Package.PackageName, c.Package.VersionRange)
		if negated { // another version may lie outside the range
			d.MetByAnyVersion = func(graph.Operator) bool { return false }
		}
		return d, err
	case c.All != nil:
		return needCompound("all", c.All, negated, func(met, parts int) bool { return met == parts })
	case c.Any != nil:
		return needCompound("any", c.Any, negated, func(met, _ int) bool { return met > 0 })
	case c.Not != nil:
		return needCompound("none", c.Not, !negated, func(met, _ int) bool { return met == 0 })
	case c.Cel != nil:
		return needRule(c.Cel.Rule)
	}
	return graph.Dependency{}, errors.New("the constraint has none of gvk, package, all, any, not and cel")
}

func needCompound(word string, c *constraints.CompoundConstraint, negated bool, enough func(met, parts int) bool) (graph.Dependency, error) {
	var texts []string
	var exact, loose []func(graph.Operator) bool
	var limited []func() bool
	for _, part := range c.Constraints {
		d, err := needConstraint(part, negated)
		if err != nil {
			return graph.Dependency{}, err
		}
		texts, exact, loose = append(texts, d.Text), append(exact, d.MetBy), append(loose, d.MetByAnyVersion)
		if d.GaveUp != nil {
			limited = append(limited, d.GaveUp)
		}
	}
	combine := func(parts []func(graph.Operator) bool) func(graph.Operator) bool {
		return func(o graph.Operator) bool {
			met := 0
			for _, part := range parts {
				if part(o) {
					met++
				}
			}
			return enough(met, len(parts))
		}
	}
	text := "a bundle with " + word + " of [" + strings.Join(texts, "; ") + "]"
	d := graph.Dependency{Text: text, MetBy: combine(exact), MetByAnyVersion: combine(loose)}
	if limited != nil {
		d.GaveUp = func() bool { return slices.ContainsFunc(limited, func(gaveUp func() bool) bool { return gaveUp() }) }
	}
	return d, nil
}

func needRule(text string) (graph.Dependency, error) {
	rule, err := celrule.Compile(text)
	if err != nil {
		return graph.Dependency{}, fmt.Errorf("CEL rule: %w", err)
	}
	d := unversioned("a bundle for which "+text, func(o graph.Operator) bool { return rule.Holds(contentOf(o).forRules()) })
	d.GaveUp = rule.GaveUp
	return d, nil
}
