package catalog

import (
	"encoding/json"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog/internal/celrule"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// content answers the graph's questions from a bundle's properties, each once.
type content struct {
	bundle       *Bundle
	apis         parallel.Lazy[[]graph.API]
	dependencies parallel.Lazy[[]graph.Dependency]
	refusals     parallel.Lazy[[]string]
	properties   parallel.Lazy[celrule.Properties]
}

// Content returns what the bundle provides and needs, and why OLM v1 refuses
// it. Each is read when first asked for.
func (b *Bundle) Content() graph.Content { return &content{bundle: b} }

// contentOf gives an operator that is from no catalog the one property that OLM
// infers from its Subscription.
func contentOf(o graph.Operator) *content {
	if c, ok := o.Content.(*content); ok {
		return c
	}
	b := &Bundle{}
	if o.Package != "" {
		b.Properties = []Property{{Type: property.TypePackage, Value: property.MustBuildPackage(o.Package, o.Version.Semver.String()).Value}}
	}
	return &content{bundle: b}
}

// values decodes the properties of one type, passing over those that do not
// fit as OLM does.
func values[T any](b *Bundle, typ string) []T {
	var all []T
	for _, p := range b.Properties {
		if p.Type != typ {
			continue
		}
		if v, err := yamldoc.Unmarshal[T](p.Value); err == nil {
			all = append(all, *v)
		}
	}
	return all
}

func (c *content) APIs() []graph.API {
	return c.apis.Get(func() []graph.API { return values[graph.API](c.bundle, property.TypeGVK) })
}

func (c *content) Dependencies() []graph.Dependency {
	return c.dependencies.Get(func() []graph.Dependency {
		var all []graph.Dependency
		for _, d := range c.bundle.Dependencies() {
			all = append(all, d.Dependency)
		}
		return all
	})
}

func (c *content) Refusals() []string { return c.refusals.Get(c.bundle.refusalsByV1) }

type label struct {
	Label string `json:"label"`
}

func (c *content) hasLabel(l label) bool {
	return slices.Contains(values[label](c.bundle, typeLabel), l)
}

func (c *content) forRules() celrule.Properties {
	return c.properties.Get(func() celrule.Properties { return celrule.NewProperties(c.served()) })
}

// served returns the properties as a CEL rule sees them: without manifests,
// and with required APIs and packages repeated at the end.
func (c *content) served() []map[string]any {
	var all, again []map[string]any
	for _, p := range c.bundle.Properties {
		var value any
		if p.Type == property.TypeBundleObject || p.Type == property.TypeCSVMetadata || json.Unmarshal(p.Value, &value) != nil {
			continue
		}
		all = append(all, map[string]any{"type": p.Type, "value": value})
		if p.Type == property.TypeGVKRequired || p.Type == property.TypePackageRequired {
			again = append(again, all[len(all)-1])
		}
	}
	return append(all, again...)
}
