package edit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// oneBlobAFile returns a catalog of the example bundles in which olm.package is
// the last file by name.
func oneBlobAFile(t *testing.T) string {
	dir, whole := t.TempDir(), t.TempDir()
	sources := must(bundle.Find(t.Context(), "../../testdata/example/bundles"))
	text := must(edit.Apply(t.Context(), whole, edit.Add{Sources: sources}, edit.Options{})).Files[0].New
	for i, blob := range strings.Split(string(text), "---\n")[1:] {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.yaml", 99-i)), []byte(blob), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestKilledRemoveIsFinishedByTheNext(t *testing.T) {
	remove := edit.Remove{Bundle: "1.1.0"}
	outcome := func(dir string) map[string]string {
		must(edit.Apply(t.Context(), dir, remove, edit.Options{}))
		files := map[string]string{}
		for _, f := range must(catalog.Load(t.Context(), dir)).Files {
			files[filepath.Base(f.Name)] = string(f.Data)
		}
		return files
	}
	want := outcome(oneBlobAFile(t))
	// The package, the channel and the bundle each have a file.
	for made := range 4 {
		dir := oneBlobAFile(t)
		var changes []disk.Change
		for _, f := range must(edit.Apply(t.Context(), dir, remove, edit.Options{DryRun: true})).Files {
			changes = append(changes, disk.Change(f))
		}
		for _, step := range must(disk.Stage(t.Context(), changes, nil))[:made] {
			if err := step(); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(want, outcome(dir)); diff != "" {
			t.Errorf("killed after %d files:\n%s", made, diff)
		}
	}
}

func TestFixReadsOnlyOnceItHasTheLock(t *testing.T) {
	dir := oneBlobAFile(t)
	unlock := must(disk.Lock(t.Context(), dir, nil))
	// The holder of the lock makes a slip while Fix is waiting.
	waiting := func() {
		defer unlock()
		path := filepath.Join(dir, "98.yaml")
		slip := strings.Replace(string(must(os.ReadFile(path))), "replaces:", "replace:", 1)
		if err := os.WriteFile(path, []byte(slip), 0o666); err != nil {
			t.Error(err)
		}
	}
	if result := must(edit.Fix(t.Context(), dir, edit.Options{Waiting: waiting})); len(result.Files) != 1 {
		t.Errorf("the slip was not fixed: %+v", result)
	}
}

func TestApplyRefusesATemplate(t *testing.T) {
	sources := must(bundle.Find(t.Context(), "../../testdata/example/bundles"))
	for _, text := range []string{
		"schema: olm.template.basic\nentries: []\n",
		"Schema: olm.semver\n",
		"schema: olm.package\nname: widget\n---\nschema: olm.bundle\nimage: example.com/widget:v1.0.0\n",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "template.yaml")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		for _, target := range []string{path, dir} {
			if _, err := edit.Apply(t.Context(), target, edit.Add{Sources: sources}, edit.Options{}); err == nil || !strings.Contains(err.Error(), "is a template") {
				t.Errorf("%q: got %v", text, err)
			}
		}
		if string(must(os.ReadFile(path))) != text || len(must(os.ReadDir(dir))) != 1 {
			t.Errorf("%q was changed", text)
		}
	}
}
