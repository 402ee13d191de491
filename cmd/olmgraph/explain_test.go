package main

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/rules"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// TestRules runs the example of every rule, as it is and mended, and holds
// docs/rules.md to the result. Package rules describes the pages.
func TestRules(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples need sh")
	}
	var all []*rules.Rule
	for _, r := range rules.All() {
		replayed := *r
		all = append(all, &replayed)
		if r.LibraryOnly {
			continue
		}
		t.Run(r.ID, func(t *testing.T) {
			t.Parallel()
			replayed.Example.Console = checkExample(t, r)
		})
	}
	t.Cleanup(func() {
		const page = "../../docs/rules.md"
		want := []byte(rules.Markdown(all))
		if *update {
			writeFile(t, page, string(want))
		} else if got, _ := os.ReadFile(page); !bytes.Equal(got, want) {
			t.Error("docs/rules.md is out of date: go test ./cmd/olmgraph -run TestRules -update")
		}
	})
}

// checkExample returns the console of the rule's example as it really is.
func checkExample(t *testing.T, r *rules.Rule) string {
	files := map[string]string{"console": r.Example.Console}
	for _, f := range r.Example.Files {
		files[f.Name] = f.Text
	}
	got := runExample(t, files, r.Example.Sketched)
	if !regexp.MustCompile(`(?m)\b` + string(r.Severity) + `: .*\[` + r.ID + `\]$`).MatchString(got) {
		t.Errorf("the example gives no %s of this rule:\n%s", r.Severity, got)
	}
	for _, line := range errorsWithNoFix(got) {
		t.Errorf("this error has no fix: %s", line)
	}
	if diff := cmp.Diff(r.Example.Console, got); diff != "" && *update {
		page := "../../internal/rules/pages/" + r.ID + ".txtar"
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		const marker = "-- console --\n"
		writeFile(t, page, strings.Replace(string(text), marker+r.Example.Console, marker+got, 1))
	} else if diff != "" {
		t.Errorf("the page (-) differs from what its commands print (+):\n%s", diff)
	}

	files["console"] = strings.Join(commandLine.FindAllString(got, -1), "")
	for line := range strings.Lines(r.Example.Mended) {
		name, change, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		old, replacement, _ := strings.Cut(strings.ReplaceAll(change, `\n`, "\n"), " =>")
		switch text, ok := files[name]; {
		case ok && change == "deleted":
			delete(files, name)
		case ok && strings.Contains(text, old):
			files[name] = strings.ReplaceAll(text, old, strings.TrimPrefix(replacement, " "))
		default:
			t.Fatalf("this mend does not apply: %s", line)
		}
	}
	if out := runExample(t, files, r.Example.Sketched); strings.Contains(out, "["+r.ID+"]") || regexp.MustCompile(`(?m)\berror: |^olmgraph: `).MatchString(out) {
		t.Errorf("the mended example still fails:\n%s", out)
	}
	return got
}

func runExample(t *testing.T, files map[string]string, sketched []string) string {
	dir, all := t.TempDir(), maps.Clone(files)
	for _, folder := range sketched {
		for name, text := range restOf(t, folder, files) {
			if _, given := all[path.Join(folder, name)]; !given && text != "" {
				all[path.Join(folder, name)] = text
			}
		}
	}
	delete(all, "console")
	for name, text := range all {
		writeFile(t, filepath.Join(dir, name), text)
	}
	if strings.Contains(files["console"], "testdata/") {
		if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("../../testdata")); err != nil {
			t.Fatal(err)
		}
	}
	return replayConsole(t, dir, files["console"])
}

// crdVersion finds the first version of a CRD, which a sketched CSV then owns.
var crdVersion = regexp.MustCompile(`\bname: (v\d\w*)`)

func restOf(t *testing.T, folder string, files map[string]string) map[string]string {
	if _, err := graph.ParseVersion(path.Base(folder), ""); err == nil {
		rest := notation.Bundle(path.Base(folder))
		if version := crdVersion.FindStringSubmatch(files[folder+"/manifests/crd.yaml"]); version != nil {
			rest["manifests/csv.yaml"] += "  customresourcedefinitions: {owned: [{name: widgets.example.com, kind: Widget, version: " + version[1] + "}]}\n"
		}
		return rest
	}
	var given []catalog.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, folder+"/") {
			given = append(given, catalog.File{Name: name, Data: []byte(files[name])})
		}
	}
	rest, err := notation.Rest(t.Context(), given...)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{"rest.yaml": string(rest)}
}

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
