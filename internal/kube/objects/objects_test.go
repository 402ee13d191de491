package objects

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const nested = `kind: List
items:
- {apiVersion: v1, kind: Pod, metadata: {name: p, namespace: n}}
- apiVersion: apps/v1
  kind: DeploymentList
  items: [{metadata: {name: d}}, 7]
---
values: only
`

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.CopyFS("in", fstest.MapFS{
		"a.yaml":         {Data: []byte(nested)},
		"README.md":      {Data: []byte("a: [")},
		".git/x.yaml":    {Data: []byte("kind: Hidden")},
		"skip/x.yaml":    {Data: []byte("kind: Skipped")},
		"sub/b.json":     {Data: []byte(`{"kind":"Service"}`)},
		"sub/broken.yml": {Data: []byte("a: [\n---\nkind: After\n")},
	}); err != nil {
		t.Fatal(err)
	}
	l := Loader{Stdin: strings.NewReader("kind: Piped"), Skip: func(dir disk.Path) bool { return strings.HasSuffix(dir.String(), "skip") }}
	files, err := l.Load(t.Context(), []string{"in", "./in/a.yaml", "-"})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range files {
		for _, o := range f.Objects {
			got = append(got, fmt.Sprintf("%d %s/%s %s/%s", o.Pos().Line, o.Group(), o.Kind, o.Namespace, o.Name))
		}
		for _, problem := range f.Findings {
			got = append(got, problem.Rule)
		}
	}
	want := []string{"3 /Pod n/p", "6 apps/Deployment /d", "1 /Service /", "3 /After /", "syntax", "1 /Piped /"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, err := l.Load(t.Context(), []string{"absent"}); !os.IsNotExist(err) {
		t.Errorf("a missing argument gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(nested)
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := Parse(yamldoc.New("f", []byte(text)))
		for _, o := range found {
			if o.Kind == "" || o.Pos().Line < 1 {
				t.Errorf("%+v has no kind or position", o)
			}
		}
	})
}
