package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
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

// TestCases holds each folder of testdata/cases to the verdict in its CASE.md.
func TestCases(t *testing.T) {
	verdicts := map[string][]string{
		"backport-dead-end":         is("warning channel-switch-lost widget.v1.0.2 ~ skips of widget.v1.1.0"),
		"bundle-republished":        is("warning bundle-changed widget.v1.1.0 ~ replaces widget.v1.1.0"),
		"channel-removed":           is("error channel-removed ~ stable"),
		"crd-version-dropped":       is("warning crd-version-dropped widget.v2.0.0 ~ from widget.v1.0.0 to widget.v2.0.0"),
		"heads-replaces-typo":       is("error mistyped-edge widget.v1.2.0 ~ write widget.v1.1.0"),
		"heads-skiprange-only":      is("error multiple-heads widget.v2.2.0 ~ make widget.v2.2.0 replace widget.v2.1.0"),
		"ok-pruned-tail":            nil,
		"ok-single-entry-skiprange": is("note starting-csv-lost widget.v0.1.40-gabc1234"),
		"removed-version-strands":   is("error stranded widget.v1.1.0 ~ skips of widget.v1.1.1"),
		"replaces-cycle":            is("error cycle widget.v1.0.0 ~ widget.v1.1.0 -> widget.v1.0.0 -> widget.v1.1.0"),
		"respin-sorts-lower":        is("warning downgrade widget.v1.4.0 ~ 1.4.1"),
		"skiprange-downgrade":       is("error downgrade widget.v1.2.0 ~ <1.1.0"),
		"skiprange-v-prefix":        is("error invalid-range widget.v1.2.0 ~ >=1.0.0 <1.2.0"),
		"skips-not-transitive":      is("error stranded widget.v1.0.0 ~ skips of widget.v1.2.0"),
	}
	const root = "../../testdata/cases"
	notes, _ := filepath.Glob(root + "/*/CASE.md")
	if len(notes) != len(verdicts) {
		t.Fatalf("%d cases, but %d verdicts", len(notes), len(verdicts))
	}
	for name, want := range verdicts {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(filepath.Join(root, name, "old")); err != nil {
				expect(t, check(t, load(t, root, name, "catalog"), lint.Options{}), want...)
				return
			}
			old, now := load(t, root, name, "old"), load(t, root, name, "new")
			expect(t, slices.Concat(check(t, old, lint.Options{}), check(t, now, lint.Options{})))
			expect(t, check(t, now, lint.Options{Against: old}), want...)
		})
	}
}

func TestPublishedCatalogs(t *testing.T) {
	for version, want := range map[string]map[string]int{
		"v4.16": {"crd-incompatible": 25, "stored-version-dropped": 1, "unmet-dependency": 2},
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
