package ci

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/rules"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

// checkSARIF validates a log against the OASIS schema, which go-sarif holds. That
// checks what it has decoded, so a key that it would drop is an error too.
func checkSARIF(log string) error {
	dec := json.NewDecoder(strings.NewReader(log))
	dec.DisallowUnknownFields()
	if err := dec.Decode(new(sarif.Report)); err != nil {
		return err
	}
	decoded, err := sarif.FromString(log)
	if err != nil {
		return err
	}
	// go-sarif writes these optional keys even if absent, without their defaults.
	for _, run := range decoded.Runs {
		run.Language, run.NewlineSequences = cmp.Or(run.Language, "en-US"), append(run.NewlineSequences, "\n")
		run.Tool.Driver.Language = cmp.Or(run.Tool.Driver.Language, "en-US")
	}
	return decoded.Validate()
}

func TestSARIFMeetsItsSchema(t *testing.T) {
	places := []finding.Position{
		{}, {File: "doc.go"}, {File: "doc.go", Line: 1}, {File: t.TempDir(), Line: 1, Column: 2, Width: 3}, {File: `a b\é#[%.yaml`},
		{File: "<stdin>", Line: 1, Column: 1}, {File: "git:main@{1}:c.yaml"}, {File: "docker://example.com/c:v1/c.yaml"},
	}
	var findings []finding.Finding
	for i, rule := range append(rules.All(), &rules.Rule{ID: "unknown", Severity: finding.Note}) {
		findings = append(findings, finding.Finding{Rule: rule.ID, Severity: rule.Severity, Message: "m", Position: places[i%len(places)], Preexisting: i%3 == 0})
	}
	format := report.Formats[slices.IndexFunc(report.Formats, func(f report.Format) bool { return f.Name == "sarif" })]
	var log strings.Builder
	for _, findings := range [][]finding.Finding{nil, findings} {
		log.Reset()
		if err := format.Write(&log, report.Report{Findings: findings, Version: "devel"}); err != nil {
			t.Fatal(err)
		}
		if err := checkSARIF(log.String()); err != nil {
			t.Error(err)
		}
	}
	if checkSARIF(strings.Replace(log.String(), `"startLine": 1`, `"startLine": 0`, 1)) == nil {
		t.Error("the schema passed line 0")
	}
}
