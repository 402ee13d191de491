package source

import (
	"strings"
	"testing"
)

func TestMirrors(t *testing.T) {
	o := Opener{Mirrors: []Mirror{
		{"a.test/*", []string{"a.test/stage/*"}},
		{"a.test/own", []string{"a.test/own", "b.test:5000/v{{.Major}}/own-{{.Minor}}"}},
	}}
	for image, want := range map[string]string{
		"a.test/x/y:1":            "a.test/x/y:1 from a.test/stage/x/y:1 a.test/x/y:1",
		"a.test/stage/x:1":        "a.test/x:1 from a.test/stage/x:1",
		"a.test/own:v3.19.0_1":    "a.test/own:v3.19.0_1 from a.test/own:v3.19.0_1 b.test:5000/v3/own-19:v3.19.0_1",
		"b.test:5000/v3/own-19:1": "a.test/own:1 from b.test:5000/v3/own-19:1",
		"b.test:5000/v3/own-x:1":  "b.test:5000/v3/own-x:1 from b.test:5000/v3/own-x:1",
		"a.tester/x:1":            "a.tester/x:1 from a.tester/x:1",
	} {
		places, _ := o.places(image, nil)
		if got := o.recorded(image) + " from " + strings.Join(places, " "); got != want {
			t.Errorf("%s: got %s", image, got)
		}
	}
}
