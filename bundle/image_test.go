package bundle

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

func TestPullGivesWhatTheFolderDoes(t *testing.T) {
	reg := registrytest.Start(t)
	dirs := []string{"../testdata/example/bundles/widget.v1.2.0", "../testdata/example/bundles/widget.v1.0.0"}
	images := []string{reg.Put("widget:b", registrytest.BundleImage(t, dirs[0])), reg.Put("widget:a", registrytest.BundleImage(t, dirs[1]))}
	sources, err := Registry{}.Pull(t.Context(), images...)
	if err != nil {
		t.Fatal(err)
	}
	for i, dir := range dirs {
		want, _, err := Load(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		got, findings := new(Reader).Read(sources[i])
		if len(findings) > 0 || !strings.HasPrefix(got.Pos.Name.File, "docker://"+images[i]+"/manifests/") {
			t.Errorf("read at %s with %v", got.Pos.Name.File, findings)
		}
		if diff := cmp.Diff(want.Render(RenderOptions{Image: images[i]}), got.Render(RenderOptions{Image: got.Image})); diff != "" {
			t.Error(diff)
		}
	}
}

func TestPullRefusesOtherImages(t *testing.T) {
	reg := registrytest.Start(t)
	for want, config := range map[string]v1.Config{
		"it is not a bundle":            {},
		"it is a catalog, not a bundle": {Labels: map[string]string{oci.LabelConfigs: "/configs"}},
	} {
		image := reg.Put("other:v1", registrytest.Image(t, config, registrytest.Archive(t, "bin/operator=1")))
		if _, err := (Registry{}).Pull(t.Context(), image); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
