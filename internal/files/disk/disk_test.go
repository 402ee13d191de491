package disk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// snapshot lists everything below dir, files with their content.
func snapshot(t *testing.T, dir string) []string {
	t.Helper()
	var all []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if d.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			name += "=" + string(data)
		}
		all = append(all, name)
		return err
	}))
	return all
}

func TestApply(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	must(t, os.WriteFile(at("a"), []byte("old"), 0o600))
	must(t, os.WriteFile(at("gone"), []byte("x"), 0o600))
	must(t, os.Symlink("a", at("link")))
	changes := []Change{
		{Path: at("new/deep/b"), New: []byte("b")},
		{Path: at("gone"), Old: []byte("x")},
		{Path: at("link"), Old: []byte("stale"), New: []byte("new")},
	}
	before := snapshot(t, dir)

	if err := Apply(t.Context(), changes); !errors.Is(err, ErrChanged) {
		t.Errorf("stale change: got %v, want ErrChanged", err)
	}
	changes[2].Old = []byte("old")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Apply(cancelled, changes); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	if diff := cmp.Diff(before, snapshot(t, dir)); diff != "" {
		t.Errorf("a refused write left traces:\n%s", diff)
	}

	must(t, Apply(t.Context(), changes))
	if diff := cmp.Diff([]string{"a=new", "link", "new", "new/deep", "new/deep/b=b"}, snapshot(t, dir)); diff != "" {
		t.Error(diff)
	}
	info, err := os.Stat(at("a"))
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("permissions became %v", info.Mode())
	}
}

func TestWalkVisitsEachFolderOnce(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "z/sub"), 0o777))
	must(t, os.Symlink("z", filepath.Join(dir, "latest")))
	must(t, os.Symlink("..", filepath.Join(dir, "z/loop")))
	must(t, os.Symlink(outside, filepath.Join(dir, "out")))
	var got []string
	Dir(dir).Walk(func(p Path, members []Entry, err error) []Entry {
		must(t, err)
		got = append(got, p.Rel)
		return members
	})
	if diff := cmp.Diff([]string{".", "z", "z/sub", "out"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWalkRefusesALinkTooDeep(t *testing.T) {
	dir := t.TempDir()
	deep := filepath.Join(dir, strings.Repeat("d/", maxLinkDepth))
	must(t, os.MkdirAll(deep, 0o777))
	must(t, os.Symlink(t.TempDir(), filepath.Join(deep, "link")))
	var last error
	Dir(dir).Walk(func(_ Path, members []Entry, err error) []Entry {
		last = err
		return members
	})
	if !errors.Is(last, errLinkTooDeep) {
		t.Errorf("got %v, want %v", last, errLinkTooDeep)
	}
}

func TestReadStreamJoinsChunks(t *testing.T) {
	want := strings.Repeat("0123456789", 50_000)
	got, err := ReadStream(strings.NewReader(want), "-")
	must(t, err)
	if string(got) != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}

func TestReadRefusesHugeFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "huge")
	must(t, os.WriteFile(name, nil, 0o666))
	must(t, os.Truncate(name, MaxFileSize+1))
	if _, err := Read(name); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
}

func TestOpenLeavesTheOffsetAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("content"), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := File(path).Open()
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for _, r := range []io.Reader{f, f.(rereadable).File} {
		if data, err := io.ReadAll(r); err != nil || string(data) != "content" {
			t.Errorf("got %q and %v", data, err)
		}
	}
}
