package oci

import (
	"archive/tar"
	"bytes"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/olmgraph/olmgraph/internal/files/tarball"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

// pull returns the files below /c as "NAME=CONTENT", or "NAME!" if unreadable.
func pull(t *testing.T, c Client, image string) (string, error) {
	trees, err := c.Pull(t.Context(), []string{image}, 1<<20, func(map[string]string) ([]string, error) { return []string{"/c"}, nil })
	if err != nil {
		return "", err
	}
	return listing(trees[0].In("c"))
}

func listing(tree fs.FS) (string, error) {
	var files []string
	err := fs.WalkDir(tree, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		if data, err := fs.ReadFile(tree, name); err != nil {
			files = append(files, name+"!")
		} else {
			files = append(files, name+"="+string(data))
		}
		return nil
	})
	return strings.Join(files, " "), err
}

func TestLayers(t *testing.T) {
	reg := registrytest.Start(t)
	big := strings.Repeat("x", 600<<10)
	for name, test := range map[string]struct{ layers, want, fails string }{
		"the upper file wins":             {layers: "c/a=1, ./c/b=1 | /c/a=2, c/", want: "a=2 b=1"},
		"whiteout":                        {layers: "c/a=1, c/d/e=1, c/k=1 | c/.wh.a, c/.wh.d, c/.wh.none", want: "k=1"},
		"a whiteout spares its own layer": {layers: "c/a=1 | c/a=2, c/.wh.a", want: "a=2"},
		"opaque folder":                   {layers: "c/a=1, c/d/e=1 | c/d/f=2, c/.wh..wh..opq", want: "d/f=2"},
		"a file replaces a folder":        {layers: "c/d/e=1 | c/d=2", want: "d=2"},
		"links inside":                    {layers: "c/a=1, c/h == c/a, c/s -> a", want: "a=1 h=1 s=1"},
		"a hard link keeps its content":   {layers: "c/a=1, c/h == c/a | c/a=2", want: "a=2 h=1"},
		"hard link from elsewhere":        {layers: "o/a=1, c/h == o/a", want: "h=1"},
		"the folder is a link":            {layers: "o/a=1, c -> /o", want: "a=1"},
		"links stay in the image":         {layers: "etc/passwd=own, c/a -> ../../../etc/passwd, c/b -> /etc/hosts", want: "a=own b!"},
		"writing through a link":          {layers: "c/, l -> ../../c | l/a=1", want: "a=1"},
		"link loop":                       {layers: "c/a -> b, c/b -> a", want: "a! b!"},
		"other files cost nothing":        {layers: "o/a=" + big + ", o/b=" + big + ", c/a=1", want: "a=1"},
		"a path climbs out":               {layers: "c/../../a=1", fails: "leads outside the image"},
		"hard link to nothing":            {layers: "c/h == /etc/passwd", fails: "not a file of the image"},
		"hard link to a folder":           {layers: "c/, c/h == c", fails: "not a file of the image"},
		"too much":                        {layers: "c/a=" + big + " | c/b=" + big, fails: "larger than the limit of 1 MiB"},
		"long path":                       {layers: strings.Repeat("c/", 3000) + "a=1", fails: "longer than 4096"},
	} {
		var archives [][]byte
		for layer := range strings.SplitSeq(test.layers, " | ") {
			archives = append(archives, registrytest.Archive(t, strings.Split(layer, ", ")...))
		}
		got, err := pull(t, Client{}, reg.Put("layers:v1", registrytest.Image(t, v1.Config{}, archives...)))
		if got != test.want || (err == nil) != (test.fails == "") || err != nil && !strings.Contains(err.Error(), test.fails) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %.100q, %v", name, got, err)
		}
	}
}

func TestLimitsOnWhatIsPassedOver(t *testing.T) {
	u := newUnpacker([]string{"c"}, 1<<20)
	for range tarball.MaxEntries - 3 {
		if err := u.layers.Count(); err != nil {
			t.Fatal(err)
		}
	}
	if err := u.layer(bytes.NewReader(registrytest.Archive(t, "a/b/c/d/e=1"))); err == nil || !strings.Contains(err.Error(), "more than 500000") {
		t.Errorf("implied folders gave %v", err)
	}
	var huge bytes.Buffer
	if err := tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "c/a", Size: 1 << 60}); err != nil {
		t.Fatal(err)
	}
	if err := newUnpacker([]string{"c"}, 1<<20).layer(&huge); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a huge size gave %v", err)
	}
}

// declaring is an image with another manifest.
type declaring struct {
	v1.Image
	manifest v1.Manifest
}

func (d declaring) Manifest() (*v1.Manifest, error) { return &d.manifest, nil }

func TestLimitsOnWhatIsDeclared(t *testing.T) {
	half := v1.Descriptor{Size: tarball.MaxUnpacked/2 + 1}
	for want, manifest := range map[string]v1.Manifest{
		"its configuration is larger than the limit of 8 MiB": {Config: v1.Descriptor{Size: maxConfig + 1}},
		"its layers are larger than the limit of 8192 MiB":    {Layers: []v1.Descriptor{half, half}},
	} {
		v := variant{fetch: func() (v1.Image, error) { return declaring{empty.Image, manifest}, nil }}
		if _, _, err := v.open(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestUnfitImages(t *testing.T) {
	reg := registrytest.Start(t)
	layer := static.NewLayer(registrytest.Archive(t, "c/a=1"), types.DockerLayer)
	foreign, err := mutate.Append(empty.Image, mutate.Addendum{Layer: layer, URLs: []string{"http://" + reg.Host + "/elsewhere"}})
	if err != nil {
		t.Fatal(err)
	}
	garbage, err := mutate.AppendLayers(empty.Image, static.NewLayer(bytes.Repeat([]byte("junk"), 50), types.DockerLayer))
	if err != nil {
		t.Fatal(err)
	}
	windows := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: garbage, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "windows"}}})
	for image, want := range map[string]string{
		reg.Put("foreign:v1", foreign): "stored outside the registry",
		reg.Put("garbage:v1", garbage): "layer 1: unexpected EOF",
		reg.Put("windows:v1", windows): "no image for Linux",
		reg.Host + "/Upper:v1":         "not an image reference",
	} {
		if _, err := pull(t, Client{}, image); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "tried") {
			t.Errorf("%s: got %v, want %s", image, err, want)
		}
	}
}

func TestPin(t *testing.T) {
	reg := registrytest.Start(t)
	image := registrytest.Image(t, v1.Config{}, registrytest.Archive(t, "c/a=1"))
	index := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "mips"}}})
	one, several := reg.Put("one:latest", image), reg.Put("several:v1", index)
	pinned := reg.Host + "/absent:v1@sha256:" + strings.Repeat("0", 64)
	var progress [][2]int
	c := Client{Progress: func(done, total int) { progress = append(progress, [2]int{done, total}) }}
	got, err := c.Pin(t.Context(), []string{several, reg.Host + "/one", pinned, several})
	if err != nil {
		t.Fatal(err)
	}
	whole := reg.Host + "/several@" + reg.Get(several).Digest.String()
	if diff := cmp.Diff([]string{whole, reg.Host + "/one@" + reg.Get(one).Digest.String(), pinned, whole}, got) +
		cmp.Diff([][2]int{{1, 3}, {2, 3}, {3, 3}}, progress); diff != "" {
		t.Error(diff)
	}
	if files, err := pull(t, Client{}, whole); files != "a=1" {
		t.Errorf("an image for another platform gave %q, %v", files, err)
	}
	_, err = c.Pin(t.Context(), []string{reg.Host + "/one:v8", one, reg.Host + "/two:v9"})
	if !errors.Is(err, fs.ErrNotExist) || strings.Count(err.Error(), "no such image") != 2 {
		t.Errorf("two absent images gave %v", err)
	}
}

func FuzzLayer(f *testing.F) {
	f.Add(registrytest.Archive(f, "c/a=1", "c/d/", "c/s -> ../c/d", "c/h == c/a"), registrytest.Archive(f, "c/s/b=2", "c/.wh.a", "c/d/.wh..wh..opq"))
	f.Add(registrytest.Archive(f, "\xff/b=1"), registrytest.Archive(f, "c/\xff=1"))
	f.Fuzz(func(t *testing.T, lower, upper []byte) {
		u := newUnpacker([]string{"c"}, 1<<20)
		if u.layer(bytes.NewReader(lower)) == nil && u.layer(bytes.NewReader(upper)) == nil {
			if _, err := listing(u.tree); err != nil {
				t.Errorf("the tree cannot be walked: %v", err)
			}
		}
	})
}
