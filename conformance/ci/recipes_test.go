package ci

import (
	"strings"
	"testing"
)

func TestGitLabRecipe(t *testing.T) {
	var jobs struct{ Catalog struct{ Script []string } }
	decode(t, recipe(t, ".gitlab-ci.yml"), &jobs)
	dir, base := pullRequest(t, "catalog", false)
	out, code := run(t, dir, strings.Join(jobs.Catalog.Script, "\n"), "CI_MERGE_REQUEST_DIFF_BASE_SHA="+base)
	if code != 1 || !strings.Contains(out, "[stranded]") || !strings.Contains(read(t, dir, "quality.json"), `"check_name": "stranded"`) {
		t.Errorf("exit %d:\n%s", code, out)
	}
}

func TestTektonRecipe(t *testing.T) {
	var task struct {
		Spec struct {
			Params []struct{ Name, Default string }
			Steps  []struct {
				Env    []struct{ Name, Value string }
				Script string
			}
		}
	}
	decode(t, recipe(t, "olmgraph-task.yaml"), &task)
	var env []string
	for _, variable := range task.Spec.Steps[0].Env {
		for _, param := range task.Spec.Params {
			if variable.Value == "$(params."+param.Name+")" {
				env = append(env, variable.Name+"="+param.Default)
			}
		}
	}
	dir, _ := pullRequest(t, "catalog", false)
	if out, code := run(t, dir, task.Spec.Steps[0].Script, env...); code != 1 || !strings.Contains(out, "[stranded]") {
		t.Errorf("exit %d:\n%s", code, out)
	}
}

func TestPreCommitHook(t *testing.T) {
	var hooks []struct {
		Entry string
		Args  []string
	}
	decode(t, read(t, root, ".pre-commit-hooks.yaml"), &hooks)
	dir, _ := pullRequest(t, "catalog", false)
	hook := `PATH="$BIN:$PATH"; go -C tools/olmgraph build -buildvcs=false -o "$BIN/olmgraph" ./cmd/olmgraph; ` + hooks[0].Entry + " " + strings.Join(hooks[0].Args, " ")
	for want, change := range []string{"true", "echo 'schema: [' > catalog/broken.yaml"} {
		if out, code := run(t, dir, change+"; "+hook, "BIN="+runnerTemp+"/olmgraph-bin"); code != want || !strings.Contains(out, "Checked ") {
			t.Errorf("after %s: exit %d:\n%s", change, code, out)
		}
	}
}
