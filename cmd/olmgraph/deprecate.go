package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/edit"
)

func init() { register(groupRelease, newDeprecate) }

func newDeprecate() *cobra.Command {
	var e edit.Deprecate
	var flags simpleEdit
	cmd := &cobra.Command{
		Use:   "deprecate CATALOG [--channel CHANNEL | --bundle BUNDLE] --message TEXT",
		Short: "Tell the users of a package, channel or release to move on",
		Long: `Deprecate writes an entry of olm.deprecations: for a channel, for a bundle, or
with neither for the whole package. OLM shows the message in the status of each
Subscription or ClusterExtension concerned. No edge changes.` + editHelp,
		Example: `  olmgraph deprecate catalog --package widget --channel stable-1.0 --message 'Move to stable-1.1.'
  olmgraph deprecate catalog --bundle 1.1.0 --undo`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// An unset variable in a script must not deprecate the whole package.
			for name, value := range map[string]string{"channel": e.Channel, "bundle": e.Bundle} {
				if cmd.Flags().Changed(name) && value == "" {
					return usagef("--channel and --bundle take no empty name")
				}
			}
			switch {
			case e.Channel != "" && e.Bundle != "":
				return usagef("give --channel or --bundle, not both")
			case !e.Undo && strings.TrimSpace(e.Message) == "":
				return usagef("--message is missing")
			}
			return flags.run(cmd, args, e)
		},
	}
	flags.add(cmd, &e.Package)
	cmd.Flags().StringVar(&e.Channel, "channel", "", "deprecate this `channel`")
	cmd.Flags().StringVar(&e.Bundle, "bundle", "", "deprecate this `bundle`, given by name or version")
	cmd.Flags().StringVar(&e.Message, "message", "", "`text` that tells users what to do")
	cmd.Flags().BoolVar(&e.Undo, "undo", false, "take the deprecation away")
	return cmd
}
