package lint_test

import (
	"testing"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

const (
	two   = "s: 1.0.0, 1.1.0; replaces: @1.0.0"
	three = two + ", 1.2.0; replaces: @1.1.0"
)

func TestMistypedEdges(t *testing.T) {
	const head = "s: 1.0.0, 1.1.0; replaces: "
	runRows(t, lint.Options{}, []row{
		{name: "no prefix", text: head + "v1.0.0", want: is("error mistyped-edge 1.1.0 ~ replaces: v1.0.0")},
		{name: "bare version", text: head + "1.0.0", want: is("error mistyped-edge 1.1.0 ~ write w.v1.0.0")},
		{name: "no v", text: head + "w.1.0.0", want: is("error mistyped-edge 1.1.0")},
		{name: "capital", text: head + "W.v1.0.0", want: is("error mistyped-edge 1.1.0")},
		{name: "trailing space", text: head + "'@1.0.0 '", want: is("error mistyped-edge 1.1.0")},
		{name: "another operator's prefix", text: head + "gadget-operator.v1.0.0", want: is("error mistyped-edge 1.1.0")},
		{name: "short version", text: head + "@1.0", want: is("error mistyped-edge 1.1.0 ~ write w.v1.0.0")},
		{name: "letter for digit", text: head + "@1.O.0", want: is("error mistyped-edge 1.1.0 ~ write w.v1.0.0")},
		{name: "in skips", text: "s: 1.0.0, 1.1.0; skips: [v1.0.0]", want: is("error mistyped-edge 1.1.0")},
		{name: "harmless today", text: three + "; skips: [v1.0.0]", want: is("warning mistyped-edge 1.2.0")},
		{name: "two in a channel", text: head + "v1.0.0, 1.2.0; replaces: v1.1.0", want: is("error mistyped-edge 1.1.0", "error mistyped-edge 1.2.0")},
		{name: "beside another head", text: head + "v1.0.0, 1.2.0", want: is("error mistyped-edge 1.1.0", "error multiple-heads 1.2.0 ~ 2 heads")},
		{name: "version does not parse", text: "s: 1.0.0; replaces: @0.9", want: is("warning mistyped-edge 1.0.0")},
		{name: "range in skips", text: "s: 1.0.0; skips: ['<1.0.0']", want: is("warning mistyped-edge 1.0.0 ~ move it to skipRange")},
		{name: "pruned bare version", text: "s: 1.0.0; replaces: v0.9.0", want: is("warning mistyped-edge 1.0.0 ~ write w.v0.9.0")},

		{name: "pruned", text: "s: 1.0.1; replaces: @1.0.0; skips: [@0.9.0,@1.0.1-rc.1]"},
		{name: "pruned under an old name", text: "s: 1.0.0; replaces: old-name.v0.9.0"},
		{name: "renamed at one version", text: "s: 1.0.0; replaces: ww.v1.0.0"},
		{name: "both names", text: two + "; skips: [ww.v1.0.0]"},
		{name: "in another channel", text: "a: 1.0.0\nb: 1.1.0; replaces: @1.0.0"},
		{name: "names without versions", text: "s: alpha; replaces: older\n" + notation.Blob("w", "alpha", "1.0.0")},
	})
}

func TestHeadsAndCycles(t *testing.T) {
	runRows(t, lint.Options{}, []row{
		{name: "range only", text: "s: 1.0.0, 1.1.0; skipRange: '<1.1.0'", want: is("error multiple-heads 1.1.0 ~ only replaces and skips count")},
		{name: "hole in the middle", text: "s: 1.0.0, 1.2.0; replaces: @1.1.0, 1.3.0; replaces: @1.2.0", want: is("error multiple-heads 1.2.0 ~ replaces: w.v1.1.0")},
		{name: "fork", text: two + ", 1.2.0; replaces: @1.0.0", want: is("error multiple-heads 1.2.0 ~ make w.v1.2.0 replace w.v1.1.0")},
		{name: "no edges", text: "s: 1.0.0, 1.1.0, 1.2.0", want: is("error multiple-heads 1.2.0 ~ 3 heads")},
		{name: "replaces itself", text: "s: 1.0.0; replaces: @1.0.0", want: is("error cycle 1.0.0")},
		{name: "skips itself", text: two + "; skips: [@1.1.0]", want: is("error cycle 1.1.0 ~ no head")},
		{
			name: "behind a skip", text: "s: 1.0.0; replaces: @1.1.0, 1.1.0; replaces: @1.0.0, 1.2.0; replaces: @1.1.0; skips: [@1.0.0,@1.1.0]",
			want: is("error cycle 1.0.0 ~ opm accepts this"),
		},
		{
			name: "off the chain", text: "s: 1.0.0; replaces: @1.1.0, 1.1.0; replaces: @1.0.0, 1.2.0; skips: [@1.0.0,@1.1.0]",
			want: is("warning cycle 1.0.0"),
		},
		{name: "replaced and skipped", text: three + "; skips: [@1.1.0]", want: is("error stranded 1.0.0 ~ opm rejects this too")},
		{name: "skips are not transitive", text: "s: 1.0.0, 1.1.0; skips: [@1.0.0], 1.2.0; skips: [@1.1.0]", want: is("error stranded 1.0.0 ~ OLM v1 does upgrade them")},
		{name: "lower head", text: "s: 1.1.0, 1.0.1; replaces: @1.1.0", want: is("error downgrade 1.1.0 ~ not its highest version")},
		{name: "entries in any order", text: "s: 1.1.0; replaces: @1.0.0, 1.2.0; replaces: @1.1.0, 1.0.0"},
	})
}

func TestRanges(t *testing.T) {
	const with = three + "; skipRange: "
	runRows(t, lint.Options{}, []row{
		{name: "comma", text: with + "'>=1.0.0,<1.2.0'", want: is(`error invalid-range 1.2.0 ~ ">=1.0.0 <1.2.0"`)},
		{name: "respelt and cut", text: with + "'>=v1.0.0'", want: is(`error invalid-range 1.2.0 ~ ">=1.0.0 <1.2.0"`)},
		{name: "caret", text: with + "^1.0.0", want: is("error invalid-range 1.2.0")},
		{name: "hyphen", text: with + "1.0.0 - 1.1.0", want: is(`warning misleading-range 1.2.0 ~ ">=1.0.0 <=1.1.0"`)},
		{name: "two wildcards", text: with + "1.x.x", want: is(`warning misleading-range 1.2.0 ~ ">=1.0.0 <1.2.0"`)},
		{name: "tilde", text: with + "~1.1.x", want: is(`warning misleading-range 1.2.0 ~ ">=1.1.0 <1.2.0"`)},
		{name: "caret with a wildcard", text: with + "^1.0.x", want: is(`warning misleading-range 1.2.0 ~ ">=1.0.0 <1.2.0"`)},
		{name: "crossed", text: with + "'>1.2.0 <1.0.0'", want: is("warning empty-range 1.2.0")},
		{name: "not a line", text: with + "'!=1.1.x'", want: is("warning empty-range 1.2.0")},
		{name: "only itself", text: with + "1.2.0", want: is("warning empty-range 1.2.0 ~ own version")},
		{name: "first of a line", text: with + "'>=1.2.0 <1.2.0'", want: is("note empty-range 1.2.0")},
		{name: "open", text: with + "'>=1.0.0'", want: is("warning range-covers-later 1.2.0")},
		{name: "only later", text: with + "'>=2.0.0 <3.0.0'", want: is("warning range-covers-later 1.2.0")},
		{name: "already downgrades", text: two + "; skipRange: '<2.0.0', 1.2.0; replaces: @1.1.0", want: is("error downgrade 1.2.0 ~ without end")},

		{name: "pruned versions", text: with + "'>=0.1.0 <0.9.0'"},
		{name: "up to itself", text: with + "'<=1.2.0'"},
		{name: "wildcards that mean what they say", text: with + "'>=1.x.x <1.2.x'"},
		{name: "of a skipped entry", text: "s: 1.0.0; skipRange: '<9.0.0', 1.1.0; skips: [@1.0.0]"},
	})
}

func TestOLMv1(t *testing.T) {
	deprecate := func(version string) string {
		return "\n---\nschema: olm.deprecations\npackage: w\nentries: [{reference: {schema: olm.bundle, name: w.v" + version + "}, message: no.}]\n"
	}
	builds := func(first, second string) string {
		return "s: 1.0.0-a, 1.0.0-b; replaces: @1.0.0-a\n" + notation.Blob("w", "w.v1.0.0-a", first) + notation.Blob("w", "w.v1.0.0-b", second)
	}
	runRows(t, lint.Options{}, []row{
		{name: "deprecated in the middle", text: three + deprecate("1.1.0"), want: is("warning olm-v1-stalls 1.0.0 ~ is deprecated")},
		{name: "a way round it", text: three + "; skipRange: '<1.2.0'" + deprecate("1.1.0")},
		{name: "deprecated tail", text: three + deprecate("1.0.0")},
		{name: "deprecated head", text: three + deprecate("1.2.0")},
		{name: "builds fall", text: builds("1.0.0+2", "1.0.0+1"), want: is("warning head-not-highest 1.0.0-b")},
		{name: "builds rise", text: builds("1.0.0+9", "1.0.0+10")},
		{name: "a refused bundle is no stall", text: three + bundle("1.1.0", "olm.package.required: {packageName: w, versionRange: '>0.0.0'}") + deprecate("1.0.0")},
	})
}
