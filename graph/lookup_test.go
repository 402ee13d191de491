package graph

import (
	"strings"
	"testing"
)

func TestLookup(t *testing.T) {
	// A bundle is written NAME=VERSION, or NAME=VERSION/RELEASE.
	for _, c := range []struct{ bundles, text, want string }{
		{"a=1.0.0 b=1.1.0", "b", "b"},
		{"a=1.0.0 b=1.1.0", "1.1.0", "b"},
		{"a=1.0.0 b=1.1.0", "v1.1.0", "b"},
		{"a=1.0.0", "1.0", ""},
		{"a=1.0.0", "", ""},
		{"a=1.0.0-rc.1", "1.0.0", ""},
		{"a=1.0.0 1.0.0=2.0.0", "1.0.0", "1.0.0"},
		{"a=1.0.0 a=1.0.0", "1.0.0", "a"},

		{"b=1.0.0+2 a=1.0.0", "1.0.0", "a"},
		{"a=1.0.0 b=1.0.0+2", "1.0.0+2", "b"},
		{"b=1.0.0+2", "1.0.0", "b"},
		{"a=1.0.0", "1.0.0+2", ""},
		{"b=1.0.0+10 a=1.0.0+2", "1.0.0", `"1.0.0" could mean a or b; give the bundle's name`},

		{"b=1.0.0/3 a=1.0.0", "1.0.0", "a"},
		{"b=1.0.0/3", "1.0.0", "b"},
		{"a=1.0.0/2 b=1.0.0/3", "1.0.0-3", "b"},
		{"a=1.0.0/2 b=1.0.0/3", "v1.0.0", `"v1.0.0" could mean a or b; give the bundle's name`},
		{"a=1.0.0+1/3 b=1.0.0+2/3", "1.0.0+2-3", "b"},
		{"a=1.0.0+1/3 b=1.0.0+2/4", "1.0.0-3", "a"},
		{"a=1.0.0+1/3 b=1.0.0+2/3", "1.0.0+2", "b"},
	} {
		var bundles []Bundle
		for word := range strings.FieldsSeq(c.bundles) {
			name, whole, _ := strings.Cut(word, "=")
			version, release, _ := strings.Cut(whole, "/")
			v, err := ParseVersion(version, release)
			if err != nil {
				t.Fatal(err)
			}
			bundles = append(bundles, Bundle{Name: name, Version: v})
		}
		b, found, err := LookupOne(bundles, c.text)
		got := b.Name
		if err != nil {
			got = err.Error()
		}
		if got != c.want || found != (b.Name != "") {
			t.Errorf("%q among %s: got %q (found: %t), want %q", c.text, c.bundles, got, found, c.want)
		}
	}
}
