package lint_test

import (
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// BenchmarkInlineObjects times the rules on a catalog that holds its CRDs.
func BenchmarkInlineObjects(b *testing.B) {
	c, err := catalog.Load(b.Context(), corpus.Path(b, "community/catalogs/v4.16"))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		check(b, c, lint.Options{})
	}
}
