package graph_test

import (
	"fmt"
	"log"

	"github.com/olmgraph/olmgraph/graph"
)

func Example() {
	p := graph.Package{Name: "widget"}
	var releases []graph.Release
	for _, text := range []string{"1.0.0", "1.1.0", "1.1.1"} {
		version, err := graph.ParseVersion(text, "")
		if err != nil {
			log.Fatal(err)
		}
		b := graph.Bundle{Name: "widget.v" + text, Version: version}
		p.Bundles = append(p.Bundles, b)
		releases = append(releases, graph.Release{Bundle: b, Channels: []string{"stable"}})
	}
	linked, err := graph.Link(releases, graph.LinkOptions{Mode: graph.SemverSkipPatch})
	if err != nil {
		log.Fatal(err)
	}
	p.Channels = linked.Channels

	path := graph.New(p).Chain("stable").Walk(p.Bundles[0])
	for _, hop := range path.Hops {
		fmt.Println(hop.To.Name, "by", hop.Via)
	}
	fmt.Println(path.Outcome)
	// Output:
	// widget.v1.1.1 by replaces
	// head
}
