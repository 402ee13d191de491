package diff_test

import (
	"context"
	"fmt"
	"log"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/diff"
)

func ExampleBetween() {
	const dir = "../../testdata/cases/removed-version-strands/"
	before, err := catalog.Load(context.Background(), dir+"old")
	if err != nil {
		log.Fatal(err)
	}
	after, err := catalog.Load(context.Background(), dir+"new")
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range diff.Between(before, after).Packages {
		for _, c := range p.Channels {
			for _, m := range c.Moves {
				fmt.Println(c.Name, m.From, m.Kind, m.New.Outcome)
			}
		}
	}
	// Output:
	// stable [widget.v1.1.0] stops stuck
	// stable [widget.v1.0.0] rerouted head
}
