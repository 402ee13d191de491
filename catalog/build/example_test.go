package build_test

import (
	"context"
	"fmt"
	"log"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
)

func Example() {
	ctx := context.Background()
	sources, err := bundle.Find(ctx, "../../testdata/example/bundles")
	if err != nil {
		log.Fatal(err)
	}
	for result, err := range build.Packages(ctx, sources, build.Options{}) {
		if err != nil || result.Failed() {
			log.Fatal(result, err)
		}
		fmt.Println(result.Name, "has", len(result.Package.Bundles), "bundles")
		for _, b := range result.Bridges {
			fmt.Println(b.From.Channel, "leads to", b.To.Channel)
		}
	}
	// Output:
	// widget has 5 bundles
	// stable-1.0 leads to stable-1.1
	// stable-1.1 leads to stable-1.2
}
