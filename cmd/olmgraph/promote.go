package main

import (
	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/edit"
)

func init() { register(groupRelease, newPromote) }

func newPromote() *cobra.Command {
	var e edit.Promote
	var flags simpleEdit
	cmd := &cobra.Command{
		Use:   "promote CATALOG BUNDLE --channel CHANNEL",
		Short: "Put a release into another channel",
		Long: `Promote links a bundle that the catalog has into another channel, at the place
of its version. The channel is made if need be, and the bundle stays in those
that it is in.

BUNDLE is a name or a version.` + editHelp,
		Example: `  olmgraph promote catalog widget.v1.2.0 --channel stable
  olmgraph promote semver.yaml 1.2.0 --channel Stable`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(e.Channels) == 0 {
				return usagef("--channel is missing")
			}
			e.Bundle = flags.arguments(args)[1]
			return flags.run(cmd, args, e)
		},
	}
	flags.add(cmd, &e.Package)
	cmd.Flags().StringSliceVar(&e.Channels, "channel", nil, "the `channel` to put it in (repeatable)")
	cmd.Flags().StringVar(&e.DefaultChannel, "default-channel", "", "make this `channel` the package's default")
	return cmd
}
