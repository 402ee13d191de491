package catalog_test

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// deferredIn fails unless the two catalogs answer alike, and counts what the first has deferred.
func deferredIn(t *testing.T, got, want *catalog.Catalog) (deferred int) {
	t.Helper()
	if !reflect.DeepEqual(got.Problems, want.Problems) || !reflect.DeepEqual(got.Remarks, want.Remarks) {
		t.Fatalf("got the findings %v and %v, want %v and %v", got.Problems, got.Remarks, want.Problems, want.Remarks)
	}
	for i, p := range want.Packages {
		for j, whole := range p.Bundles {
			b := got.Packages[i].Bundles[j]
			for k, property := range whole.Properties {
				if b.Properties[k].Deferred != nil {
					deferred++
				}
				if property.Deferred != nil || !bytes.Equal(b.Properties[k].JSON(), property.Value) {
					t.Fatalf("%s: %s is %.200s, want %.200s", b.Name, property.Type, b.Properties[k].JSON(), property.Value)
				}
			}
			for k, o := range whole.Objects() {
				if own := b.Objects()[k]; own.Kind() != o.Kind() || !bytes.Equal(own.JSON(), o.JSON()) {
					t.Fatalf("%s: object %d differs", b.Name, k)
				}
			}
			if modes := b.InstallModes(); len(b.Changes(whole)) > 0 || len(modes)+len(whole.InstallModes()) > 0 && !reflect.DeepEqual(modes, whole.InstallModes()) {
				t.Fatalf("%s: %v changed, and its install modes are %v", b.Name, b.Changes(whole), modes)
			}
		}
	}
	return deferred
}

func parseWith(t *testing.T, l catalog.Loader, text string) *catalog.Catalog {
	t.Helper()
	c, err := l.Parse(t.Context(), "c", catalog.File{Name: "c.yaml", Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const deferrable = `schema: olm.bundle
package: w
name: w.v1.0.0
properties:
- {type: olm.bundle.object, value: {data: eyJraW5kIjoiU2VjcmV0In0=}}
- {type: olm.bundle.object, value: {data: eyJraW5kIjoiU2VjcmV0In0=, note: kept}}
- {type: olm.bundle.object, value: {data: a2luZDogU2VjcmV0}}
- {type: olm.bundle.object, value: {data: eyJraW5k!joiU2VjcmV0In0=}}
---
schema: olm.bundle
package: w
name: w.v1.1.0
properties:
- type: olm.csv.metadata
  value: &metadata
    keywords: [1]
    installModes: [{type: AllNamespaces, supported: true}]
    description: |
      A widget.
- {type: olm.csv.metadata, value: *metadata}
`

func TestDeferChangesNoAnswer(t *testing.T) {
	deferring := catalog.Loader{Defer: true}
	c := parseWith(t, deferring, deferrable)
	if n := deferredIn(t, c, parseWith(t, catalog.Loader{}, deferrable)); n != 2 || len(c.Remarks) != 3 {
		t.Errorf("%d properties are deferred, with the remarks %v; want 2 and 3", n, c.Remarks)
	}
	edited := parseWith(t, deferring, string(bytes.Replace([]byte(deferrable), []byte("A widget"), []byte("A gadget"), 1)))
	if changes := c.Packages[0].Bundles[1].Changes(edited.Packages[0].Bundles[1]); len(changes) != 1 {
		t.Errorf("an edit of deferred metadata shows as the changes %v", changes)
	}
}

func TestDeferOnCorpus(t *testing.T) {
	dir := os.DirFS(corpus.Path(t, "community/catalogs"))
	got, err := catalog.Loader{Defer: true}.LoadFS(t.Context(), dir, "c")
	if err != nil {
		t.Fatal(err)
	}
	want, err := catalog.LoadFS(t.Context(), dir, "c")
	if err != nil {
		t.Fatal(err)
	}
	if deferredIn(t, got, want) == 0 {
		t.Error("nothing was deferred")
	}
}

func TestJSONThatIsNotSplitByItsLayout(t *testing.T) {
	const pkg, channel = `{"schema": "olm.package", "name": "w"}`, `{"schema": "olm.channel", "package": "w", "name": "s"}`
	for _, text := range []string{pkg + "\n" + channel, pkg + channel, pkg + "\n " + channel, pkg + "\n---\n" + channel} {
		if c := parseWith(t, catalog.Loader{}, text); len(c.Problems) > 0 || len(c.Packages) != 1 || len(c.Packages[0].Channels) != 1 {
			t.Errorf("%q: got %v, with the problems %v", text, c.Packages, c.Problems)
		}
	}
}

func TestOwnLimitIsNotBlamedOnOpm(t *testing.T) {
	c := parseWith(t, catalog.Loader{}, "schema: x\nv: "+strings.Repeat("[", 2000)+strings.Repeat("]", 2000))
	if len(c.Problems) != 1 || !strings.Contains(c.Problems[0].Detail, "olmgraph's own") {
		t.Errorf("got %v", c.Problems)
	}
}
