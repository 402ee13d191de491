package route_test

import (
	"context"
	"fmt"
	"log"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/graph"
)

func ExampleAsk() {
	ctx := context.Background()
	c, err := catalog.Load(ctx, "../../testdata/cases/skips-not-transitive/catalog")
	if err != nil {
		log.Fatal(err)
	}
	for _, from := range []string{"1.0.0", "1.1.0"} {
		answer, err := route.Ask(ctx, route.Question{Catalog: c, Package: c.Package("widget"), Channels: []string{"stable"}, From: from})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(from, "ends on", answer.End.Version, "with the outcome", answer.Outcome)
	}
	// Output:
	// 1.0.0 ends on 1.0.0 with the outcome stuck
	// 1.1.0 ends on 1.2.0 with the outcome head
}

func ExampleMap() {
	p := graph.Package{Name: "widget", Channels: []graph.Channel{
		{Name: "old", Entries: []graph.Entry{{Name: "widget.v1.0.0"}, {Name: "widget.v1.1.0", Replaces: "widget.v1.0.0"}}},
		{Name: "new", Entries: []graph.Entry{{Name: "widget.v2.0.0", SkipRange: ">=1.1.0 <2.0.0"}}},
	}}
	for _, name := range []string{"widget.v1.0.0", "widget.v1.1.0", "widget.v2.0.0"} {
		version, _ := graph.VersionInName(name)
		p.Bundles = append(p.Bundles, graph.Bundle{Name: name, Version: version})
	}
	m := route.NewMap(graph.New(p))

	fmt.Println("left alone, it ends on", m.Fate(p.Bundles[0], "old").End.Version)
	if way, ok := m.Onward(p.Bundles[0], "old"); ok {
		fmt.Println("on", way.From.Version, "change to channel", way.First.Channel, "to get to", way.End.Version)
	}
	// Output:
	// left alone, it ends on 1.1.0
	// on 1.1.0 change to channel new to get to 2.0.0
}
