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

// OLM v0 follows the chain, where OLM v1 takes the highest version.
func ExampleResolver() {
	p := graph.Package{Name: "widget", Channels: []graph.Channel{{Name: "stable", Entries: []graph.Entry{
		{Name: "widget.v2.0.0"}, {Name: "widget.v1.9.1", Replaces: "widget.v2.0.0"},
	}}}}
	for _, e := range p.Channels[0].Entries {
		version, _ := graph.VersionInName(e.Name)
		p.Bundles = append(p.Bundles, graph.Bundle{Name: e.Name, Version: version})
	}
	g := graph.New(p)

	resolver := graph.NewResolver(graph.Source{Packages: []*graph.Graph{g}})
	forecast := resolver.Forecast(graph.Namespace{Subscriptions: []graph.Subscription{{Package: "widget", Channel: "stable"}}})
	fmt.Println("v0 installs", forecast.Fates[0].End.Name)

	extension, err := g.Extension(graph.ExtensionSpec{Channels: []string{"stable"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("v1 installs", extension.Install().End.Name)
	// Output:
	// v0 installs widget.v1.9.1
	// v1 installs widget.v2.0.0
}
