package route

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Cluster is what OLM v0 has installed on one cluster.
type Cluster struct {
	// Name is what messages call it. It may be empty if there is no other.
	Name      string
	Operators []Operator
	// Priorities holds the spec.priority of CatalogSources, by name.
	Priorities map[string]int
	// Unchecked says what else the cluster has that is not among the Operators.
	Unchecked []finding.Unchecked
}

// Operator is a Subscription with what it has installed, or a CSV that has no
// Subscription.
type Operator struct {
	Namespace string
	// Subscription is the name of the Subscription, or empty if there is none.
	Subscription string
	// Source, Package and Channel are its spec.source, spec.name and spec.channel.
	Source, Package, Channel string
	Manual                   bool

	// Bundle and Version are the name and version of what is installed. One of them is
	// enough. With neither, it is taken to be what a fresh install would give.
	Bundle, Version string
	// Properties are those that its CSV was installed with. If they are nil, those that
	// the catalog gives the bundle count.
	Properties []catalog.Property
	// Pos is where it was read.
	Pos finding.Position
}

// Namespaces returns the operators of each namespace, in the order first met. A CSV
// with no Subscription gets the Package that its Properties give.
func (c Cluster) Namespaces() [][]Operator {
	var all [][]Operator
	index := map[string]int{}
	for _, o := range c.Operators {
		o.Package = o.packageName()
		if _, met := index[o.Namespace]; !met {
			index[o.Namespace], all = len(all), append(all, nil)
		}
		all[index[o.Namespace]] = append(all[index[o.Namespace]], o)
	}
	return all
}

// Installed returns the bundle that the operator runs. It takes what the operator
// does not say from the first of the graphs of its package that has the bundle, if
// any does. The error says why the version cannot be told.
func (o Operator) Installed(graphs ...*graph.Graph) (graph.Bundle, error) {
	b, err := o.identify(graphs)
	if err == nil && o.Properties != nil {
		b.Content = (&catalog.Bundle{Name: b.Name, Properties: o.Properties}).Content()
	}
	return b, err
}

// packageName falls back on the properties, as OLM does for a CSV that has lost its Subscription.
func (o Operator) packageName() string {
	var identity property.Package
	for _, p := range (&catalog.Bundle{Properties: o.Properties}).Property(property.TypePackage) {
		_ = json.Unmarshal(p.Value, &identity) // what does not fit names no package
	}
	return cmp.Or(o.Package, identity.PackageName)
}

func (o Operator) identify(graphs []*graph.Graph) (graph.Bundle, error) {
	if o.Bundle == "" && o.Version == "" {
		return o.freshInstall(graphs)
	}
	version, err := parseVersion(o.Version)
	if o.Version != "" && err != nil {
		return graph.Bundle{}, err
	}
	for _, g := range graphs {
		b, found := g.Bundle(o.Bundle)
		if o.Bundle == "" {
			if b, found, err = graph.LookupOne(g.Bundles(), o.Version); err != nil {
				return b, err
			}
		} else if o.Version != "" {
			b.Version.Semver = version.Semver // OLM goes by the CSV
		}
		if found {
			return b, nil
		}
	}
	if o.Bundle == "" && len(graphs) > 0 {
		return graph.Bundle{Name: subject{graph: graphs[0]}.nameOf(version), Version: version}, nil
	}
	if o.Version == "" {
		var named bool
		if version, named = graph.VersionInName(o.Bundle); !named {
			return graph.Bundle{}, fmt.Errorf("no catalog has %s, and its name gives no version", o.Bundle)
		}
	}
	return graph.Bundle{Name: cmp.Or(o.Bundle, o.Package+".v"+version.String()), Version: version}, nil
}

func (o Operator) freshInstall(graphs []*graph.Graph) (graph.Bundle, error) {
	chainIn := func(g *graph.Graph) *graph.Chain { return g.Chain(cmp.Or(o.Channel, g.DefaultChannel)) }
	if i := slices.IndexFunc(graphs, func(g *graph.Graph) bool { return chainIn(g) != nil }); i >= 0 {
		if head, ok := chainIn(graphs[i]).Head(); ok {
			return head, nil
		}
	}
	return graph.Bundle{}, fmt.Errorf("nothing says which version of %s is installed, and no catalog has a head for its channel", o.Package)
}

// Whose returns words that tell the operator from others of a fleet, as in
// "widget in namespace apps of east".
func (c Cluster) Whose(o Operator) string {
	text := cmp.Or(o.Package, o.Bundle)
	if o.Namespace != "" {
		text += " in namespace " + o.Namespace
	}
	if c.Name != "" {
		text += " of " + c.Name
	}
	return text
}
