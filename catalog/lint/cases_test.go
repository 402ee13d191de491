package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

func load(t *testing.T, path ...string) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Load(t.Context(), filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var (
	verdictLine = regexp.MustCompile(`(?m)^Verdict: (error|warning|must be accepted)\b`)
	findingLine = regexp.MustCompile("(?m)^Finding: `(.*)`$")
)

// TestCases holds each folder of testdata/cases to its CASE.md. The verdict
// there gives the gravest severity, and the "Finding:" lines give every finding
// in the notation of expect. A case is one catalog, or an old and a new one
// that are each sound alone.
func TestCases(t *testing.T) {
	const root = "../../testdata/cases"
	cases, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			dir := filepath.Join(root, c.Name())
			note, err := os.ReadFile(filepath.Join(dir, "CASE.md"))
			if err != nil {
				t.Fatal(err)
			}
			verdict := verdictLine.FindStringSubmatch(string(note))
			if verdict == nil {
				t.Fatalf("CASE.md has no line that matches %s", verdictLine)
			}
			findings := checkCase(t, dir)
			if got := verdictOn(findings); got != verdict[1] {
				t.Errorf("the verdict is %q, and CASE.md says %q", got, verdict[1])
			}
			var want []string
			for _, line := range findingLine.FindAllStringSubmatch(string(note), -1) {
				want = append(want, line[1])
			}
			expect(t, findings, want...)
		})
	}
}

func checkCase(t *testing.T, dir string) []finding.Finding {
	t.Helper()
	if _, err := os.Stat(filepath.Join(dir, "old")); err != nil {
		return check(t, load(t, dir, "catalog"), lint.Options{})
	}
	old, now := load(t, dir, "old"), load(t, dir, "new")
	expect(t, slices.Concat(check(t, old, lint.Options{}), check(t, now, lint.Options{})))
	return check(t, now, lint.Options{Against: old})
}

func verdictOn(findings []finding.Finding) string {
	switch {
	case finding.Count(findings, finding.Error) > 0:
		return "error"
	case finding.Count(findings, finding.Warning) > 0:
		return "warning"
	}
	return "must be accepted"
}

func TestPublishedCatalogs(t *testing.T) {
	for version, want := range map[string]map[string]int{
		"v4.16": {"crd-incompatible": 24, "stored-version-dropped": 1, "unmet-dependency": 2},
		"v4.20": {"stranded": 7, "downgrade": 3, "crd-version-dropped": 2, "unmet-dependency": 4},
	} {
		c, got := load(t, corpus.Path(t, "community/catalogs/"+version)), map[string]int{}
		for _, f := range check(t, c, lint.Options{Against: c}) {
			if got[f.Rule]++; !f.Preexisting || f.Severity != finding.Note {
				t.Errorf("%s does not pass against itself: %s", version, f.Message)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: want (-), got (+):\n%s", version, diff)
		}
	}
}

// TestLongChannels checks a long channel against what is published, also where
// every entry has a finding.
func TestLongChannels(t *testing.T) {
	const n = 8000
	chain := func(from int, keys string) *catalog.Catalog {
		var entries []string
		for i := from; i < n; i++ {
			entries = append(entries, strings.NewReplacer("THIS", fmt.Sprint(i+1), "LAST", fmt.Sprint(i)).Replace("1.THIS.0; "+keys))
		}
		return parse(t, "s: "+strings.Join(entries, ", "))
	}
	sound := chain(0, "replaces: @1.LAST.0; skipRange: '>=1.LAST.0 <1.THIS.0'")
	for name, c := range map[string]struct {
		now  *catalog.Catalog
		want int
	}{
		"stranded":           {chain(n-1, "replaces: @1.LAST.0"), n - 2},
		"mistyped-edge":      {chain(0, "replaces: v1.LAST.0"), n},
		"range-covers-later": {chain(0, "replaces: @1.LAST.0; skipRange: '>=2.THIS.0'"), n},
	} {
		found := slices.DeleteFunc(check(t, c.now, lint.Options{Against: sound}), func(f finding.Finding) bool { return f.Rule != name })
		if len(found) != c.want {
			t.Errorf("%d findings of %s, want %d", len(found), name, c.want)
		}
	}
}
