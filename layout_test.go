package olmgraph_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers are the public packages. Each may use only those before it, as
// docs/architecture.md says.
var layers = []string{"finding", "graph", "bundle", "catalog", "catalog/route", "catalog/diff", "catalog/lint", "catalog/build", "catalog/edit", "catalog/source", "manifests", "status", "project", "cmd/olmgraph"}

func TestLayers(t *testing.T) {
	const module = "github.com/olmgraph/olmgraph/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name, below := strings.CutPrefix(paths[0], module)
		if !below || strings.Contains(name, "internal/") {
			continue
		}
		own := slices.Index(layers, name)
		if own < 0 {
			t.Errorf("%s is public, and so a promise; list it here and in docs/architecture.md, or move it to internal/", name)
		}
		for _, dep := range paths[1:] {
			if dep, ours := strings.CutPrefix(dep, module); ours && slices.Index(layers, dep) > own {
				t.Errorf("%s depends on %s, which is above it", name, dep)
			}
		}
	}
}
