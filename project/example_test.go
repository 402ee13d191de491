package project_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/project"
)

// A project builds its catalog, and then checks it. Load would read the same
// settings from an olmgraph.yaml.
func Example() {
	ctx := context.Background()
	output, err := os.MkdirTemp("", "catalog")
	if err != nil {
		log.Fatal(err)
	}
	p := &project.Project{Sources: []string{"../testdata/example/bundles"}, Output: output}

	var opener source.Opener
	jobs, err := p.Jobs(ctx, &opener)
	if err != nil {
		log.Fatal(err)
	}
	for outcome, err := range p.Build(ctx, project.BuildOptions{}, jobs...) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(outcome.Name, "refused:", outcome.Refused, "files:", len(outcome.Files))
	}

	built, err := opener.Open(ctx, p.Output)
	if err != nil {
		log.Fatal(err)
	}
	result, err := p.Validate(ctx, project.ValidateOptions{}, built)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("bundles:", result.Checked.Bundles, "findings:", len(result.Findings))
	_ = os.RemoveAll(output)
	// Output:
	// widget refused: false files: 1
	// bundles: 5 findings: 0
}
