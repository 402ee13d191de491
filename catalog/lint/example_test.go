package lint_test

import (
	"context"
	"fmt"
	"log"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
)

func Example() {
	ctx := context.Background()
	c, err := catalog.Load(ctx, "../../testdata/cases/skips-not-transitive/catalog")
	if err != nil {
		log.Fatal(err)
	}
	findings, err := lint.Check(ctx, c, lint.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		if f.Rule == "stranded" {
			fmt.Printf("line %d: %s\n%s\n", f.Line, f.Message, f.Fix)
		}
	}
	// Output:
	// line 10: clusters on widget.v1.0.0 never upgrade in channel stable
	// add widget.v1.0.0 to the skips of widget.v1.2.0
}
