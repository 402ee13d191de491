package ci

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rhysd/actionlint"
)

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []step }
}

type step struct {
	ID, If, Uses, Run string
	Env, With         map[string]string
}

func (a action) step(id string) step {
	return a.Runs.Steps[slices.IndexFunc(a.Runs.Steps, func(s step) bool { return s.ID == id })]
}

func lint(t *testing.T, workflow string) []*actionlint.Error {
	dir, _ := pullRequest(t, "catalog", false)
	path := filepath.Join(dir, ".github", "workflows", "catalog.yml")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(workflow), 0o666); err != nil {
		t.Fatal(err)
	}
	linter, err := actionlint.NewLinter(io.Discard, &actionlint.LinterOptions{})
	if err != nil {
		t.Fatal(err)
	}
	problems, err := linter.LintFile(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	return problems
}

func TestWorkflowPassesActionlint(t *testing.T) {
	workflow := recipe(t, ".github/workflows/catalog.yml")
	for _, problem := range lint(t, workflow) {
		t.Error(problem)
	}
	if len(lint(t, strings.Replace(workflow, " sarif:", " sariff:", 1))) != 1 {
		t.Error("actionlint did not read action.yml: an unknown input passed")
	}
}

// actionlint does not look into an action's steps, so they are given to it as a workflow's.
func TestActionStepsPassActionlint(t *testing.T) {
	text := read(t, root, "action.yml")
	var a action
	decode(t, text, &a)
	workflow := "on:\n  workflow_call:\n    inputs:\n"
	for name := range a.Inputs {
		workflow += "      " + name + ": {type: string}\n"
		if !strings.Contains(read(t, root, "docs", "ci.md"), "| `"+name+"` |") {
			t.Errorf("docs/ci.md lacks the input %s", name)
		}
	}
	_, steps, _ := strings.Cut(text, "\n  steps:\n")
	for _, problem := range lint(t, workflow+"jobs:\n  action:\n    runs-on: ubuntu-latest\n    steps:\n"+steps) {
		t.Error(problem)
	}
	for _, step := range a.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("an expression is pasted into a script: %s", step.Run)
		}
	}
}

type outcome struct {
	log, summary, outputs string
	code                  int
}

var inputExpression = regexp.MustCompile(`^\$\{\{ inputs\.(\S+) \}\}$`)

// runAction runs the Action's script as the runner would.
func runAction(t *testing.T, dir, base string, with map[string]string) outcome {
	var a action
	decode(t, read(t, root, "action.yml"), &a)
	inputs := map[string]string{}
	for name, input := range a.Inputs {
		inputs[name] = input.Default
	}
	maps.Copy(inputs, with)
	files, step := t.TempDir(), a.step("check")
	env := []string{"GITHUB_ACTION_PATH=" + root, "RUNNER_TEMP=" + runnerTemp, "GITHUB_OUTPUT=" + files + "/outputs", "GITHUB_STEP_SUMMARY=" + files + "/summary"}
	for name, expression := range step.Env {
		value := base
		if m := inputExpression.FindStringSubmatch(expression); m != nil {
			value = inputs[m[1]]
		}
		env = append(env, name+"="+value)
	}
	var o outcome
	o.log, o.code = run(t, filepath.Join(dir, inputs["working-directory"]), `touch "$GITHUB_OUTPUT" "$GITHUB_STEP_SUMMARY"; `+step.Run, env...)
	o.summary, o.outputs = read(t, files, "summary"), read(t, files, "outputs")
	return o
}

func TestActionFailsAChangeThatStrands(t *testing.T) {
	dir, base := pullRequest(t, "deploy/catalog", true)
	o := runAction(t, dir, base, map[string]string{"working-directory": "deploy", "sarif": "out/olmgraph.sarif"})
	if o.code != 1 || !regexp.MustCompile(`(?m)^::error file=deploy/catalog/catalog.yaml,line=\d+,.*title=stranded::`).MatchString(o.log) {
		t.Fatalf("exit %d:\n%s", o.code, o.log)
	}
	for _, want := range []string{"[stranded]", "```mermaid"} {
		if !strings.Contains(o.summary, want) {
			t.Errorf("the summary lacks %s:\n%s", want, o.summary)
		}
	}
	if _, report, _ := strings.Cut(o.outputs, "report="); read(t, strings.TrimSpace(report)) != o.summary {
		t.Errorf("the report in %s is not the summary", o.outputs)
	}
	sarif := read(t, dir, "deploy", "out", "olmgraph.sarif")
	if err := checkSARIF(sarif); err != nil || !strings.Contains(sarif, `"uri": "deploy/catalog/catalog.yaml"`) {
		t.Errorf("%v:\n%s", err, sarif)
	}
}

func TestActionKeepsThePageOfAFailedCheck(t *testing.T) {
	dir, base := pullRequest(t, "catalog", true)
	o := runAction(t, dir, base, map[string]string{"artifact": "upgrade-report"})
	_, page, _ := strings.Cut(o.outputs, "page=")
	if o.code != 1 || !strings.Contains(read(t, strings.TrimSpace(page)), "1.1.0 in stable, newly stranded") {
		t.Errorf("exit %d, with the outputs %s:\n%s", o.code, o.outputs, o.log)
	}
	if o := runAction(t, dir, base, nil); strings.Contains(o.outputs, "page=") {
		t.Errorf("a page that nobody asked for is kept: %s", o.outputs)
	}
	var a action
	decode(t, read(t, root, "action.yml"), &a)
	keep := a.step("keep")
	if !strings.HasPrefix(keep.Uses, "actions/upload-artifact@") || !strings.Contains(keep.If, "!cancelled()") || keep.With["path"] != "${{ steps.check.outputs.page }}" {
		t.Errorf("the page is not uploaded after a failure: %+v", keep)
	}
}

func TestActionInputs(t *testing.T) {
	const odd = `--help $(touch ran) "; *`
	dir, base := pullRequest(t, odd, true)
	if out, code := run(t, dir, `cp -r "./$ODD" fresh`, "ODD="+odd); code != 0 {
		t.Fatal(out)
	}
	for name, test := range map[string]struct {
		base string
		with map[string]string
		code int
		log  string
	}{
		"a name is only a name":  {base, map[string]string{"catalog": odd}, 1, "title=stranded"},
		"nothing to compare":     {base, map[string]string{"catalog": odd, "against": "none", "strict": "true"}, 0, "no problems"},
		"not a pull request":     {"", map[string]string{"catalog": odd}, 0, "no problems"},
		"a new catalog":          {base, map[string]string{"catalog": "fresh"}, 0, "taken to be new"},
		"a named baseline":       {base, map[string]string{"catalog": odd, "against": "fresh"}, 0, "no problems"},
		"a mistyped catalog":     {"", nil, 2, `(?s)::stop-commands::\w{32}\n.*there is nothing at.*::\w{32}::\n::error`},
		"an absent base":         {strings.Repeat("1", 40), nil, 2, "fetch-depth: 0"},
		"strict is not a truism": {base, map[string]string{"strict": "yes"}, 2, "must be true or false"},
	} {
		if o := runAction(t, dir, test.base, test.with); o.code != test.code || !regexp.MustCompile(test.log).MatchString(o.log) {
			t.Errorf("%s: exit %d:\n%s", name, o.code, o.log)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("an input was run as a command")
	}
}
