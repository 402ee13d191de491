package pairing

import (
	"slices"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	long := strings.Repeat("p", 62)
	subs := []Subscription{
		{Namespace: "a", Package: "widget"},
		{Namespace: "a", Package: "gadget", StartingCSV: "widget.v1", InstalledCSV: "widget.v2"},
		{Namespace: "b", Package: "widget", StartingCSV: "widget.v2"},
		{Namespace: "a", Package: long},
	}
	for name, c := range map[string]struct {
		csv  CSV
		want []int
		by   Evidence
	}{
		"status":            {CSV{Name: "widget.v2"}, []int{1}, ByStatus},
		"startingCSV":       {CSV{Namespace: "a", Name: "widget.v1"}, []int{1}, ByStartingCSV},
		"catalog":           {CSV{Namespace: "a", Name: "widget.v3", Packages: []string{"gadget"}}, []int{1}, ByCatalog},
		"catalog says no":   {CSV{Namespace: "a", Name: "widget.v3", Packages: []string{"other"}}, nil, ByCatalog},
		"label":             {CSV{Namespace: "a", Name: "widget.v3", Labels: map[string]string{"operators.coreos.com/gadget.a": ""}}, []int{1}, ByLabel},
		"cut label":         {CSV{Namespace: "a", Name: "x", Labels: map[string]string{"operators.coreos.com/" + long: ""}}, []int{3}, ByLabel},
		"prefix":            {CSV{Namespace: "b", Name: "widget.v3"}, []int{2}, ByPrefix},
		"prefix and dash":   {CSV{Namespace: "b", Name: "widget-v3.0.0"}, []int{2}, ByPrefix},
		"another package":   {CSV{Namespace: "a", Name: "widget-extras.v3"}, nil, None},
		"another namespace": {CSV{Namespace: "c", Name: "widget.v1"}, nil, None},
		"ambiguous":         {CSV{Namespace: Placeholder, Name: "widget.v3"}, []int{0, 2}, ByPrefix},
		"nameless":          {CSV{Namespace: "a"}, nil, None},
	} {
		if got, by := Match(c.csv, subs); !slices.Equal(got, c.want) || by != c.by {
			t.Errorf("%s: got %v by %d, want %v by %d", name, got, by, c.want, c.by)
		}
		if got, by := Among(subs)(c.csv); !slices.Equal(got, c.want) || by != c.by {
			t.Errorf("%s, by the index: got %v by %d, want %v by %d", name, got, by, c.want, c.by)
		}
	}
}
