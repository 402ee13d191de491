package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

// TestTemplatesFromARegistry has the opm program and olmgraph pull the same
// images, and requires the same bytes in both forms.
func TestTemplatesFromARegistry(t *testing.T) {
	opm, registry := opmWithImages(t), registrytest.Start(t)
	var images []any
	for _, version := range []string{"1.0.0", "1.0.1", "1.1.0"} {
		images = append(images, registry.Put("widget:v"+version, registrytest.BundleImage(t, "../testdata/example/bundles/widget.v"+version)))
	}
	const head = `
entries:
  - {schema: olm.package, name: widget, defaultChannel: stable}
  - {schema: olm.channel, package: widget, name: stable, entries: [{name: widget.v1.0.0}]}
`
	for _, text := range []string{
		fmt.Sprintf("schema: olm.semver\nstable: {bundles: [{image: %q}, {image: %q}, {image: %q}]}\n", images...),
		fmt.Sprintf("schema: olm.template.basic"+head+"  - {schema: olm.bundle, image: %q}\n", images[0]),
		fmt.Sprintf("schema: olm.template.substitutes"+head+`  - schema: olm.bundle
    package: widget
    name: widget.v1.0.0
    image: %q
    properties: [{type: olm.package, value: {packageName: widget, version: 1.0.0}}]
substitutions: [{name: %q, base: widget.v1.0.0}]
`, images[:2]...),
	} {
		path := filepath.Join(t.TempDir(), "template.yaml")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		for level, options := range map[string]source.Options{"none": {Build: build.Options{BundleObjects: true}}, "bundle-object-to-csv-metadata": {Metadata: true}} {
			want := opm("alpha", "render-template", path, "--use-http", "-o", "yaml", "--migrate-level", level)
			got, findings := renderTemplate(t.Context(), t, &source.Opener{Registry: bundle.Registry{PlainHTTP: true}}, []byte(text), options)
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("%s\nat level %s, opm (-) and we (+) differ: %v\n%s", text, level, findings, diff)
			}
		}
	}
}
