package finding_test

import (
	"fmt"

	"github.com/olmgraph/olmgraph/finding"
)

func Example() {
	findings := []finding.Finding{
		{Rule: "stranded", Severity: finding.Error, Position: finding.Position{File: "catalog.yaml", Line: 12, Column: 11}},
		{Rule: "downgrade", Severity: finding.Warning, Position: finding.Position{File: "catalog.yaml", Line: 9}},
	}
	finding.Sort(findings)
	for _, f := range findings {
		fmt.Println(f.Location(), f.Rule)
	}
	fmt.Println(finding.Count(findings, finding.Error), "error")
	// Output:
	// catalog.yaml:9 downgrade
	// catalog.yaml:12:11 stranded
	// 1 error
}
