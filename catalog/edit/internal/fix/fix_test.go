package fix_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit/internal/fix"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "150")
	os.Exit(m.Run())
}

// faultyChannel draws a chain with some of its edges spoilt.
func faultyChannel(t *rapid.T) string {
	entries := []string{"1.0.0"}
	for i := range rapid.IntRange(1, 5).Draw(t, "entries") {
		link := rapid.SampledFrom([]string{
			"replaces: @LAST", "replaces: @LAST", "replaces: @LAST", "skips: [@LAST]", "skips: [@LAST]", "skips: [@LAST,'']",
			"replaces: vLAST", "replace: @LAST", "skips: [LAST]", "skipRange: '<THIS'", "replaces: @LAST; replaces: @LAST",
		}).Draw(t, "link")
		if !strings.Contains(link, "skipRange") {
			link += rapid.SampledFrom([]string{
				"", "", "", "; skipRange: '>=v1.0.0 <vTHIS'", "; skipRange: '<2.0.0'", "; skipRange: 1.0.0 - LAST", "; skipRange: 1.x.x", "; skip_range: '<THIS'",
			}).Draw(t, "range")
		}
		entries = append(entries, strings.NewReplacer("THIS", fmt.Sprintf("1.%d.0", i+1), "LAST", fmt.Sprintf("1.%d.0", i)).Replace("THIS; "+link))
	}
	return strings.Join(entries, ", ")
}

func TestFixesMendAndAddNoError(t *testing.T) {
	ctx, fixed, skipped := t.Context(), map[string]int{}, 0
	rapid.Check(t, func(t *rapid.T) {
		files, _ := notation.Files(ctx, "a: "+faultyChannel(t)+"\nb: "+faultyChannel(t))
		check := func(files []catalog.File) (*catalog.Catalog, map[finding.Key]int, []finding.Finding) {
			c, _ := catalog.Parse(ctx, "catalog", files...)
			findings, _ := lint.Check(ctx, c, lint.Options{})
			keys := map[finding.Key]int{}
			for _, f := range findings {
				keys[f.Key()]++
			}
			return c, keys, findings
		}
		c, before, findings := check(files)
		for _, f := range slices.DeleteFunc(findings, func(f finding.Finding) bool { return !fix.Offered(f) }) {
			edited, err := fix.Apply(files, []finding.Finding{f})
			if err != nil {
				t.Fatalf("%s: %v", f.Message, err)
			}
			if _, after, _ := check(edited); after[f.Key()] >= before[f.Key()] {
				t.Fatalf("its edit leaves: %s\n%s", f.Message, edited[0].Data)
			}
		}

		result, err := fix.Catalog(ctx, c, lint.Options{})
		if err != nil {
			t.Fatal(err)
		}
		entries := strings.Count(string(files[0].Data), "- name")
		for _, change := range result.Changes {
			files[slices.IndexFunc(files, func(f catalog.File) bool { return f.Name == change.Path })].Data = change.New
		}
		c, after, findings := check(files)
		for _, f := range findings {
			if f.Severity == finding.Error && after[f.Key()] > before[f.Key()] {
				t.Fatalf("a new error: %s\n%s", f.Message, files[0].Data)
			}
		}
		for _, f := range result.Fixed {
			if fixed[f.Rule]++; after[f.Key()] > 0 && after[f.Key()] >= before[f.Key()] {
				t.Fatalf("said to be fixed: %s\n%s", f.Message, files[0].Data)
			}
		}
		if n := strings.Count(string(files[0].Data), "- name"); n != entries {
			t.Fatalf("%d entries are left of %d", n, entries)
		}
		if again, _ := fix.Catalog(ctx, c, lint.Options{}); len(again.Changes) > 0 {
			t.Fatalf("a second run changes more:\n%s", again.Changes[0].Diff())
		}
		skipped += len(result.Skipped)
	})
	t.Logf("fixed %v, and left out %d", fixed, skipped)
	for _, rule := range []string{"mistyped-edge", "unknown-key", "duplicate-key", "empty-skip", "multiple-heads", "stranded", "downgrade", "invalid-range", "misleading-range", "range-covers-later"} {
		if fixed[rule] == 0 {
			t.Errorf("no %s was fixed", rule)
		}
	}
}

func TestLayoutIsKept(t *testing.T) {
	const head = "schema: olm.channel\npackage: w\nname: s\nentries:\n"
	for name, c := range map[string]struct{ text, old, new string }{
		"comment and CRLF": {strings.ReplaceAll(head+"- name: w.v1.0.0 # first\n\n- name: w.v1.1.0\n  replaces: 'v1.0.0' # why\n", "\n", "\r\n"), "'v1.0.0'", "'w.v1.0.0'"},
		"one line of JSON": {`{"schema":"olm.channel","package":"w","name":"s","entries":[{"name":"w.v1.0.0","skipRange":"<v1.0.0"}]}`, "<v1", "<1"},
		"number":           {strings.Replace(head, "name: s", "name: 4.10", 1) + "- name: w.v1.0.0\n", "4.10", `"4.10"`},
		"key in any case":  {head + "- {name: w.v1.0.0}\n- {name: w.v1.1.0, skips: [w.v1.0.0]}\n- {name: w.v1.2.0, Skips: [w.v1.1.0]}\n", "[w.v1.1.0]", "[w.v1.1.0, w.v1.0.0]"},
	} {
		given := catalog.File{Name: "a", Data: []byte(c.text)}
		rest, _ := notation.Rest(t.Context(), given)
		loaded, _ := catalog.Parse(t.Context(), "catalog", given, catalog.File{Name: "b", Data: rest})
		result, err := fix.Catalog(t.Context(), loaded, lint.Options{})
		if err != nil || len(result.Changes) != 1 {
			t.Errorf("%s: %+v, %v", name, result, err)
		} else if diff := cmp.Diff(strings.Replace(c.text, c.old, c.new, 1), string(result.Changes[0].New)); diff != "" {
			t.Errorf("%s: want (-), got (+):\n%s", name, diff)
		}
	}
}
