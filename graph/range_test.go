package graph

import (
	"fmt"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"pgregory.net/rapid"
)

var anyVersion = rapid.Custom(func(t *rapid.T) string {
	digit := rapid.IntRange(0, 3)
	return fmt.Sprintf("%d.%d.%d%s", rapid.IntRange(0, 1).Draw(t, "major"), digit.Draw(t, "minor"), digit.Draw(t, "patch"),
		rapid.SampledFrom([]string{"", "", "", "", "-0", "-rc.1", "-rc.1.0", "-fix", "-a.x1", "+1", "+x2"}).Draw(t, "suffix"))
})

var anyRange = rapid.Custom(func(t *rapid.T) string {
	term := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{">=", ">= ", ">", "<", "<=", "", "=", "!=", "!", "~", "|| >=", "|| <"}).Draw(t, "operator") +
			rapid.OneOf(anyVersion, anyVersion, rapid.SampledFrom([]string{"1.x", "0.2.x", "1.x.x", "1.x.2"})).Draw(t, "bound")
	})
	return strings.Join(rapid.SliceOfN(term, 1, 4).Draw(t, "terms"), " ")
})

func agreesWithLibrary(text string, v semver.Version) error {
	want, wantErr := semver.ParseRange(text)
	r, err := ParseRange(text)
	if err != nil {
		if wantErr == nil && strings.Count(text, "||") < 2 {
			return fmt.Errorf("%q is refused: %w", text, err)
		}
		return nil
	}
	if r.holds(v) != want(v) {
		return fmt.Errorf("%q, read as %q, holds %s: %t", text, r, v, r.holds(v))
	}
	if printed, ok := r.text(); ok && !r.Empty() && semver.MustParseRange(printed)(v) != want(v) {
		return fmt.Errorf("%q is printed as %q, which differs at %s", text, printed, v)
	}
	return nil
}

func TestRangeAgreesWithOLMsLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyRange.Draw(t, "range")
		for _, v := range rapid.SliceOfN(anyVersion, 20, 20).Draw(t, "versions") {
			if err := agreesWithLibrary(text, semver.MustParse(v)); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// A long range is read in parts, which must give what sampling it whole does.
func TestLongRangeIsTheSameInParts(t *testing.T) {
	part := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", ">", "<", ">= ", "<=  ", "!=", "!", "- "}).Draw(t, "operator") +
			rapid.SampledFrom([]string{"0.0.0-0", "0.1.0", "0.1.1-0", "0.2.x", "0.3.1+1", "1.0.0-rc.1", "1.0.0", "1.2.3", "1.x"}).Draw(t, "bound")
	})
	rapid.Check(t, func(t *rapid.T) {
		joints := rapid.SampledFrom([][]string{{" "}, {" || "}, {" ", " || "}, {" ", " ", " ", "  || "}, {" || ", " || ", " || ", " || || "}}).Draw(t, "joints")
		text := part.Draw(t, "first")
		for range rapid.IntRange(fewTerms, 4*fewTerms).Draw(t, "terms") {
			text += rapid.SampledFrom(joints).Draw(t, "joint") + part.Draw(t, "term")
		}
		got, err := ParseRange(text)
		want, wantErr := sampleText(text)
		if (err == nil) != (wantErr == nil) || !got.Without(want).Empty() || !want.Without(got).Empty() {
			t.Fatalf("%q is read as %q, %v; want %q, %v", text, got, err, want, wantErr)
		}
	})
}

func FuzzRange(f *testing.F) {
	f.Add(">=1.2.x <2.x || 3.0.0-rc.1", "1.2.0")
	f.Add(strings.Repeat(">= 1.0.0 <1.2.x || !=2.0.0 ", 6), "1.1.0")
	f.Add("x=1.2", "1.2.0")
	f.Add("1.0.0 || || 2.0.0", "2.0.0")
	f.Add("<v1.4,>=1", "1.0.0-0")
	f.Fuzz(func(t *testing.T, text, version string) {
		if respelt, ok := RespellRange(text); ok {
			text = respelt
		}
		if v, err := semver.Parse(version); err == nil {
			if err := agreesWithLibrary(text, v); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestRespellRange(t *testing.T) {
	for text, want := range map[string]string{
		"<v1.4.0":           "<1.4.0",
		">= v1.0.0,<v2.0.0": ">=1.0.0 <2.0.0",
		">=1.0.0<2.0.0":     ">=1.0.0 <2.0.0",
		"'>=1.0 <1.2'":      ">=1.0.0 <1.2.0",
		">1.2":              "",
		"^1.0.0":            "",
		"1.0.0,2.0.0":       "",
		"v1.0.0 - v2.0.0":   "",
		"<1.0.0 >=":         "",
	} {
		if got, ok := RespellRange(text); ok != (want != "") || ok && got != want {
			t.Errorf("RespellRange(%q) = %q, %t; want %q", text, got, ok, want)
		}
	}
}
