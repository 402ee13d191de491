package yamldoc

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// emitsAsLibrary fails the test if emit writes n, but not as the library does.
func emitsAsLibrary(t *testing.T, n Node) (taken bool) {
	t.Helper()
	got, taken := emit(n)
	if !taken {
		return false
	}
	if want, err := yamlv2.Marshal(n.plain()); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%.2000s is written as\n%.2000s\nand by the library (error: %v) as\n%.2000s", n.JSON(), got, err, want)
	}
	return true
}

// inEveryPlace returns a document with the text at several columns and depths, and the two keys.
func inEveryPlace(t *testing.T, text, key, otherKey string) Node {
	n, err := From(map[string]any{
		key: text, otherKey: []any{text, []any{text, 1, nil}, map[string]any{strings.Repeat("k", 78): text, "e": []any{}}, true, struct{}{}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return n
}

var emitPieces = []string{
	" ", " ", "  ", "\n", "word", strings.Repeat("x", 37), strings.Repeat("é", 20), ":", "#", "'", `"`, `\`, "-", "?", "\t", "\r", "\x7f",
	"\u0085", "\u00a0", "\u2028", "\ufeff", "\uffff", "😀", "1", ".", "0x", "2001-01-01", "No", "null", "~", "<<", "---", "*", "/", "_", "B", "=",
}

func TestEmitAgreesOnRandomStrings(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	text := func(most int) string {
		var b strings.Builder
		for range random.IntN(most + 1) {
			b.WriteString(emitPieces[random.IntN(len(emitPieces))])
		}
		return b.String()
	}
	for i := range 20_000 {
		key, otherKey := "a", "b"
		if i%4 == 0 {
			key, otherKey = "k"+text(2), "k"+text(2)
		}
		if emitsAsLibrary(t, inEveryPlace(t, text(1+i%12), key, otherKey)) {
			taken++
		}
	}
	if taken < 10_000 {
		t.Errorf("only %d documents took the shortcut", taken)
	}
}

func TestEmitAgreesOnCorpus(t *testing.T) {
	total, taken := 0, 0
	err := filepath.WalkDir(corpus.Path(t), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "clusterserviceversion.yaml") {
			return err
		}
		data, err := os.ReadFile(path)
		for _, doc := range New(path, data).Docs {
			root, _ := doc.Parse()
			if total++; emitsAsLibrary(t, root) {
				taken++
			}
		}
		return err
	})
	if t.Logf("%d of %d documents", taken, total); err != nil || taken <= total*8/10 {
		t.Errorf("too little of the corpus took the shortcut (error: %v)", err)
	}
}

func FuzzEmit(f *testing.F) {
	for _, piece := range emitPieces {
		f.Add(piece, "a", "b")
		f.Add(strings.Repeat("some words "+piece, 12), "k"+piece, "kB")
	}
	f.Fuzz(func(t *testing.T, text, key, otherKey string) {
		emitsAsLibrary(t, inEveryPlace(t, text, key, otherKey))
	})
}
