package build

import (
	"testing"

	"github.com/olmgraph/olmgraph/graph"
)

func TestRangeTemplateNeverHoldsItsOwnVersion(t *testing.T) {
	for _, tt := range [][3]string{
		{">=0.1.0 <{{.Version}}", "1.2.3", ">=0.1.0 <1.2.3"},
		{">=0.1.0 <{{.Version}}", "1.2.3-rc.1+5", ">=0.1.0 <1.2.3-rc.1"},
		{">=0.1.0 <{{.Version}}", "0.1.0", ""},
		{">=0.1.0 <{{.Version}}", "0.0.9", ""},
		{">={{.Major}}.{{.Minor}}.0 <{{.Version}}", "1.2.0", ""},
		{">=1.0.0 <2.0.0", "1.5.0", ">=1.0.0 <1.5.0"},
	} {
		template, err := ParseRangeTemplate(tt[0])
		if err != nil {
			t.Fatal(err)
		}
		v, _ := graph.ParseVersion(tt[1], "")
		if got := template.For(v); got != tt[2] {
			t.Errorf("%s for %s: got %q, want %q", tt[0], tt[1], got, tt[2])
		}
	}
	for _, text := range []string{"<={{.Version}}", ">=1.0.0", ">2.0.0 <1.0.0", "<{{.Name}}", "<{{", "below {{.Version}}"} {
		if _, err := ParseRangeTemplate(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
