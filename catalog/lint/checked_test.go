package lint_test

import (
	"slices"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
)

func TestChecked(t *testing.T) {
	const db = "\n---\nschema: olm.channel\npackage: db\nname: s\nentries: [{name: db.v1.0.0}]\n"
	needy := two + bundle("1.1.0", "olm.package.required: {packageName: db, versionRange: '>0.0.0'}")
	against := func(text string) lint.Options { return lint.Options{Against: parse(t, text)} }
	for name, c := range map[string]struct {
		text               string
		options            lint.Options
		bundles, published int
		unchecked          []string
	}{
		"inline objects": {text: two + bundle("1.0.0", crd("v1")...) + bundle("1.1.0", crd("v1")...), bundles: 2},
		"no CRDs":        {text: two, options: against(three), bundles: 2, published: 3},
		"objects in images": {
			text: three + bundle("1.0.0", gvk("v1")) + bundle("1.1.0", crd("v1")...) + bundle("1.2.0", crd("v1")...), bundles: 3,
			unchecked: is("installs of 1 bundle not checked: their objects are in images"),
		},
		"dependencies": {text: needy + db, bundles: 3},
		"excerpt": {
			text: needy, options: lint.Options{Excerpt: true, Against: parse(t, two+db)}, bundles: 2, published: 2,
			unchecked: is("dependencies of 1 bundle not checked: only some of the catalog's packages were looked at"),
		},
		"unreadable": {
			text: needy + "---\n]", bundles: 2,
			unchecked: is("1 file not checked in full: not all of the text can be read",
				"dependencies of 1 bundle not checked: a provider may be in text that cannot be read"),
		},
		"two heads": {
			text: "s: 1.0.0, 1.1.0", bundles: 2,
			unchecked: is("upgrades in 1 channel not checked: OLM v0 cannot resolve a channel that is empty, has a cycle or has several heads"),
		},
		"no version": {
			text: two + "\n---\n{schema: olm.bundle, package: w, name: w.v1.0.0}\n", bundles: 2,
			unchecked: is("upgrades from 1 entry not checked: the bundle is missing or has no valid version"),
		},
		"new package": {text: two + db, options: against(two), bundles: 3, published: 2, unchecked: is("1 package not compared: the earlier catalog lacks db")},
		"empty baseline": {
			text: two, options: lint.Options{Against: &catalog.Catalog{}}, bundles: 2,
			unchecked: is("1 package not compared: the earlier catalog has no packages"),
		},
		"other baseline": {text: two, options: against(db), bundles: 2, unchecked: is("1 package not compared: the earlier catalog has only other packages")},
		"unreadable baseline": {
			text: two, options: against(two + "\n---\n]"), bundles: 2, published: 2,
			unchecked: is("1 file of the earlier catalog not compared in full: not all of the text can be read"),
		},
		"silenced": {
			text: faulty, options: lint.Options{Ignore: []lint.Ignore{{Rule: "stranded"}, {Rule: "cycle"}}}, bundles: 3,
			unchecked: is("1 finding not shown: the settings silence stranded"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := lint.Run(t.Context(), parse(t, c.text), c.options)
			if err != nil {
				t.Fatal(err)
			}
			var unchecked []string
			for _, u := range r.Checked.Unchecked {
				unchecked = append(unchecked, u.What+": "+u.Why)
			}
			if r.Checked.Bundles != c.bundles || r.Checked.Published != c.published || !slices.Equal(unchecked, c.unchecked) {
				t.Errorf("got %+v\nwant %d bundles, %d published and %q", r.Checked, c.bundles, c.published, c.unchecked)
			}
		})
	}
}

func TestUnreadableBaseline(t *testing.T) {
	with := func(broken string) *catalog.Catalog {
		return parseFiles(t, append(parse(t, two).Files, catalog.File{Name: "broken.yaml", Data: []byte(broken)})...)
	}
	for _, excerpt := range []bool{false, true} {
		expect(t, check(t, parse(t, two), lint.Options{Against: with("schema: [olm.channel\npackage: w"), Excerpt: excerpt}), "error published-unreadable")
		expect(t, check(t, parse(t, two), lint.Options{Against: with("schema: [olm.channel\npackage: db"), Excerpt: excerpt}), "warning published-unreadable")
	}
}
