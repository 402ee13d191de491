package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// findBundles returns the bundles of SOURCE arguments. One that holds none is
// shown as an error, as it is most likely mistyped.
func findBundles(cmd *cobra.Command, args []string) ([]*bundle.Source, error) {
	sources, err := bundle.Find(cmd.Context(), args...)
	if err != nil || len(sources) > 0 {
		return sources, err
	}
	var findings []finding.Finding
	for _, arg := range args {
		findings = append(findings, finding.Finding{
			Rule: "invalid-bundle", Severity: finding.Error, Position: finding.Position{File: arg},
			Message: "there is no bundle in or below this folder",
			Detail:  "A bundle is a folder with manifests/ and metadata/, or a folder of manifests beside a package file.",
		})
	}
	if err := showFindings(cmd, findings); err != nil {
		return nil, err
	}
	return nil, errFindings
}

// bundleFlags are the flags of the commands that render and link bundles.
type bundleFlags struct {
	mode, image string
	options     build.Options
}

func (f *bundleFlags) add(cmd *cobra.Command) {
	var modes []string
	for _, m := range graph.Modes() {
		modes = append(modes, string(m))
	}
	choiceFlag(cmd, &f.mode, "mode", "", "how to link bundles (default from ci.yaml, else semver)", modes...)
	flags := cmd.Flags()
	flags.StringVar(&f.image, "image", "", "`template` of each bundle's image, over {{.Package}}, {{.Name}} and {{.Version}}")
	flags.BoolVar(&f.options.BundleObjects, "bundle-objects", false, "with an image, write olm.bundle.object, as OpenShift 4.16 and older need")
	flags.BoolVar(&f.options.NoBridges, "no-bridges", false, "do not link the head of an older channel to the next channel")
	flags.StringArrayVar(&f.options.Exclude, "exclude", nil, "leave out a `bundle`, given by name, version or folder (repeatable)")
}

func (f *bundleFlags) buildOptions() (build.Options, error) {
	o := f.options
	o.Mode = graph.Mode(f.mode)
	if f.image != "" {
		var err error
		if o.Image, err = build.ParseImageTemplate(f.image); err != nil {
			return o, usageError{fmt.Errorf("--image: %w", err)}
		}
	}
	return o, nil
}
