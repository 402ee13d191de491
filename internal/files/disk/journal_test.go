package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLockFinishesAKilledWrite(t *testing.T) {
	for name, c := range map[string]struct {
		made int
		// since are files that somebody writes after the kill.
		since, want map[string]string
		lock        string
	}{
		"before the first file": {made: 0, want: map[string]string{"a/x": "old", "b/y": "old", "c/z": "old"}},
		"between files":         {made: 1, want: map[string]string{"a/x": "new", "b/y": "new"}},
		"before the deletion":   {made: 2, want: map[string]string{"a/x": "new", "b/y": "new"}},
		"changed since":         {made: 1, since: map[string]string{"c/z": "mine"}, want: map[string]string{"a/x": "new", "b/y": "old", "c/z": "mine"}},
		"undone since":          {made: 1, since: map[string]string{"a/x": "old"}, want: map[string]string{"a/x": "old", "b/y": "old", "c/z": "old"}},
		"beyond the lock":       {made: 1, lock: "a", want: map[string]string{"a/x": "new", "b/y": "old", "c/z": "old"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			at := func(name string) string { return filepath.Join(dir, name) }
			old, fresh := []byte("old"), []byte("new")
			check(Apply(t.Context(), []Change{{at("a/x"), nil, old}, {at("b/y"), nil, old}, {at("c/z"), nil, old}}))
			steps, err := Stage(t.Context(), []Change{{at("c/z"), old, nil}, {at("a/x"), old, fresh}, {at("b/y"), old, fresh}}, nil)
			check(err)
			for _, step := range steps[:c.made] {
				check(step())
			}
			for name, text := range c.since {
				check(os.WriteFile(at(name), []byte(text), 0o666))
			}
			unlock, err := Lock(t.Context(), at(c.lock), nil)
			if (err != nil) != (c.lock != "") {
				t.Fatalf("Lock gave %v", err)
			}
			if err == nil {
				unlock()
			}
			got := map[string]string{}
			for _, name := range []string{"a/x", "b/y", "c/z"} {
				if data, err := os.ReadFile(at(name)); err == nil {
					got[name] = string(data)
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestApplyRefusesTwoChangesToOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x")
	if err := Apply(t.Context(), []Change{{path, nil, []byte("a")}, {path, nil, []byte("b")}}); err == nil {
		t.Error("one of the changes was lost in silence")
	}
}
