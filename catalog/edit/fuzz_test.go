package edit_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/edittest"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// Whatever the catalog, an edit that fails leaves it as it was, and one that
// succeeds has nothing left to do.
func FuzzApply(f *testing.F) {
	const head = "schema: olm.package\nname: widget\ndefaultChannel: a\n---\nschema: olm.channel\npackage: widget\nname: a\n"
	bundles := notation.Blob("widget", "widget.v1.0.0", "1.0.0") + notation.Blob("widget", "widget.v1.1.0", "1.1.0") + notation.Blob("widget", "widget.v1.2.0", "1.2.0")
	for _, entries := range []string{
		"entries: [{name: widget.v1.0.0}, {name: widget.v1.1.0, replaces: widget.v1.0.0}, {name: widget.v1.2.0, replaces: widget.v1.1.0}]",
		"Entries:\n- Name: widget.v1.0.0\n- name: widget.v1.1.0\n- name: widget.v1.2.0\n  Skips: &s [widget.v1.0.0, widget.v1.1.0]\nx: *s",
		"entries: [{name: widget.v1.0.0, replaces: widget.v1.1.0}, {name: widget.v1.1.0, replaces: widget.v1.0.0}]",
		"entries: [{name: widget.v1.1.0, skips: [widget.v1.0.0]}, {name: widget.v1.0.0, skips: [widget.v1.1.0]}]",
		"entries: [{name: widget.v1.0.0}, {name: widget.v1.0.0}, {name: widget.v1.1.0}, {name: absent}, null]",
		"entries: [{name: widget.v1.1.0, skips: [widget.v1.1.0]}, {name: widget.v1.2.0, skips: [widget.v1.2.0]}]",
		"entries:",
	} {
		f.Add(head + entries + "\n" + bundles)
	}
	f.Add("")
	f.Add(head)
	below, _ := graph.ParseVersion("1.1.0", "")
	version, _ := graph.ParseVersion("1.0.1", "")
	backport := graph.Release{Bundle: graph.Bundle{Name: "widget.v1.0.1", Version: version}, Channels: []string{"a"}}
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "catalog.yaml")
		for _, e := range []edit.Edit{
			edit.Add{Sources: []*bundle.Source{edittest.Source(t, backport)}},
			edit.Remove{Bundle: "1.1.0", AllowWaiting: true}, edit.Promote{Bundle: "1.2.0", Channels: []string{"a", "b"}},
			edit.Prune{Below: below, DropChannels: true}, edit.Deprecate{Message: "Gone."},
		} {
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
			if r, err := edit.Apply(t.Context(), path, e, edit.Options{}); err != nil || r.Refused() {
				if now, _ := os.ReadFile(path); string(now) != text {
					t.Fatalf("%T failed, and left:\n%s", e, now)
				}
			} else if r, err := edit.Apply(t.Context(), path, e, edit.Options{}); err != nil || len(r.Files) > 0 {
				t.Fatalf("%T again gives %v and %+v", e, err, r)
			}
		}
	})
}
