package main

import (
	"bufio"
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/gittest"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

// inputKinds are the kinds of argument. Each holds package widget, as is says. One
// with stdin set is that file on standard input.
var inputKinds = []struct{ ref, is, stdin string }{
	{ref: "catalog", is: "catalog editable"},
	{ref: "catalog/widget/catalog.yaml", is: "catalog editable"},
	{ref: "-", is: "catalog", stdin: "catalog/widget/catalog.yaml"},
	{ref: "git:HEAD:catalog", is: "catalog"},
	{ref: "docker://REGISTRY/catalog:v1", is: "catalog"},
	{ref: "layout", is: "catalog"},
	{ref: "oci://layout", is: "catalog"},
	{ref: "template.yaml", is: "template editable-template"},
	{ref: "-", is: "template", stdin: "template.yaml"},
	{ref: "git:HEAD:template.yaml", is: "template"},
	{ref: "bundles", is: "bundles folder"},
	{ref: "bundles/widget.v1.0.0", is: "bundles folder single"},
	{ref: "git:HEAD:bundles/widget.v1.0.0", is: "bundles folder single"},
	{ref: "git:v*:bundles", is: "bundles"},
	{ref: "docker://REGISTRY/bundle:v1.0.0", is: "bundles single"},
	{ref: "manifests", is: "manifests"},
	{ref: "-", is: "manifests", stdin: "all.yaml"},
	{ref: "git:HEAD:manifests", is: "manifests"},
	{ref: "dump.yaml", is: "dump"},
	{ref: "repository", is: "repository"},
	{ref: "git:HEAD:repository", is: "repository"},
	{ref: "nowhere"},
	{ref: "git:HEAD:nowhere"},
}

const (
	anyCatalog   = "catalog template bundles"
	anyEditable  = "editable editable-template"
	anyManifests = "manifests dump"
)

// inputCommands take X in each place that a command reads. They work on the kinds
// in takes, and then print what matches shows.
var inputCommands = []struct{ line, takes, shows string }{
	{"validate X", anyCatalog, `Checked [1-9]\d* bundles? of 1 package`},
	{"validate catalog --against X", anyCatalog, `against [1-9]\d* bundles? in`},
	{"validate X --fix", "editable", `Checked 5 bundles`},
	{"diff X other.yaml", anyCatalog, `widget`},
	{"diff other.yaml X", anyCatalog, `widget`},
	{"list X", anyCatalog, `widget +widget.v1.0.0`},
	{"graph X", anyCatalog, `1\.0\.0`},
	{"path X --from 1.0.0 --channel stable-1.0", anyCatalog, `1\.0\.0`},
	{"path other.yaml --provider X", anyCatalog, `other`},
	{"push X example.invalid/catalog:v1 --base scratch --layout SCRATCH", anyCatalog, `Wrote 1 package`},
	{"serve X --address 127.0.0.1:0", anyCatalog, `Serving 1 package`},
	{"build X", "template bundles", `widget: \d bundles? in`},
	{"build template.yaml --catalog X", anyCatalog, `(Took|and) (1 bundle|2 bundles) from (catalog|<stdin>|git:|docker:|oci:|template|bundles)`},
	{"add X bundles/widget.v1.0.0 --dry-run", anyEditable, `nothing to do`},
	{"add other.yaml X --dry-run", "bundles", `\+name: widget`},
	{"remove X 1.0.0 --dry-run", anyEditable, `olmgraph.withdrawn`},
	{"promote X 1.0.1 --channel fast --dry-run", anyEditable, `name: fast`},
	{"prune X --below 1.0.1 --dry-run", anyEditable, `olmgraph.pruned`},
	{"deprecate X --message Gone --dry-run", anyEditable, `olm.deprecations`},
	{"manifests check X", anyManifests, `Checked 1 set`},
	{"manifests check manifests --catalog X", anyCatalog, `Checked 1 set of manifests against`},
	{"manifests check manifests --catalog catalog --bundles X", "bundles", `Checked 1 set`},
	{"manifests plan X --catalog catalog", anyManifests, `InstallPlan`},
	{"manifests strip X --check", anyManifests + " folder", `Would strip|Nothing to strip|Stripped nothing`},
	{"manifests generate X --namespace demo", "single", `Generated \d+ manifests`},
	{"status -f X", "manifests dump", `Available`},
	{"status -f dump.yaml --catalog X", anyCatalog, `Available`},
}

const inputFiles = `
cp -R "$EXAMPLE/bundles" bundles; cp -R "$EXAMPLE/manifests/widget.v1.0.0" manifests
cp "$EXAMPLE/../clusters/b-no-csv-walks-chain.yaml" dump.yaml
for file in manifests/*; do echo ---; cat "$file"; done > all.yaml
echo "image: '$REGISTRY/bundle:v{{.Version}}'" > olmgraph.yaml
olmgraph build bundles --output-dir catalog
olmgraph push catalog example.invalid/catalog:v1 --base scratch --layout layout
olmgraph push catalog "$REGISTRY/catalog:v1" --base scratch
cat > template.yaml <<END
schema: olm.template.basic
entries:
- {schema: olm.package, name: widget, defaultChannel: stable-1.0}
- {schema: olm.channel, package: widget, name: stable-1.0, entries: [{name: widget.v1.0.0}, {name: widget.v1.0.1, replaces: widget.v1.0.0}]}
- {schema: olm.bundle, image: "$REGISTRY/bundle:v1.0.0"}
- {schema: olm.bundle, image: "$REGISTRY/bundle:v1.0.1"}
END
olmgraph build bundles/widget.v1.0.0 | sed s/widget/other/g > other.yaml
mkdir -p repository/v4.16 repository/v4.17; cp -R catalog/widget repository/v4.16; cp -R catalog/widget repository/v4.17
commit; git tag v1
`

// TestEveryCommandOnEveryInput requires each command either to show that it read
// the argument as what it is, or to refuse it in one sentence.
func TestEveryCommandOnEveryInput(t *testing.T) {
	example, err := filepath.Abs("../../testdata/example")
	if err != nil {
		t.Fatal(err)
	}
	registry := registrytest.Start(t)
	registry.Put("bundle:v1.0.0", registrytest.BundleImage(t, filepath.Join(example, "bundles", "widget.v1.0.0")))
	registry.Put("bundle:v1.0.1", registrytest.BundleImage(t, filepath.Join(example, "bundles", "widget.v1.0.1")))
	t.Setenv("EXAMPLE", example)
	t.Setenv("REGISTRY", registry.Host)
	dir := gittest.Repository(t, "", inputFiles)
	before := readTree(t, dir)
	for _, command := range inputCommands {
		for _, kind := range inputKinds {
			args := strings.Fields(command.line)
			args[slices.Index(args, "X")] = strings.Replace(kind.ref, "REGISTRY", registry.Host, 1)
			if i := slices.Index(args, "SCRATCH"); i >= 0 {
				args[i] = t.TempDir()
			}
			code, stdout, stderr := runCell(t, args, kind.stdin)
			cell := strings.Join(args, " ") + " < " + cmp.Or(kind.stdin, "nothing")
			takes := slices.ContainsFunc(strings.Fields(kind.is), func(is string) bool { return slices.Contains(strings.Fields(command.takes), is) })
			switch {
			case takes && (code == exitFailure || !regexp.MustCompile(command.shows).MatchString(stdout+stderr)):
				t.Errorf("%s should work, and show %s; it exits %d with\n%s%s", cell, command.shows, code, stdout, stderr)
			case !takes && (code != exitFailure || stdout != "" || !oneSentence.MatchString(stderr)):
				t.Errorf("%s should be refused in one sentence; it exits %d with\n%s%s", cell, code, stdout, stderr)
			}
		}
	}
	if !bytes.Equal(readTree(t, dir), before) {
		t.Error("a command changed its input")
	}
}

// oneSentence allows for the line that points to the help.
var oneSentence = regexp.MustCompile(`^olmgraph: [^\n]+\n(Run 'olmgraph [a-z ]+ --help' for usage.\n)?$`)

// runCell runs the command. It stops a server once that says that it is ready.
func runCell(t *testing.T, args []string, stdin string) (code int, stdout, stderr string) {
	cmd := exec.CommandContext(t.Context(), "olmgraph", args...)
	if stdin != "" {
		data, err := os.ReadFile(stdin)
		if err != nil {
			t.Fatal(err)
		}
		cmd.Stdin = bytes.NewReader(data)
	}
	var errors strings.Builder
	cmd.Stderr = &errors
	pipe, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewReader(pipe); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		if stdout += line; strings.HasPrefix(line, "Serving ") {
			_ = cmd.Process.Signal(os.Interrupt) // the exit code shows whether it arrived
		}
	}
	_ = cmd.Wait() // the same
	return cmd.ProcessState.ExitCode(), stdout, errors.String()
}

// readTree returns the names and content of all files in dir but git's own.
func readTree(t *testing.T, dir string) []byte {
	var all []byte
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || strings.Contains(path, ".git") {
			return err
		}
		data, err := os.ReadFile(path)
		all = append(append(all, path...), data...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}
