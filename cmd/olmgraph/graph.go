package main

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/show/draw"
	"github.com/olmgraph/olmgraph/internal/show/inventory"
)

func init() { register(groupCheck, newGraph) }

func newGraph() *cobra.Command {
	var (
		part   selection
		format string
	)
	cmd := &cobra.Command{
		Use:   "graph CATALOG",
		Short: "Draw the upgrades that OLM takes",
		Long: `Graph draws each channel as a lane of versions. The edges that OLM v0 takes
stand out from those that are only declared, and heads, bridges and stranded,
skipped and deprecated bundles are marked. Broken catalogs are drawn too.

The html format is a page that needs no network, in which a click on a version
lights up its path. Without --package, every package is drawn.

` + catalogHelp,
		Example: `  olmgraph graph catalog
  olmgraph graph catalog --package widget --channel stable -o mermaid
  olmgraph graph catalog -o html > graph.html`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			return part.show(cmd, args[0], func(packages []*catalog.Package) error {
				pictures := make([]*draw.Picture, len(packages))
				for i, p := range packages {
					pictures[i] = draw.New(p.Graph(), draw.Options{Channels: part.channels, Deprecations: inventory.DeprecationsOf(p)})
				}
				w := cmd.OutOrStdout()
				i := slices.IndexFunc(draw.Formats, func(f draw.Format) bool { return f.Name == format })
				err := draw.Formats[i].Write(w, pictures, draw.Terminal{Width: terminalWidth(w), Color: useColor(w)})
				if errors.Is(err, draw.ErrTooLarge) {
					say(cmd.ErrOrStderr(), "warning: %v; narrow it with --package or --channel, or use -o svg", err)
					return nil
				}
				return err
			})
		},
	}
	var names []string
	for _, f := range draw.Formats {
		names = append(names, f.Name)
	}
	outputFlag(cmd, &format, names...)
	part.add(cmd)
	return cmd
}

// terminalWidth returns the columns of w, or a width that suits a log.
func terminalWidth(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 100
}
