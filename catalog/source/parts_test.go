package source_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

func TestReadParts(t *testing.T) {
	const api = "value: {group: example.com, version: v1, kind: Gear}}\n"
	needs := func(pkg string) string {
		return "  - {type: olm.package.required, value: {packageName: " + pkg + ", versionRange: '>=1.0.0'}}\n"
	}
	properties := map[string]string{
		"app": needs("base"), "base": "  - {type: olm.gvk.required, " + api, "cog": "  - {type: olm.gvk, " + api,
		"mention": "  # Gear of example.com\n", "label": "  - {type: olm.label.required, value: {label: fast}}\n", "p9": "",
	}
	for i := range 9 {
		properties[fmt.Sprint("p", i)] = needs(fmt.Sprint("p", i+1))
	}
	dir := t.TempDir()
	for pkg, more := range properties {
		folder := strings.Replace(pkg, "base", "elsewhere", 1)
		if err := os.Mkdir(filepath.Join(dir, folder), 0o777); err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{"package.yaml": "schema: olm.package\nname: " + pkg, "bundle.yaml": notation.Blob(pkg, pkg+".v1.0.0", "1.0.0") + more} {
			if err := os.WriteFile(filepath.Join(dir, folder, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	const all = "app base cog label mention p0 p1 p2 p3 p4 p5 p6 p7 p8 p9"
	for pkg, want := range map[string]string{"cog": "cog", "app": "app base cog", "p7": "p7 p8 p9", "absent": "", "label": all, "p0": all} {
		in, err := new(source.Opener).Open(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		catalogs, err := source.ReadParts(t.Context(), []source.Part{{Input: in, Packages: []string{pkg}}})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, p := range catalogs[0].Packages {
			if got = append(got, p.Name); p.Undeclared || len(p.Bundles) != 1 {
				t.Errorf("for %s, only a piece of %s is read", pkg, p.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("for %s: got %v, want %s", pkg, got, want)
		}
	}
}
