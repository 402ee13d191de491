package edit_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/edit"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "catalog")
	if err != nil {
		log.Fatal(err)
	}
	sources, err := bundle.Find(ctx, "../../testdata/example/bundles")
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range []edit.Edit{edit.Add{Sources: sources}, edit.Remove{Bundle: "1.1.0"}} {
		result, err := edit.Apply(ctx, dir, e, edit.Options{})
		if err != nil || result.Refused() {
			log.Fatal(result, err)
		}
		for _, entry := range result.After.Package("widget").Channel("stable-1.1").Entries {
			fmt.Printf("%s skips %v and %q\n", entry.Name, entry.Skips, entry.SkipRange)
		}
	}
	_ = os.RemoveAll(dir)
	// Output:
	// widget.v1.1.0 skips [] and ">=1.0.0 <1.1.0"
	// widget.v1.1.1 skips [] and ""
	// widget.v1.1.1 skips [widget.v1.1.0] and ">=1.0.0 <1.1.0"
}
