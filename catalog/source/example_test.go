package source_test

import (
	"context"
	"fmt"
	"log"

	"github.com/olmgraph/olmgraph/catalog/source"
)

// Whatever a reference names, here a folder of bundles, it can be read as a catalog.
func Example() {
	ctx := context.Background()
	in, err := new(source.Opener).Open(ctx, "../../testdata/example/bundles")
	if err != nil {
		log.Fatal(err)
	}
	c, err := in.Catalog(ctx, source.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(in.Kind, c.Packages[0].Name, len(c.Packages[0].Bundles), len(c.Problems))
	// Output: bundles widget 5 0
}
