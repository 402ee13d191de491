package conformance

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/operator-framework/operator-controller/olmv1"
	"go.podman.io/image/v5/docker"
	"go.podman.io/image/v5/docker/reference"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// v1Bundle is a bundle's files, and the olm.bundle that we render from them.
type v1Bundle struct {
	*catalog.Bundle
	files fs.FS
}

func readV1Bundle(t failer, files fs.FS, name string) v1Bundle {
	sources, err := bundle.FindFS(context.Background(), files, name)
	if err != nil || len(sources) != 1 {
		t.Fatalf("%s holds %d bundles (%v)", name, len(sources), err)
	}
	read, _ := new(bundle.Reader).Read(sources[0])
	rendered, err := build.Render(context.Background(), []*bundle.Bundle{read}, nil, build.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rendered[0].Image = "example.com/bundle:1"
	return v1Bundle{rendered[0], files}
}

// agreeOnBundle compares the verdict of the renderer, and the cluster-scoped objects
// that it makes. It reports whether the bundle is refused.
func agreeOnBundle(t failer, b v1Bundle) bool {
	ours := slices.DeleteFunc(slices.Clone(b.Content().Refusals()), func(reason string) bool {
		// These are for the resolver and the API server.
		return strings.Contains(reason, "dependency") || strings.Contains(reason, "v1beta1") || strings.Contains(reason, "no apiVersion")
	})
	objects, theirs := olmv1.Render(b.files)
	if (theirs != nil) != (len(ours) > 0) {
		t.Fatalf("we refuse %s for %q, and OLM v1 for: %v", b.Name, ours, theirs)
	}
	if theirs != nil {
		return true
	}
	var want []string
	for _, o := range objects {
		kind := o.GetObjectKind().GroupVersionKind().Kind
		generated := strings.HasPrefix(kind, "ClusterRole") && fmt.Sprintf("%T", o) != "*unstructured.Unstructured"
		if !generated && (o.GetNamespace() != "operators" || strings.HasSuffix(kind, "WebhookConfiguration")) {
			want = append(want, kind+" "+o.GetName())
		}
	}
	slices.Sort(want)
	if got := b.ClusterObjects(); !slices.Equal(got, slices.Compact(want)) {
		t.Fatalf("we say that %s has the cluster-scoped objects %q, and OLM v1 makes %q", b.Name, got, want)
	}
	return false
}

const v1Annotations = `annotations:
  operators.operatorframework.io.bundle.package.v1: app
  operators.operatorframework.io.bundle.channels.v1: stable
`

func jsonFile(o object) *fstest.MapFile { return &fstest.MapFile{Data: []byte(encode([]object{o}))} }

func manifest(apiVersion, kind, name string, spec object) object {
	return object{"apiVersion": apiVersion, "kind": kind, "metadata": object{"name": name}, "spec": spec}
}

func widgetCRD(versions ...object) object {
	return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", object{
		"group": "example.com", "scope": "Namespaced", "names": object{"kind": "Widget", "plural": "widgets"}, "versions": versions,
	})
}

// plainBundle returns a CSV's spec, and the files of a bundle that has only that CSV
// and a CRD. Change the spec before asking for the files.
func plainBundle(version string) (spec object, files func(crd object) fstest.MapFS) {
	spec = object{
		"version":                   version,
		"installModes":              []object{{"type": "AllNamespaces", "supported": true}},
		"customresourcedefinitions": object{"owned": []object{{"name": "widgets.example.com", "version": "v1", "kind": "Widget"}}},
		"install":                   object{"strategy": "deployment", "spec": object{"deployments": []object{{"name": "op"}}}},
	}
	return spec, func(crd object) fstest.MapFS {
		return fstest.MapFS{
			"metadata/annotations.yaml": {Data: []byte(v1Annotations)},
			"manifests/csv.json":        jsonFile(manifest("operators.coreos.com/v1alpha1", "ClusterServiceVersion", bundleName("app", version), spec)),
			"manifests/crd.json":        jsonFile(crd),
		}
	}
}

// rarely returns the usual value, or now and then one of the others.
func rarely[T any](t *rapid.T, what string, usual T, others ...T) T {
	if chance(t, 12, "odd "+what) {
		return oneOf(t, what, others...)
	}
	return usual
}

func drawWebhook(t *rapid.T, name string) object {
	return object{
		"type":           oneOf(t, "type", "ValidatingAdmissionWebhook", "MutatingAdmissionWebhook", "ConversionWebhook"),
		"generateName":   rarely(t, "webhook name", name, "a.example.com", "Upper.example.com", "open-"),
		"deploymentName": rarely(t, "deployment", "op", "other", ""),
		"conversionCRDs": rarely(t, "converted", []string{"widgets.example.com"}, nil, []string{"gadgets.example.com"}),
		"rules": []object{{
			"apiGroups": []string{oneOf(t, "group", "example.com", "example.com", "admissionregistration.k8s.io", rarely(t, "group", "", "*", "olm.operatorframework.io"))},
			"resources": []string{oneOf(t, "resource", "widgets", "widgets", "*", "*s", "MutatingWebhookConfigurations", "validatingwebhookconfiguration")},
		}},
	}
}

func drawExtraFile(t *rapid.T) (name string, file *fstest.MapFile) {
	name = oneOf(t, "file", "more.json", "more.yaml", "more.yaml", "README.md", ".hidden", rarely(t, "place", "more", "sub/more.json"))
	other := manifest("v1", oneOf(t, "kind", "ConfigMap", "ClusterRole", "ConsolePlugin", "PriorityClass", "PodMonitor", "Deployment", "Widget"), "extra", nil)
	if strings.HasPrefix(name, ".") || chance(t, 4, "text") {
		return name, &fstest.MapFile{Data: []byte(oneOf(t, "text", "", "# A title\n", "---\n", "null\n", "Some words.\n", "a: b\n", "[]\n"))}
	}
	return name, jsonFile(oneOf(t, "object", other, other, other, widgetCRD(),
		object{"apiVersion": "v1", "kind": "List", "items": []object{other}}, object{"kind": "ConfigMap", "metadata": object{"name": "extra"}}))
}

func drawBundleFiles(t *rapid.T) fstest.MapFS {
	spec, finish := plainBundle("1.0.0")
	all, own := object{"type": "AllNamespaces", "supported": true}, object{"type": "OwnNamespace", "supported": true}
	spec["installModes"] = rarely(t, "modes", []object{all}, []object{all, own}, []object{all, own}, []object{own, {"type": "AllNamespaces"}}, nil)
	spec["apiservicedefinitions"] = rarely(t, "API services", object{}, object{"owned": []object{gvk("Metric")}}, object{"required": []object{gvk("Metric")}})
	spec["install"].(object)["spec"].(object)["deployments"] = []object{{"name": "op"}, {"name": rarely(t, "second deployment", "aide", "op", "Aide", "other")}}
	spec["webhookdefinitions"] = []object{drawWebhook(t, "a.example.com"), drawWebhook(t, "b.example.com")}[:oneOf(t, "webhooks", 0, 1, 1, 2)]
	crd := widgetCRD(object{"name": "v1", "served": true, "storage": true})
	crd["spec"].(object)["preserveUnknownFields"] = rarely(t, "preserveUnknownFields", false, true)
	crd["metadata"] = object{"name": rarely(t, "CRD name", "widgets.example.com", "gadgets.example.com")}
	files := finish(crd)
	if chance(t, 2, "extra file") {
		name, file := drawExtraFile(t)
		files["manifests/"+name] = file
	}
	if chance(t, 40, "annotations renamed") {
		files["metadata/annotations.yml"] = files["metadata/annotations.yaml"]
		delete(files, "metadata/annotations.yaml")
	}
	return files
}

func logFiles(t *rapid.T, files fstest.MapFS) {
	for name, file := range files {
		t.Logf("%s: %s", name, file.Data)
	}
}

func TestV1Renderer(t *testing.T) {
	t.Parallel()
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		files := quietly(t, drawBundleFiles)
		logFiles(t, files)
		refused := agreeOnBundle(t, readV1Bundle(t, files, "bundle"))
		met.note("refused", refused)
		met.note("rendered", !refused)
	})
	met.require(t, "refused", "rendered")
}

// The puller is not linked in, as it needs cgo or a build tag. These are the two calls
// by which it reads a reference.
func TestV1ImageReferences(t *testing.T) {
	t.Parallel()
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, repository := range []string{"app", "team/app", "docker.io/app", "docker.io/library/app", "index.docker.io/team/app", "localhost/app", "host:5000/app", "example.com/app", "example.com/App"} {
		for _, suffix := range []string{"", ":1", digest, ":1" + digest, "@sha256:1"} {
			named, theirs := reference.ParseNamed(repository + suffix)
			if theirs == nil {
				_, theirs = docker.NewReference(named)
			}
			if ours := (&catalog.Bundle{Image: repository + suffix}).Content().Refusals(); (theirs != nil) != (len(ours) > 0) {
				t.Errorf("we refuse %s for %q, and OLM v1 for: %v", repository+suffix, ours, theirs)
			}
		}
	}
}

// Every published bundle goes through the renderer, and every hop from one version
// to the next through the preflight.
func TestV1PublishedBundles(t *testing.T) {
	t.Parallel()
	met := tally{}
	for _, dir := range append(glob(t, corpus.Path(t, "community", "operators", "*")), corpus.Path(t, "cilium", "bundles")) {
		sources, err := bundle.Find(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		var bundles []v1Bundle
		for _, s := range sources {
			b := readV1Bundle(t, os.DirFS(s.Dir), s.Dir)
			met.note("refused bundles", agreeOnBundle(t, b))
			met["bundles"]++
			bundles = append(bundles, b)
		}
		slices.SortFunc(bundles, func(a, b v1Bundle) int { return a.Unpacked.Compare(b.Unpacked.Bundle) })
		agreeOnHops(t, bundles, met)
	}
	met.require(t, "bundles", "refused bundles", "hops", "refused hops")
}
