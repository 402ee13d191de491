package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/corpus"
)

// forEachOperator runs a test on the bundles of our example and of each
// published operator.
func forEachOperator(t *testing.T, test func(*testing.T, []*bundle.Source)) {
	t.Parallel()
	run := func(t *testing.T, name, dir string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sources, err := bundle.Find(t.Context(), dir)
			if err != nil || len(sources) == 0 {
				t.Fatalf("no bundles in %s (%v)", dir, err)
			}
			test(t, sources)
		})
	}
	run(t, "example", "../testdata/example/bundles")
	t.Run("published", func(t *testing.T) {
		t.Parallel()
		run(t, "cilium", corpus.Path(t, "cilium", "bundles"))
		for _, dir := range glob(t, corpus.Path(t, "community", "operators", "*")) {
			run(t, filepath.Base(dir), dir)
		}
	})
}

func TestOpmAcceptsWhatWeBuild(t *testing.T) {
	image, err := build.ParseImageTemplate("example.com/{{.Package}}:{{.Version}}")
	if err != nil {
		t.Fatal(err)
	}
	forEachOperator(t, func(t *testing.T, sources []*bundle.Source) {
		met := tally{}
		check := func(o build.Options, format catalog.Format) {
			for result, err := range build.Packages(t.Context(), sources, o) {
				if err != nil {
					t.Fatal(err)
				}
				if met.note("refused", result.Failed()); result.Failed() || result.Package == nil {
					continue
				}
				data, err := result.Package.Encode(t.Context(), format)
				if err != nil {
					t.Fatal(err)
				}
				if err := opmValidate(fstest.MapFS{"catalog": {Data: data}}); err != nil {
					t.Errorf("mode %q as %s: %v", o.Mode, format, err)
				}
				met["written"]++
			}
		}
		check(build.Options{}, catalog.JSON)
		for _, mode := range graph.Modes() {
			check(build.Options{Mode: mode, Image: image}, catalog.YAML)
		}
		met.require(t, "written")
	})
}

// The forms of a rendered bundle, each with the flags that make opm write it.
var forms = []struct {
	name    string
	image   bool
	objects bool
	flags   []string
}{
	{"inline", false, false, nil},
	{"image with objects", true, true, []string{"--alpha-image-ref-template", "example.com/{{.Package}}"}},
	{"image with metadata", true, false, []string{"--alpha-image-ref-template", "example.com/{{.Package}}", "--migrate-level", "bundle-object-to-csv-metadata"}},
}

func TestRenderedBundlesAreEqual(t *testing.T) {
	forEachOperator(t, func(t *testing.T, sources []*bundle.Source) {
		var reader bundle.Reader
		var bundles []*bundle.Bundle
		var dirs []string
		met := tally{}
		for _, source := range sources {
			b, findings := reader.Read(source)
			manifests, _ := filepath.Glob(filepath.Join(source.Dir, "manifests"))
			switch {
			case manifests == nil:
				met["in the packagemanifest format, which opm does not render"]++
			case finding.Count(findings, finding.Error) > 0:
				t.Errorf("we cannot read %s: %v", source.Dir, findings)
			default:
				bundles, dirs = append(bundles, b), append(dirs, source.Dir)
			}
		}
		if met["bundles"] = len(bundles); len(bundles) == 0 {
			t.Skip(met)
		}
		for _, form := range forms {
			out, err := opm(t, slices.Concat([]string{"render"}, form.flags, dirs)...)
			if err != nil {
				t.Fatal(err)
			}
			var config declcfg.DeclarativeConfig
			for _, b := range bundles {
				o := bundle.RenderOptions{Objects: form.objects}
				if form.image {
					o.Image = "example.com/" + b.Package
				}
				config.Bundles = append(config.Bundles, b.Render(o))
			}
			var ours bytes.Buffer
			if err := declcfg.WriteJSON(config, &ours); err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(out, ours.Bytes()) {
				t.Errorf("%s: opm's text (-) and ours (+) differ:\n%.2000s", form.name, cmp.Diff(decodeStream(t, out), decodeStream(t, ours.Bytes())))
			}
		}
		t.Log(met)
	})
}

func decodeStream(t *testing.T, data []byte) (blobs []object) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var blob object
		if err := decoder.Decode(&blob); errors.Is(err, io.EOF) {
			return blobs
		} else if err != nil {
			t.Fatal(err)
		}
		blobs = append(blobs, blob)
	}
}
