package git

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/files/memfs"
	"github.com/olmgraph/olmgraph/internal/testkit/gittest"
)

func TestGitLimits(t *testing.T) {
	gittest.Repository(t, "", `package a.yaml a; commit`)
	for want, spend := range map[string]func(*objects){
		"larger than the limit": func(o *objects) { o.size = maxSize },
		"more than 1000000":     func(o *objects) { o.entries = maxEntries },
	} {
		o := &objects{ctx: t.Context()}
		root, err := o.root("main")
		if err != nil {
			t.Fatal(err)
		}
		spend(o)
		if _, err = fs.ReadFile(memfs.FS{Root: root}, "a.yaml"); !strings.Contains(fmt.Sprint(err), want) || o.failure() == nil {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzParseTree(f *testing.F) {
	f.Add([]byte("100644 a.yaml\x00" + strings.Repeat("i", 20) + "40000 b\x00" + strings.Repeat("j", 20)))
	f.Fuzz(func(t *testing.T, data []byte) {
		members, _ := parseTree(data, 20, new(objects).node)
		for name := range members {
			if name == ".." || strings.Contains(name, "/") {
				t.Errorf("a member is named %q", name)
			}
		}
	})
}
