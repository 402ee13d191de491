package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/operator-registry/alpha/action/migrations"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	opmtemplate "github.com/operator-framework/operator-registry/alpha/template"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
)

// stock is every bundle that a random template may name, as package and version.
var stock = [][2]string{
	{"app", "0.0.0"}, {"app", "1.0.0"}, {"app", "1.0.0+2"}, {"app", "1.0.1"}, {"app", "1.1.0-rc.1"}, {"app", "1.1.0"}, {"app", "1.1.1"},
	{"app", "1.2.0"}, {"app", "1.10.0"}, {"app", "2.0.0"}, {"app", "2.0.1"}, {"app", "2.1.0"}, {"db", "1.5.0"},
}

func stockImage(i int) string { return fmt.Sprintf("example.com/bundle:%d", i) }

func stockBlob(i int) object {
	pkg, version := stock[i][0], stock[i][1]
	annotations := object{"note": "a < b"}
	if strings.Contains(version, "+") {
		annotations["olm.substitutesFor"] = "app.v1.0.0"
	}
	spec := object{"version": version, "description": "About " + version}
	if i%3 > 0 {
		spec["icon"] = []object{{"base64data": []byte(version)[:i%3-1], "mediatype": "image/png"}}
	}
	csv, _ := json.Marshal(object{
		"apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion",
		"metadata": object{"name": bundleName(pkg, version), "annotations": annotations}, "spec": spec,
	})
	return object{"schema": "olm.bundle", "package": pkg, "name": bundleName(pkg, version), "image": stockImage(i), "properties": []object{
		{"type": "olm.package", "value": object{"packageName": pkg, "version": version}},
		{"type": "olm.bundle.object", "value": object{"data": []byte(`{"apiVersion":"v1","kind":"Service"}`)}},
		{"type": "olm.bundle.object", "value": object{"data": csv}},
	}}
}

// drawStock returns ascending indexes, now and then with a repeat or a stranger.
func drawStock(t *rapid.T) []int {
	picks := slices.Sorted(slices.Values(rapid.SliceOfNDistinct(rapid.IntRange(0, len(stock)-2), 0, 6, rapid.ID).Draw(t, "bundles")))
	if chance(t, 15, "odd one") {
		picks = append(picks, rapid.IntRange(0, len(stock)-1).Draw(t, "odd"))
	}
	return picks
}

func drawSemverTemplate(t *rapid.T) object {
	file := object{oneOf(t, "case", "schema", "Schema"): "olm.semver"}
	for _, key := range []string{"generateMajorChannels", "GenerateMinorChannels"} {
		if chance(t, 2, key) {
			file[key] = rapid.Bool().Draw(t, key)
		}
	}
	if chance(t, 3, "preference") {
		file["defaultChannelTypePreference"] = oneOf(t, "preference", "major", "minor", "patch")
	}
	for _, tier := range []string{"Candidate", "fast", "stable", "beta"} {
		if tier == "beta" && !chance(t, 30, "unknown key") {
			continue
		}
		var bundles []object
		for _, i := range rapid.Permutation(drawStock(t)).Draw(t, "order") {
			bundles = append(bundles, object{"Image": stockImage(i)})
		}
		file[tier] = object{"bundles": bundles}
	}
	return file
}

// drawTemplateEntries returns package app as the entries of a template.
func drawTemplateEntries(t *rapid.T, blob func(int) object) (entries []object, names []string) {
	entries = []object{{"schema": "olm.package", "name": "app", "defaultChannel": "stable", "description": "Ours"}}
	picks := drawStock(t)
	for _, i := range picks {
		entries, names = append(entries, blob(i)), append(names, bundleName(stock[i][0], stock[i][1]))
	}
	for _, channel := range []string{"stable", "fast"}[:oneOf(t, "channels", 1, 2)] {
		var list []object
		for i, name := range names {
			entry := object{"name": name}
			if i > 0 {
				entry["replaces"] = names[i-1]
			}
			if i > 1 && chance(t, 3, "skips") {
				entry["skips"] = names[i-2 : i-1]
			}
			if chance(t, 4, "range") {
				entry["skipRange"] = "<" + stock[picks[i]][1]
			}
			list = append(list, entry)
		}
		entries = append(entries, object{"schema": "olm.channel", "package": "app", "name": channel, "entries": list})
	}
	if chance(t, 3, "extras") {
		entries = append(entries, object{"schema": "example.notes", "package": "app", "text": "kept"})
		// A blob of no package is written among those of the last one, so its place is opm's only if it sorts last.
		entries = append(entries, oneOf(t, "extra", object{"schema": "example.unowned", "text": "kept too"},
			object{"schema": "olm.deprecations", "package": "app", "entries": []object{{"reference": object{"schema": "olm.package"}, "message": "Old"}}}))
	}
	return entries, names
}

func drawBasicTemplate(t *rapid.T) object {
	entries, _ := drawTemplateEntries(t, func(i int) object {
		blob := object{"schema": "olm.bundle", "image": stockImage(i)}
		if chance(t, 20, "more keys") {
			blob[oneOf(t, "key", "name", "package")] = "app"
		}
		return blob
	})
	return object{"schema": "olm.template.basic", "entries": entries}
}

func drawSubstitutesTemplate(t *rapid.T) object {
	entries, names := drawTemplateEntries(t, stockBlob)
	var substitutions []object
	for range oneOf(t, "substitutions", 1, 1, 2, 0) {
		i := rapid.IntRange(0, len(stock)-1).Draw(t, "substitute")
		substitutions = append(substitutions, object{"name": stockImage(i), "base": oneOf(t, "base", append(slices.Clone(names), "app.v9.0.0")...)})
		names = append(names, bundleName(stock[i][0], stock[i][1]))
	}
	return object{"schema": "olm.template.substitutes", "entries": entries, "substitutions": substitutions}
}

// renderByOpm is "opm alpha render-template" with the stock in place of a registry.
func renderByOpm(ctx context.Context, text []byte, migrate bool) (string, error) {
	tmpl, rest, err := opmtemplate.NewRegistry().CreateTemplateBySchema(bytes.NewReader(text), func(_ context.Context, image string) (*declcfg.DeclarativeConfig, error) {
		var i int
		if _, err := fmt.Sscanf(image, "example.com/bundle:%d", &i); err != nil {
			return nil, err
		}
		config, err := declcfg.LoadReader(strings.NewReader(encode([]object{stockBlob(i)})))
		if err != nil || !migrate {
			return config, err
		}
		all, err := migrations.NewMigrations("bundle-object-to-csv-metadata")
		if err != nil {
			return nil, err
		}
		return config, all.Migrate(config)
	})
	if err != nil {
		return "", err
	}
	config, err := tmpl.Render(ctx, rest)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = declcfg.WriteYAML(*config, &out)
	return out.String(), err
}

// renderTemplate returns the catalog as YAML, which is empty if the template is
// refused, and the findings.
func renderTemplate(ctx context.Context, t fataler, opener *source.Opener, text []byte, o source.Options) (string, []finding.Finding) {
	opener.Stdin = bytes.NewReader(text)
	in, err := opener.Open(ctx, source.Stdin)
	if err != nil {
		t.Fatalf("%v", err)
	}
	var out []byte
	var findings []finding.Finding
	for built, err := range source.NewRecipe(in).Packages(ctx, o) {
		if err != nil {
			t.Fatalf("%v", err)
		}
		findings = append(findings, built.Findings...)
		if built.Package == nil {
			continue
		}
		file, err := built.Package.Encode(ctx, catalog.YAML)
		if err != nil {
			t.Fatalf("%v", err)
		}
		out = append(out, file...)
	}
	return string(out), findings
}

// TestRandomTemplates requires the bytes of opm's template code, and a finding
// with a line wherever that fails.
func TestRandomTemplates(t *testing.T) {
	var blobs []object
	for i := range stock {
		blobs = append(blobs, stockBlob(i))
	}
	atHand := filepath.Join(t.TempDir(), "stock.json")
	if err := os.WriteFile(atHand, []byte(encode(blobs)), 0o666); err != nil {
		t.Fatal(err)
	}
	kinds := []func(*rapid.T) object{drawBasicTemplate, drawSemverTemplate, drawSubstitutesTemplate}
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		kind, migrate := rapid.IntRange(0, len(kinds)-1).Draw(t, "kind"), rapid.Bool().Draw(t, "migrate")
		text, _ := json.MarshalIndent(quietly(t, kinds[kind]), "", " ")
		got, findings := renderTemplate(t.Context(), t, &source.Opener{Offline: true}, text, source.Options{Catalogs: []string{atHand}, Metadata: migrate})
		want, err := renderByOpm(t.Context(), text, migrate)
		met.note(fmt.Sprint("rendered ", kind), err == nil)
		met.note(fmt.Sprint("refused ", kind), err != nil)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s\nopm (-) says %v; we (+) say %v:\n%s", text, err, findings, diff)
		}
		if err != nil && findings[0].Line == 0 {
			t.Fatalf("%s\nthe refusal has no line: %v", text, findings)
		}
	})
	met.require(t, "rendered 0", "refused 0", "rendered 1", "refused 1", "rendered 2", "refused 2")
}
