package main

import (
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by the linker in release builds.
var version string

// The headings under which help lists the subcommands.
const (
	groupCheck   = "check"
	groupRelease = "release"
	groupCluster = "cluster"
)

// subcommands holds a constructor for each file's command; see register.
var subcommands []func() *cobra.Command

// register adds a subcommand under a heading. Each file calls it from init.
func register(group string, build func() *cobra.Command) {
	subcommands = append(subcommands, func() *cobra.Command {
		cmd := build()
		cmd.GroupID = group
		return cmd
	})
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "olmgraph",
		Short: "Build and check OLM catalogs in which every release can upgrade",
		Long: `olmgraph links operator bundles into a file-based catalog in which every release
can upgrade, proves that by OLM's own rules, and prepares bootstrap manifests so
that Subscriptions drive InstallPlans.

Exit codes: 0 fine, 1 the input has errors, 2 bad usage or could not run.`,
		Example: `  olmgraph build bundles --output-dir catalog
  olmgraph validate catalog
  olmgraph manifests strip manifests --in-place`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.DisableFlagParsing { // as for completion, whose line is unfinished
				return nil
			}
			return checkRepeats(cmd, os.Args[1:])
		},
	}
	root.AddGroup(
		&cobra.Group{ID: groupRelease, Title: "Make and publish a catalog:"},
		&cobra.Group{ID: groupCheck, Title: "Check and understand a catalog:"},
		&cobra.Group{ID: groupCluster, Title: "Install on a cluster:"},
	)
	addRegistryFlags(root.PersistentFlags())
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	for _, build := range subcommands {
		root.AddCommand(build())
	}
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	finish(root)
	return root
}

// finish gives cmd and those below it what cobra leaves out: a mistyped
// subcommand is an error at every level, and its own commands get examples.
func finish(cmd *cobra.Command) {
	switch path := cmd.CommandPath(); {
	case cmd.Example != "":
	case cmd.Name() == "help":
		cmd.Example = "  olmgraph help build"
	case cmd.Name() == "completion":
		cmd.Example = "  source <(olmgraph completion bash)"
	case strings.Contains(path, " completion "):
		cmd.Example = "  " + path + " > olmgraph." + cmd.Name()
	}
	if cmd.HasSubCommands() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, runGroup
		cmd.SuggestionsMinimumDistance = 2
	}
	for _, sub := range cmd.Commands() {
		finish(sub)
	}
}

func runGroup(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	if likely := cmd.SuggestionsFor(args[0]); len(likely) > 0 {
		return usagef("unknown command %q; did you mean %q?", args[0], likely[0])
	}
	return usagef("unknown command %q", args[0])
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
