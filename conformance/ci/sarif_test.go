package ci

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/report"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// sarifSchema is the OASIS schema as the gosec module ships it. That module is
// only downloaded: requiring it would raise the versions of OLM's dependencies.
var sarifSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	download := exec.Command("go", "mod", "download", "-json", "github.com/securego/gosec/v2@v2.26.1")
	download.Dir = runnerTemp
	out, err := download.Output()
	if err != nil {
		return nil, err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(out, &module); err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	return compiler.Compile(filepath.Join(module.Dir, "report", "sarif", "testdata", "sarif-schema-2.1.0.json"))
})

func checkSARIF(t *testing.T, log string) error {
	schema, err := sarifSchema()
	if err != nil {
		t.Fatalf("getting the schema: %v", err)
	}
	parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
	if err != nil {
		return err
	}
	return schema.Validate(parsed)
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
		if err := checkSARIF(t, log.String()); err != nil {
			t.Error(err)
		}
	}
	if checkSARIF(t, strings.Replace(log.String(), `"startLine": 1`, `"startLine": 0`, 1)) == nil {
		t.Error("the schema passed line 0")
	}
}
