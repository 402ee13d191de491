package main

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/show/draw"
	"github.com/olmgraph/olmgraph/internal/show/inventory"
)

func init() { register(groupCheck, newGraph) }

type graphCommand struct {
	part            selection
	format, against string
}

func newGraph() *cobra.Command {
	var g graphCommand
	cmd := &cobra.Command{
		Use:   "graph CATALOG",
		Short: "Draw the upgrades that OLM takes",
		Long: `Graph draws each channel as a lane of versions. The edges that OLM v0 takes
stand out from those that are only declared, and heads, bridges and stranded,
skipped and deprecated bundles are marked. Broken catalogs are drawn too.
Without --package, every package is drawn. With --against, the picture also marks
what the change adds and removes, and whom it strands.

The html format is a report in one file that needs no network. It lists what
validate finds, and for each version shows the hops that path gives, with the
cause and fix of any fault. A link to a version ends in #PACKAGE/BUNDLE-NAME.

` + catalogHelp,
		Example: `  olmgraph graph catalog
  olmgraph graph catalog --package widget --channel stable -o mermaid
  olmgraph graph catalog -o html > graph.html
  olmgraph graph catalog --against git:origin/main:catalog -o html > change.html`,
		Args: positional,
		RunE: g.run,
	}
	var names []string
	for _, f := range draw.Formats {
		names = append(names, f.Name)
	}
	outputFlag(cmd, &g.format, names...)
	g.part.add(cmd)
	cmd.Flags().StringVar(&g.against, "against", "", "mark the change from this published `catalog`")
	addPullFlag(cmd, "the hops in an html report")
	return cmd
}

func (g *graphCommand) run(cmd *cobra.Command, args []string) error {
	format := draw.Formats[slices.IndexFunc(draw.Formats, func(f draw.Format) bool { return f.Name == g.format })]
	if !format.Reports {
		warnOfFlags(cmd, "only -o html says whether hops will install", flagPull)
	}
	published, err := g.baseline(cmd, args[0])
	if err != nil {
		return err
	}
	return g.part.show(cmd, args[0], func(c *catalog.Catalog, packages []*catalog.Package) error {
		w := cmd.OutOrStdout()
		setting := draw.Setting{Width: terminalWidth(w), Color: useColor(w), Catalog: c.Name}
		excerpt := len(packages) < len(c.Packages)
		if excerpt {
			c, published = withPackages(c, packages), withPackages(published, packages)
		}
		if format.Reports {
			p, err := loadProject(cmd)
			if err != nil {
				return err
			}
			check := p.Options.Lint
			check.Against, check.Excerpt = published, excerpt
			if setting.Report, err = lint.Run(cmd.Context(), c, check); err != nil {
				return err
			}
		}
		err := format.Write(w, g.pictures(c, published), setting)
		if errors.Is(err, draw.ErrTooLarge) {
			say(cmd.ErrOrStderr(), "warning: %v; narrow it with --package or --channel, or use -o svg", err)
			return nil
		}
		return err
	})
}

// baseline returns the catalog of --against, or nil.
func (g *graphCommand) baseline(cmd *cobra.Command, ref string) (*catalog.Catalog, error) {
	switch {
	case !cmd.Flags().Changed("against"):
		return nil, nil
	case g.against == "":
		return nil, usagef("--against is empty; give the published catalog, or leave the flag out")
	case g.against == source.Stdin && ref == source.Stdin:
		return nil, usagef("only one of the two catalogs can be standard input")
	}
	published, err := openBaseline(cmd, g.against)
	if err != nil {
		return nil, err
	}
	return published, requireWhole(cmd, published)
}

func (g *graphCommand) pictures(c, published *catalog.Catalog) []*draw.Picture {
	changes := map[string]*diff.Package{}
	if published != nil {
		for _, change := range diff.Between(published, c).Packages {
			changes[change.Name] = &change
		}
	}
	pictures := make([]*draw.Picture, len(c.Packages))
	for i, p := range c.Packages {
		pictures[i] = draw.New(p.Graph(), draw.Options{
			Channels: g.part.channels, Deprecations: inventory.DeprecationsOf(p), Source: p, Change: changes[p.Name],
		})
	}
	return pictures
}

// withPackages returns the part of a catalog, which may be nil, that is about
// packages of these names or about none.
func withPackages(c *catalog.Catalog, packages []*catalog.Package) *catalog.Catalog {
	if c == nil {
		return nil
	}
	wanted := map[string]bool{}
	for _, p := range packages {
		wanted[p.Name] = true
	}
	part := *c
	part.Packages = slices.DeleteFunc(slices.Clone(c.Packages), func(p *catalog.Package) bool { return !wanted[p.Name] })
	part.Remarks = slices.DeleteFunc(slices.Clone(c.Remarks), func(f finding.Finding) bool { return f.Package != "" && !wanted[f.Package] })
	return &part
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
