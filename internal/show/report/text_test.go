package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/finding"
)

func TestText(t *testing.T) {
	long := strings.Repeat("a", 500) + "HERE" + strings.Repeat("z", 500)
	var out strings.Builder
	err := Text(&out, Report{Findings: []finding.Finding{
		{
			Rule: "stranded", Severity: finding.Error, Message: "é\x1b[2J is stuck", Multiline: true, Detail: "One.\nTwo.", Fix: "mend it",
			Position: finding.Position{File: "c.yaml", Line: 9, Column: 6, Width: 3, Source: "- é: abc # x"},
		},
		{Rule: "r", Severity: finding.Note, Message: "long", Position: finding.Position{File: "c.json", Line: 1, Column: 501, Width: 4, Source: long}},
		{Rule: "r", Severity: finding.Warning, Message: "nowhere"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	want := `c.yaml:9:6: error: é\x1b[2J is stuck [stranded]
   9 | - é: abc # x
     |      ^^^
  One.
  Two.
  fix: mend it
c.json:1:501: note: long [r]
   1 | ...` + long[470:564] + `...
     | ` + strings.Repeat(" ", 33) + `^^^^
warning: nowhere [r]
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
