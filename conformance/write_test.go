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
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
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
		if t.Log(met); met["written"] == 0 {
			t.Skip("we write nothing for these bundles")
		}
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

// departures are the warnings with which we say that we render a bundle unlike
// opm, each with a function that removes the part concerned.
var departures = map[string]func(object){
	// opm copies a related image that opm validate then rejects.
	"mended": func(blob object) { delete(blob, "relatedImages") },
	// opm loses every document of a file but the first.
	"ignored-content": func(blob object) {
		blob["properties"] = slices.DeleteFunc(blob["properties"].([]any), func(p any) bool { return p.(object)["type"] == "olm.bundle.object" })
	},
}

func TestRenderedBundlesAreEqual(t *testing.T) {
	forEachOperator(t, func(t *testing.T, sources []*bundle.Source) {
		var reader bundle.Reader
		var bundles []*bundle.Bundle
		var dirs []string
		met, warnings := tally{}, map[string][]finding.Finding{}
		for _, source := range sources {
			b, findings := reader.Read(source)
			manifests, _ := filepath.Glob(filepath.Join(source.Dir, "manifests"))
			switch {
			case manifests == nil:
				met["in the packagemanifest format, which opm does not render"]++
			case finding.Count(findings, finding.Error) > 0:
				met["refused"]++
			default:
				bundles, dirs, warnings[b.Name] = append(bundles, b), append(dirs, source.Dir), findings
			}
		}
		if met["bundles"] = len(bundles); len(bundles) == 0 {
			t.Skip(met)
		}
		for _, form := range forms {
			theirs, err := opm(t, slices.Concat([]string{"render"}, form.flags, dirs)...)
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
			want, got := splitStream(t, theirs), splitStream(t, ours.Bytes())
			if len(got) != len(want) {
				t.Fatalf("%s: we render %d bundles, and opm %d", form.name, len(got), len(want))
			}
			for i := range want {
				if !bytes.Equal(want[i], got[i]) {
					met["departures in the form "+form.name]++
					checkDeparture(t, want[i], got[i], warnings)
				}
			}
		}
		t.Log(met)
	})
}

// checkDeparture fails unless a warning accounts for all that differs.
func checkDeparture(t *testing.T, theirs, ours []byte, warnings map[string][]finding.Finding) {
	var want, got object
	if err := errors.Join(json.Unmarshal(theirs, &want), json.Unmarshal(ours, &got)); err != nil {
		t.Fatal(err)
	}
	announced := false
	for _, f := range warnings[got["name"].(string)] {
		if remove := departures[f.Rule]; remove != nil {
			announced = true
			remove(want)
			remove(got)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || !announced {
		t.Errorf("opm's text (-) of %s and ours (+) differ:\n%.2000s", got["name"], diff)
	}
}

func splitStream(t *testing.T, data []byte) (blobs []json.RawMessage) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var blob json.RawMessage
		if err := decoder.Decode(&blob); errors.Is(err, io.EOF) {
			return blobs
		} else if err != nil {
			t.Fatal(err)
		}
		blobs = append(blobs, blob)
	}
}
