package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/openshift"
	"github.com/olmgraph/olmgraph/internal/template"
)

// checkPerVersion refuses what does not go with --openshift.
func (b *buildCommand) checkPerVersion(cmd *cobra.Command, templates []string) error {
	switch {
	case len(templates) > 0:
		return usagef("with --openshift, give the operator's folder, whose ci.yaml says which catalogs %s is for", templates[0])
	case b.dir == "":
		return usagef("--openshift needs --output-dir, in which each version gets a folder")
	case cmd.Flags().Changed("bundle-objects"):
		return usagef("with --openshift, each catalog gets the form that its version needs, so --bundle-objects has no effect")
	}
	return nil
}

// perOpenShift builds a catalog for each version, in a folder of its own: from
// templates where ci.yaml says so, and otherwise from the bundles that are for it.
func (b *buildCommand) perOpenShift(cmd *cobra.Command, roots []string, sources []*bundle.Source, o build.Options) error {
	operators, rest, err := openshift.Split(cmd.Context(), roots, sources)
	if err != nil {
		return err
	}
	root, versions := b.dir, b.perVersion.or(b.dir)
	switch {
	case len(operators)+len(rest) == 0:
		_, err = b.findSome(cmd, roots) // it says that there are none
	case len(rest) == 0:
		err = refuseLinking(cmd)
	case len(versions) == 0:
		err = usagef("%s has no folder such as v4.16 yet, so say which catalogs you want, as in --openshift-versions v4.16-v4.20", root)
	}
	if err != nil {
		return err
	}
	named, err := b.namedShelves(cmd)
	if err != nil {
		return err
	}
	for _, operator := range operators {
		if err := b.fromOperator(cmd, operator, root, named, o); err != nil {
			return err
		}
	}
	if len(rest) == 0 {
		return nil
	}
	for _, v := range versions {
		options := b.turnTo(cmd, root, v, o)
		options.Omit = v.Omits
		before := b.emitted
		if err := b.fromBundles(cmd, rest, options); err != nil {
			return err
		}
		if b.emitted == before {
			say(cmd.OutOrStdout(), "No bundle is for this version.")
		}
	}
	return nil
}

// turnTo directs the output to a version's catalog, and returns its options.
func (b *buildCommand) turnTo(cmd *cobra.Command, root string, v openshift.Version, o build.Options) build.Options {
	say(cmd.OutOrStdout(), "== OpenShift %s", v)
	if b.dir = ofVersion(root, v); o.Over != "" {
		o.Over = b.dir
	}
	o.BundleObjects, o.Packages = v.NeedsObjects(), maps.Clone(o.Packages)
	for name, own := range o.Packages {
		own.BundleObjects = o.BundleObjects
		o.Packages[name] = own
	}
	return o
}

func (b *buildCommand) fromOperator(cmd *cobra.Command, operator *openshift.Operator, root string, named []template.Shelf, o build.Options) error {
	if operator.Findings = o.Lint.Adjust(operator.Findings); len(operator.Findings) > 0 {
		if err := b.emit(cmd, &build.Result{Name: operator.Dir, Findings: operator.Findings}); err != nil || verdict(operator.Findings, b.strict) != nil {
			return err
		}
	}
	var mapped versionList
	targets := slices.DeleteFunc(slices.Clone(operator.Targets), func(t openshift.Target) bool {
		mapped = append(mapped, t.Version)
		return len(b.perVersion.versions) > 0 && !slices.Contains(b.perVersion.versions, t.Version)
	})
	if len(targets) == 0 {
		say(cmd.ErrOrStderr(), "%s: nothing to build, as ci.yaml maps only %s", operator.Dir, printable.List(mapped.names()))
	}
	supply := b.supply(cmd, o, func() ([]*bundle.Source, error) { return operator.Bundles, nil })
	// The catalogs of all versions have much the same bundles.
	var dirs []string
	for _, parent := range []string{root, openshift.PublishedDir(operator.Dir)} {
		if parent == "" {
			continue
		}
		for _, v := range slices.Backward(openshift.Catalogs(parent)) {
			dirs = append(dirs, ofVersion(parent, v))
		}
	}
	shelves := map[string]template.Shelf{}
	for _, target := range targets {
		options := b.turnTo(cmd, root, target.Version, o)
		render := template.Options{Supply: supply, Releases: target.Releases, Form: template.Metadata}
		if options.BundleObjects {
			render.Form = template.Objects
		}
		for i, dir := range append([]string{b.dir}, dirs...) {
			if _, ok := shelves[dir]; !ok {
				shelves[dir] = template.Folder(cmd.Context(), dir, operator.Packages(), false)
			}
			if !b.fresh {
				render.Shelves = append(render.Shelves, shelves[dir])
			}
			if i == 0 {
				render.Shelves = append(render.Shelves, named...)
			}
		}
		if err := b.render(cmd, target.Template, render, options, map[string]string{}); err != nil {
			return err
		}
	}
	return nil
}
