package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// contents are what the test's files may hold.
var contents = map[string]string{
	"widget":   "schema: olm.package\nname: widget\n",
	"gadget":   `{"schema": "olm.package", "name": "gadget"}`,
	"channel":  "schema: olm.channel\npackage: widget\nname: stable\n",
	"large":    "# " + strings.Repeat("x", 2*headSize) + "\nname: widget\nschema: olm.package\n",
	"template": "entries:\n- {schema: olm.package, name: widget}\nschema: olm.template.basic\n",
	"semver":   "Schema: olm.semver\n",
	"object":   "apiVersion: v1\nkind: ConfigMap\n",
	"text":     "Some words: [\n",
	"hide-git": ".git\n*.md\n",
}

// TestRecognise gives each folder as PATH=CONTENT, and wants its kind, and then the
// catalogs and templates that it lists.
func TestRecognise(t *testing.T) {
	for files, want := range map[string]string{
		"":                         "unknown",
		"a.yaml=text":              "unknown",
		"c.yaml=widget":            "catalog",
		"c.yaml=large":             "catalog",
		"widget/c.yaml=widget":     "catalog",
		"a/b/gadget/c.json=gadget": "catalog",

		// Strays do not make a catalog anything else: opm would stumble over them.
		"widget/c.yaml=widget README.md=text Dockerfile=text":  "catalog",
		"x/c.yaml=widget README.md=text":                       "catalog",
		"widget/c.yaml=widget t.yaml=template sub.yaml=object": "catalog",
		"widget/c.yaml=widget widget-copy/c.yaml=widget":       "catalog",
		"channels/w.yaml=channel packages/w.yaml=widget":       "catalog",
		"x/c.yaml=widget .git/HEAD=text .indexignore=hide-git": "catalog",
		"x/c.yaml=widget b/1.0.0=bundle .indexignore=hide-git": "catalog",

		"x/c.yaml=widget .git/HEAD=text":                                   "repository x",
		"x/c.yaml=widget .git=text .indexignore=text":                      "repository x",
		"widget/c.yaml=widget gadget/c.json=gadget .git/HEAD=text":         "repository gadget widget",
		"c/widget/c.yaml=widget c/gadget/c.json=gadget Makefile=text":      "repository c",
		"old/widget/c.yaml=widget new/widget/c.yaml=widget t.yaml=semver":  "repository new old t.yaml",
		"c/v4.16/widget/c.yaml=widget c/v4.17/gadget/c.json=gadget":        "repository c/v4.16 c/v4.17",
		"c/widget/c.yaml=widget b/1.0.0=bundle":                            "repository c",
		"c/widget/c.yaml=widget testdata/widget/c.yaml=widget go.mod=text": "repository c",
		"templates/t.yaml=template":                                        "repository templates/t.yaml",
		"README.md=text .git/HEAD=text":                                    "repository",

		".=bundle":                          "bundles",
		"1.0.0=bundle t/t.yaml=semver":      "bundles t/t.yaml",
		"1.0.0=bundle deploy/a.yaml=object": "bundles",
		"deploy/a.yaml=object a.yaml=text":  "manifests",
	} {
		t.Chdir(t.TempDir())
		for _, file := range strings.Fields(files) {
			name, content, _ := strings.Cut(file, "=")
			if content != "bundle" {
				write(t, name, contents[content])
				continue
			}
			for member, text := range notation.Bundle("1.0.0") {
				write(t, filepath.Join(name, member), text)
			}
		}
		in, err := new(Opener).Open(t.Context(), ".")
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(append(append([]string{string(in.Kind)}, in.Catalogs...), in.Templates...), " ")
		if filepath.ToSlash(got) != want {
			t.Errorf("%s: got %s, want %s", files, got, want)
		}
	}
}

func TestSniff(t *testing.T) {
	for documents, want := range map[string]Kind{
		"widget": Catalog, "large channel": Catalog, "text channel": Catalog, "object widget": Catalog, "template widget": Catalog,
		"template": Template, "semver object": Template, "object object": Manifests, "text": Unknown,
	} {
		var text string
		for _, name := range strings.Fields(documents) {
			text += "---\n" + contents[name]
		}
		if got := sniff([]byte(text)).kind; got != want {
			t.Errorf("%s: got %s, want %s", documents, got, want)
		}
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
