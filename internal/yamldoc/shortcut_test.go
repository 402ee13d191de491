package yamldoc

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// difference describes the first way in which two trees differ.
func difference(got, want *yaml.Node) string {
	describe := func(n *yaml.Node) string {
		return fmt.Sprintf("%d:%d kind %d style %d %q with %d children", n.Line, n.Column, n.Kind, n.Style, n.Value, len(n.Content))
	}
	if got.Line != want.Line || got.Column != want.Column || got.Kind != want.Kind || got.Style != want.Style ||
		got.Value != want.Value || len(got.Content) != len(want.Content) || got.Anchor != want.Anchor ||
		got.Alias != nil && (got.Alias.Line != want.Alias.Line || got.Alias.Column != want.Alias.Column) {
		return "got " + describe(got) + ", want " + describe(want)
	}
	for i := range got.Content {
		if d := difference(got.Content[i], want.Content[i]); d != "" {
			return d
		}
	}
	return ""
}

// takesShortcut reports whether the shortcut reads text, and fails unless it
// then reads it as the library does.
func takesShortcut(t *testing.T, text string) bool {
	t.Helper()
	got, ok := parseShortcut(text, nil)
	if !ok {
		return false
	}
	want, err := parseWithLibrary(text)
	if err != nil || want == nil {
		t.Fatalf("%.300q: the shortcut reads what the library does not: %v", text, err)
	}
	if d := difference(got, want); d != "" {
		t.Fatalf("%.300q: %s", text, d)
	}
	return true
}

var shortcutSeeds = []string{
	"--- # c\na: 1\nb:\n- x\n-\n- - y\n- k: v\n  é: ü # c\nc:\n\n  # c\n  d: {}\n  'e': []\n\"f\":",
	"a: &x\n- b: &y # c\n    c: :80\nd: *x\ne:\n- *y\n",
	"a: one\n  two\n\n  - three\nb:\n  four #c\nc: -1\nd: a:b#c",
	"a: 'it''s\n\n   here '\nb: \"x\\n\\\n  \\ y\\u00e9\\x41 \\\"\n z\" # c\n",
	"a: |\n\n  one\n    two\n  \tthree\n   \n\n# c\nb: >-\n one\n two\n\n  three\n four\nc: |\nd:\n- |-\n  x",
}

func TestShortcutReadsCommonYAML(t *testing.T) {
	for _, text := range shortcutSeeds {
		if !takesShortcut(t, text) {
			t.Errorf("%q is left to the library", text)
		}
	}
}

func TestShortcutAgreesOnRandomText(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n", "\n ", "\n  ", "\n  ", "\n    ", " ", " ", "a", "a: ", "a: ", "b:", "- ", "- ", "-", ":", "#", " # c", "é", "\t",
		"'", "''", `"`, `\`, `\n`, `\x41`, "|", "|-", ">", "{}", "[]", "---", "...", "?", "&x", "&x\n", "*x", "%", ",", "'q'", `"q"`,
	}
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 150_000 {
		var text strings.Builder
		text.WriteString([]string{"a: ", "- ", "a:\n  b: ", "a: |\n", "- k: >\n   ", ""}[random.IntN(6)])
		for range random.IntN(10) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		if takesShortcut(t, text.String()) {
			taken++
		}
	}
	if taken < 10_000 {
		t.Errorf("only %d texts took the shortcut", taken)
	}
}

func TestShortcutAgreesOnCorpus(t *testing.T) {
	total, taken := 0, 0
	seen := map[string]bool{}
	err := filepath.WalkDir(corpus.Path(t), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || filepath.Ext(path) != ".yaml" {
			return err
		}
		data, err := os.ReadFile(path)
		for _, doc := range New(path, data).Docs {
			if text := doc.Text(); !seen[text] {
				if seen[text], total = true, total+len(text); takesShortcut(t, text) {
					taken += len(text)
				}
			}
		}
		return err
	})
	if t.Logf("%d of %d bytes", taken, total); err != nil || taken < total*8/10 {
		t.Errorf("too little of the corpus took the shortcut (error: %v)", err)
	}
}

func FuzzShortcut(f *testing.F) {
	for _, text := range shortcutSeeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { takesShortcut(t, text) })
}
