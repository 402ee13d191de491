package catalog

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

const (
	blobA      = "schema: olm.package\nname: a\n"
	blobB      = "schema: olm.package\nname: b\n"
	bundleHead = "schema: olm.bundle\npackage: a\nname: a.v1\nproperties:\n"
)

var loadSeeds = []string{
	"", "\ufeff", "\ufeff{\"schema\": \"\x7f\"}", "\n", "---\n", "# only a comment\n", blobA + "---\n", blobA + "---\n\n", blobA + "---\n---\n",
	"# header\n---\n" + blobA, "\n---\n" + blobA, "---\n# header\n" + blobA, "---\n---\n" + blobA,
	blobA + "---\n---\n" + blobB, blobA + "---\n---\n---\n" + blobB, blobA + "--- # c\n" + blobB, blobA + "---\n# c\n---\n" + blobB,
	"--- {schema: olm.package, name: a}\n", "\ufeff---\n" + blobA + "---\n" + blobB,
	"\ufeff" + `{"schema": "olm.package", "name": "a"}`, "\ufeff" + `{"schema": "olm.package", "name": "a"}{"schema": "olm.package", "name": "b"}`,
	`{"schema": "olm.package", "name": "a"}` + "\n---\n" + blobB, `{"schema": "olm.package", "name": "a"} null`, `[{"schema": "olm.package"}]`,
	strings.ReplaceAll(blobA+"---\n"+blobB, "\n", "\r\n"), strings.ReplaceAll(blobA+"---\n"+blobB, "\n", "\r"),
	strings.ReplaceAll("---\n"+blobA, "\n", "\r"), strings.ReplaceAll("---\n# c\n"+blobA, "\n", "\r"), strings.ReplaceAll("\ufeff---\n"+blobA, "\n", "\r"),
	"Schema: olm.package\nNAME: a\n", blobA + "Name: b\n", "schema: x\nname:\n", "schema: 5\n", "name: a\n", "schema: x\npackage: [a]\n",
	blobA + "defaultChannel: 4.10\n", blobA + "icon: {base64data: '%'}\n", blobA + "properties: [{type: t}]\n",
	"schema: olm.channel\nentries: [{name: a, skips: b}]\n", "schema: olm.deprecations\nentries: [{reference: a}]\n",
	bundleHead + "- {type: olm.bundle.object, value: {data: e30=}}\n", bundleHead + "- {type: olm.bundle.object, value: {data: Ww==}}\n",
	bundleHead + "- {type: olm.bundle.object, value: {data: '!'}}\n",
}

// loadsLikeOpm fails if opm's loader refuses text and we find no error, and
// returns whether each of the two reads all of it.
func loadsLikeOpm(t *testing.T, text string) (ours, theirs bool) {
	c, err := Read(t.Context(), strings.NewReader(text), "c.yaml")
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := declcfg.LoadReader(strings.NewReader(text))
	ours = finding.Count(c.Problems, finding.Error)+finding.Count(c.Remarks, finding.Error) == 0
	if err != nil && ours {
		t.Errorf("%q loads, but opm says: %v", text, err)
	}
	return ours, err == nil && len(cfg.Packages) == strings.Count(text, declcfg.SchemaPackage)
}

func TestLoadRefusesJustWhatOpmDoes(t *testing.T) {
	for _, text := range loadSeeds {
		if ours, theirs := loadsLikeOpm(t, text); ours != theirs {
			t.Errorf("%q: we accept it: %t; opm reads it whole: %t", text, ours, theirs)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range loadSeeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { loadsLikeOpm(t, text) })
}

func TestLoadFS(t *testing.T) {
	c, err := LoadFS(t.Context(), fstest.MapFS{
		".indexignore":   {Data: []byte("*.txt\n")},
		"a/.indexignore": {Data: []byte("drafts/\n")},
		"a/drafts/x":     {Data: []byte("[")},
		"a/notes.txt":    {Data: []byte("[")},
		"a/.hidden":      {Data: []byte(blobA)},
		"b/catalog.yaml": {Data: []byte(blobB + "---\nx: [\n")},
		"README.md":      {Data: []byte("About a\n---\nand: b\n")},
	}, "root")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range c.Problems {
		got = append(got, filepath.ToSlash(f.Location())+" "+f.Rule)
	}
	if diff := cmp.Diff([]string{"root/README.md missing-schema", "root/b/catalog.yaml:4:1 syntax"}, got); diff != "" {
		t.Error(diff)
	}
	if c.Package("a").Partial || !c.Package("b").Partial {
		t.Error("only b should be partial")
	}
}

func TestCorpusIsWrittenAsOpmWritesIt(t *testing.T) {
	for _, name := range []string{"v4.20/kairos-operator", "v4.20/sailoperator", "v4.16/kube-green"} {
		dir := corpus.Path(t, "community/catalogs", name)
		c, err := Load(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		cfg, err := declcfg.LoadFS(t.Context(), os.DirFS(dir))
		if err != nil {
			t.Fatal(err)
		}
		for format, write := range map[Format]declcfg.WriteFunc{YAML: declcfg.WriteYAML, JSON: declcfg.WriteJSON} {
			var want bytes.Buffer
			if err := write(*cfg, &want); err != nil {
				t.Fatal(err)
			}
			if got, err := c.Packages[0].Encode(t.Context(), format); err != nil || !bytes.Equal(got, want.Bytes()) {
				t.Errorf("%s as %s differs from opm's (error: %v)", name, format, err)
			}
		}
	}
}

// The expected hops were recorded from OLM v0.46.0's resolver.
func TestCorpusNextHops(t *testing.T) {
	for _, name := range []string{"v4.16", "v4.20"} {
		c, err := Load(t.Context(), corpus.Path(t, "community/catalogs", name))
		if err != nil {
			t.Fatal(err)
		}
		graphs := map[string]*graph.Graph{}
		for _, p := range c.Packages {
			graphs[p.Name] = p.Graph()
		}
		table, err := os.ReadFile(corpus.Path(t, "community/expected", name+"-next-hop.tsv"))
		if err != nil {
			t.Fatal(err)
		}
		rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
		for _, row := range rows {
			column := strings.Split(row, "\t")
			installed, _ := graphs[column[0]].Bundle(column[2])
			got := "-"
			if hop, ok := graphs[column[0]].Chain(column[1]).Next(installed); ok {
				got = hop.To.Name
			}
			if got != column[4] {
				t.Errorf("%s: %s: got %s", name, row, got)
			}
		}
		t.Logf("%s: %d rows", name, len(rows))
	}
}

func TestEncodeTakesOnlyJSONForAProperty(t *testing.T) {
	for _, size := range []int{10, 10_000} {
		text := strings.Repeat("x", size)
		for value, sound := range map[string]bool{` {"b": 1, "a": "` + text + `"} `: true, `"` + text + `", "more": 1`: false, `"` + text: false} {
			p := &Package{Name: "a", Bundles: []*Bundle{{Name: "a.v1", Properties: []Property{{Type: "own", Value: []byte(value)}}}}}
			got, err := p.Encode(t.Context(), YAML)
			if want := "- type: own\n  value:\n    a: " + text + "\n    b: 1\n"; sound != (err == nil) || sound != bytes.Contains(got, []byte(want)) {
				t.Errorf("%.30s of %d bytes: got %.200s and %v", value, size, got, err)
			}
		}
	}
}
