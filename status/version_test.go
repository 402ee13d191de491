package status_test

import (
	"slices"
	"testing"

	"github.com/olmgraph/olmgraph/status"
)

// Version means the bundle that it would mean in an edit of the catalog.
func TestVersionWithBuildMetadata(t *testing.T) {
	// The CSV that is serving, demo.v1.0.0, has the version 1.0.0+2.
	s := snapshot(t, "csv {spec: {version: 1.0.0+2}}")
	for _, c := range []struct{ other, version, want string }{
		{"0.9.0", "1.0.0", ""},
		{"1.0.0", "1.0.0+2", ""},
		{"1.0.0", "1.0.0", "demo.v1.0.0 is serving, not 1.0.0"},
		{"1.0.0+1", "1.0.0", `"1.0.0" could mean demo.other or demo.v1.0.0; give the bundle's name`},
	} {
		blob := func(name, version string) string {
			return "schema: olm.bundle\npackage: demo\nname: " + name + "\nimage: example.com/" + name +
				"\nproperties: [{type: olm.package, value: {packageName: demo, version: " + version + "}}]"
		}
		catalog := channel(t, "[{name: demo.other}, {name: demo.v1.0.0, replaces: demo.other}]", blob("demo.other", c.other), blob("demo.v1.0.0", "1.0.0+2"))
		findings := evaluate(t, s, status.Options{Version: c.version, Catalog: catalog})[0].Findings
		got := ""
		if i := slices.IndexFunc(findings, func(f status.Finding) bool { return f.Cause == "WrongVersion" }); i >= 0 {
			got = findings[i].Message
		}
		if got != c.want {
			t.Errorf("%s, with %s in the catalog: got %q, want %q", c.version, c.other, got, c.want)
		}
	}
}
