package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/olmgraph/olmgraph/graph"
)

func TestVersion1KeepsItsMeaning(t *testing.T) {
	f, findings, err := Load("testdata/version1.yaml")
	if err != nil || len(findings) > 0 {
		t.Fatal(findings, err)
	}
	o := f.BuildOptions()
	widget, gadget := o.For("widget"), o.For("gadget")
	image := func(pkg, version string) string {
		v, _ := graph.ParseVersion(version, "")
		image, err := o.ImageOf(pkg, graph.Bundle{Name: pkg + ".v" + version, Version: v})
		if err != nil {
			t.Fatal(err)
		}
		return image
	}
	for _, tt := range [][2]string{
		{filepath.ToSlash(fmt.Sprintln(f.SourcePaths(), f.OutputDir(), f.Format.Value, f.Pin)), "[testdata/operators docker://example.com/widget-bundle:v2.0.0] testdata/catalog json true\n"},
		{fmt.Sprintln(gadget.Mode, gadget.NoBridges, gadget.BundleObjects, gadget.Exclude, len(gadget.Channels)), "semver-skippatch true true [operators/scratch] 1\n"},
		{fmt.Sprintln(widget.Mode, widget.NoBridges, widget.BundleObjects, widget.Exclude, len(widget.Channels)), "semver false false [operators/scratch 0.0.1] 2\n"},
		{gadget.DefaultChannel.For(*widget.PruneBelow), "stable-1.0"},
		{image("gadget", "1.0.0"), "example.com/gadget-bundle:v1.0.0"},
		{image("widget", "1.0.0"), "example.com/widget@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"},
		{image("widget", "1.0.1"), "example.com/mirror/widget:1.0.1"},
		{fmt.Sprintln(widget.Promotions, widget.Withdrawn[0].Name, widget.Withdrawn[1].Version, widget.Withdrawn[1].Channels), "map[lts:[1.0.1]] 1.1.0 1.1.1 [stable]\n"},
		{fmt.Sprintln(widget.Deprecations[0].Schema, widget.Deprecations[1].Name, widget.Deprecations[2].Schema), "olm.package candidate olm.bundle\n"},
		{fmt.Sprintln(widget.Lint.Severities, len(widget.Lint.Ignore), len(f.Probes)), "map[bundle-changed:error] 2 1\n"},
	} {
		if tt[0] != tt[1] {
			t.Errorf("got %q, want %q", tt[0], tt[1])
		}
	}
}

func TestBuildSettingsFaults(t *testing.T) {
	for text, want := range map[string]string{
		"mode: semvar": `1: "semvar" is not a mode; write semver`,
		"channels: [{name: a, versions: newest}]": `1: the range "newest" does not parse; write one such as ">=1.2.0 <2.0.0"; correct the value, or delete the setting`,
		"withdrawn: [{bundle: a, resaon: b}]":     `1: unknown key "resaon"; write reason`,
		"withdrawn: [a]\npackages: {b: {}}":       "1: withdrawn is about one package, but this file has a packages key; move it under its package there",
		"deprecations: [{bundle: a}]":             "1: this deprecation has no message; add one that tells users what to do",
	} {
		if _, got := load(t, text); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

// Settings that are accepted can be used.
func FuzzLoad(f *testing.F) {
	fixture, err := os.ReadFile("testdata/version1.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{string(fixture), "channels: [null]", "defaultChannel: '{{.Tag}}'", "withdrawn: [[]]\ndeprecations: [1]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, faults := load(t, text)
		for _, rule := range file.BuildOptions().For("widget").Channels {
			if faults == "" && rule.Name.For(graph.Version{}) == "" {
				t.Error("a channel has no name")
			}
		}
	})
}
