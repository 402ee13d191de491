package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestImageSettingsFaults(t *testing.T) {
	for text, want := range map[string]string{
		"pullFrom: [a.test/b]":                       "1: pullFrom must be a mapping",
		"pullFrom: {widget: [a.test/b]}":             `1: "widget" is not a repository with its registry`,
		"pullFrom:\n  a.test/b:\n  - a.test/c:v1":    `3: "a.test/c:v1" is not a repository`,
		"pullFrom: {a.test/b: [a.test/c-*]}":         `1: "a.test/c-*" is not a repository with its registry; it can hold {{.Major}}`,
		"pullFrom: {a.test/*: [b.test/c]}":           "1: a.test/* and b.test/c must both end in /*",
		"pullFrom: {a.test/b: []}":                   "1: a.test/b has no repository to be pulled from",
		"rules: {registry-not-allowed: on}":          "1: registry-not-allowed is on, but no registry is listed",
		"allowedRegistries: []":                      "1: allowedRegistries lists no registry",
		"allowedRegistries: ['https://example.com']": `1: "https://example.com" is not a registry`,
		"skipRange: '<={{.Version}}'":                `1: the skipRange "<={{.Version}}" must end below`,
		"icon: absent.png":                           "1: the icon absent.png cannot be read",
		"icon: olmgraph.yaml":                        "1: the icon olmgraph.yaml is not an SVG, PNG, JPEG or GIF picture",
	} {
		if _, got := load(t, text); !strings.HasPrefix(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestIconTypeIsByContent(t *testing.T) {
	for content, want := range map[string]string{
		"\x89PNG\r\n\x1a\n": "image/png", "\xff\xd8\xff": "image/jpeg", "GIF89a": "image/gif", "\ufeff<!DOCTYPE svg>\n<svg/>": "image/svg+xml",
	} {
		path := filepath.Join(t.TempDir(), "icon.png")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		f, faults := load(t, "icon: "+path)
		if icon := f.BuildOptions().Icon; faults != "" || icon.MediaType != want || string(icon.Data) != content {
			t.Errorf("%q: got %+v, %s", content, icon, faults)
		}
	}
}
