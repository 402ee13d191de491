package oci

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

func TestCache(t *testing.T) {
	reg := registrytest.Start(t)
	one := registrytest.Image(t, v1.Config{}, registrytest.Archive(t, "c/a=1"), registrytest.Archive(t, "c/b=2"))
	for _, tagged := range []string{reg.Put("one:v1", one), reg.Put("several:v1", mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: one}))} {
		image, c := Pinned(tagged, reg.Get(tagged).Digest.String()), Client{CacheDir: t.TempDir()}
		expect := func(when string, c Client) {
			if got, err := pull(t, c, image); got != "a=1 b=2" {
				t.Errorf("%s, %s: %q, %v", tagged, when, got, err)
			}
		}
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() { expect("at the same time", c) })
		}
		runs.Wait()
		blobs := ok(filepath.Glob(filepath.Join(c.CacheDir, "blobs", "sha256", "*")))
		if len(blobs) < 4 {
			t.Fatalf("the cache has only %q", blobs)
		}
		for _, blob := range blobs {
			reg.SetFront(answer(http.StatusForbidden))
			expect("with no registry", c)
			ok(0, os.WriteFile(blob, append(ok(os.ReadFile(blob)), ' '), 0o600))
			if got, err := pull(t, c, image); err == nil {
				t.Errorf("with %s damaged, the cache gave %q", blob, got)
			}
			reg.SetFront(nil)
			expect("over a damaged blob", c)
		}
		expect("with a file for a folder", Client{CacheDir: blobs[0]})
	}
}

func TestLocatePassesOverARegistryThatIsDown(t *testing.T) {
	down, up := registrytest.Start(t), registrytest.Start(t)
	down.SetFront(answer(http.StatusServiceUnavailable))
	image, _ := putSample(t, up)
	first := down.Host + "/team/sample:v1"
	if got, err := pull(t, Client{Locate: func(string) []string { return []string{first, image} }}, first); got != "a=1" {
		t.Errorf("got %q, %v", got, err)
	}
}
