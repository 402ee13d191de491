package source

import (
	"maps"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/testkit/gittest"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

func TestImage(t *testing.T) {
	reg := registrytest.Start(t)
	layer := registrytest.Archive(t, "fbc/a/c.yaml=schema: olm.package\nname: a", "fbc/.indexignore=*.md", "fbc/README.md=prose",
		"loops/c.yaml -> /fbc/a/c.yaml", "loops/one -> .", "loops/two -> /loops")
	for label, want := range map[string]string{"/fbc": "a", "fbc/": "a", "/fbc/a/c.yaml": "a", "/loops": "a", "/configs": "has no catalog at /configs"} {
		image := reg.Put("catalog:v1", registrytest.Image(t, v1.Config{Labels: map[string]string{oci.LabelConfigs: label}}, layer))
		if got := describe(t, oci.Prefix+image); got != want && (want == "a" || !strings.Contains(got, want)) {
			t.Errorf("%s: got %s, want %s", label, got, want)
		}
	}
}

func TestFilesAreNamedFromTheTop(t *testing.T) {
	gittest.Repository(t, "", "package a/b/c.yaml c; commit")
	for ref, want := range map[string]string{
		"a": "b/c.yaml", "./a/": "b/c.yaml", "a/b/..": "b/c.yaml", "git:main:a": "b/c.yaml", "git:main:./a/": "b/c.yaml",
		"a/b/c.yaml": "catalog.yaml", "git:main:a/b/c.yaml": "catalog.yaml", Stdin: "catalog.yaml",
	} {
		c, err := open(t, ref, "schema: x")
		if err != nil {
			t.Fatal(err)
		}
		files, err := Files(t.Context(), c)
		if got := slices.Collect(maps.Keys(files)); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q and %v, want %s", ref, got, err, want)
		}
	}
}

// open returns the catalog that ref is or makes.
func open(t *testing.T, ref, stdin string) (*catalog.Catalog, error) {
	opener := &Opener{Stdin: strings.NewReader(stdin)}
	in, err := opener.Open(t.Context(), ref)
	if err != nil {
		return nil, err
	}
	return in.Catalog(t.Context(), Options{})
}

func TestLargeFileIsLeftToTheLoader(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "schema: olm.package\nname: a\n---\nschema: olm.package\nname: b\ndescription: " + strings.Repeat("x", headSize) + "\n"
	write(t, "c.yaml", text)
	for _, loader := range []catalog.Loader{{}, {Defer: true}} {
		in, err := (&Opener{Loader: loader}).Open(t.Context(), "./c.yaml")
		if err != nil || in.Kind != Catalog || in.data != nil {
			t.Fatalf("got %+v and %v", in, err)
		}
		c, err := in.Catalog(t.Context(), Options{})
		if err != nil || len(c.Packages) != 2 || c.Packages[1].Pos.Location() != "./c.yaml:5:7" {
			t.Fatalf("%+v: got %+v and %v", loader, c, err)
		}
		if files, err := Files(t.Context(), c); err != nil || string(files["catalog.yaml"]) != text {
			t.Errorf("%+v: the file does not come back as it was: %v", loader, err)
		}
	}
}
