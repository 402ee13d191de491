package ci

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"sigs.k8s.io/yaml"
)

// root is the repository, and runnerTemp the RUNNER_TEMP that all tests share so
// that the Action links olmgraph only once.
var root, runnerTemp string

func TestMain(m *testing.M) {
	var err error
	if root, err = filepath.Abs("../.."); err == nil {
		runnerTemp, err = os.MkdirTemp("", "olmgraph-ci-")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(runnerTemp)
	m.Run()
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decode(t *testing.T, text string, pointer any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), pointer); err != nil {
		t.Fatal(err)
	}
}

// recipe returns the file of that name in docs/ci.md.
func recipe(t *testing.T, name string) string {
	m := regexp.MustCompile("(?s)<!-- file: " + regexp.QuoteMeta(name) + " -->\n```yaml\n(.*?)```").FindStringSubmatch(read(t, root, "docs", "ci.md"))
	if m == nil {
		t.Fatalf("docs/ci.md lacks %s", name)
	}
	return m[1]
}

// run returns the output and exit code of a bash script.
func run(t *testing.T, dir, script string, env ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir = dir
	cmd.Env = append(append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "CGO_ENABLED=0", "OLMGRAPH_NO_CACHE=1"), env...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// pullRequest returns a clone of a change that strands widget.v1.1.0 in the
// catalog at path, and the commit that it is based on. Alone, each catalog is
// sound. olmgraph is at tools/olmgraph.
func pullRequest(t *testing.T, path string, shallow bool) (clone, base string) {
	dir, depth := t.TempDir(), ""
	if shallow {
		depth = "--depth=1"
	}
	base, code := run(t, dir, `
release() {
	cat > "./$CATALOG/catalog.yaml" <<-END
	schema: olm.package
	name: widget
	defaultChannel: stable
	---
	schema: olm.channel
	package: widget
	name: stable
	entries: [{name: widget.v$1}]
	---
	schema: olm.bundle
	package: widget
	name: widget.v$1
	image: example.com/widget:v$1
	properties: [{type: olm.package, value: {packageName: widget, version: $1}}, {type: olm.csv.metadata, value: {}}]
	END
	git add -A
	git -c user.name=test -c user.email=test@example.com commit -qm "$1"
}
git init -q -b main origin
cd origin
mkdir -p "./$CATALOG" tools
ln -s "$ROOT" tools/olmgraph
release 1.1.0
git rev-parse HEAD | tr -d '\n'
git switch -qc change
release 1.2.0
git clone -q $DEPTH "file://$PWD" ../clone`, "CATALOG="+path, "ROOT="+root, "DEPTH="+depth)
	if code != 0 {
		t.Fatal(base)
	}
	return filepath.Join(dir, "clone"), base
}
