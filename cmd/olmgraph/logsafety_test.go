package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// commanding is a name that would give a CI system orders if it were printed raw.
// It also stands as it is between double quotes in YAML.
const commanding = `::error::a\nRAW\n  ::error::b ##[error]c`

// obeyed matches a line that a CI system obeys, or that a name has begun.
var obeyed = regexp.MustCompile(`(?m)^\s*(::error::|RAW).*|.*##\[.*`)

// commandingCatalog has that name, with a letter after it, wherever it has @.
const commandingCatalog = `schema: olm.package
name: "@p"
defaultChannel: "@c"
description: |
  ::error::in a diff ##[error]
---
schema: olm.channel
package: "@p"
name: "@c"
entries:
  - name: "@1"
  - {name: "@2", replaces: "@1"}
---
{schema: olm.bundle, package: "@p", name: "@1", image: "@i", properties: [{type: olm.package, value: {packageName: "@p", version: 1.0.0}}]}
---
{schema: olm.bundle, package: "@p", name: "@2", image: "@i", properties: [{type: olm.package, value: {packageName: "@p", version: 2.0.0}}]}
`

// commandingInputs writes each kind of input, with such names, into a new folder.
func commandingInputs(t *testing.T, name string) string {
	dir := t.TempDir()
	write := func(file, text string) {
		writeFile(t, filepath.Join(dir, file), strings.ReplaceAll(text, `"@`, `"`+commanding))
	}
	write("old/"+name+".yaml", commandingCatalog)
	write("new/"+name+".yaml", strings.NewReplacer(`"@1"`, `"@3"`, "1.0.0", "3.0.0").Replace(commandingCatalog))
	write("sound/c.yaml", strings.NewReplacer(`"@p"`, "widget", `"@i"`, "example.com/w:1").Replace(commandingCatalog))
	write("broken/"+name+".yaml", "schema: [##[error]\n")
	write("template.yaml", `{schema: olm.semver, stable: {bundles: [{image: "@i"}]}}`)
	for file, text := range notation.Bundle("1.0.0") {
		write("bundles/"+name+"/"+file, strings.ReplaceAll(text, "stable", `"@c"`))
	}
	write("boot/"+name+".yaml", `apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: "@s", namespace: "@n"}
spec: {name: widget, channel: "@c", source: "@o", sourceNamespace: olm, startingCSV: "@1"}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: "@1"
  namespace: "@n"
spec:
  description: |
    ::error::in a diff ##[error]
`)
	dump, err := os.ReadFile("../../testdata/clusters/a-orphan-csv.yaml")
	if err != nil {
		t.Fatal(err)
	}
	write("dump.yaml", regexp.MustCompile(`(?m)\b(name|channel|message): (demo|stable|install).*$`).ReplaceAllString(string(dump), `$1: "@$2"`))
	return dir
}

func TestNamesCannotCommandALog(t *testing.T) {
	name := strings.ReplaceAll(commanding, `\n`, "\n")
	if os.WriteFile(filepath.Join(t.TempDir(), name), nil, 0o600) != nil {
		t.Skip("a file cannot have such a name here")
	}
	// A word such as text|json makes a run for each choice.
	for command := range strings.Lines(`validate new --against old -o text|json|github|sarif|gitlab|markdown
validate broken|bundles|@absent
validate sound --against broken
validate new --fix
diff old new -o text|json|markdown
list old -o text|json
graph old -o text|dot|mermaid|svg|html
graph new --against old -o text|html
path old --from @1|@absent
path sound --from @1 -o text|json
build bundles --output-dir out|sound
build template.yaml --offline
add sound bundles
remove sound @1|@2|@absent --dry-run
promote sound @1 --channel @d --dry-run
prune sound --below 2.0.0 --dry-run
deprecate sound --channel @c --message @m --dry-run
push old example.com/c:1 --layout layout --base scratch
manifests check|plan boot --catalog sound -o text|json
manifests strip boot --check|--in-place
status -f dump.yaml -o text|json
explain @rule
list boot/@.yaml
`) {
		for _, args := range choices(strings.Fields(command)) {
			t.Run(strings.Join(args, " "), func(t *testing.T) {
				t.Parallel()
				cmd := exec.CommandContext(t.Context(), "olmgraph")
				for _, arg := range args {
					cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "@", name))
				}
				cmd.Dir = commandingInputs(t, name)
				out, err := cmd.CombinedOutput()
				if err != nil && !errors.As(err, new(*exec.ExitError)) {
					t.Fatal(err)
				}
				if lines := obeyed.FindAll(out, -1); lines != nil {
					t.Errorf("it prints %q in:\n%s", lines, out)
				}
				if !strings.Contains(string(out), "nRAW") { // Mermaid escapes the backslash too
					t.Errorf("it shows no name with its line break spelt out:\n%s", out)
				}
			})
		}
	}
}

// choices returns every way to choose one alternative in each word.
func choices(words []string) [][]string {
	if len(words) == 0 {
		return [][]string{nil}
	}
	var all [][]string
	for first := range strings.SplitSeq(words[0], "|") {
		for _, rest := range choices(words[1:]) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}
