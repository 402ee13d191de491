package project

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// Target is one of a project's catalogs. Its paths are as seen from the working
// directory, and what it leaves unset is as in the project's Options.
type Target struct {
	// Name is empty for the one catalog of a project that has no targets.
	Name string
	// OpenShift lists the versions that it serves, such as v4.16, oldest first.
	OpenShift []string
	// Sources are its template, if it has one, and then its bundles.
	Sources []string
	Output  string
	// Published is the reference of the catalog that its clusters have now.
	Published string
	// BundleObjects overrides the form of bundle that its versions need.
	BundleObjects *bool
	// PruneBelow is its lowest version; see build.Options for that and the rest.
	PruneBelow     *graph.Version
	PruneAddsEdges *bool
	Heads          map[string]string
	Without        []string
	// Pos is where the settings define it.
	Pos finding.Position
}

// Select returns the named targets, or with no names all, in the order in which
// OpenShift is upgraded through them. A project with no targets has one catalog,
// which is returned as a Target with no name.
func (p *Project) Select(names ...string) ([]Target, error) {
	if len(p.Targets) == 0 && len(names) == 0 {
		return []Target{{Sources: p.Sources, Output: p.Output, Published: p.Published}}, nil
	}
	var known []string
	var selected []Target
	for _, t := range p.Targets {
		known = append(known, t.Name)
		if len(names) == 0 || slices.Contains(names, t.Name) {
			selected = append(selected, t)
		}
	}
	for _, name := range names {
		switch {
		case len(known) == 0:
			return nil, fmt.Errorf("there are no targets in %s", cmp.Or(p.Path, FileName))
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("%s has no target %q, only %s", cmp.Or(p.Path, FileName), name, printable.List(known))
		}
	}
	slices.SortStableFunc(selected, func(a, b Target) int { return a.oldest().Compare(b.oldest()) })
	return selected, nil
}

// oldest and newest are zero for a target that names no version.
func (t Target) oldest() openshift.Version { return t.version(0) }
func (t Target) newest() openshift.Version { return t.version(len(t.OpenShift) - 1) }

func (t Target) version(i int) openshift.Version {
	if len(t.OpenShift) == 0 {
		return openshift.Version{}
	}
	v, _ := openshift.ParseVersion(t.OpenShift[i]) // what does not parse counts as no version
	return v
}

// precedes reports whether upgrading OpenShift can take a cluster from t to next.
func (t Target) precedes(next Target) bool {
	return len(t.OpenShift) > 0 && len(next.OpenShift) > 0 && t.newest().Compare(next.oldest()) < 0
}

// OptionsFor returns the settings of one of the project's catalogs as package
// source takes them. A template finds its bundles in the other targets' outputs too.
func (p *Project) OptionsFor(t Target) source.Options {
	objects := t.BundleObjects
	if objects == nil && len(t.OpenShift) > 0 {
		objects = new(t.oldest().NeedsObjects())
	}
	own := *p
	own.Adjust(func(o *build.Options) {
		if objects != nil {
			o.BundleObjects = *objects
		}
		if t.PruneBelow != nil {
			o.PruneBelow = t.PruneBelow
		}
		if t.PruneAddsEdges != nil {
			o.NoPruneEdges = !*t.PruneAddsEdges
		}
		o.Heads, o.Without = t.Heads, t.Without
	})
	own.Options.Lint.OpenShift = t.OpenShift
	options := source.Options{Build: own.Options, Output: t.Output, OpenShift: t.OpenShift, Metadata: objects != nil && !*objects}
	for _, other := range p.nearest(t) {
		options.Neighbours = append(options.Neighbours, other.Output)
	}
	return options
}

// nearest returns the other targets: the one before t and those before that, and
// then those after it.
func (p *Project) nearest(t Target) []Target {
	all, _ := p.Select() // only a name can be wrong
	at := slices.IndexFunc(all, func(other Target) bool { return other.Name == t.Name })
	if at < 0 {
		return slices.DeleteFunc(all, func(other Target) bool { return other.Name == "" })
	}
	before := slices.Clone(all[:at])
	slices.Reverse(before)
	return append(before, all[at+1:]...)
}
