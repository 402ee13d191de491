package oci

import (
	"archive/tar"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(base string) Catalog {
	return Catalog{Base: base, Files: map[string][]byte{"b/catalog.yaml": []byte("B"), "a.yaml": []byte("A")}, Labels: map[string]string{"own": "1"}}
}

func opmImage(t *testing.T) v1.Image {
	return registrytest.Image(t, v1.Config{Entrypoint: []string{"/usr/bin/opm"}, User: "1001", Labels: map[string]string{"base": "1"}}, registrytest.Archive(t, "usr/bin/opm=program"))
}

func catalogFiles(t *testing.T, image string) string {
	trees := ok(Client{}.Pull(t.Context(), []string{image}, 1<<20, func(labels map[string]string) ([]string, error) { return []string{labels[LabelConfigs]}, nil }))
	return ok(listing(trees[0].In(ConfigsDir)))
}

func TestPushKeepsPlatforms(t *testing.T) {
	bases, reg := registrytest.Start(t), registrytest.Start(t)
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, platform := range []string{"linux/amd64", "linux/arm64/v8", "unknown/unknown"} {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: opmImage(t), Descriptor: v1.Descriptor{Platform: ok(v1.ParsePlatform(platform))}})
	}
	base, image := bases.Put("opm:v1", index), reg.Host+"/catalog:v1"
	built := ok(Client{}.Push(t.Context(), sample(base), image))
	want := Built{Digest: reg.Get(image).Digest.String(), Base: Pinned(base, bases.Get(base).Digest.String()), Platforms: []string{"linux/amd64", "linux/arm64/v8"}}
	if diff := cmp.Diff(want, built); diff != "" {
		t.Error(diff)
	}
	pushed := ok(reg.Get(image).ImageIndex())
	for _, m := range ok(pushed.IndexManifest()).Manifests {
		one := ok(pushed.Image(m.Digest))
		if err := validate.Image(one); err != nil {
			t.Error(err)
		}
		want := v1.Config{
			Entrypoint: []string{"/usr/bin/opm"}, Cmd: []string{"serve", "/configs"}, User: "1001",
			Labels: map[string]string{"base": "1", "own": "1", LabelConfigs: "/configs"},
		}
		var members []string
		layer := ok(one.Layers())[1]
		archive := tar.NewReader(ok(layer.Uncompressed()))
		for h, err := archive.Next(); err == nil; h, err = archive.Next() {
			members = append(members, fmt.Sprintf("%s %o %d", h.Name, h.Mode, h.ModTime.Unix()))
		}
		if diff := cmp.Diff(want, ok(one.ConfigFile()).Config) + cmp.Diff(types.DockerLayer, ok(layer.MediaType())) + cmp.Diff(
			[]string{"configs/ 755 0", "configs/a.yaml 644 0", "configs/b/ 755 0", "configs/b/catalog.yaml 644 0", "tmp/ 1777 0"}, members); diff != "" {
			t.Error(diff)
		}
	}
	if again := ok(Client{}.Push(t.Context(), sample(base), reg.Host+"/other:v2")); again.Digest != built.Digest {
		t.Errorf("the same makings gave %s and %s", built.Digest, again.Digest)
	}

	// An earlier catalog in the base does not show through.
	ok(Client{}.Push(t.Context(), Catalog{Base: image, Files: map[string][]byte{"new.yaml": []byte("N")}}, reg.Host+"/catalog:v2"))
	if got := catalogFiles(t, reg.Host+"/catalog:v2"); got != "new.yaml=N" {
		t.Errorf("on a catalog: %s", got)
	}
}

func TestPushOnOneImage(t *testing.T) {
	reg := registrytest.Start(t)
	image := reg.Host + "/catalog:v1"
	built := ok(Client{}.Push(t.Context(), sample(reg.Put("plain:v1", registrytest.Image(t, v1.Config{}))), image))
	if pushed := reg.Get(image); pushed.MediaType.IsIndex() || !built.GuessedOPM || ok(ok(pushed.Image()).ConfigFile()).Config.Entrypoint[0] != "/bin/opm" {
		t.Errorf("got %+v as %s", built, pushed.MediaType)
	}
	if _, err := (Client{}).Push(t.Context(), sample(reg.Host+"/absent:v1"), image); !errors.Is(err, ErrBase) || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent base gave %v", err)
	}
	if _, err := (Client{}).Push(t.Context(), Catalog{Base: Scratch, Files: map[string][]byte{"a/.wh.b": nil}}, image); err == nil {
		t.Error("a file that would delete another was pushed")
	}
}

func TestPushRetries(t *testing.T) {
	for _, step := range []string{"/blobs/uploads/", "/manifests/v1"} {
		for _, fault := range []registrytest.Front{answer(http.StatusServiceUnavailable), hangUp} {
			reg := registrytest.Start(t)
			image := reg.Host + "/catalog:v1"
			reg.SetFront(failing(2, step, fault))
			built := ok(Client{}.Push(t.Context(), sample(Scratch), image))
			reg.SetFront(failing(1000, step, fault))
			if _, err := (Client{}).Push(t.Context(), Catalog{Base: Scratch}, image); err == nil || !strings.Contains(err.Error(), "tried 4 times") {
				t.Errorf("%s: lasting failure gave %v", step, err)
			}
			if reg.SetFront(nil); reg.Get(image).Digest.String() != built.Digest || catalogFiles(t, image) != "a.yaml=A b/catalog.yaml=B" {
				t.Errorf("%s: the tag does not hold the first push", step)
			}
		}
	}
}

func TestWriteLayout(t *testing.T) {
	reg, dir := registrytest.Start(t), filepath.Join(t.TempDir(), "new", "image")
	base := reg.Put("opm:v1", opmImage(t))
	ok(Client{}.WriteLayout(t.Context(), Catalog{Base: Scratch}, reg.Host+"/catalog:v1", dir))
	second := ok(Client{}.WriteLayout(t.Context(), sample(base), reg.Host+"/catalog:v2", dir))
	first := ok(Client{}.WriteLayout(t.Context(), sample(Scratch), reg.Host+"/catalog:v1", dir))
	index := ok(layout.ImageIndexFromPath(dir))
	var got []string
	for _, m := range ok(index.IndexManifest()).Manifests {
		got = append(got, m.Annotations[layoutName], m.Digest.String())
	}
	if diff := cmp.Diff([]string{"v1", first.Digest, "v2", second.Digest}, got); diff != "" {
		t.Error(diff)
	}
	if err := validate.Index(index); err != nil {
		t.Error(err)
	}
	if pushed := ok(Client{}.Push(t.Context(), sample(base), reg.Host+"/catalog:v2")); pushed.Digest != second.Digest {
		t.Errorf("pushed %s but wrote %s", pushed.Digest, second.Digest)
	}
	_, err := Client{}.WriteLayout(t.Context(), sample(Scratch), reg.Host+"/catalog:v1", filepath.Dir(dir))
	if err == nil || len(ok(os.ReadDir(filepath.Dir(dir)))) != 1 {
		t.Errorf("somebody else's folder gave %v", err)
	}
}
