package conformance

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
)

// sound is a catalog with every kind of blob, in which neither side finds fault.
const sound = `schema: olm.package
name: app
defaultChannel: stable
description: An app
icon: {base64data: PHN2Zy8+, mediatype: image/svg+xml}
---
schema: olm.channel
package: app
name: stable
entries:
- name: app.v1.0.0
- name: app.v1.0.1
  replaces: app.v1.0.0
- name: app-v1.1.0-1
  replaces: app.v1.0.0
  skips: [app.v1.0.1]
  skipRange: '>=1.0.0 <1.1.0'
---
schema: olm.channel
package: app
name: old
entries:
- name: app.v1.0.0
properties:
- {type: example.lts, value: true}
---
schema: olm.bundle
package: app
name: app.v1.0.0
image: example.com/app:1.0.0
properties:
- type: olm.package
  value: {packageName: app, version: 1.0.0}
- type: olm.gvk
  value: {group: example.com, kind: App, version: v1}
relatedImages:
- {name: operator, image: example.com/operator:1.0.0}
---
schema: olm.bundle
package: app
name: app.v1.0.1
properties:
- type: olm.package
  value: {packageName: app, version: 1.0.1}
- type: olm.bundle.object
  value: {data: eyJraW5kIjoiQ29uZmlnTWFwIn0=}
---
schema: olm.bundle
package: app
name: app-v1.1.0-1
image: example.com/app:1.1.0
properties:
- type: olm.package
  value: {packageName: app, version: 1.1.0, release: "1"}
- type: olm.package.required
  value: {packageName: db, versionRange: '>=1.0.0'}
- type: olm.gvk.required
  value: {group: example.com, kind: DB, version: v1}
- type: olm.csv.metadata
  value: {displayName: App, keywords: [app], installModes: [{type: AllNamespaces, supported: true}]}
---
schema: olm.deprecations
package: app
entries:
- reference: {schema: olm.channel, name: old}
  message: Use stable.
- reference: {schema: olm.bundle, name: app.v1.0.0}
  message: Upgrade.
---
schema: example.notes
package: app
name: notes
`

// judge fails unless we report an error for a catalog that opm rejects, and say
// that opm rejects only what it does. It returns opm's verdict.
func judge(t fataler, files map[string]string) error {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	c, err := catalog.LoadFS(context.Background(), fsys, "catalog")
	if err != nil {
		t.Fatalf("loading: %v", err)
	}
	findings, err := lint.Check(context.Background(), c, lint.Options{})
	if err != nil {
		t.Fatalf("checking: %v", err)
	}
	verdict := opmValidate(fsys)
	if verdict != nil && !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Refused && f.Severity == finding.Error }) {
		t.Fatalf("we find no error that opm refuses, but it says: %v", verdict)
	}
	for _, f := range findings {
		if verdict == nil && strings.Contains(f.Detail, "opm rejects") {
			t.Fatalf("opm accepts it, but we say: %s: %s: %s [%s]", f.Location(), f.Message, f.Detail, f.Rule)
		}
	}
	return verdict
}

func TestSoundCatalogHasNoErrors(t *testing.T) {
	c, err := catalog.Read(t.Context(), strings.NewReader(sound), "sound")
	if err != nil {
		t.Fatal(err)
	}
	if findings, err := lint.Check(t.Context(), c, lint.Options{}); err != nil || finding.Count(findings, finding.Error) > 0 {
		t.Errorf("we find %v %v", findings, err)
	}
	if err := judge(t, map[string]string{"c.yaml": sound}); err != nil {
		t.Errorf("opm says %v", err)
	}
}

func TestWhatOpmRejects(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ name, old, new string }{
		{"a header comment", "schema: olm.package\n", "# header\n---\nschema: olm.package\n"},
		{"no schema", "schema: example.notes\n", ""},
		{"keys that differ in case", "name: notes", "name: notes\nName: notes"},
		{"an icon that is not base64", "PHN2Zy8+", "not-base64"},
		{"an object that is not base64", "eyJraW5kIjoiQ29uZmlnTWFwIn0=", "'{}'"},
		{"a package name with a dot", ": app\n", ": my.app\n"},
		{"a package twice", "schema: example.notes\npackage: app\nname: notes", "schema: olm.package\nname: app\ndefaultChannel: stable"},
		{"no package", "schema: olm.package\n", "schema: example.package\n"},
		{"no default channel", "defaultChannel: stable\n", ""},
		{"an unknown default channel", "defaultChannel: stable", "defaultChannel: fast"},
		{"a channel twice", "name: old\n", "name: stable\n"},
		{"an empty channel", "entries:\n- name: app.v1.0.0\nproperties", "properties"},
		{"an entry twice", "- name: app.v1.0.0\nproperties", "- name: app.v1.0.0\n- name: app.v1.0.0\nproperties"},
		{"an entry without a bundle", "- name: app.v1.0.0\nproperties", "- name: app.v0.9.0\nproperties"},
		{"a bundle in no channel", "- name: app.v1.0.1\n  replaces: app.v1.0.0\n", ""},
		{"two heads", "  skips: [app.v1.0.1]\n", ""},
		{"a cycle", "- name: app.v1.0.0\n- name", "- name: app.v1.0.0\n  replaces: app.v1.0.0\n- name"},
		{"an entry behind a skipped one", "  replaces: app.v1.0.0\n  skips", "  replaces: app.v1.0.1\n  skips"},
		{"an empty skip", "[app.v1.0.1]", "[app.v1.0.1, '']"},
		{"a bad skipRange", ">=1.0.0 <1.1.0", "<v1.1.0"},
		{"a two-part version", "version: 1.0.1", "version: '1.1'"},
		{"a version twice", "version: 1.0.1", "version: 1.0.0"},
		{"a version that reads as a release", "version: 1.0.1", "version: 1.1.0-1"},
		{"a release that is not in the name", `release: "1"`, `release: "2"`},
		{"a release with build metadata", "version: 1.1.0,", "version: 1.1.0+1,"},
		{"a property of another package", "{packageName: app, version: 1.0.1}", "{packageName: db, version: 1.0.1}"},
		{"no package property", "- type: olm.package\n  value: {packageName: app, version: 1.0.1}\n", ""},
		{"a property without a value", "  value: {group: example.com, kind: App, version: v1}\n", ""},
		{"metadata of the wrong type", "keywords: [app]", "keywords: app"},
		{"no image and no objects", "image: example.com/app:1.0.0\n", ""},
		{"a bad image", "example.com/app:1.0.0", "example.com/App:1.0.0"},
		{"a bad related image", "example.com/operator:1.0.0", "'example.com/operator:'"},
		{"a deprecation of nothing", "olm.channel, name: old", "olm.channel, name: older"},
		{"a deprecation without a message", "  message: Upgrade.\n", ""},
		{"a deprecated package with a name", "olm.channel, name: old", "olm.package, name: app"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if judge(t, map[string]string{"c.yaml": strings.ReplaceAll(sound, tt.old, tt.new)}) == nil {
				t.Error("opm accepts it")
			}
		})
	}
	if judge(t, map[string]string{"c.yaml": sound, "README.md": "# A catalog\n\nOf one app.\n"}) == nil {
		t.Error("opm accepts a README")
	}
}

// slot is a place in a tree of JSON values.
type slot struct {
	value  any
	set    func(any)
	rename func(string) // nil in a list
}

// removed stands for a value that is no longer there.
type removed struct{}

func slotsOf(value any) (all []slot) {
	switch v := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, slot{v[key], func(x any) { v[key] = x }, func(name string) { v[key], v[name] = removed{}, v[key] }})
			all = append(all, slotsOf(v[key])...)
		}
	case []any:
		for i := range v {
			all = append(append(all, slot{v[i], func(x any) { v[i] = x }, nil}), slotsOf(v[i])...)
		}
	}
	return all
}

// swept returns a copy of a tree without what was removed.
func swept(value any) any {
	switch v := value.(type) {
	case object:
		kept := object{}
		for key, item := range v {
			if _, gone := item.(removed); !gone {
				kept[key] = swept(item)
			}
		}
		return kept
	case []any:
		kept := []any{}
		for _, item := range v {
			if _, gone := item.(removed); !gone {
				kept = append(kept, swept(item))
			}
		}
		return kept
	}
	return value
}

func mutateTree(t *rapid.T, blobs []any) []any {
	slots := slotsOf(blobs)
	at := oneOf(t, "slot", slots...)
	switch list, isList := at.value.([]any); oneOf(t, "mutation", "remove", "replace", "copy", "copy", "rename", "repeat") {
	case "remove":
		at.set(removed{})
	case "replace":
		at.set(oneOf[any](t, "value", "", nil, 1, 1.5, true, []any{}, object{}, "x", "A b", "1.0", "v1.0.0", "1.0.0+1", "a/b", []any{nil}, []any{""}, "olm.package", "olm.channel"))
	case "copy":
		at.set(swept(oneOf(t, "source", slots...).value))
	case "rename":
		if at.rename != nil {
			at.rename(oneOf(t, "key", "other", "Name", "NAME", "Package", "Schema", "skiprange", "Replaces", "skips", "image", "properties", "entries", "Value", "release"))
		}
	case "repeat":
		if isList && len(list) > 0 {
			at.set(append(list, swept(oneOf(t, "item", list...))))
		} else {
			blobs = append(blobs, swept(oneOf(t, "blob", blobs...)))
		}
	}
	return swept(blobs).([]any)
}

func mutateText(t *rapid.T, text string) string {
	lines := strings.SplitAfter(text, "\n")
	i := rapid.IntRange(0, 1<<16).Draw(t, "line") % len(lines)
	line, column := lines[i], rapid.IntRange(0, 1<<16).Draw(t, "column")%(len(lines[i])+1)
	insert := oneOf(t, "text", " ", "\t", ":", "#", "'", `"`, "-", "{", "]", ",", "*", "&a ", "!", "\n", "\r", "\x00", "\xff")
	lines[i] = oneOf(t, "edit", "", line+line, " "+line, "---\n"+line, "...\n"+line, "# note\n"+line, line[:column]+"\n", line[:column]+insert+line[column:], line[:column]+insert+line[column:])
	return strings.Join(lines, "")
}

func TestMutatedCatalogs(t *testing.T) {
	t.Parallel()
	var blobs []any
	for doc := range strings.SplitSeq(sound, "---\n") {
		var blob any
		if err := yaml.Unmarshal([]byte(doc), &blob); err != nil {
			t.Fatal(err)
		}
		blobs = append(blobs, blob)
	}
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		mutated := swept(blobs).([]any)
		damageText := chance(t, 3, "text")
		for i := oneOf(t, "mutations", 1, 1, 2); i > 0 && !damageText; i-- {
			mutated = mutateTree(t, mutated)
		}
		name, marshal, separator := "c.yaml", yaml.Marshal, "---\n"
		if chance(t, 3, "JSON") {
			name, marshal, separator = "c.json", func(v any) ([]byte, error) { return json.MarshalIndent(v, "", " ") }, "\n"
		}
		var docs []string
		for _, blob := range mutated {
			doc, err := marshal(blob)
			if err != nil {
				t.Fatal(err)
			}
			docs = append(docs, string(doc))
		}
		text := strings.Join(docs, separator)
		if damageText {
			text = mutateText(t, text)
		}
		t.Logf("%s:\n%s", name, text)
		rejected := judge(t, map[string]string{name: text}) != nil
		met.note("rejected", rejected)
		met.note("accepted", !rejected)
	})
	met.require(t, "rejected", "accepted")
}

// The graphs that the resolver is tried on are as often broken as sound.
func TestRandomGraphsUnderOpm(t *testing.T) {
	t.Parallel()
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		blobs, _ := world{damage: 10}.drawPackage(t, "app")
		t.Logf("catalog:\n%s", encode(blobs))
		rejected := judge(t, map[string]string{"c.json": encode(blobs)}) != nil
		met.note("rejected", rejected)
		met.note("accepted", !rejected)
	})
	met.require(t, "rejected", "accepted")
}
