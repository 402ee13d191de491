package imageset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Write returns an ImageSetConfiguration for the second oc-mirror that takes a part of
// the catalog in an image. Each channel gets the narrowest range that holds its
// entries, so oc-mirror may take others that lie between them.
func Write(image string, whole, part *catalog.Catalog) []byte {
	var out strings.Builder
	line := func(depth int, key, value string) {
		fmt.Fprintf(&out, "%s%s: %s\n", strings.Repeat("  ", depth), key, yamldoc.Quoted(value))
	}
	fmt.Fprintf(&out, "apiVersion: %s\nkind: %s\nmirror:\n  operators:\n", v2, kind)
	line(2, "- catalog", image)
	out.WriteString("      packages:\n")
	for _, p := range part.Packages {
		line(4, "- name", p.Name)
		if p.DefaultChannel != whole.Package(p.Name).DefaultChannel {
			line(5, "defaultChannel", p.DefaultChannel)
		}
		out.WriteString("          channels:\n")
		g := p.Graph()
		for _, c := range g.Chains() {
			lowest, highest := bounds(g, c)
			line(6, "- name", c.Name)
			line(7, "minVersion", lowest)
			line(7, "maxVersion", highest)
		}
	}
	return []byte(out.String())
}

// bounds returns the ends of a range that holds a channel's entries. It holds
// prereleases only if its ends are some.
func bounds(g *graph.Graph, c *graph.Chain) (lowest, highest string) {
	var versions []graph.Version
	for _, e := range c.Entries() {
		b, _ := g.Bundle(e.Name)
		b.Version.Semver.Build = nil
		versions = append(versions, b.Version)
	}
	low, high := slices.MinFunc(versions, graph.Version.Compare), slices.MaxFunc(versions, graph.Version.Compare)
	lowest, highest = low.Semver.String(), high.Semver.String()
	if !low.Prerelease() && slices.ContainsFunc(versions, graph.Version.Prerelease) {
		lowest += "-0"
	}
	return lowest, highest
}
