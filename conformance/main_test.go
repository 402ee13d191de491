package conformance

import (
	"flag"
	"os"
	"testing"
)

// TestMain makes the random tests repeatable. Flags override these settings.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "4000", "rapid.nofailfile": "true", "rapid.shrinktime": "5s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	var err error
	if tools, err = os.MkdirTemp("", "olmgraph-conformance-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(tools)
	m.Run()
}
