package kustomize

import (
	"bytes"
	"fmt"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

type files = map[string]string

const (
	top     = "o/kustomization.yaml"
	onBase  = "resources: [../base]\n"
	subHead = "apiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\nmetadata: {name: w}\n"
	toFast  = "- op: replace\n  path: /spec/channel\n  value: fast\n"
	target  = "- target: {kind: Subscription}\n"
)

// withBase returns the files beside a base that has a Subscription and a Deployment.
func withBase(more files) files {
	tree := files{
		"base/kustomization.yaml": "resources: [sub.yaml, deploy.yaml]\n",
		"base/sub.yaml":           subHead + "spec:\n  name: w\n  channel: alpha\n",
		"base/deploy.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: d}
spec:
  selector: {matchLabels: {app: d}}
  template:
    spec:
      containers:
      - {name: c, image: "w:1"}
`,
	}
	maps.Copy(tree, more)
	return tree
}

// render renders the folder o, and fails if anything is printed on the way.
func render(t *testing.T, tree files) *Rendered {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range tree {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var r *Rendered
	var err error
	if printed := capture(t, func() { r, err = NewReader(nil).Read(disk.Tree(fsys, "git:v:").Join("o")).Render(t.Context()) }); printed != "" {
		t.Errorf("kustomize printed %q", printed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// capture returns what run writes to standard error and the log.
func capture(t *testing.T, run func()) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	var logged bytes.Buffer
	stderr := os.Stderr
	os.Stderr = file
	log.SetOutput(&logged)
	run()
	os.Stderr = stderr
	log.SetOutput(stderr)
	file.Close()
	printed, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(printed) + logged.String()
}

// byKustomize returns the objects that kustomize itself makes of the folder o.
func byKustomize(t *testing.T, tree files) (all []string, err error) {
	fsys := filesys.MakeFsInMemory()
	for name, text := range tree {
		if err := fsys.WriteFile("/"+name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	capture(t, func() {
		defer recoverAs(&err)
		var result resmap.ResMap
		result, err = krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(fsys, "/o")
		if err != nil {
			return
		}
		var text []byte
		text, err = result.AsYaml()
		parsed, _ := objects.Parse(yamldoc.New("", text))
		for _, o := range parsed {
			all = append(all, string(o.Node.JSON()))
		}
	})
	slices.Sort(all)
	return all, err
}

func TestRenderAndLocate(t *testing.T) {
	channel := func(r *Rendered) (*Object, yamldoc.Node) {
		return r.Objects[0], r.Objects[0].Node.Get("spec", "channel")
	}
	image := func(r *Rendered) (*Object, yamldoc.Node) {
		containers := r.Objects[1].Node.Get("spec", "template", "spec", "containers").Items()
		return r.Objects[1], containers[len(containers)-1].Get("image")
	}
	selector := func(r *Rendered) (*Object, yamldoc.Node) {
		return r.Objects[1], r.Objects[1].Node.Get("spec").Field("selector").Key
	}
	const replacement = "source: {kind: ConfigMap, fieldPath: data.C}\ntargets: [{select: {kind: Subscription}, fieldPaths: [spec.channel]}]\n"
	for _, tt := range []struct {
		name string
		tree files
		pick func(*Rendered) (*Object, yamldoc.Node)
		want string
	}{
		{"untouched", files{top: onBase + "namespace: ns\nnamePrefix: p-\nnameSuffix: -s\ncommonAnnotations: {a: b}\n"}, channel, "base/sub.yaml:6:12"},
		{"JSON patch", files{top: onBase + "patches:\n" + target + "  path: p.yaml\n", "o/p.yaml": toFast}, channel, "o/p.yaml:3:10"},
		{"same value as the base", files{top: onBase + "patches: [{path: p.yaml}]\n", "o/p.yaml": subHead + "spec: {channel: alpha}\n"}, channel, "o/p.yaml:4:17"},
		{"inline", files{top: onBase + "patches:\n" + target + "  patch: |-\n    - op: add\n      path: /spec\n      value: {channel: fast}\n"}, channel, top + ":7:24"},
		{"patch of another object", files{top: onBase + "patches:\n- target: {name: x}\n  path: p.yaml\n", "o/p.yaml": subHead + "spec: {channel: alpha}\n"}, channel, "base/sub.yaml:6:12"},
		{"last patch wins", files{
			top:        "bases: [../base]\npatchesJson6902:\n- target: {kind: Subscription, name: w}\n  path: p.yaml\npatchesStrategicMerge: [q.yaml]\n",
			"o/p.yaml": toFast, "o/q.yaml": subHead + "spec: {channel: fast}\n",
		}, channel, "o/p.yaml:3:10"},
		{"component", files{
			top:                    onBase + "components: [../c]\n",
			"c/kustomization.yaml": "kind: Component\npatchesStrategicMerge:\n- |\n  " + strings.ReplaceAll(subHead, "\n", "\n  ") + "spec: {channel: fast}\n",
		}, channel, "c/kustomization.yaml:7:19"},
		{"renamed in between", files{
			top:                    "resources: [../m]\nnamePrefix: b-\npatches:\n- target: {name: a-w}\n  path: p.yaml\n",
			"m/kustomization.yaml": onBase + "namePrefix: a-\n", "o/p.yaml": toFast,
		}, channel, "o/p.yaml:3:10"},
		{"replacement", files{
			top:     onBase + "configMapGenerator: [{name: m, envs: [env], files: [k=env, env]}]\nsecretGenerator: [{name: s, literals: [a=b]}]\nreplacements: [{path: r.yaml}]\n",
			"o/env": "C=fast\n", "o/r.yaml": replacement,
		}, channel, "o/r.yaml:1:1"},
		{"transformer", files{
			top: onBase + "transformers: [t.yaml]\n", "o/p.yaml": toFast,
			"o/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: p.yaml, target: {kind: Subscription}}\n---\n" +
				"{apiVersion: builtin, kind: LabelTransformer, metadata: {name: l}, labels: {a: b}, fieldSpecs: [{path: metadata/labels, create: true}]}\n",
		}, channel, "o/p.yaml:3:10"},
		{"annotations replaced", files{top: onBase + "patches:\n" + target + "  patch: '[{\"op\": \"add\", \"path\": \"/metadata/annotations\", \"value\": {}}]'\n"}, channel, "base/sub.yaml:6:12"},
		{"images", files{top: onBase + "images:\n- {name: x, newTag: '2'}\nimageTags:\n- {name: w, newTag: '2'}\nreplicas: [{name: d, count: 2}]\n"}, image, top + ":5:3"},
		{"container moved", files{
			top:        onBase + "patches: [{path: p.yaml}]\n",
			"o/p.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: d}\nspec: {template: {spec: {containers: [{name: first, image: 'w:1'}]}}}\n",
		}, image, "base/deploy.yaml:9:26"},
		{"commonLabels", files{top: onBase + "commonLabels: {team: a}\n"}, selector, top + ":2:1"},
		{"labels", files{top: onBase + "labels: [{pairs: {team: a}}]\n"}, selector, "base/deploy.yaml:5:3"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tree := withBase(tt.tree)
			r := render(t, tree)
			want, err := byKustomize(t, tree)
			if err != nil || len(r.Faults)+len(r.Unchecked) > 0 {
				t.Fatal(err, r.Faults, r.Unchecked)
			}
			var got []string
			for _, o := range r.Objects {
				got = append(got, string(o.Node.JSON()))
			}
			if diff := cmp.Diff(want, slices.Sorted(slices.Values(got))); diff != "" {
				t.Errorf("kustomize (-) gives other objects:\n%s", diff)
			}
			o, node := tt.pick(r)
			if got := o.Locate(node.Pos()).Location(); got != "git:v:"+tt.want {
				t.Errorf("the value is located at %s, want %s", got, tt.want)
			}
		})
	}
}

func TestFaults(t *testing.T) {
	for _, tt := range []struct {
		tree      files
		at, cause string
	}{
		{files{top: "resources:\n- ../base\n- gone.yaml\n"}, top + ":3", "gone.yaml does not exist"},
		{files{top: "resources:\n- /base\n"}, top + ":2", "not a relative path"},
		{files{top: onBase + "patchs: []\n"}, top + ":2", "no field patchs"},
		{files{top: onBase + "images: [{name: w, newTag: 2}]\n"}, top + ":2", "newTag"},
		{files{top: "# nothing\n"}, top + ":1", "empty"},
		{files{top: onBase, "o/kustomization.yml": onBase}, "o/kustomization.yml:1", "two kustomizations"},
		{files{top: "components: [../base]\n"}, top + ":1", "not a Component"},
		{files{top: onBase, "base/kustomization.yaml": "resources: [../o]\n"}, "base/kustomization.yaml:1", "in turn"},
		{files{top: "resources: [x]\n", "o/x/a.yaml": ""}, top + ":1", "x has no kustomization"},
		{files{top: onBase, "base/sub.yaml": "a: b\n"}, "base/sub.yaml:1", "no kind"},
		{files{top: onBase, "base/sub.yaml": "kind: A\n"}, "base/sub.yaml:1", "missing metadata.name"},
		{files{top: onBase, "base/sub.yaml": subHead + "spec: {9000: x}\n"}, "base/sub.yaml:1", "unsupported type"},
		{files{top: "resources:\n- ../base\n- again.yaml\n", "o/again.yaml": subHead}, top + ":3", "here: may not add resource with an already registered id: Subscription"},
		{files{top: onBase + "patches: [{path: p.yaml}]\n", "o/p.yaml": subHead + "---\n" + strings.Replace(subHead, "name: w", "name: x", 1)}, "o/p.yaml:5", "here: no resource matches"},
		{files{top: "resources: [../m]\n", "m/kustomization.yaml": onBase + "patches:\n" + target + "  path: p.yaml\n", "m/p.yaml": "- {op: remove, path: /spec/x}\n"}, "m/p.yaml:1", "here: error in remove"},
		{files{top: onBase + "components: [../c]\n", "c/kustomization.yaml": "kind: Component\nreplicas: [{name: x, count: 1}]\n"}, "c/kustomization.yaml:2", "here: resource with name x"},
		{files{top: onBase + "patches: [{path: p.yaml}]\n", "o/p.yaml": toFast}, "o/p.yaml:1", "must specify a target"},
		{files{top: onBase + "replacements:\n- {source: {kind: Subscription}, targets: [null]}\n"}, top + ":3", "it crashes"},
	} {
		t.Run(tt.cause, func(t *testing.T) {
			tree := withBase(tt.tree)
			if _, err := byKustomize(t, tree); err == nil {
				t.Error("kustomize renders this")
			}
			r := render(t, tree)
			if len(r.Faults) != 1 || len(r.Objects) > 0 {
				t.Fatalf("got %d objects and the faults %v", len(r.Objects), r.Faults)
			}
			f := r.Faults[0]
			if at := fmt.Sprintf("%s:%d", f.File, f.Line); at != "git:v:"+tt.at || !strings.Contains(f.Message, tt.cause) || strings.Contains(f.Message, "step-") {
				t.Errorf("got %s: %s", at, f.Message)
			}
		})
	}
}

func TestBasesThatDoubleAreRefused(t *testing.T) {
	tree := files{top: "resources: [../0]\n", "40/kustomization.yaml": "resources: []\n"}
	for i := range 40 {
		tree[fmt.Sprintf("%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../%d, ../%[1]d]\n", i+1)
	}
	if r := render(t, tree); len(r.Faults) != 1 || !strings.Contains(r.Faults[0].Message, "includes bases more than") {
		t.Error(r.Faults)
	}
}

func TestLimitsOnFoldersAndTime(t *testing.T) {
	fsys := fstest.MapFS{}
	for name, text := range withBase(files{top: onBase}) {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	overlay := disk.Tree(fsys, "git:v:").Join("o")
	r, err := NewReader(nil).Read(overlay).renderWithin(t.Context(), 0)
	if err != nil || len(r.Faults) != 1 || !strings.Contains(r.Faults[0].Message, "did not end within") {
		t.Errorf("with no time left: %v, %v", r.Faults, err)
	}
	reader := NewReader(nil)
	for i := range maxFolders {
		reader.folders[fmt.Sprint(i)] = nil
	}
	r, err = reader.Read(overlay).Render(t.Context())
	if err != nil || len(r.Faults) != 1 || !strings.Contains(r.Faults[0].Message, "more than 20000 kustomizations") {
		t.Errorf("after many folders: %v, %v", r.Faults, err)
	}
}

func TestNothingIsFetchedOrRun(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	// With no git or helm to be found, an attempt to run one would be a fault.
	t.Setenv("PATH", t.TempDir())
	const plugin = "{apiVersion: example.com/v1, kind: P, metadata: {name: p, annotations: {config.kubernetes.io/function: 'exec: {path: ./p}'}}}"
	for entry, want := range map[string]Effect{
		"bases: [URL/a.yaml]":                                          MayAdd,
		"bases: ['git::URL/a/b.git//c?ref=v1']":                        MayAdd,
		"bases: ['file:///a/b']":                                       MayAdd,
		"components: [URL/a/b]":                                        MayChange,
		"patches: [{Path: URL}]":                                       MayChange,
		"patchesStrategicMerge: [URL]":                                 MayChange,
		"patchesJson6902: [{path: URL}]":                               MayChange,
		"replacements: [{path: URL}]":                                  MayChange,
		"configurations: [URL]":                                        MayChange,
		"configMapGenerator: [{name: m, files: [k=URL]}]":              Harmless,
		"secretGenerator: [{name: m, env: URL}]":                       Harmless,
		"openapi: {path: URL}":                                         Harmless,
		"crds: [URL]":                                                  Harmless,
		"helmCharts: [{name: c, repo: URL}]":                           MayAdd,
		"generators: [plugin.yaml]":                                    MayAdd,
		"transformers: [plugin.yaml]":                                  MayChange,
		"transformers: [../base]":                                      MayChange,
		"validators: [plugin.yaml]":                                    Harmless,
		"transformers: [builtin.yaml]":                                 MayChange,
		"vars: [{name: V, objref: {kind: Deployment}}]":                Harmless,
		"patches: [{path: p.yaml, target: {labelSelector: 'a>1'}}]":    MayChange,
		"patches: [{path: copies.yaml, target: {kind: Subscription}}]": MayChange,
		"bases: [URL]\npatches: [{path: remote-object.yaml}]":          MayAdd,
	} {
		r := render(t, withBase(files{
			top:                    onBase + strings.ReplaceAll(entry, "URL", strings.Replace(server.URL, "://", "://me:secret@", 1)),
			"o/plugin.yaml":        plugin,
			"o/builtin.yaml":       "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: " + server.URL + "}",
			"o/p.yaml":             toFast,
			"o/copies.yaml":        strings.Repeat("- {op: copy, from: /spec, path: /spec/a}\n", maxCopies+1),
			"o/remote-object.yaml": strings.Replace(subHead, "name: w", "name: x", 1),
		}))
		if len(r.Faults) > 0 || len(r.Objects) < 2 || len(r.Unchecked) == 0 || r.Effect != want || strings.Contains(fmt.Sprint(r.Unchecked), "secret") {
			t.Errorf("%s: %d objects, effect %d, faults %v, unchecked %v", entry, len(r.Objects), r.Effect, r.Faults, r.Unchecked)
		}
	}
}
