package yamldoc

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// difference describes the first way in which two trees differ.
func difference(got, want *element) string {
	describe := func(y *element) string {
		return fmt.Sprintf("at %d, %s in style %d, %q with anchor %q, %d children and a target at %d",
			y.offset, y.kind, y.style, y.text(), y.anchor(), len(y.children), target(y).offset)
	}
	if got.offset != want.offset || got.kind != want.kind || got.style != want.style || got.text() != want.text() ||
		len(got.children) != len(want.children) || got.anchor() != want.anchor() || target(got).offset != target(want).offset {
		return "got " + describe(got) + "; want " + describe(want)
	}
	for i := range got.children {
		if d := difference(got.children[i], want.children[i]); d != "" {
			return d
		}
	}
	return ""
}

// takesShortcut reports whether the shortcut reads text, and fails unless it
// then reads it as the library does.
func takesShortcut(t *testing.T, text string) bool {
	t.Helper()
	got, ok := parseShortcut(text, new(arena))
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
	"a: [b, 'c', {d: [1, 2], \"e\":f}, http://g/h]\nb: {\n  x: y, # c\n}\nc: &z [ ]\nd: &w text\n",
	"a: |2\n   one\n  two\nb: |+\n  x\n\n\nc: >1-\n  y\nd#e: 'f\tg'\n",
	"---\r\na: |\r\n  one\r\n  two\r\nb:\r\nc: \"x\r\n  y\\e\"\n",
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
		"[", "]", "{", "}", ", ", "+", "1", "|2", "\r\n", "\r", "&x ",
	}
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 150_000 {
		var text strings.Builder
		text.WriteString([]string{"a: ", "- ", "a:\n  b: ", "a: |\n", "- k: >\n   ", "a: [", "- {a: ", "a: \"", ""}[random.IntN(9)])
		for range random.IntN(10) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		if takesShortcut(t, text.String()) {
			taken++
		}
	}
	if taken < 5_000 {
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
