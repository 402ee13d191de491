package conformance

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

// opmWithImages is opm with a home of its own, which holds the policy without
// which it pulls nothing.
func opmWithImages(t *testing.T) func(args ...string) []byte {
	if _, err := buildOpm(); err != nil { // before the home, and so Go's cache, moves
		t.Fatal(err)
	}
	home := t.TempDir()
	policy := &fstest.MapFile{Data: []byte(`{"default": [{"type": "insecureAcceptAnything"}]}`)}
	if err := os.CopyFS(home, fstest.MapFS{".config/containers/policy.json": policy}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	return func(args ...string) []byte {
		t.Helper()
		out, err := opm(t, args...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
}

// From bundle images to a catalog image, opm sees at each step what olmgraph does.
func TestOpmReadsPushedImages(t *testing.T) {
	opm, reg := opmWithImages(t), registrytest.Start(t)
	var images []string
	for _, version := range []string{"v1.0.0", "v1.0.1", "v1.1.0"} {
		images = append(images, reg.Put("widget:"+version, registrytest.BundleImage(t, "../testdata/example/bundles/widget."+version)))
	}
	sources, err := bundle.Registry{}.Pull(t.Context(), images...)
	if err != nil {
		t.Fatal(err)
	}
	var text []byte
	for result, err := range build.Packages(t.Context(), sources, build.Options{BundleObjects: true}) {
		if err == nil {
			text, err = result.Package.Encode(t.Context(), catalog.YAML)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "catalog.yaml"), text, 0o666); err != nil {
		t.Fatal(err)
	}
	want := opm("render", dir)
	for _, image := range images {
		if blob := opm("render", "--use-http", image); len(blob) == 0 || !bytes.Contains(want, blob) {
			t.Errorf("opm renders %s otherwise:\n%s", image, blob)
		}
	}

	program := registrytest.Image(t, v1.Config{Entrypoint: []string{"/bin/opm"}}, registrytest.Archive(t, "bin/opm=program"))
	var platforms v1.ImageIndex = empty.Index
	for _, architecture := range []string{"amd64", "arm64", "ppc64le", "s390x"} {
		platforms = mutate.AppendManifests(platforms, mutate.IndexAddendum{Add: program, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}})
	}
	older := registrytest.Image(t, v1.Config{Labels: map[string]string{oci.LabelConfigs: "/configs"}}, registrytest.Archive(t, "configs/", "configs/old.yaml=schema: old"))
	image := reg.Host + "/catalog:v1"
	for _, base := range []string{oci.Scratch, reg.Put("opm:several", platforms), reg.Put("older:v1", older), reg.Put("opm:one", program)} {
		built, err := oci.Client{}.Push(t.Context(), oci.Catalog{Base: base, Files: map[string][]byte{"widget/catalog.yaml": text}}, image)
		if err != nil {
			t.Fatal(err)
		}
		if got := opm("render", "--use-http", oci.Pinned(image, built.Digest)); !bytes.Equal(got, want) {
			t.Errorf("on %s, opm renders another catalog:\n%s", base, got)
		}
	}

	// The image's own command takes opm through all that it does before it listens.
	pushed, err := reg.Get(image).Image()
	if err != nil {
		t.Fatal(err)
	}
	config, err := pushed.ConfigFile()
	if err != nil {
		t.Fatal(err)
	}
	var args []string
	for _, arg := range config.Config.Cmd {
		args = append(args, strings.Replace(arg, oci.ConfigsDir, dir, 1))
	}
	// --cache-only would otherwise switch off the check that a named cache exists.
	if strings.Contains(strings.Join(args, " "), "--cache-dir") {
		t.Errorf("%q names a cache that the image does not have", args)
	}
	opm(append(args, "--cache-only", "--pprof-addr=", "--termination-log="+filepath.Join(t.TempDir(), "log"))...)
}

func TestCatalogSourceFitsOLMsType(t *testing.T) {
	text, err := oci.CatalogSource("widget", "olm", "example.com/catalog:v1", false)
	if err != nil {
		t.Fatal(err)
	}
	var source v1alpha1.CatalogSource
	if err := yaml.UnmarshalStrict(text, &source); err != nil || source.Spec.GrpcPodConfig.ExtractContent.CatalogDir != oci.ConfigsDir {
		t.Errorf("%v:\n%s", err, text)
	}
}
