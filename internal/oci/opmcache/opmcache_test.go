package opmcache

import (
	"strings"
	"testing"
)

func TestFits(t *testing.T) {
	for name, test := range map[string]struct {
		entries []Entry
		want    bool
	}{
		"ordinary":             {[]Entry{{"a", "stable", "a.v1.0.0+1"}, {"a", "fast", "a.v1.0.0+1"}}, supported},
		"a slash":              {[]Entry{{"a", "release/1", "a.v1"}}, false},
		"one file for two":     {[]Entry{{"a", "b_c", "d"}, {"a", "b", "c_d"}}, false},
		"another case":         {[]Entry{{"a", "stable", "d"}, {"a", "Stable", "d"}}, false},
		"too long for a file ": {[]Entry{{"a", "b", strings.Repeat("c", 250)}}, false},
	} {
		if got := Fits(test.entries); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
