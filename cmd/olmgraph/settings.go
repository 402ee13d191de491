package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/project"
)

// The flags that say how a template or bundles become a catalog. A command has
// those that suit it, and loadProject lays them over olmgraph.yaml.
const (
	flagConfig        = "config"
	flagOffline       = "offline"
	flagMode          = "mode"
	flagImage         = "image"
	flagExclude       = "exclude"
	flagNoBridges     = "no-bridges"
	flagBundleObjects = "bundle-objects"
	flagPin           = "pin"
	flagPull          = "pull"
	flagCatalog       = "catalog"
)

// suppliesTemplates annotates the --catalog of a command for which that names a
// supply of bundles, and not what clusters draw on.
const suppliesTemplates = "supplies-templates"

func addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().String(flagConfig, "", "read settings from this `file` (default "+project.FileName+", if there is one)")
}

func addOfflineFlag(cmd *cobra.Command) {
	cmd.Flags().Bool(flagOffline, false, "fail rather than contact an image registry")
}

func addPullFlag(cmd *cobra.Command, hops string) {
	cmd.Flags().Bool(flagPull, false, "pull the bundle images of "+hops+", to check that they will install")
}

// unpacker returns what pulls bundles for a check, or nil if that was not asked for.
func unpacker(cmd *cobra.Command) func(context.Context, []*catalog.Bundle) error {
	if pull, _ := cmd.Flags().GetBool(flagPull); !pull { // false if the command lacks the flag
		return nil
	}
	return openerOf(cmd).Unpack
}

// addBundleFlags adds what every command that links bundles has.
func addBundleFlags(cmd *cobra.Command) {
	var modes []string
	for _, m := range graph.Modes() {
		modes = append(modes, string(m))
	}
	addConfigFlag(cmd)
	choiceFlag(cmd, new(string), flagMode, "", "how to link bundles (default from ci.yaml, else semver)", modes...)
	flags := cmd.Flags()
	flags.String(flagImage, "", "`template` of each bundle's image, over {{.Package}}, {{.Name}} and {{.Version}}")
	flags.Bool(flagNoBridges, false, "do not link the head of an older channel to the next channel")
	flags.StringArray(flagExclude, nil, "leave out a `bundle`, given by name, version or folder (repeatable)")
}

// addRenderFlags adds what a command that writes bundles has besides.
func addRenderFlags(cmd *cobra.Command) {
	cmd.Flags().Bool(flagPin, false, "record each bundle's image by its digest, not its tag")
	cmd.Flags().Bool(flagBundleObjects, false, "with an image, write olm.bundle.object, as OpenShift 4.16 and older need")
}

// addSourceFlags adds the flags of a command whose argument may be a template or bundles.
func addSourceFlags(cmd *cobra.Command) {
	addBundleFlags(cmd)
	addSupplyFlag(cmd)
}

func addSupplyFlag(cmd *cobra.Command) {
	cmd.Flags().StringArray(flagCatalog, nil, "take a template's bundles from this `catalog` before pulling them (repeatable)")
	cmd.Flags().Lookup(flagCatalog).Annotations = map[string][]string{suppliesTemplates: nil}
}

// addCatalogFlags is addSourceFlags for a command that only reads a CATALOG. It
// warns of a flag that turned out to have no effect.
func addCatalogFlags(cmd *cobra.Command) {
	addSourceFlags(cmd)
	cmd.PostRun = func(cmd *cobra.Command, _ []string) {
		opened := stateOf(cmd).opened
		if !opened[source.Bundles] {
			warnOfFlags(cmd, "no argument is a folder of bundles", flagMode, flagExclude, flagNoBridges)
		}
		if !opened[source.Template] {
			warnOfFlags(cmd, "no argument is a template", flagCatalog)
		}
		if !opened[source.Bundles] && !opened[source.Template] {
			warnOfFlags(cmd, "no argument is a template or a folder of bundles", flagImage)
		}
	}
}

// supplyCatalogs returns the catalogs that have a template's bundles.
func supplyCatalogs(cmd *cobra.Command) []string {
	flag := cmd.Flags().Lookup(flagCatalog)
	if flag == nil {
		return nil
	}
	if _, supplies := flag.Annotations[suppliesTemplates]; !supplies {
		return nil
	}
	return flag.Value.(pflag.SliceValue).GetSlice()
}

// loadProject returns the settings with the command's flags laid over those of
// every package. It shows the faults of a file that has any, and fails.
func loadProject(cmd *cobra.Command) (*project.Project, error) {
	state := stateOf(cmd)
	if state.project != nil {
		return state.project, nil
	}
	path, _ := cmd.Flags().GetString(flagConfig) // empty if the command lacks the flag
	p, findings, err := project.Load(cmp.Or(path, project.FileName))
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		p, err = &project.Project{}, nil
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(showFindings(cmd, findings), verdict(findings, false)); err != nil {
		return nil, err
	}
	if err := override(p, cmd.Flags()); err != nil {
		return nil, err
	}
	state.opener.Mirrors = p.Mirrors
	if p.Pin {
		state.opener.Pin, p.Options.Pin = true, state.opener.Digests
	}
	p.Options.Lint.Unpack = unpacker(cmd)
	state.project = p
	return p, nil
}

// override lays the flags that are set over the settings. Asking for a flag that
// the command lacks gives its zero value, and an error of no interest.
func override(p *project.Project, flags *pflag.FlagSet) error {
	var image *build.ImageTemplate
	if text, _ := flags.GetString(flagImage); text != "" {
		var err error
		if image, err = build.ParseImageTemplate(text); err != nil {
			return usageError{fmt.Errorf("--image: %w", err)}
		}
	}
	setBool := func(value *bool, name string) {
		if flags.Changed(name) {
			*value, _ = flags.GetBool(name)
		}
	}
	setBool(&p.Pin, flagPin)
	mode, _ := flags.GetString(flagMode)
	exclude, _ := flags.GetStringArray(flagExclude)
	p.Adjust(func(o *build.Options) {
		o.Mode = cmp.Or(graph.Mode(mode), o.Mode)
		o.Image = cmp.Or(image, o.Image)
		o.Exclude = slices.Concat(o.Exclude, exclude)
		setBool(&o.BundleObjects, flagBundleObjects)
		setBool(&o.NoBridges, flagNoBridges)
	})
	return nil
}
