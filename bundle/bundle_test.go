package bundle

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

const (
	annotationsFile = "metadata/annotations.yaml"
	csvFile         = "manifests/anything.yml"

	annotations = "annotations:\n  " + annotationPackage + ": w\n  " + annotationChannels + ": a\n"
	csvHead     = "kind: ClusterServiceVersion\nmetadata:\n  name: w.v1.0.0\n"
	csvBody     = "spec:\n  version: 1.0.0\n"
	crd         = "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nspec: {group: g.io, version: v1, versions: [{name: v2}], names: {kind: K, plural: ks}}\n"
	ownsCRD     = "  customresourcedefinitions:\n    owned: [{name: ks.g.io, kind: K, version: v1}]\n"
	identity    = `olm.package {"packageName":"w","version":"1.0.0"}`
)

type files = map[string]string

// readAll reads every bundle in a tree.
func readAll(t *testing.T, tree files) ([]*Bundle, []finding.Finding) {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range tree {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	sources, err := FindFS(t.Context(), fsys, ".")
	if err != nil {
		t.Fatal(err)
	}
	var reader Reader
	var bundles []*Bundle
	var all []finding.Finding
	for _, s := range sources {
		b, findings := reader.Read(s)
		bundles, all = append(bundles, b), append(all, findings...)
	}
	return bundles, all
}

func located(findings []finding.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s", filepath.ToSlash(f.File), f.Line, f.Rule))
	}
	return lines
}

// minimal returns the smallest bundle, with the given files on top.
func minimal(changes files) files {
	tree := files{annotationsFile: annotations, csvFile: csvHead + csvBody}
	maps.Copy(tree, changes)
	return tree
}

func TestRead(t *testing.T) {
	for _, tt := range []struct {
		name    string
		changes files
		// want lists the findings, then the channels and edges, then the
		// properties and related images of a bundle that can be rendered.
		want []string
	}{
		{"minimal", files{"metadata/NOTES.txt": "a: b: c", "manifests/README.md": "# [x"}, []string{"[a]  [] ", identity}},
		{"a header comment and a BOM", files{csvFile: "\ufeff# header\n---\n" + csvHead + csvBody}, []string{"[a]  [] ", identity}},
		{"spaces in channels", files{annotationsFile: strings.Replace(annotations, ": a", ": b, a ,b,", 1)}, []string{"[b a]  [] ", identity}},
		{"an unquoted channel", files{annotationsFile: strings.Replace(annotations, ": a", ": 1.10", 1)},
			[]string{annotationsFile + ":3 mended", "[1.10]  [] ", identity}},
		{"edges", files{csvFile: csvHead + "  annotations: {olm.skipRange: <v1.0.0}\n" + csvBody + "  replaces: r\n  skips: [s, '']\n"},
			[]string{csvFile + ":8 mended", csvFile + ":4 mended", "[a] r [s] <1.0.0", identity}},
		{"a misplaced range", files{csvFile: csvHead + csvBody + "  skipRange: <1.0.0\n"}, []string{csvFile + ":6 ignored-content", "[a]  [] ", identity}},
		{"a numeric release", files{csvFile: csvHead + csvBody + "  release: 2\n"},
			[]string{"[a]  [] ", `olm.package {"packageName":"w","version":"1.0.0","release":"2"}`}},
		{"an image with a transport", files{csvFile: csvHead + csvBody + "  relatedImages: [{name: m, image: 'oci://a.io/b'}]\n"},
			[]string{csvFile + ":6 mended", "[a]  [] ", identity, "m=a.io/b"}},
		{"a CRD in a second document", files{csvFile: csvHead + csvBody + ownsCRD + "---\n" + crd}, []string{
			csvFile + ":9 ignored-content", "[a]  [] ",
			`olm.gvk {"group":"g.io","kind":"K","version":"v1"}`, `olm.gvk {"group":"g.io","kind":"K","version":"v2"}`, identity,
		}},
		{"dependencies by content", files{"metadata/properties.yaml": "dependencies:\n- {type: olm.package, value: {packageName: d, version: '>1.0.0'}}\n" +
			"properties:\n- {type: olm.maxOpenShiftVersion, value: 4.10}\n"}, []string{
			"metadata/properties.yaml:4 mended", "[a]  [] ",
			`olm.maxOpenShiftVersion "4.10"`, identity, `olm.package.required {"packageName":"d","versionRange":">1.0.0"}`,
		}},
		{"broken dependencies", files{"metadata/dependencies.yaml": "dependencies:\n- type: a\n    value: b\n"}, []string{"metadata/dependencies.yaml:3 syntax"}},
		{"a broken CRD is one cause", files{csvFile: csvHead + csvBody + ownsCRD, "manifests/crd.yaml": "a: [\n"}, []string{"manifests/crd.yaml:1 syntax"}},
		{"a missing CRD", files{csvFile: csvHead + csvBody + ownsCRD}, []string{csvFile + ":7 invalid-bundle"}},
		{"a bad version", files{csvFile: csvHead + "spec:\n  version: v1\n"}, []string{csvFile + ":5 invalid-bundle"}},
		{"a mistyped field", files{csvFile: csvHead + "  annotations: {certified: false}\n" + csvBody}, []string{csvFile + ":4 field-type"}},
		{"no CSV", files{csvFile: crd}, []string{"manifests:0 invalid-bundle"}},
	} {
		bundles, findings := readAll(t, minimal(tt.changes))
		got, b := located(findings), bundles[0]
		if finding.Count(findings, finding.Error) == 0 {
			got = append(got, fmt.Sprintf("%v %s %v %s", b.Channels, b.Replaces, b.Skips, b.SkipRange))
			blob := b.Render(RenderOptions{})
			for _, p := range blob.Properties[:len(blob.Properties)-len(b.Objects)] {
				got = append(got, p.Type+" "+string(p.Value))
			}
			for _, r := range blob.RelatedImages {
				got = append(got, r.Name+"="+r.Image)
			}
		}
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s:\n%s", tt.name, diff)
		}
	}
}

func TestFind(t *testing.T) {
	csv := func(version, more string) string {
		return strings.ReplaceAll(csvHead+csvBody, "1.0.0", version) + more
	}
	bundles, findings := readAll(t, files{
		"w/1.0.0/" + annotationsFile: annotations, "w/1.0.0/" + csvFile: csv("1.0.0", ""),
		"w/1.1.0/" + annotationsFile:   annotations,
		"w/1.2.0/" + csvFile:           csv("1.2.0", ""),
		"w/1.3.0/csv.yaml":             csv("1.3.0", ""),
		"w/templates/basic.yaml":       "schema: olm.template.basic\n",
		"w/.git/x/" + annotationsFile:  annotations,
		"bootstrap/manifests/all.yaml": csv("1.0.0", "---\nkind: Subscription\n"),
		"site/manifests/page.yaml":     "title: x\n", "site/metadata/page.yaml": "title: x\n",

		"old/old.package.yaml": "packageName: old\nchannels:\n- {name: s, currentCSV: w.v0.2.0}\n- {name: f, currentCSV: w.v0.3.0}\n",
		"old/0.0.1/csv.yaml":   csv("0.0.1", ""),
		"old/0.1.0/csv.yaml":   csv("0.1.0", ""),
		"old/0.2.0/csv.yaml":   csv("0.2.0", "  replaces: w.v0.1.0\n"),
		"old/0.3.0/csv.yaml":   csv("0.3.0", "  skips: [w.v0.2.0]\n"),
	})
	got := located(findings)
	for _, b := range bundles {
		got = append(got, fmt.Sprintf("%s %s %v", filepath.ToSlash(b.Dir), b.Package, b.Channels))
	}
	want := []string{
		"w/1.1.0:0 invalid-bundle", "w/1.2.0:0 invalid-bundle", "w/1.3.0:0 invalid-bundle",
		"old/0.0.1 old []", "old/0.1.0 old [s]", "old/0.2.0 old [f s]", "old/0.3.0 old [f]",
		"w/1.0.0 w [a]", "w/1.1.0 w [a]", "w/1.2.0  []", "w/1.3.0  []",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSharedManifestsKeepTheirOwnFiles(t *testing.T) {
	tree := files{}
	for _, dir := range []string{"a/", "b/"} {
		for name, text := range minimal(files{"manifests/crd.yaml": crd, "manifests/z.yaml": "x: 1\n"}) {
			tree[dir+name] = text
		}
	}
	bundles, findings := readAll(t, tree)
	got := append(located(findings), filepath.ToSlash(bundles[1].Objects[1].File))
	want := []string{"a/manifests/z.yaml:1 ignored-content", "b/manifests/z.yaml:1 ignored-content", "b/manifests/crd.yaml"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// FuzzRead checks that no bundle panics, that every finding names a file, and
// that whatever is read without error has a name and a package.
func FuzzRead(f *testing.F) {
	f.Add(csvHead+csvBody+ownsCRD, crd, annotations, "dependencies: [{type: olm.gvk, value: {kind: K}}]")
	f.Add(csvHead+"  annotations: {olm.properties: '[{\"type\":\"olm.package\",\"value\":{}}]'}\n"+csvBody, "", annotations, "properties: [{type: t, value: 1.0}]")
	f.Fuzz(func(t *testing.T, csv, manifest, annotations, other string) {
		bundles, findings := readAll(t, files{csvFile: csv, "manifests/m.yaml": manifest, annotationsFile: annotations, "metadata/o.yaml": other})
		for _, f := range findings {
			if f.File == "" {
				t.Errorf("no position: %s", f.Message)
			}
		}
		if len(bundles) > 0 && finding.Count(findings, finding.Error) == 0 {
			if blob := bundles[0].Render(RenderOptions{Image: "a.io/b"}); blob.Name == "" || blob.Package == "" {
				t.Errorf("rendered %+v", blob)
			}
		}
	})
}

func TestStrayCopies(t *testing.T) {
	tree := files{"app/other/" + annotationsFile: strings.Replace(annotations, ": w", ": other", 1), "app/other/" + csvFile: csvHead + csvBody}
	for _, dir := range []string{"w/1.0.0", "w/1.0.0/bundle", "w/1.0.0/1.0.0", "w/1.1.0/bundle", "app", "app/copy", "app/0.9.0"} {
		tree[dir+"/"+annotationsFile], tree[dir+"/"+csvFile] = annotations, csvHead+csvBody
	}
	bundles, findings := readAll(t, tree)
	got := located(findings)
	for _, b := range bundles {
		got = append(got, filepath.ToSlash(b.Dir))
	}
	if diff := cmp.Diff([]string{"app", "app/0.9.0", "app/other", "w/1.0.0", "w/1.1.0/bundle"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOldStyleBundleAtTheRootOfATree(t *testing.T) {
	file := func(text string) *memfs.Node { return memfs.File(func() ([]byte, error) { return []byte(text), nil }) }
	dir := func(members map[string]*memfs.Node) *memfs.Node {
		return memfs.Dir(func() (map[string]*memfs.Node, error) { return members, nil })
	}
	tree := memfs.FS{Root: dir(map[string]*memfs.Node{
		"w.yaml": file("packageName: w\nchannels: [{name: s, currentCSV: w.v1.0.0}]\n"),
		"1.0.0":  dir(map[string]*memfs.Node{"csv.yaml": file(csvHead + csvBody)}),
	})}
	sources, err := FindFS(t.Context(), tree.In("1.0.0"), "git:v1:1.0.0")
	if err != nil || len(sources) != 1 {
		t.Fatalf("found %d bundles: %v", len(sources), err)
	}
	b, findings := new(Reader).Read(sources[0])
	if got, want := fmt.Sprint(b.Dir, b.Channels, findings), "git:v1:1.0.0[s] []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// unopened fails the test if a YAML file is opened.
type unopened struct {
	fstest.MapFS
	t *testing.T
}

func (u unopened) Open(name string) (fs.File, error) {
	if strings.HasSuffix(name, ".yaml") {
		u.t.Errorf("%s was opened", name)
	}
	return u.MapFS.Open(name)
}

func TestFindLeavesLargeCatalogsUnread(t *testing.T) {
	large := &fstest.MapFile{Data: []byte(strings.Repeat("schema: olm.bundle\n---\n", 10_000))}
	sources, err := FindFS(t.Context(), unopened{fstest.MapFS{"index.yaml": large, "w/catalog.yaml": large, "w/more/catalog.yaml": large}, t}, "c")
	if err != nil || len(sources) > 0 {
		t.Errorf("found %d bundles: %v", len(sources), err)
	}
}
