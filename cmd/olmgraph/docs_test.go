package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// fence matches a code block of a page, with the comment that may precede it.
var fence = regexp.MustCompile("(?ms)(?:^<!-- file: (\\S+) -->\n)?^```(\\w*)\n(.*?)^```$")

// TestDocs replays the README and each page of docs/, from top to bottom, in a
// scratch folder that starts with a copy of testdata/.
//
// A block after the line <!-- file: NAME --> is saved as NAME. In a console
// block, sh runs each line that begins with "$ " (a backslash continues it),
// and what it prints on either stream must be the lines below; a line of "..."
// stands for any number of lines. Other blocks are not run. The flag -update
// rewrites output that differs.
func TestDocs(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples need sh")
	}
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := exec.LookPath("git"); err != nil && strings.Contains(string(text), "\n$ git ") {
				t.Skip("the examples need git")
			}
			got := replayPage(t, string(text))
			if *update && got != string(text) {
				err = os.WriteFile(page, []byte(got), 0o666)
			} else if diff := cmp.Diff(string(text), got); diff != "" {
				t.Errorf("the page (-) differs from what its commands print (+):\n%s", diff)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

// replayPage returns the page with the output that its commands really give.
func replayPage(t *testing.T, page string) string {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("../../testdata")); err != nil {
		t.Fatal(err)
	}
	return fence.ReplaceAllStringFunc(page, func(block string) string {
		m := fence.FindStringSubmatch(block)
		if m[1] != "" {
			name := filepath.Join(dir, m[1])
			if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(name, []byte(m[3]), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if m[2] != "console" {
			return block
		}
		return "```console\n" + replayConsole(t, dir, m[3]) + "```"
	})
}

var commandLine = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)

func replayConsole(t *testing.T, dir, block string) string {
	var replayed strings.Builder
	outputs := commandLine.Split(block, -1)
	replayed.WriteString(outputs[0])
	for i, m := range commandLine.FindAllStringSubmatch(block, -1) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", m[1])
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput() // a failure shows in the output
		want := outputs[i+1]
		pattern := regexp.MustCompile(`(?m)^\\\.\\\.\\\.\n`).ReplaceAllString(regexp.QuoteMeta(want), `(?:.*\n)*`)
		if !regexp.MustCompile(`^` + pattern + `$`).Match(out) {
			want = string(out)
		}
		replayed.WriteString(m[0] + want)
	}
	return replayed.String()
}
