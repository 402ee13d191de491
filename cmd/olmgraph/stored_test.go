package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/status"
)

// A release wrote each of these catalogs from the example's bundles, and a
// rebuild must give the same bytes. The YAML ones were then edited, and only
// their olmgraph.* properties say how. The JSON ones come from settings that use
// every key of olmgraph.yaml.
func TestPromisesOfStoredCatalogs(t *testing.T) {
	edited := []string{"--image", "example.com/widget-bundle:v{{.Version}}"}
	configured := []string{"--config", "../../project/internal/config/testdata/version1.yaml", "--pin=false"}
	for _, c := range []struct {
		name, extension string
		args            []string
	}{
		{"edited", ".yaml", edited},
		{"configured", ".json", configured},
		{"configured and fresh", ".json", append(configured, "--fresh")},
	} {
		files, _ := filepath.Glob(releasedDir + "/catalogs/*" + c.extension)
		if len(files) == 0 {
			t.Fatalf("there is no stored %s catalog", c.extension)
		}
		for _, file := range files {
			t.Run(c.name+"/"+filepath.Base(file), func(t *testing.T) { checkRebuild(t, file, c.args) })
		}
	}
}

func checkRebuild(t *testing.T, file string, args []string) {
	stored, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "widget"), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "widget", "catalog"+filepath.Ext(file)), stored, 0o666); err != nil {
		t.Fatal(err)
	}
	args = append([]string{"build", "../../testdata/example/bundles", "--offline", "--output-dir", dir, "--check"}, args...)
	if out, err := exec.CommandContext(t.Context(), "olmgraph", args...).CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

// A report that a release saved is read whole: written again, it lacks nothing.
func TestPromisesOfStoredReport(t *testing.T) {
	stored, err := os.ReadFile("../../status/testdata/report-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	doc, err := status.ParseDocument("report", stored)
	if err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal(doc)
	if err != nil {
		t.Fatal(err)
	}
	var before, after any
	if err := json.Unmarshal(stored, &before); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(written, &after); err != nil {
		t.Fatal(err)
	}
	addedKeys := cmp.FilterPath(func(p cmp.Path) bool {
		key, ok := p.Last().(cmp.MapIndex)
		if !ok {
			return false
		}
		was, _ := key.Values()
		return !was.IsValid()
	}, cmp.Ignore())
	if diff := cmp.Diff(before, after, addedKeys); diff != "" {
		t.Errorf("the stored report (-) differs from what was read (+):\n%s", diff)
	}
}
