package lint_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
)

func gvk(version string) string { return "olm.gvk: {group: w.io, kind: W, version: " + version + "}" }

func object(manifest string) string {
	return "olm.bundle.object: {data: " + base64.StdEncoding.EncodeToString([]byte(manifest)) + "}"
}

// crd returns the properties for a CRD with those versions, the first stored.
func crd(versions ...string) []string {
	var properties, items []string
	for i, v := range versions {
		properties, items = append(properties, gvk(v)), append(items, fmt.Sprintf(`{"name":%q,"served":true,"storage":%t}`, v, i == 0))
	}
	return append(properties, object(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"ws.w.io"},`+
		`"spec":{"group":"w.io","names":{"kind":"W"},"versions":[`+strings.Join(items, ",")+`]}}`))
}

func TestHops(t *testing.T) {
	const all, own = "[{type: AllNamespaces, supported: true}]", "[{type: AllNamespaces, supported: false}, {type: OwnNamespace, supported: true}]"
	metadata := func(modes string) string {
		return "olm.csv.metadata: {annotations: {installModes: x}, installModes: " + modes + "}"
	}
	csv := func(modes string) string {
		return object("kind: ClusterServiceVersion\nspec: {installModes: " + modes + "}")
	}
	runRows(t, lint.Options{}, []row{
		{name: "version replaced", text: two + bundle("1.0.0", gvk("v1")) + bundle("1.1.0", gvk("v2")), want: is("warning crd-version-dropped 1.1.0 ~ no version in common")},
		{name: "version retired", text: two + bundle("1.0.0", gvk("v1"), gvk("v2")) + bundle("1.1.0", gvk("v2")), want: is("warning crd-version-dropped 1.1.0 ~ if it was ever")},
		{name: "version added", text: two + bundle("1.0.0", gvk("v1")) + bundle("1.1.0", gvk("v1"), gvk("v2"))},
		{name: "kind no longer shipped", text: two + bundle("1.0.0", gvk("v1"))},
		{name: "a hop that OLM never makes", text: three + "; skipRange: '<1.2.0'" + bundle("1.0.0", gvk("v1")) + bundle("1.1.0", gvk("v2")) + bundle("1.2.0", gvk("v1"), gvk("v2"))},
		{name: "once for two channels", text: two + "\nfast" + two[1:] + bundle("1.0.0", gvk("v1")) + bundle("1.1.0", gvk("v2")), want: is("warning crd-version-dropped 1.1.0")},
		{name: "between channels", text: "a: 1.0.0\nb: 1.1.0; replaces: @1.0.0" + bundle("1.0.0", gvk("v1")) + bundle("1.1.0", gvk("v2")), want: is("warning crd-version-dropped 1.1.0")},
		{
			name: "from what is published", published: "s: 1.0.0" + bundle("1.0.0", gvk("v1")), text: "s: 1.1.0; replaces: @1.0.0" + bundle("1.1.0", gvk("v2")),
			want: is("warning crd-version-dropped 1.1.0", "note starting-csv-lost 1.0.0"),
		},
		{name: "storage version", text: two + bundle("1.0.0", crd("v1", "v2")...) + bundle("1.1.0", crd("v2")...), want: is("warning stored-version-dropped 1.1.0 ~ its storage version")},
		{
			name: "stored earlier", text: three + bundle("1.0.0", crd("v1")...) + bundle("1.1.0", crd("v2", "v1")...) + bundle("1.2.0", crd("v2")...),
			want: is("warning stored-version-dropped 1.2.0 ~ an earlier release"),
		},
		{
			name: "a CRD written as YAML", want: is("warning stored-version-dropped 1.1.0"),
			text: two + bundle("1.1.0", crd("v2")...) +
				bundle("1.0.0", object("kind: CustomResourceDefinition\nmetadata: {name: ws.w.io}\nspec: {versions: [{name: v1, storage: yes}]}")),
		},
		{name: "never stored", text: two + bundle("1.0.0", crd("v2", "v1")...) + bundle("1.1.0", crd("v2")...)},
		{name: "mode lost", text: two + bundle("1.0.0", metadata(all)) + bundle("1.1.0", metadata(own)), want: is("warning install-mode-lost 1.1.0 ~ AllNamespaces")},
		{name: "mode lost inline", text: two + bundle("1.0.0", csv(own)) + bundle("1.1.0", metadata(all)), want: is("warning install-mode-lost 1.1.0 ~ OwnNamespace")},
		{name: "mode kept", text: two + bundle("1.0.0", csv(all)) + bundle("1.1.0", metadata(all))},
		{name: "modes unknown", text: two + bundle("1.0.0", metadata(all))},
	})
}

func TestPolicy(t *testing.T) {
	const jump = three + "; skipRange: '<1.2.0'"
	on := func(rule string) lint.Options {
		return lint.Options{Severities: map[string]finding.Severity{rule: finding.Error}}
	}
	runRows(t, lint.Options{}, []row{{name: "off by default", text: jump + bundle("1.0.0", "olm.package.required: {packageName: w, versionRange: '>0.0.0'}")}})
	runRows(t, on("minor-line-skipped"), []row{
		{name: "over a line", text: jump, want: is("error minor-line-skipped 1.2.0 ~ over the 1.1 line")},
		{name: "a line that never was", text: "s: 1.0.0, 1.2.0; replaces: @1.0.0, 2.0.0; replaces: @1.2.0"},
		{name: "over patches", text: "s: 1.0.0, 1.0.1; replaces: @1.0.0, 1.1.0; replaces: @1.0.1; skipRange: '<1.1.0'"},
	})
	pinned := strings.Replace(bundle("1.0.0"), ":v1.0.0", "@sha256:"+strings.Repeat("a", 64), 1)
	runRows(t, on("unpinned-image"), []row{
		{name: "pinned", text: "s: 1.0.0" + pinned},
		{name: "related image", text: "s: 1.0.0" + pinned + "relatedImages: [{image: example.com/w:1}]", want: is("error unpinned-image 1.0.0 ~ example.com/w:1")},
	})
	runRows(t, on("olm-v1-refuses"), []row{{name: "plain", text: two}, {name: "channel", text: "Fast: 1.0.0", want: is("error olm-v1-refuses")}})
}
