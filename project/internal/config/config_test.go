package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// load reads text as an olmgraph.yaml, and returns its findings a line each.
func load(t *testing.T, text string) (*File, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), Name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	f, findings, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%d: %s; %s", f.Line, f.Message, f.Fix))
	}
	return f, strings.Join(lines, "\n")
}

func TestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "",
		"# header\n---\nversion: 1\n":   "",
		"verson: 1\n":                   `1: unknown key "verson"; write version`,
		"version: 2\nnewKey: x\n":       "1: this olmgraph reads format version 1, not 2; upgrade olmgraph, or correct the version",
		"version: 1\nversion: 1\n":      "2: version is already set on line 1; delete one of them",
		"version: 1\n---\nversion: 1\n": "3: olmgraph.yaml holds one document, and this is a second; merge it into the first",
	} {
		if _, got := load(t, text); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}
