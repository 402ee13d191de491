package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/config"
	"github.com/olmgraph/olmgraph/internal/oci"
)

// findBundles returns the bundles of SOURCE arguments. One that holds none is
// most likely mistyped, so it is pointed out, and is an error if all are so.
func findBundles(cmd *cobra.Command, args []string) ([]*bundle.Source, error) {
	return pullFlags{}.findSome(cmd, args)
}

func (f pullFlags) findSome(cmd *cobra.Command, args []string) ([]*bundle.Source, error) {
	sources, err := f.find(cmd, args)
	if err != nil {
		return nil, err
	}
	if len(sources) > 0 {
		for _, arg := range barren(cmd.Context(), args, sources) {
			say(cmd.ErrOrStderr(), "There is no bundle in or below %s.", arg)
		}
		return sources, nil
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

// barren returns the folders among args that hold no bundle.
func barren(ctx context.Context, args []string, sources []*bundle.Source) []string {
	holders := map[string]bool{}
	for _, s := range sources {
		for dir := s.Dir; !holders[dir]; dir = filepath.Dir(dir) {
			holders[dir] = true
		}
	}
	// A bundle that two arguments lead to is listed under only one of them.
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return strings.HasPrefix(arg, oci.Prefix) || holders[filepath.Clean(arg)] || hasBundles(ctx, arg)
	})
}

// bundleFlags are the flags of the commands that render and link bundles.
type bundleFlags struct {
	pullFlags
	config      configFlag
	mode, image string
	options     build.Options
}

func (f *bundleFlags) add(cmd *cobra.Command) {
	var modes []string
	for _, m := range graph.Modes() {
		modes = append(modes, string(m))
	}
	choiceFlag(cmd, &f.mode, "mode", "", "how to link bundles (default from ci.yaml, else semver)", modes...)
	f.pullFlags.add(cmd)
	f.config.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.image, "image", "", "`template` of each bundle's image, over {{.Package}}, {{.Name}} and {{.Version}}")
	flags.BoolVar(&f.options.BundleObjects, "bundle-objects", false, "with an image, write olm.bundle.object, as OpenShift 4.16 and older need")
	flags.BoolVar(&f.options.NoBridges, "no-bridges", false, "do not link the head of an older channel to the next channel")
	flags.StringArrayVar(&f.options.Exclude, "exclude", nil, "leave out a `bundle`, given by name, version or folder (repeatable)")
}

// load returns the project's settings, and its options with the flags laid over
// those of every package.
func (f *bundleFlags) load(cmd *cobra.Command) (*config.File, build.Options, error) {
	settings, o, err := loadOptions(cmd, &f.config)
	if err != nil {
		return nil, o, err
	}
	var image *build.ImageTemplate
	if f.image != "" {
		if image, err = build.ParseImageTemplate(f.image); err != nil {
			return nil, o, usageError{fmt.Errorf("--image: %w", err)}
		}
	}
	flags := cmd.Flags()
	override := func(o build.Options) build.Options {
		o.Mode, o.Image, o.Exclude = cmp.Or(graph.Mode(f.mode), o.Mode), cmp.Or(image, o.Image), slices.Concat(o.Exclude, f.options.Exclude)
		if flags.Changed("bundle-objects") {
			o.BundleObjects = f.options.BundleObjects
		}
		if flags.Changed("no-bridges") {
			o.NoBridges = f.options.NoBridges
		}
		return o
	}
	o = override(o)
	for name, own := range o.Packages {
		o.Packages[name] = override(own)
	}
	if !flags.Changed("pin") {
		f.pin = settings.Pin
	}
	if f.pin {
		o.Pin = func(_ context.Context, images []string) ([]string, error) {
			if f.offline {
				return nil, fmt.Errorf("--offline forbids looking up the digest of %s", printable.List(images))
			}
			return pinImages(cmd, images)
		}
	}
	return settings, o, nil
}

// loadOptions returns the project's settings, and the options that they give.
func loadOptions(cmd *cobra.Command, flag *configFlag) (*config.File, build.Options, error) {
	settings, err := flag.load(cmd)
	if err != nil {
		return nil, build.Options{}, err
	}
	return settings, settings.BuildOptions(), nil
}
