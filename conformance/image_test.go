package conformance

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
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
	"github.com/olmgraph/olmgraph/internal/oci/opmcache"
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

// On the real opm, the image has a cache that this opm accepts and answers from.
// The same catalog gives the same image, and a cache that is wrong stops no pod.
func TestOpmUsesTheShippedCache(t *testing.T) {
	path, err := buildOpm()
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{"notes/deep/own.json": []byte(`{"schema": "example.note", "package": "widget", "name": "a"}`)}
	sources, err := bundle.Find(t.Context(), "../testdata/example/bundles")
	if err != nil {
		t.Fatal(err)
	}
	for result, err := range build.Packages(t.Context(), sources, build.Options{}) {
		if err == nil {
			files["widget/catalog.yaml"], err = result.Package.Encode(t.Context(), catalog.YAML)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	reg := registrytest.Start(t)
	image := reg.Host + "/catalog:v1"
	baseWith := func(program []byte) string {
		return reg.Put("opm:v1", registrytest.Image(t, v1.Config{Entrypoint: []string{"/bin/opm"}}, registrytest.Archive(t, "bin -> usr/bin"), oneFile(t, "usr/bin/opm", program)))
	}
	push := func(base string) oci.Built {
		cache := func() (map[string][]byte, error) { return opmcache.Build(t.Context(), files) }
		built, err := oci.Client{}.Push(t.Context(), oci.Catalog{Base: base, Files: files, Cache: cache}, image)
		if err != nil {
			t.Fatal(err)
		}
		return built
	}
	if push(baseWith(bytes.ReplaceAll(program, []byte(oci.OPMVersion), []byte("v1.10.0")))).HasCache {
		t.Error("another release of opm was given a cache")
	}
	base := baseWith(program)
	if first, again := push(base), push(base); !first.HasCache || first.Digest != again.Digest {
		t.Fatalf("pushed %+v, and then %+v", first, again)
	}

	root := t.TempDir()
	command := unpackTop(t, reg, image, root)
	for i, arg := range command {
		command[i] = strings.Replace(arg, "/", root+"/", 1)
	}
	start := func(flags ...string) error {
		_, err := opm(t, slices.Concat(command, []string{"--cache-only", "--pprof-addr=", "--termination-log=" + filepath.Join(root, "log")}, flags)...)
		return err
	}
	const enforce = "--cache-enforce-integrity=true"
	if err := start(enforce); err != nil {
		t.Fatalf("opm does not accept the cache: %v", err)
	}
	// The flag --cache-only hides what opm would otherwise do by default.
	if !slices.Contains(command, "--cache-enforce-integrity=false") {
		t.Errorf("with %q, opm exits on a wrong cache", command)
	}
	index := filepath.Join(root, oci.OPMCacheDir, "cache", "packages.json")
	shipped, err := os.ReadFile(index)
	if err := errors.Join(err, os.WriteFile(index, []byte("{"), 0)); err != nil {
		t.Fatal(err)
	}
	if start(enforce) == nil {
		t.Error("opm accepts a damaged cache")
	}
	if err := start(); err != nil {
		t.Errorf("opm does not start on a damaged cache: %v", err)
	}
	if rebuilt, _ := os.ReadFile(index); !bytes.Equal(rebuilt, shipped) {
		t.Errorf("opm builds the index\n%s\nand the image has\n%s", rebuilt, shipped)
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(root, "tmp")), start()); err != nil {
		t.Errorf("opm does not start with a volume over /tmp: %v", err)
	}
}

// oneFile returns a layer with a file of any content.
func oneFile(t *testing.T, name string, data []byte) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	if err := errors.Join(w.AddFS(fstest.MapFS{name: {Data: data, Mode: 0o755}}), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// unpackTop writes the top layer of an image into root with its modes, as a
// container runtime does, and returns the image's command.
func unpackTop(t *testing.T, reg *registrytest.Registry, ref, root string) []string {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	image, err := reg.Get(ref).Image()
	check(err)
	layers, err := image.Layers()
	check(err)
	top, err := layers[len(layers)-1].Uncompressed()
	check(err)
	defer top.Close()
	for archive := tar.NewReader(top); ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(err)
		path := filepath.Join(root, h.Name)
		if h.Typeflag == tar.TypeDir {
			check(os.Mkdir(path, 0o700))
		} else {
			data, err := io.ReadAll(archive)
			check(errors.Join(err, os.WriteFile(path, data, 0o600)))
		}
		check(os.Chmod(path, h.FileInfo().Mode()))
		if strings.HasPrefix("/"+h.Name, oci.OPMCacheDir) && h.Mode&0o002 == 0 {
			t.Errorf("a pod's user cannot replace %s", h.Name)
		}
	}
	config, err := image.ConfigFile()
	check(err)
	return config.Config.Cmd
}
