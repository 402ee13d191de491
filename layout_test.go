package olmgraph_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers are the public packages. Each, with what is in its own internal folder,
// may use only those before it, as docs/architecture.md says.
var layers = []string{
	"finding", "graph", "bundle", "catalog", "catalog/route", "catalog/diff", "catalog/lint", "catalog/build", "catalog/edit",
	"catalog/source", "manifests", "status", "project", "cmd/olmgraph",
}

// shared gives, for each folder of the root's internal/, all else of ours that it
// may import. Those with nil may import anything but cmd, and no library may
// import them.
var shared = map[string][]string{
	"internal/base":    {},
	"internal/files":   {"finding", "internal/base"},
	"internal/yamldoc": {"finding", "internal/base", "internal/files"},
	"internal/oci":     {"finding", "internal/base", "internal/files", "internal/yamldoc"},
	"internal/kube":    {"finding", "internal/base", "internal/files", "internal/yamldoc"},
	"internal/rules":   {"finding", "internal/base"},
	"internal/show":    nil,
	"internal/testkit": nil,
}

// family places the packages that several layers share, and that use public ones,
// just above the highest layer that each may use.
var family = map[string]string{
	"internal/kube/install":     "catalog",
	"catalog/internal/save":     "catalog/lint",
	"catalog/internal/relink":   "catalog/lint",
	"catalog/internal/template": "catalog/build",
}

// owner returns the layer or the shared folder that a package belongs to.
func owner(pkg string) string {
	if layer, ok := family[pkg]; ok {
		return layer
	}
	if rest, ok := strings.CutPrefix(pkg, "internal/"); ok {
		folder, _, _ := strings.Cut(rest, "/")
		return "internal/" + folder
	}
	layer, _, _ := strings.Cut(pkg, "/internal/")
	return layer
}

// mayImport reports whether code of one owner may import that of another.
func mayImport(from, to string) bool {
	allowed, isShared := shared[from]
	needs, toShared := shared[to]
	switch {
	case from == to:
		return true
	case to == "internal/testkit":
		return false
	case isShared && allowed == nil:
		return to != "cmd/olmgraph"
	case isShared:
		return slices.Contains(allowed, to)
	case toShared && needs == nil:
		return from == "cmd/olmgraph"
	case toShared:
		// The model of OLM's rules does no I/O.
		return from != "finding" && from != "graph" || to == "internal/base"
	}
	return slices.Index(layers, to) < slices.Index(layers, from)
}

func TestLayers(t *testing.T) {
	const module = "github.com/olmgraph/olmgraph/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name, below := strings.CutPrefix(paths[0], module)
		if !below {
			continue
		}
		if _, isShared := shared[owner(name)]; !isShared && !slices.Contains(layers, owner(name)) {
			t.Errorf("%s has no place; give it one here and in docs/architecture.md, and mind that a public package is a promise", name)
			continue
		}
		for _, path := range paths[1:] {
			if dep, ours := strings.CutPrefix(path, module); ours && !mayImport(owner(name), owner(dep)) {
				t.Errorf("%s may not import %s", name, dep)
			}
		}
	}
}

func TestInternalStaysSmall(t *testing.T) {
	const most = 8
	if folders, err := os.ReadDir("internal"); err != nil || len(folders) > most {
		t.Errorf("internal/ has %d folders (%v); code that serves one package belongs in that package's own internal/", len(folders), err)
	}
}
