package lint_test

import (
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// TestMisspellings spoils one word of a sound catalog at a time. Whatever
// follows from that, there is one finding.
func TestMisspellings(t *testing.T) {
	const sound = "\n---\nschema: olm.package\nname: w\ndefaultChannel: s\n"
	whole := sound + notation.Expand(two+"; skipRange: '<1.1.0'") + notation.Blob("w", "w.v1.0.0", "1.0.0") + notation.Blob("w", "w.v1.1.0", "1.1.0")
	for _, c := range []struct{ old, slip, want string }{
		{"replaces:", "replace:", "error unknown-key ~ 2 heads"},
		{"skipRange:", "skip-range:", "warning unknown-key ~ write skipRange"},
		{"skipRange:", "olm.skipRange:", "warning unknown-key ~ write skipRange"},
		{"defaultChannel:", "default_channel:", "error unknown-key ~ no default channel"},
		{"entries:", "entires:", "error unknown-key"},
		{"image:", "imgae:", "error unknown-key 1.0.0"},
		{"properties:", "propertys:", "error unknown-key 1.0.0"},
		{"version:", "vresion:", "error unknown-key 1.0.0"},
		{"package: w", "pakage: w", "error unknown-key ~ write package"},
		{"package: w", "package: ww", "error missing-package ~ did you mean w?"},
		{"- name: w.v1.0.0", "- name: w.1.0.0", "error missing-bundle w.1.0.0 ~ is in no channel"},
		{"- name: w.v1.1.0", "- name: w.v1.1.O", "error missing-bundle 1.1.O"},
		{"schema: olm.channel", "schema: olm.chanel", "error unknown-schema"},
		{"schema: olm.bundle", "schema: olm.Bundle", "error unknown-schema 1.0.0"},
		{"schema: olm.package", "schema: olm.packages", "error unknown-schema"},
		{"type: olm.package", "type: olm.pakage", "error unknown-schema 1.0.0"},
		{"---\nschema: olm.channel", "schema: olm.channel", "error duplicate-key ~ run together"},
		{"---\nschema: olm.bundle", "schema: olm.bundle", "error duplicate-key 1.0.0 ~ run together"},
		{"image:", "replaces: w.v0.9.0\nimage:", "warning unknown-key 1.0.0 ~ no effect"},
		{"skipRange:", "skips: [a.v0.1.0]\n    skip: [a.v0.2.0]\n    skipRange:", "warning unknown-key ~ merge it into skips"},
		{"skipRange:", "skiprange:", ""},
		{"skipRange:", "note: x\n    date: y\n    replacedBy: z\n    skipRange:", ""},
		{"defaultChannel: s", "defaultChannel: s\n---\nschema: acme.sqlite\npackage: w\nnames: []\n---\nschema: acme.channel\n", ""},
		{"defaultChannel: s", "defaultChannel: s\n---\nschema: olm.sqlite\npackage: w\n", "warning unknown-schema ~ reserved"},
		{"defaultChannel: s", "defaultChannel: s\n---\nschema: olm.catalog.deprecation\npackage: w\n", "warning unknown-schema ~ you mean olm.deprecations"},
	} {
		t.Run(c.slip, func(t *testing.T) {
			files, _ := notation.Files(t.Context(), strings.Replace(whole, c.old, c.slip, 1))
			expect(t, check(t, parseFiles(t, files[0]), lint.Options{}), strings.FieldsFunc(c.want, func(r rune) bool { return r == '|' })...)
		})
	}
}

func TestNamesAndProperties(t *testing.T) {
	const one, limit = "s: 1.0.0", "olm.maxOpenShiftVersion: "
	named := func(name, version string) string { return "s: " + name + "\n" + notation.Blob("w", name, version) }
	long := strings.Repeat("w", 60) + ".v1.0.0"
	runRows(t, lint.Options{}, []row{
		{name: "number as a channel", text: "4.10: 1.0.0", want: is(`error field-type ~ "4.10"`)},
		{name: "limit loses its zero", text: one + bundle("1.0.0", limit+"4.20"), want: is("error changed-scalar 1.0.0 ~ as 4.2")},
		{name: "limit keeps its digits", text: one + bundle("1.0.0", limit+"4.18")},
		{name: "limit of a new major", text: one + bundle("1.0.0", limit+"5.0")},
		{name: "limit in quotes", text: one + bundle("1.0.0", limit+`"4.20"`)},
		{name: "limit with a zero patch", text: one + bundle("1.0.0", limit+"4.20.0")},
		{name: "limit twice", text: one + bundle("1.0.0", limit+"4.18", limit+"4.19"), want: is("warning max-openshift-version 1.0.0")},
		{name: "metadata twice", text: one + bundle("1.0.0", "olm.csv.metadata: {}", "olm.csv.metadata: {}"), want: is("error duplicate-property 1.0.0")},
		{name: "plus in a name", text: "s: 1.0.0+1", want: is("error invalid-name 1.0.0+1")},
		{name: "long name", text: "s: " + long, want: is("error invalid-name " + long)},
		{name: "capital in a channel", text: "Stable: 1.0.0"},
		{name: "schema that is not served", text: one + "\n---\nschema: acme/notes\n", want: is("error invalid-name")},
		{name: "name says another version", text: named("w.v1.1.0", "1.0.0"), want: is("warning name-version-mismatch 1.1.0")},
		{name: "name says another build", text: named("w.v1.0.0-7", "1.0.0+7")},
		{name: "name holds two versions", text: named("w-2.0.0-compat.v1.0.0", "1.0.0")},
	})
}

func TestDependencies(t *testing.T) {
	const provider = "---\nschema: olm.channel\npackage: db\nname: s\nentries: [{name: db.v1.0.0}, {name: db.v2.0.0, skips: [db.v1.0.0]}]\n"
	needs := func(property string) string {
		return "s: 1.0.0" + bundle("1.0.0", property) + provider + notation.Blob("db", "db.v2.0.0", "2.0.0") +
			"  - {type: olm.gvk, value: {group: db.io, kind: DB, version: v1}}\n"
	}
	const pkg, api = "olm.package.required: {packageName: db, versionRange: ", "olm.gvk.required: {group: db.io, kind: DB, version: "
	runRows(t, lint.Options{}, []row{
		{name: "package", text: needs(pkg + "'>=2.0.0'}")},
		{name: "API", text: needs(api + "v1}")},
		{name: "constraint", text: needs("olm.constraint: {all: {constraints: [{gvk: {group: db.io, kind: DB, version: v1}}]}}")},
		{name: "no such version", text: needs(pkg + "'>=3.0.0'}"), want: is("warning unmet-dependency 1.0.0 ~ no such version")},
		{
			name: "prerelease below the range", text: strings.NewReplacer(">=2.0.0", ">=2.0.0", "2.0.0", "2.0.0-17.ci").Replace(needs(pkg + "'>=2.0.0 <2.1.0'}")),
			want: is(`warning unmet-dependency 1.0.0 ~ ">=2.0.0-0 <2.1.0"`),
		},
		{name: "only skipped", text: needs(pkg + "'<2.0.0'}"), want: is("warning unmet-dependency 1.0.0 ~ never chooses")},
		{name: "no such API", text: needs(api + "v2}"), want: is("warning unmet-dependency 1.0.0")},
		{name: "range", text: needs(pkg + "'>=v2.0.0'}"), want: is(`error invalid-dependency 1.0.0 ~ ">=2.0.0"`)},
		{name: "range as a number", text: needs(pkg + "2.0}"), want: is("error field-type 1.0.0")},
		{name: "CEL", text: needs("olm.constraint: {cel: {rule: 'properties.('}}"), want: is("error invalid-dependency 1.0.0")},
		{name: "unknown constraint", text: needs("olm.constraint: {either: {}}"), want: is("error invalid-dependency 1.0.0")},
		{name: "once for a package", text: two + bundle("1.0.0", api+"v1}") + bundle("1.1.0", api+"v1}"), want: is("warning unmet-dependency 1.1.0 ~ same goes for w.v1.0.0")},
	})
	runRows(t, lint.Options{Excerpt: true}, []row{{name: "excerpt", text: needs(api + "v2}")}})
}
