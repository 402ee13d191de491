package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// series is one catalog through the versions of OpenShift.
type series struct {
	source string
	// inputs are by version, such as v4.16. One for all versions has the empty key.
	inputs map[string]*source.Input
	// gathered is true if each version has had a --catalog of its own.
	gathered bool
}

// openSeries opens the values of --catalog. Those that are for one version each add up
// to a series, in the order given.
func openSeries(cmd *cobra.Command, refs boundRefs) ([]series, error) {
	var all []series
	for _, b := range refs {
		in, err := openMirrored(cmd, b.ref)
		if err != nil {
			return nil, err
		}
		below, err := in.PerOpenShift(cmd.Context())
		if err != nil {
			return nil, err
		}
		version, named := openshift.InName(strings.ReplaceAll(b.ref, ":", "/"))
		switch {
		case len(below) > 0:
			all = append(all, series{source: b.source, inputs: below})
		case !named:
			all = append(all, series{source: b.source, inputs: map[string]*source.Input{"": in}})
		default:
			hasRoom := func(s series) bool { return s.gathered && s.source == b.source && s.inputs[version.String()] == nil }
			if !slices.ContainsFunc(all, hasRoom) {
				all = append(all, series{source: b.source, inputs: map[string]*source.Input{}, gathered: true})
			}
			all[slices.IndexFunc(all, hasRoom)].inputs[version.String()] = in
		}
	}
	return all, nil
}

// checkEnds fails unless the series has a catalog for the first and the last version.
func (s series) checkEnds(versions []openshift.Version) error {
	for _, v := range []openshift.Version{versions[0], versions[len(versions)-1]} {
		if s.inputs[""] != nil || s.inputs[v.String()] != nil {
			continue
		}
		var names []string
		for _, key := range slices.Sorted(maps.Keys(s.inputs)) {
			names = append(names, s.inputs[key].Name)
		}
		return fmt.Errorf("there is no catalog for OpenShift %s beside %s", v.Number(), printable.List(names))
	}
	return nil
}

// packagesFrom returns those that the clusters may draw from a source's catalogs.
func packagesFrom(name string, refs boundRefs, clusters []route.Cluster) []string {
	packages, sources := map[string]bool{}, refs.sources()
	for _, c := range clusters {
		for _, o := range c.Operators {
			drawsOnIt := o.Source == name || o.Source == "" || name == "" && !slices.Contains(sources, o.Source)
			if o.Subscription != "" && drawsOnIt {
				packages[o.Package] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(packages))
}

// readServed reads, of the catalogs for the versions, what the clusters need.
func readServed(cmd *cobra.Command, refs boundRefs, versions []openshift.Version, clusters []route.Cluster) ([]route.Served, error) {
	all, err := openSeries(cmd, refs)
	if err != nil {
		return nil, err
	}
	keys := append(openshift.Names(versions), "")
	var parts []source.Part
	for _, s := range all {
		if err := s.checkEnds(versions); err != nil {
			return nil, err
		}
		maps.DeleteFunc(s.inputs, func(key string, _ *source.Input) bool { return !slices.Contains(keys, key) })
		packages := packagesFrom(s.source, refs, clusters)
		for _, key := range slices.Sorted(maps.Keys(s.inputs)) {
			options, err := optionsFor(cmd, s.inputs[key])
			if err != nil {
				return nil, err
			}
			parts = append(parts, source.Part{Input: s.inputs[key], Options: options, Packages: packages})
		}
	}
	catalogs, err := source.ReadParts(cmd.Context(), parts)
	if err != nil {
		return nil, err
	}
	var faults catalog.Catalog
	served := make([]route.Served, len(all))
	for i, s := range all {
		byVersion := map[string]*catalog.Catalog{}
		for _, key := range slices.Sorted(maps.Keys(s.inputs)) {
			byVersion[key], catalogs = catalogs[0], catalogs[1:]
			faults.Problems = append(faults.Problems, byVersion[key].Problems...)
		}
		served[i] = route.Served{Source: s.source, PerOpenShift: byVersion, Catalog: byVersion[""]}
	}
	return served, requireWhole(cmd, &faults)
}
