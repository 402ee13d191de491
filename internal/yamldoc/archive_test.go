package yamldoc_test

import (
	"testing"

	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

func TestAnArchiveIsNamedAsOne(t *testing.T) {
	for _, data := range []string{"\x1f\x8b\x08\x00\x00\x00", "PK\x03\x04\x14\x00"} {
		fix := ""
		for _, err := range yamldoc.New("archive", []byte(data)).Roots() {
			if err != nil {
				fix = err.Discreet().Finding().Fix
			}
		}
		if fix != "unpack it first" {
			t.Errorf("%q: the fix is %q", data, fix)
		}
	}
}
