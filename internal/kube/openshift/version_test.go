package openshift

import (
	"fmt"
	"slices"
	"testing"
)

var spans = map[string]string{
	"":                 "[v4.5 v4.6 v4.9 v4.10 v4.12 v4.15 v5.0]",
	"v4.9":             "[v4.9 v4.10 v4.12 v4.15 v5.0]",
	"4.12":             "[v4.12 v4.15 v5.0]",
	"4.10":             "[v4.10 v4.12 v4.15 v5.0]",
	"v4.12.3":          "[v4.12 v4.15 v5.0]",
	"=v4.6":            "[v4.6]",
	"= 4.10":           "[v4.10]",
	"v4.6-v4.10":       "[v4.6 v4.9 v4.10]",
	" 4.10 - 4.14 ":    "[v4.10 v4.12]",
	`"v4.15-v5.0"`:     "[v4.15 v5.0]",
	"v4.10, v4.9":      "[v4.9 v4.10 v4.12 v4.15 v5.0]",
	"v4.12-v4.9":       "the range v4.12-v4.9 ends before it begins",
	">=4.12":           `">=4.12" is not an OpenShift version such as v4.16`,
	"v4.12-":           `"" is not an OpenShift version such as v4.16`,
	"=v4.6-v4.8":       `"v4.6-v4.8" is not an OpenShift version such as v4.16`,
	"v4.6,v4.8-v4.10":  `"v4.6,v4.8" is not an OpenShift version such as v4.16`,
	"v4.9999999999999": `"v4.9999999999999" is not an OpenShift version such as v4.16`,
}

func TestParseSpan(t *testing.T) {
	for text, want := range spans {
		span, err := ParseSpan(text)
		some := []Version{{4, 5}, {4, 6}, {4, 9}, {4, 10}, {4, 12}, {4, 15}, {5, 0}}
		got := fmt.Sprint(slices.DeleteFunc(some, func(v Version) bool { return !span.Contains(v) }))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("ParseSpan(%q) gives %s, want %s", text, got, want)
		}
	}
}

func TestParseList(t *testing.T) {
	got, err := ParseList("v5.0,4.9-4.11,v4.10")
	if want := "[v4.9 v4.10 v4.11 v5.0]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
	if got, err := ParseList("v4.20-v5.1"); err == nil {
		t.Errorf("a range with no known end of its first major gives %v", got)
	}
}

func FuzzParseSpan(f *testing.F) {
	for text := range spans {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseSpan(text); err == nil && !s.Contains(s.First) {
			t.Errorf("%q gives %v, which lacks its own start", text, s)
		}
		if list, err := ParseList(text); err == nil && (len(list) == 0 || !slices.IsSortedFunc(list, Version.Compare)) {
			t.Errorf("%q gives %v", text, list)
		}
	})
}

func TestInName(t *testing.T) {
	for name, want := range map[string]string{
		"v4.17/catalog": "v4.17", "catalog-4-17": "v4.17", "widget-v4.20": "v4.20", "5.0": "v5.0", "v4.16/v4.17.yaml": "v4.17",
		"catalog": "", "widget.v4.1.0": "", "widget-1.2": "", "catalog-14-17": "",
	} {
		if v, ok := InName(name); ok != (want != "") || ok && v.String() != want {
			t.Errorf("%s: got %s and %t, want %q", name, v, ok, want)
		}
	}
}
