package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
)

const faulty = "s: 1.0.0, 1.1.0; skips: [@1.0.0], 1.2.0; skips: [@1.1.0]"

func withdrawn(version, channel string) string {
	return fmt.Sprintf("\n---\nschema: olm.package\nname: w\ndefaultChannel: s\nproperties:\n"+
		"  - {type: olmgraph.withdrawn, value: {name: w.v%s, version: %[1]s, channels: [%s], more: 1}}\n", version, channel)
}

func TestAgainst(t *testing.T) {
	const lines = "a: 1.0.0\nb: 1.1.0; replaces: @1.0.0\nc: 1.2.0; replaces: @1.1.0; skips: [@1.0.0]"
	backport := strings.Replace(lines, "a: 1.0.0", "a: 1.0.0, 1.0.1; replaces: @1.0.0", 1)
	image := func(to string) string {
		return "s: 1.0.0" + strings.Replace(bundle("1.0.0"), "example.com/bundle:v1.0.0", to, 1)
	}
	digest := "@sha256:" + strings.Repeat("a", 64)
	runRows(t, lint.Options{}, []row{
		{name: "a release", published: two, text: three},
		{name: "a new channel", published: two, text: two + "\nfast: 2.0.0"},
		{name: "pruned without a trace", published: three, text: "s: 1.2.0; replaces: @1.1.0", want: is("error stranded 1.0.0", "note starting-csv-lost 1.1.0")},
		{name: "pruned with a range", published: three, text: "s: 1.2.0; skipRange: '<1.2.0'", want: is("note starting-csv-lost ~ w.v1.0.0 and w.v1.1.0")},
		{name: "moved to another channel", published: two, text: "s: 1.0.0\nfast: 1.1.0", want: is("error stranded 1.1.0")},
		{name: "head deleted", published: three, text: two, want: is("error stranded 1.2.0 ~ let its clusters wait")},
		{name: "head rolled back", published: three, text: two + "; skips: [@1.2.0]", want: is("error downgrade 1.2.0")},
		{name: "head withdrawn", published: three, text: two + withdrawn("1.2.0", "s"), want: is("warning stranded 1.2.0 ~ wait")},
		{name: "withdrawn and forgotten", text: two + ", 1.3.0; replaces: @1.1.0" + withdrawn("1.2.0", "s"), want: is("error stranded 1.2.0 ~ was withdrawn")},
		{name: "withdrawn and picked up", text: two + ", 1.3.0; replaces: @1.1.0; skips: [@1.2.0]" + withdrawn("1.2.0", "s")},
		{name: "all of a channel withdrawn", published: two + "\nfast: 2.0.0", text: two + withdrawn("2.0.0", "fast"), want: is("warning channel-removed")},
		{name: "unresolvable hides the rest", published: three, text: "s: 1.0.0, 1.2.0", want: is("error multiple-heads 1.2.0")},

		{name: "pruned name lost", published: "s: 1.1.0; skips: [@1.0.0]", text: "s: 1.1.0", want: is("warning pruned-path-lost 1.0.0")},
		{name: "pruned name now in a range", published: "s: 1.1.0; skips: [@1.0.0]", text: "s: 1.1.0; skipRange: '<1.1.0'"},
		{name: "typo corrected", published: "s: 1.1.0; skips: [@1.0]", text: "s: 1.1.0; skips: [@1.0.0]"},
		{name: "range narrowed", published: "s: 1.1.0; skipRange: '>=0.5.0 <1.1.0'", text: "s: 1.1.0; skipRange: '>=1.0.0 <1.1.0'", want: is("warning pruned-path-lost ~ >=0.5.0 <1.0.0")},
		{name: "range between entries", published: two + "; skipRange: '>=1.0.0 <1.1.0'", text: two},

		{name: "backport", published: lines, text: backport, want: is("warning channel-switch-lost 1.0.1 ~ to channel b")},
		{name: "backport with a way on", published: lines, text: strings.Replace(backport, "\nc:", "; skipRange: '<1.1.0'\nc:", 1)},
		{name: "never had a way", published: "a: 1.0.0\nb: 2.0.0", text: "a: 1.0.0, 1.0.1; replaces: @1.0.0\nb: 2.0.0"},
		{name: "one channel runs ahead", published: "s: 1.0.0\nfast: 1.0.0", text: "s: 1.0.0\nfast" + two[1:]},
		{name: "bridge deleted", published: "a: 1.0.0\nb: 1.1.0; skipRange: '>=1.0.0 <1.1.0'", text: "a: 1.0.0\nb: 1.1.0", want: is("warning channel-switch-lost 1.0.0")},

		{name: "property added", published: two, text: two + bundle("1.0.0", gvk("v1")), want: is("warning bundle-changed 1.0.0 ~ olm.gvk")},
		{name: "properties reordered", published: "s: 1.0.0" + bundle("1.0.0", gvk("v1"), gvk("v2")), text: "s: 1.0.0" + bundle("1.0.0", gvk("v2"), gvk("v1"))},
		{name: "objects migrated", published: "s: 1.0.0" + bundle("1.0.0", object("{}")), text: "s: 1.0.0" + bundle("1.0.0", "olm.csv.metadata: {}")},
		{name: "mirrored", published: image("a.example/w" + digest), text: image("b.example/w" + digest)},

		{name: "old fault", published: faulty, text: faulty + ", 1.3.0; replaces: @1.2.0", want: is("note stranded 1.0.0 ~ (pre-existing error)")},
		{name: "old fault and a new one", published: faulty, text: faulty + ", 1.3.0; skips: [@1.2.0]", want: is("note stranded 1.0.0", "error stranded 1.1.0")},
		{name: "old fault that opm refuses", published: "s: 1.0.0, 1.1.0", text: "s: 1.0.0, 1.1.0", want: is("error multiple-heads 1.1.0 ~ pre-existing")},
		{name: "old stranding that opm refuses", published: three + "; skips: [@1.1.0]", text: three + "; skips: [@1.1.0]", want: is("error stranded 1.0.0")},
		{name: "old slip in the text", published: two + "; skip_range: x", text: two + "; skip_range: x", want: is("note unknown-key")},
	})
}

func TestAgainstWholeCatalogs(t *testing.T) {
	const other = "\n---\nschema: olm.channel\npackage: db\nname: s\nentries: [{name: db.v1.0.0}]\n"
	expect(t, check(t, parse(t, two), lint.Options{Against: &catalog.Catalog{}}))
	expect(t, check(t, parse(t, two), lint.Options{Against: parse(t, two+other)}), "error package-removed")
	expect(t, check(t, parse(t, two), lint.Options{Against: parse(t, two+other), Excerpt: true}))
	expect(t, check(t, parse(t, two+other+"]"), lint.Options{Against: parse(t, two+other)}), "error syntax")
}

func TestSettings(t *testing.T) {
	c := parse(t, faulty)
	ignore := func(i lint.Ignore) lint.Options { return lint.Options{Ignore: []lint.Ignore{i}} }
	expect(t, check(t, c, lint.Options{Severities: map[string]finding.Severity{"stranded": finding.Warning}}), "warning stranded 1.0.0")
	expect(t, check(t, c, ignore(lint.Ignore{Rule: "stranded", Package: "w", Channel: "s", Bundle: "w.v1.0.0"})))
	for _, miss := range []lint.Ignore{{Rule: "downgrade"}, {Package: "db"}, {Channel: "fast"}, {Bundle: "w.v1.1.0"}} {
		expect(t, check(t, c, ignore(miss)), "error stranded 1.0.0")
	}
	expect(t, check(t, parse(t, "s: 1.0.0, 1.1.0"), ignore(lint.Ignore{Rule: "multiple-heads"})), "error multiple-heads 1.1.0 ~ No setting")
}
