package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

func init() { register(groupCheck, newDiff) }

func newDiff() *cobra.Command {
	var format string
	var images bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what a change to a catalog means for clusters",
		Long: `Diff lists the packages, bundles, channels and heads that differ between two
catalogs, and the installed versions that OLM v0 now takes somewhere else: first
those that were at rest and will start upgrading, unattended unless their
Subscription asks for manual approval.

--images lists instead the images that NEW adds, each after "+ ", and those that
nothing in it needs any more, each after "- ".

It describes and does not judge, so it exits 0 whatever differs. To fail on a
change that hurts, use validate --against.

` + catalogHelp,
		Example: `  olmgraph diff git:origin/main:catalog catalog
  olmgraph diff old-mirror mirror --images
  olmgraph diff old-catalog catalog -o markdown >> "$GITHUB_STEP_SUMMARY"`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == source.Stdin && args[1] == source.Stdin {
				return usagef("only one of OLD and NEW can be standard input")
			}
			before, err := openBaseline(cmd, args[0])
			if err == nil {
				err = requireWhole(cmd, before)
			}
			if err != nil {
				return err
			}
			after, err := readCatalog(cmd, args[1])
			if err != nil {
				return err
			}
			if images {
				return report.Images(cmd.OutOrStdout(), diff.Images(before, after), format)
			}
			change := diff.Between(before, after)
			switch format {
			case "json":
				return report.JSON(cmd.OutOrStdout(), change)
			case "markdown":
				return report.ImpactMarkdown(cmd.OutOrStdout(), change)
			}
			if err := report.ImpactText(cmd.OutOrStdout(), change, useColor(cmd.OutOrStdout())); err != nil {
				return err
			}
			say(cmd.OutOrStdout(), "%s", report.ImpactCoverage(change))
			return nil
		},
	}
	outputFlag(cmd, &format, "text", "json", "markdown")
	cmd.Flags().BoolVar(&images, "images", false, "list only the images that are added, and those that nothing needs any more")
	addCatalogFlags(cmd)
	addOfflineFlag(cmd)
	return cmd
}

// showImpact prints what changes for clusters. A nil catalog is an empty one.
func showImpact(w io.Writer, before, after *catalog.Catalog) error {
	return report.ImpactText(w, diff.Between(before, after), useColor(w))
}
