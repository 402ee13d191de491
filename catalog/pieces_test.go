package catalog

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
	"github.com/olmgraph/olmgraph/internal/testkit/memory"
)

// loadsAlikeInPieces fails unless a tree that is cut and compressed gives the catalog that it
// gives whole, positions and findings included. It returns the most pieces that a file has.
func loadsAlikeInPieces(t *testing.T, tree fs.FS, s sizes) (most int) {
	t.Helper()
	got, err := Loader{Defer: true}.loadFS(t.Context(), tree, "c", s)
	if err != nil {
		t.Fatal(err)
	}
	want, err := LoadFS(t.Context(), tree, "c")
	if err != nil {
		t.Fatal(err)
	}
	runtime.GC() // so that what follows has to unpack
	for i, f := range got.Files {
		most, got.Files[i] = max(most, len(f.pieces)), File{Name: f.Name, Data: f.Bytes()}
	}
	for _, p := range got.Packages {
		for _, b := range p.Bundles {
			for i, own := range b.Properties {
				b.Properties[i].Value, b.Properties[i].Deferred = own.JSON(), nil
			}
		}
	}
	sameJSON := cmp.Comparer(func(a, b json.RawMessage) bool { return string(a) == string(b) })
	sameFile := cmp.Comparer(func(a, b File) bool { return a.Name == b.Name && string(a.Data) == string(b.Data) })
	if diff := cmp.Diff(want, got, sameJSON, sameFile, cmpopts.IgnoreFields(Bundle{}, "Unpacked")); diff != "" {
		t.Fatalf("in pieces of %d bytes (-whole +pieces):\n%.3000s", s.piece, diff)
	}
	return most
}

func oneFile(text string) fs.FS { return fstest.MapFS{"c.yaml": {Data: []byte(text)}} }

const (
	yamlBundle = "---\n" + bundleHead + "- {type: olm.bundle.object, value: {data: eyJraW5kIjoiU2VjcmV0In0=}}\n" +
		"- {type: olm.bundle.object, value: {data: \"eyJraW5k\\x49joiU2VjcmV0In0=\"}}\n" +
		"- type: olm.csv.metadata\n  value: {keywords: [é], installModes: [{type: OwnNamespace}]}\nimgae: x\n"
	jsonBundle = `{"schema": "olm.bundle", "package": "a", "name": "a.v1", "name": "a.v2", "properties": [` + "\n" +
		`{"type": "olm.bundle.object", "value": {"data": "eyJraW5kIjoiU2VjcmV0In0="}},` + "\n" +
		`{"type": "olm.csv.metadata", "value": {"keywords": ["é"]}}]}` + "\n"
)

func TestOnlySoundFilesStayInPieces(t *testing.T) {
	yaml, jsonStream := blobA+strings.Repeat(yamlBundle, 5), strings.Repeat(jsonBundle, 5)
	for name, tt := range map[string]struct {
		text string
		cut  bool
	}{
		"YAML":                     {yaml, true},
		"JSON":                     {jsonStream, true},
		"CRLF":                     {strings.ReplaceAll(yaml, "\n", "\r\n"), true},
		"a byte order mark":        {"\ufeff" + yaml, false},
		"a late mistake":           {yaml + "---\nschema: [\n" + yamlBundle, false},
		"a late empty document":    {yaml + "---\n# nothing\n" + yamlBundle, false},
		"YAML after JSON":          {jsonBundle + yamlBundle + yamlBundle, false},
		"JSON with no line breaks": {strings.Repeat(strings.ReplaceAll(jsonBundle, "\n", ""), 50), false},
	} {
		if pieces := loadsAlikeInPieces(t, oneFile(tt.text), sizes{piece: 300}); pieces > 1 != tt.cut {
			t.Errorf("%s: %d pieces", name, pieces)
		}
	}
}

func FuzzPieces(f *testing.F) {
	for _, text := range loadSeeds {
		f.Add(text, uint8(8))
		f.Add(blobB+yamlBundle+"---\n"+text, uint8(40))
		f.Add(jsonBundle+jsonBundle+text, uint8(40))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		loadsAlikeInPieces(t, oneFile(text), sizes{piece: 1 + int(size)})
	})
}

func TestCorpusLoadsAlikeInPieces(t *testing.T) {
	if pieces := loadsAlikeInPieces(t, os.DirFS(corpus.Path(t, "community/catalogs")), sizes{piece: 256 << 10}); pieces < 2 {
		t.Errorf("no file has more than %d pieces", pieces)
	}
}

// One string that still points into a piece would keep all of that in memory.
func TestLargeCatalogKeepsNoPlainText(t *testing.T) {
	object := base64.StdEncoding.EncodeToString([]byte(`{"kind":"` + strings.Repeat("x", 50_000) + `"}`))
	const blobs = `{"schema": "olm.package", "name": "pN", "description": "d", "defaultChannel": "s", "icon": {"mediatype": "m"}}
{"schema": "olm.channel", "package": "pN", "name": "s", "entries": [{"name": "b", "replaces": "a", "skips": ["a"], "skipRange": "<1"}]}
{"schema": "olm.deprecations", "package": "pN", "entries": [{"reference": {"schema": "olm.package"}, "message": "m"}]}
{"schema": "own", "package": "pN", "name": 1}
{"schema": "olm.bundle", "package": "pN", "name": "b", "image": "i", "relatedImage": [], "relatedImages": [{"name": "n", "image": "i"}],
 "properties": [{"type": "olm.package", "value": {"packageName": "pN", "version": "1.0.0"}},
  {"type": "olm.csv.metadata", "value": {"installModes": [{"type": "AllNamespaces"}]}},
  {"type": "olm.bundle.object", "value":
   {"data": "OBJECT"}}]}
`
	var text strings.Builder
	for i := range 200 {
		text.WriteString(strings.NewReplacer("pN", fmt.Sprint("p", i), "OBJECT", object).Replace(blobs))
	}
	tree := oneFile(text.String())
	before := memory.Live()
	c, err := Loader{Defer: true}.loadFS(t.Context(), tree, "c", sizes{piece: usualSizes.piece})
	if err != nil || len(c.Packages) != 200 || len(c.Remarks) == 0 {
		t.Fatalf("got %v, with the problems %v", err, c.Problems)
	}
	if held := memory.Live() - before; held > text.Len()/4 {
		t.Errorf("a catalog of %d bytes holds %d", text.Len(), held)
	}
	runtime.KeepAlive([]any{c, tree, &text})
}
