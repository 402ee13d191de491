//go:build browser

package browser

import (
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

var (
	// program is the olmgraph under test.
	program string
	shared  *chromium
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "olmgraph-browser-")
	if err == nil {
		err = errors.Join(runIn(dir, m), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runIn(dir string, m *testing.M) (err error) {
	program = filepath.Join(dir, "olmgraph")
	build := exec.Command("go", "build", "-o", program, "./cmd/olmgraph")
	build.Dir, build.Stderr = "../..", os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	if shared, err = startChromium(filepath.Join(dir, "profile")); err != nil {
		return err
	}
	m.Run()
	return shared.quit()
}

// olmgraph returns what the command prints, which may end in a verdict of failure.
func olmgraph(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Dir, cmd.Stderr = append(cmd.Environ(), "OLMGRAPH_NO_CACHE=1"), "../..", &stderr
	out, err := cmd.Output()
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || len(out) == 0) {
		t.Fatalf("olmgraph %s: %v\n%s", args, err, &stderr)
	}
	return out
}

// ask returns the result of a command in JSON.
func ask[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal(olmgraph(t, append(args, "-o", "json")...), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// page returns what olmgraph graph -o html makes of a catalog.
func page(t *testing.T, catalog string, flags ...string) []byte {
	t.Helper()
	return olmgraph(t, append([]string{"graph", catalog, "-o", "html"}, flags...)...)
}

type entry struct {
	Name      string   `json:"name"`
	Replaces  string   `json:"replaces,omitempty"`
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`
}

// blobs returns a package whose default channel is stable. A bundle's version is the
// one given for its name, or else what follows the v in that.
func blobs(name string, channels map[string][]entry, versions map[string]string) []params {
	all, met := []params{{"schema": "olm.package", "name": name, "defaultChannel": "stable"}}, map[string]bool{}
	for channel, entries := range channels {
		all = append(all, params{"schema": "olm.channel", "package": name, "name": channel, "entries": entries})
		for _, e := range entries {
			version, given := versions[e.Name]
			if !given {
				_, version, _ = strings.Cut(e.Name, "v")
			}
			properties := []params{{"type": "olm.package", "value": params{"packageName": name, "version": version}}, {"type": "olm.csv.metadata", "value": params{}}}
			if !met[e.Name] {
				all = append(all, params{"schema": "olm.bundle", "package": name, "name": e.Name, "image": "example.com/bundle:v1", "properties": properties})
			}
			met[e.Name] = true
		}
	}
	return all
}

// save returns the path of a file that holds the data.
func save(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "catalog.yaml")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// catalogOf returns the path of a catalog of the packages.
func catalogOf(t *testing.T, packages ...[]params) string {
	var text bytes.Buffer
	for _, blobs := range packages {
		for _, blob := range blobs {
			if err := json.NewEncoder(&text).Encode(blob); err != nil {
				t.Fatal(err)
			}
		}
	}
	return save(t, text.Bytes())
}

// widget has a channel for each way in which a route can end.
func widget() []params {
	return blobs("widget", map[string][]entry{
		"stable": {
			{Name: "w.v1.0.0"},
			{Name: "w.v1.1.0", Replaces: "w.v1.0.0"},
			{Name: "w.v1.2.0", Skips: []string{"w.v1.1.0"}},
			{Name: "w.v1.3.0", Replaces: "w.v1.2.0"},
			{Name: "w.v1.4.0", Replaces: "w.v1.3.0"},
			{Name: "w.v1.5.0", Replaces: "w.v1.4.0", SkipRange: ">=1.2.0 <1.5.0"},
			{Name: "w.v1.6.0", Replaces: "w.v1.5.0"},
		},
		"fast":   {{Name: "w.v1.6.0"}, {Name: "w.v2.0.0", Replaces: "w.v1.6.0"}},
		"circle": {{Name: "w.v1.1.0", SkipRange: ">1.1.0 <1.3.0"}, {Name: "w.v1.2.0", Replaces: "w.v1.1.0"}},
		"old":    {{Name: "w.v0.1.0"}, {Name: "w.v0.3.0", Replaces: "w.v0.1.0"}, {Name: "w.v0.2.0", Replaces: "w.v0.3.0"}, {Name: "w.v0.4.0", Replaces: "w.v0.2.0"}},
		"long":   {{Name: "w.v1.4.0"}, {Name: "w.v1.4.1", Replaces: "w.v1.4.0", SkipRange: "1.3.0"}, {Name: "w.v1.9.0", Replaces: "w.v1.4.1"}},
		"forked": {{Name: "w.v1.3.0"}, {Name: "w.v1.5.0"}},
	}, nil)
}

// failingExample returns the example operator with a selector that changes in 1.1.1.
func failingExample(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../testdata/example/bundles")); err != nil {
		t.Fatal(err)
	}
	for _, bundle := range []string{"widget.v1.1.1", "widget.v1.2.0"} {
		csv := filepath.Join(dir, bundle, "manifests", "widget.clusterserviceversion.yaml")
		text, err := os.ReadFile(csv)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(csv, bytes.ReplaceAll(text, []byte("app: widget-operator"), []byte("app: widget")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func cilium(t *testing.T) string {
	return save(t, olmgraph(t, "build", corpus.Path(t, "cilium", "bundles")))
}

func community(t *testing.T, pkg ...string) string {
	return filepath.Join(append([]string{corpus.Path(t, "community", "catalogs", "v4.20")}, pkg...)...)
}
