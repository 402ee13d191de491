package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/graph"
)

func init() { register(groupRelease, newPrune) }

func newPrune() *cobra.Command {
	var e edit.Prune
	var flags simpleEdit
	var below string
	cmd := &cobra.Command{
		Use:   "prune CATALOG --below VERSION",
		Short: "Drop old releases, and keep a way forward for their clusters",
		Long: `Prune deletes the bundles below a version, and their entries. Their names and
their edges pass to the oldest entry that stays, so clusters on them still move
on, in one hop. With --no-new-edges they do not. It refuses to empty a channel without --drop-channels.` + editHelp,
		Example: `  olmgraph prune catalog --package widget --below 1.0.1
  olmgraph prune catalog --below 1.1.0 --drop-channels --dry-run
  olmgraph prune --target v4.22 --below 1.1.0`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if below == "" {
				return usagef("--below is missing")
			}
			if e.Below, err = graph.ParseVersion(strings.TrimPrefix(below, "v"), ""); err != nil {
				return usagef("--below: %w", err)
			}
			return flags.run(cmd, args, e)
		},
	}
	flags.add(cmd, &e.Package)
	cmd.Flags().StringVar(&below, "below", "", "drop the releases older than this `version`")
	cmd.Flags().BoolVar(&e.NoEdges, "no-new-edges", false, "add no edge, and warn of the clusters that this leaves behind")
	cmd.Flags().BoolVar(&e.DropChannels, "drop-channels", false, "also drop a channel that has nothing newer")
	cmd.Flags().StringVar(&e.DefaultChannel, "default-channel", "", "make this `channel` the package's default")
	return cmd
}
