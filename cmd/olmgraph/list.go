package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/inventory"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

func init() { register(groupCheck, newList) }

func newList() *cobra.Command {
	var (
		part            selection
		format          string
		bundles, images bool
	)
	cmd := &cobra.Command{
		Use:   "list CATALOG",
		Short: "List packages, channels, heads, bundles and images",
		Long: `List prints a table of channels with their heads. For a single package, or with
--bundles, a table of bundles follows. JSON always holds both, with each
entry's edges and each bundle's images.

--images prints only the bundle images and related images, one a line, sorted
and each once. That is what a mirror must hold.

` + catalogHelp,
		Example: `  olmgraph list catalog
  olmgraph list catalog --package widget --channel stable
  olmgraph list catalog --images > images.txt
  olmgraph list catalog -o json | jq -r '.packages[].channels[].head'`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			return part.show(cmd, args[0], func(_ *catalog.Catalog, packages []*catalog.Package) error {
				if images {
					warnOfFlags(cmd, "--images lists nothing else", "bundles")
					return listImages(cmd.OutOrStdout(), inventory.Images(packages, part.channels), format)
				}
				var list struct {
					Packages []inventory.Package `json:"packages"`
				}
				for _, p := range packages {
					list.Packages = append(list.Packages, inventory.Of(p, part.channels))
				}
				if format == "text" {
					return listTables(cmd.OutOrStdout(), list.Packages, bundles || len(packages) == 1)
				}
				warnOfFlags(cmd, "JSON always lists the bundles", "bundles")
				return report.JSON(cmd.OutOrStdout(), list)
			})
		},
	}
	outputFlag(cmd, &format, "text", "json")
	part.add(cmd)
	cmd.Flags().BoolVar(&bundles, "bundles", false, "list the bundles of several packages too")
	cmd.Flags().BoolVar(&images, "images", false, "list only the bundle images and related images")
	return cmd
}

func listImages(w io.Writer, images []string, format string) error {
	if format == "json" {
		return report.JSON(w, struct {
			Images []string `json:"images"`
		}{append([]string{}, images...)})
	}
	out := bufio.NewWriter(w)
	for _, image := range images {
		say(out, "%s", image)
	}
	return out.Flush()
}

func listTables(w io.Writer, packages []inventory.Package, withBundles bool) error {
	out := bufio.NewWriter(w)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	// Every row has every cell, or tabwriter would align its neighbours apart.
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = cmp.Or(printable.Line(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row("PACKAGE", "CHANNEL", "HEAD", "ENTRIES", "NOTES")
	for _, p := range packages {
		for _, c := range p.Channels {
			row(p.Name, c.Name, c.Head, strconv.Itoa(len(c.Entries)), channelNotes(p, c))
		}
		if len(p.Channels) == 0 {
			row(p.Name, "", "", "0", "the package has no channel")
		}
	}
	if withBundles {
		row()
		row("PACKAGE", "BUNDLE", "VERSION", "CHANNELS")
		for _, p := range packages {
			for _, b := range p.Bundles {
				version, channels := b.Version, cmp.Or(strings.Join(b.Channels, ", "), "-")
				if b.Release != "" {
					version += "-" + b.Release
				}
				if b.Deprecation != nil {
					channels += " (bundle deprecated)"
				}
				row(p.Name, b.Name, version, channels)
			}
		}
	}
	return cmp.Or(table.Flush(), out.Flush())
}

func channelNotes(p inventory.Package, c inventory.Channel) string {
	var notes []string
	if c.Name == p.DefaultChannel {
		notes = append(notes, "default")
	}
	if c.Deprecation != nil {
		notes = append(notes, "deprecated")
	}
	if p.Deprecation != nil {
		notes = append(notes, "package deprecated")
	}
	if len(c.Heads) > 1 {
		notes = append(notes, c.Problem+": "+printable.List(c.Heads))
	} else if c.Problem != "" {
		notes = append(notes, c.Problem)
	}
	return strings.Join(notes, ", ")
}
