package bundle_test

import (
	"context"
	"fmt"
	"log"

	"github.com/olmgraph/olmgraph/bundle"
)

func Example() {
	b, findings, err := bundle.Load(context.Background(), "../testdata/example/bundles/widget.v1.1.0")
	if err != nil || len(findings) > 0 {
		log.Fatal(findings, err)
	}
	fmt.Println(b.Name, b.Channels)
	for _, p := range b.Render(bundle.RenderOptions{Image: "example.com/widget-bundle:v1.1.0"}).Properties {
		fmt.Println(p.Type)
	}
	// Output:
	// widget.v1.1.0 [stable-1.1]
	// olm.gvk
	// olm.package
	// olm.csv.metadata
}
