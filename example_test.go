package olmgraph_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/source"
)

func Example() {
	ctx := context.Background()
	if err := check(ctx, "testdata/cases/skips-not-transitive/catalog"); err != nil {
		log.Fatal(err)
	}
	// Output: stranded clusters on widget.v1.0.0 never upgrade in channel stable
}

func check(ctx context.Context, ref string) error {
	in, err := new(source.Opener).Open(ctx, ref) // a catalog, a template or bundles
	if err != nil {
		return err
	}
	c, err := in.Catalog(ctx, source.Options{})
	if err != nil {
		return err
	}
	findings, err := lint.Check(ctx, c, lint.Options{})
	for _, f := range findings {
		fmt.Println(f.Rule, f.Message)
	}
	return err
}

func TestReadmeShowsTheExample(t *testing.T) {
	readme, readmeErr := os.ReadFile("README.md")
	own, ownErr := os.ReadFile("example_test.go")
	if readmeErr != nil || ownErr != nil {
		t.Fatal(readmeErr, ownErr)
	}
	_, shown, _ := strings.Cut(string(readme), "\nfunc check(")
	shown, _, _ = strings.Cut(shown, "```")
	if shown == "" || !strings.Contains(string(own), shown) {
		t.Errorf("the README's Go code is not the example that is run:\n%s", shown)
	}
}
