package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

const substitutable = `schema: olm.template.substitutes
entries:
  - {schema: olm.package, name: widget, defaultChannel: stable}
  - {schema: olm.channel, package: widget, name: stable, entries: [{name: widget.v1.0.1}]}
  - {schema: olm.bundle, package: widget, name: widget.v1.0.1, image: i, properties: [{type: olm.package, value: {packageName: widget, version: 1.0.1}}]}
substitutions:
`

// faults pairs templates with the line and message of each finding.
var faults = [][]string{
	{"# nothing\n", "0: this file is empty"},
	{"schema: olm.semvr\n", `1: "olm.semvr" is not the schema of a template`},
	{"kind: Subscription\n", "1: this file is not a template, as it has no schema"},
	{"schema: olm.package\n---\nschema: olm.channel\n", "1: this file is a catalog, not a template"},
	{"schema: olm.semver\n", "1: this template lists no bundle"},
	{"schema: olm.template.basic\n---\nentries: []\n", "1: this template yields no package", "3: a template is one document, so this one and any after it have no effect"},
	{
		"schema: olm.semver\ndefaultChannelTypePreference: major\nfast:\n  bundles:\n  - {}\n  - image: docker://a\n  - name: a\n    image: a\n",
		"2: major channels are preferred, but not generated", "5: this bundle has no image",
		`6: "docker://a" is not an image reference: invalid reference format`, `7: unknown key "name"`,
	},
	{"schema: olm.semver\nfast: {}\nfast: {}\n", "3: fast is already set on line 2"},
	{
		"schema: olm.semver\nfast:\n  bundles:\n  - image: example.com/bundle:v1.0.0\n  - image: example.com/bundle:v1.0.0_2\n  - image: example.com/bundle:v1.0.0\n  - image: example.com/bundle:v2.0.0\n",
		"5: widget.v1.0.0 and widget.v1.0.0-2 cannot be ordered, as both are version 1.0.0",
		"6: widget.v1.0.0 is already listed under fast, on line 4",
		"7: gadget.v2.0.0 is of package gadget, but the template's first bundle is of widget",
	},
	{
		"schema: olm.template.basic\nentries:\n- {schema: olm.bundle, image: a, package: b}\n- {name: c}\nsubstitutions: []\n",
		"3: a bundle of a basic template can have no package, properties or relatedImages", "4: this document has no schema",
		`5: the key "substitutions" has no effect in an olm.template.basic`,
	},
	{substitutable + "  - {name: a}\n  - {name: b, base: c}\n  - {name: d, base: c}\n", "7: a substitution needs both name and base", "9: c has two substitutes"},
	{substitutable + "  - {name: 'example.com/bundle:v1.0.0', base: c}\n", "7: the base c is no bundle of this template"},
	{substitutable + "  - {name: 'example.com/bundle:v1.0.0', base: widget.v1.0.1}\n", "7: widget.v1.0.0 cannot stand in for widget.v1.0.1"},
}

func render(t testing.TB, text string, supply *Supply) (*Rendered, error) {
	t.Helper()
	blobs := notation.Blob("widget", "widget.v1.0.0", "1.0.0") + notation.Blob("widget", "widget.v1.0.0-2", "1.0.0+2") + notation.Blob("gadget", "gadget.v2.0.0", "2.0.0")
	atHand, err := catalog.Parse(t.Context(), "stock", catalog.File{Name: "stock.yaml", Data: []byte(blobs)})
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := Parse(t.Context(), "template.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Render(t.Context(), Options{Shelves: []Shelf{Loaded(atHand)}, Supply: supply})
}

func TestFaults(t *testing.T) {
	for _, c := range faults {
		rendered, err := render(t, c[0], &Supply{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range rendered.Findings {
			got = append(got, fmt.Sprintf("%d: %s", f.Line, f.Message))
		}
		if diff := cmp.Diff(c[1:], got); diff != "" || len(rendered.Packages) > 0 {
			t.Errorf("%s\ngives %d packages and (-want +got):\n%s", c[0], len(rendered.Packages), diff)
		}
	}
}

func TestOnlyWhatIsMissingIsPulled(t *testing.T) {
	const bundles = "../../../testdata/example/bundles/"
	registry := registrytest.Start(t)
	remote := registry.Put("widget:v1.1.0", registrytest.BundleImage(t, bundles+"widget.v1.1.0"))
	images, err := build.ParseImageTemplate("example.com/local:v{{.Version}}")
	if err != nil {
		t.Fatal(err)
	}
	var pulled []string
	supply := &Supply{
		Folders: func() ([]*bundle.Source, error) { return bundle.Find(t.Context(), bundles+"widget.v1.0.1") },
		Images:  build.Options{Image: images},
		Pull: func(images []string, _ []graph.Version) ([]*bundle.Source, error) {
			pulled = append(pulled, images...)
			if slices.ContainsFunc(images, func(image string) bool { return !strings.HasPrefix(image, registry.Host+"/") }) {
				return nil, errors.New("not the test's registry")
			}
			return bundle.Registry{PlainHTTP: true}.Pull(t.Context(), images...)
		},
	}
	text := fmt.Sprintf("schema: olm.semver\nfast: {bundles: [{image: %q}]}\nstable: {bundles: [{image: %[1]q}, {image: %q}, {image: %q}]}\n",
		remote, "example.com/local:v1.0.1", "example.com/bundle:v1.0.0")
	for range 2 {
		rendered, err := render(t, text, supply)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]Origin{{fromRegistry, 1}, {fromFolders, 1}, {"stock", 1}}, rendered.Origins["widget"]); diff != "" {
			t.Fatalf("%v\n%s", rendered.Findings, diff)
		}
	}
	if !slices.Equal(pulled, []string{remote}) {
		t.Errorf("pulled %v, want %s once", pulled, remote)
	}
	if _, err := render(t, strings.ReplaceAll(text, "v1.1.0", "v9"), supply); err == nil || !strings.Contains(err.Error(), "widget:v9") {
		t.Errorf("an image that the registry lacks gives %v", err)
	}
}

func FuzzRender(f *testing.F) {
	for _, c := range faults {
		f.Add(c[0])
	}
	f.Add("schema: olm.semver\nfast: {bundles: [{image: 'example.com/bundle:v1.0.0'}]}\n")
	f.Add(strings.ReplaceAll(substitutable, "1.0.1", "0.9.0") + "  - {name: 'example.com/bundle:v1.0.0', base: widget.v0.9.0}\n")
	f.Fuzz(func(t *testing.T, text string) {
		rendered, err := render(t, text, &Supply{})
		if err != nil {
			t.Fatal(err)
		}
		if errs := finding.Count(rendered.Findings, finding.Error); (errs > 0) == (len(rendered.Packages) > 0) {
			t.Errorf("%d errors and %d packages", errs, len(rendered.Packages))
		}
	})
}
