package lint_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
)

func TestRefusedSaysWhatOpmRejects(t *testing.T) {
	for name, want := range map[string]bool{
		"heads-replaces-typo": true, "skiprange-v-prefix": true, "skiprange-downgrade": false, "respin-sorts-lower": false,
	} {
		if found := check(t, load(t, "../../testdata/cases", name, "catalog"), lint.Options{}); len(found) != 1 || found[0].Refused != want {
			t.Errorf("%s: want one finding with Refused %v, got %+v", name, want, found)
		}
	}
}

func TestMissingNameHasNoEcho(t *testing.T) {
	const bundle = "{schema: olm.bundle, name: w.v1.0.0, package: w, image: w:1, properties: [{type: olm.package, value: {packageName: w, version: 1.0.0}}]}\n"
	for _, text := range []string{
		"schema: olm.package\ndefaultChannel: s\n",
		"schema: olm.package\nname: w\ndefaultChannel: s\n---\nschema: olm.channel\npackage: w\nentries: [{name: w.v1.0.0}]\n---\n" + bundle,
	} {
		c, err := catalog.Parse(t.Context(), "c", catalog.File{Name: "c.yaml", Data: []byte(text)})
		if err != nil {
			t.Fatal(err)
		}
		var rules []string
		for _, f := range check(t, c, lint.Options{}) {
			rules = append(rules, f.Rule)
		}
		if diff := cmp.Diff([]string{"missing-name"}, rules); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}
