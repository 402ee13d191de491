package openshift

import (
	"strings"
	"testing"
)

func TestUpgrades(t *testing.T) {
	for ends, want := range map[[2]Version]string{
		{{4, 16}, {4, 18}}: "v4.16 v4.17 v4.18",
		{{4, 16}, {4, 16}}: "v4.16",
		{{4, 21}, {5, 1}}:  "v4.21 v4.22 v5.0 v5.1",
		{{4, 22}, {4, 24}}: "v4.22 v4.23 v4.24",
		{{4, 23}, {5, 1}}:  "v4.23 v5.1",
		{{4, 18}, {4, 16}}: "",
		{{4, 30}, {5, 1}}:  "",
		{{3, 11}, {4, 1}}:  "",
	} {
		got, err := Upgrades(ends[0], ends[1])
		if text := strings.Join(Names(got), " "); text != want || (err != nil) != (want == "") {
			t.Errorf("from %s to %s: got %q, %v; want %q", ends[0], ends[1], text, err, want)
		}
	}
}

func TestLimit(t *testing.T) {
	for _, c := range []struct {
		value string
		from  Version
		want  bool
	}{
		{`"4.16"`, Version{4, 16}, false},
		{`4.17`, Version{4, 16}, true},
		{`"4.17.0"`, Version{4, 16}, true},
		{`"4.17.1"`, Version{4, 16}, false},
		{`""`, Version{4, 16}, false},
		{`"4.23"`, Version{4, 22}, true},
		{`"5.0"`, Version{4, 23}, false},
	} {
		limit, err := ParseLimit([]byte(c.value))
		if got := err == nil && limit.Allows(c.from); got != c.want {
			t.Errorf("%s from %s: got %t", c.value, c.from, got)
		}
	}
}
