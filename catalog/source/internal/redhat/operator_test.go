package redhat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

const (
	goodCI      = "fbc:\n  enabled: true\n  catalog_mapping:\n    - {template_name: t.yaml, type: olm.semver, catalog_names: [v4.20, 4.9]}\n"
	goodRelease = "catalog_templates:\n  - {template_name: t.yaml, channels: [Stable], replaces: a, skips: [b]}\n"
)

// operatorCases give a ci.yaml and a release-config.yaml, and part of the one
// finding that they lead to.
var operatorCases = []struct{ ci, release, want string }{
	{goodCI, goodRelease, ""},
	{goodCI, "", "names no template"},
	{goodCI, "merge: true\n", "names no template"},
	{goodCI, "catalog_template: []\n", "unknown key"},
	{goodCI, "catalog_templates: [", "truncated"},
	{goodCI, "catalog_templates: [{template_name: t.yaml}]", "needs template_name and channels"},
	{goodCI, strings.Replace(goodRelease, "t.yaml", "u.yaml", 1), "maps no template named u.yaml"},
	{strings.Replace(goodCI, "type: olm.semver,", "", 1), goodRelease, "has no type"},
	{strings.Replace(goodCI, "4.9", "4.20", 1), goodRelease, "already has a template"},
	{strings.Replace(goodCI, "4.9", "latest", 1), goodRelease, "not an OpenShift version"},
	{"fbc: {enabled: true}", goodRelease, "maps no template named t.yaml"},
	{goodCI + "  owner: me\n", strings.Replace(goodRelease, "replaces", "ticket: 7, replaces", 1), ""},
	{strings.Replace(goodCI, "type:", "ticket: 7, type:", 1), goodRelease, ""},
	{goodCI, strings.Replace(goodRelease, "replaces", "replace", 1), "misspelling of replaces"},
	{strings.Replace(goodCI, "enabled", "enable", 1), goodRelease, "misspelling of enabled"},
}

func readOperator(t *testing.T, ci, release string) *Operator {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{ciFile: ci, "1.0.0/" + releaseFile: release, templatesDir + "/t.yaml": "schema: olm.semver\n"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	o := &Operator{Dir: dir, Bundles: []*bundle.Source{{Dir: filepath.Join(dir, "1.0.0")}}}
	if _, err := o.read(t.Context()); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestReadOperator(t *testing.T) {
	for _, c := range operatorCases {
		o := readOperator(t, c.ci, c.release)
		switch {
		case c.want != "":
			if len(o.Findings) != 1 || !strings.Contains(o.Findings[0].Message, c.want) {
				t.Errorf("want %q, got %+v", c.want, o.Findings)
			}
		case len(o.Findings) > 0 || len(o.Targets) != 2 || o.Targets[1].Version != openshift.Version{Major: 4, Minor: 20} || len(o.Targets[0].Releases) != 1:
			t.Errorf("got %+v", o)
		}
	}
}

func FuzzReadOperator(f *testing.F) {
	for _, c := range operatorCases {
		f.Add(c.ci, c.release)
	}
	f.Fuzz(func(t *testing.T, ci, release string) {
		o := readOperator(t, ci, release)
		if slices.ContainsFunc(o.Findings, func(f finding.Finding) bool { return f.File == "" || f.Message == "" }) {
			t.Errorf("a finding has no file or no message: %+v", o.Findings)
		}
		for i, target := range o.Targets {
			if target.Template == nil || i > 0 && o.Targets[i-1].Version.Compare(target.Version) >= 0 {
				t.Errorf("targets lack a template, repeat or are out of order: %+v", o.Targets)
			}
		}
	})
}
