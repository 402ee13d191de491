package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/edit"
)

func init() { register(groupRelease, newAdd) }

func newAdd() *cobra.Command {
	var (
		e   edit.Add
		out editFlags
	)
	cmd := &cobra.Command{
		Use:   "add CATALOG SOURCE...",
		Short: "Link a release into an existing catalog",
		Long: `Add links bundles into their channels as build would: as the newest release, as
a backport in the middle, or in a new channel with its bridge. Clusters that wait
on a withdrawn release move on to it. A backport never changes the default
channel. Other content under a name that the catalog has is refused, unless
--overwrite says that the bundle never shipped.

SOURCE is a bundle's folder, a folder of them, docker://IMAGE or git:REV:PATH.` + editHelp,
		Example: `  olmgraph add catalog bundle --image 'example.com/widget-bundle:v{{.Version}}'
  olmgraph add catalog docker://example.com/widget-bundle:v1.2.1 --pin
  olmgraph add catalog bundle --channel fast --skips 1.2.0 --dry-run
  olmgraph add --all-targets docker://example.com/widget-bundle:v1.2.1 --pin`,
		RunE: func(cmd *cobra.Command, args []string) error {
			args = out.arguments(args)
			if slices.Contains(e.Channels, "") || slices.Contains(e.Skips, "") {
				return usagef("--channel and --skips take no empty name")
			}
			p, err := out.open(cmd, args[0])
			if err != nil {
				return err
			}
			if e.Sources, err = openBundles(cmd, args[1:]); err != nil {
				return err
			}
			return out.apply(cmd, args[0], e, p)
		},
	}
	addBundleFlags(cmd)
	addRenderFlags(cmd)
	out.add(cmd)
	out.addAgainst(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&e.Overwrite, "overwrite", false, "swap a bundle of the same name that never shipped")
	flags.StringSliceVar(&e.Channels, "channel", nil, "put the bundle in this `channel`, not those that it declares (repeatable)")
	flags.StringVar(&e.DefaultChannel, "default-channel", "", "make this `channel` the package's default")
	flags.StringVar(&e.Replaces, "replaces", "", "have it replace this `bundle`, whatever the mode")
	flags.StringSliceVar(&e.Skips, "skips", nil, "have it skip this `bundle` too (repeatable)")
	flags.StringVar(&e.SkipRange, "skip-range", "", "give it this `range`, not the one that it declares")
	return cmd
}
