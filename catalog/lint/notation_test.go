package lint_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/rules"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// row is a catalog of package w in the notation of notation.Expand, with the
// findings that it must give and no others. Each is "SEVERITY RULE BUNDLE",
// then optionally " ~ " and a part of its text.
type row struct {
	name, published, text string
	want                  []string
}

func parse(t testing.TB, text string) *catalog.Catalog {
	t.Helper()
	files, err := notation.Files(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return parseFiles(t, files...)
}

func parseFiles(t testing.TB, files ...catalog.File) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Parse(t.Context(), "catalog", files...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func check(t testing.TB, c *catalog.Catalog, o lint.Options) []finding.Finding {
	t.Helper()
	findings, err := lint.Check(t.Context(), c, o)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if page := rules.Must(f.Rule); f.Adjusted == (finding.Adjustment{}) && !page.Allows(f.Severity) {
			t.Errorf("the page of %s does not say when it is a %s", f.Rule, f.Severity)
		}
		if f.Severity == finding.Error && f.Fix == "" {
			t.Errorf("this error has no fix: %s", f.Message)
		}
	}
	expectSameRefusals(t, c, findings)
	// The examples leave out CSV metadata. A script tests that rule.
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Rule == "head-without-metadata" })
}

// expectSameRefusals holds Refusals to the findings of a whole run, so that no rule
// which refuses can be left out of it.
func expectSameRefusals(t testing.TB, c *catalog.Catalog, findings []finding.Finding) {
	t.Helper()
	if len(c.Packages) != 1 || len(c.Problems)+len(c.Others) > 0 {
		return
	}
	got, err := lint.Refusals(t.Context(), c, c.Packages[0])
	want := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !f.Refused })
	if err != nil || !slices.EqualFunc(got, want, func(a, b finding.Finding) bool { return brief(a) == brief(b) }) {
		t.Errorf("Refusals gives %d findings and %v, but %d of a whole run refuse", len(got), err, len(want))
	}
}

func brief(f finding.Finding) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Severity, f.Rule, strings.TrimPrefix(f.Bundle, "w.v")))
}

func runRows(t *testing.T, o lint.Options, rows []row) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			if o.Against = nil; r.published != "" {
				o.Against = parse(t, r.published)
			}
			expect(t, check(t, parse(t, r.text), o), r.want...)
		})
	}
}

func expect(t *testing.T, findings []finding.Finding, wanted ...string) {
	t.Helper()
	var got, want []string
	var all strings.Builder
	text := func(f finding.Finding) string { return f.Source + "\n" + f.Message + "\n" + f.Detail + "\n" + f.Fix }
	for _, f := range findings {
		got = append(got, brief(f))
		fmt.Fprintln(&all, text(f))
	}
	for _, w := range wanted {
		head, part, _ := strings.Cut(w, " ~ ")
		want = append(want, head)
		if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return brief(f) == head && strings.Contains(text(f), part) }) {
			t.Errorf("there is no %s", w)
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" || t.Failed() {
		t.Errorf("want (-), got (+):\n%s\n%s", diff, &all)
	}
}

func is(findings ...string) []string { return findings }

// bundle returns the blob of w at a version, with further properties, each as
// "TYPE: VALUE".
func bundle(version string, properties ...string) string {
	blob := "\n" + notation.Blob("w", "w.v"+version, version)
	for _, p := range properties {
		typ, value, _ := strings.Cut(p, ": ")
		blob += fmt.Sprintf("  - {type: %s, value: %s}\n", typ, value)
	}
	return blob
}
