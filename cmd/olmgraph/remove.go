package main

import (
	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/edit"
)

func init() { register(groupRelease, newRemove) }

func newRemove() *cobra.Command {
	var e edit.Remove
	var flags simpleEdit
	cmd := &cobra.Command{
		Use:   "remove CATALOG BUNDLE",
		Short: "Withdraw a release, and keep a way forward for its clusters",
		Long: `Remove deletes a bundle and its entries. Its name and its edges pass to a
successor, so clusters on it or before it still move on, and the package records
the withdrawal. Withdrawing a channel's head leaves its clusters waiting for the
next add, and needs --allow-waiting.

With --unpublished it cancels a bundle that never shipped: it undoes the add, and
records nothing.

BUNDLE is a name or a version.` + editHelp,
		Example: `  olmgraph remove catalog widget.v1.1.0 --reason 'loses data on upgrade'
  olmgraph remove catalog 1.2.0 --allow-waiting
  olmgraph remove --all-targets 1.1.0
  olmgraph remove catalog 1.3.0 --unpublished --against git:release:catalog`,
		RunE: func(cmd *cobra.Command, args []string) error {
			e.Bundle = flags.arguments(args)[1]
			return flags.run(cmd, args, e)
		},
	}
	flags.add(cmd, &e.Package)
	flags.addAgainst(cmd)
	cmd.Flags().BoolVar(&e.Unpublished, "unpublished", false, "cancel a bundle that never shipped, and leave no trace of it")
	cmd.Flags().BoolVar(&e.AllowWaiting, "allow-waiting", false, "withdraw a channel's head, though its clusters must wait for the next release")
	cmd.Flags().StringVar(&e.Reason, "reason", "", "`text` to record with the withdrawal")
	return cmd
}
