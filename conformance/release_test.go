package conformance

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
	"github.com/olmgraph/olmgraph/project"
)

// realRepository is a repository of templates and catalogs, and the releases that
// are tried on it.
type realRepository struct {
	folder, pkg string
	// prefix is what a bundle's name has before its version.
	prefix string
	// release goes to the stable channel, and backport to backportChannel.
	release, backport, backportChannel, withdrawal string
	// newTarget is an item of targets, for a later version of OpenShift than the others.
	newTarget string
}

func TestReleasesOfRealRepositories(t *testing.T) {
	for _, r := range []realRepository{
		{
			folder: "gatekeeper", pkg: "gatekeeper-operator-product", prefix: "gatekeeper-operator-product.v",
			release: "3.21.1", backport: "3.18.2", backportChannel: "3.18", withdrawal: "3.19.1",
			newTarget: "{output: catalog-5-0, openshift: v5.0, template: catalog-template-v3.yaml, pruneBelow: 3.20.0}",
		},
		{
			folder: "cost-management", pkg: "costmanagement-metrics-operator", prefix: "costmanagement-metrics-operator.",
			release: "9.0.0", backport: "3.3.3", backportChannel: "stable", withdrawal: "3.1.1",
			newTarget: "{output: catalog-5-0, openshift: v5.0, template: catalog-template/basic-template.yaml, pruneBelow: 3.0.0}",
		},
	} {
		t.Run(r.folder, r.tell)
	}
}

func (r realRepository) tell(t *testing.T) {
	original := os.DirFS(corpus.Path(t, "konflux", r.folder))
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", original); err != nil {
		t.Fatal(err)
	}
	proposal, err := project.Propose(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	writeSettings(t, proposal.Text)
	fleets := map[string]*fleet{}
	var newest *fleet
	for _, target := range targetsOf(t) {
		newest = &fleet{}
		newest.check(t, "init", target.Output)
		fleets[target.Output] = newest
	}

	candidate := r.prefix + r.release
	for _, step := range []struct {
		name string
		edit edit.Edit
		head bool
	}{
		{"a release", edit.Add{Sources: r.bundle(t, r.release, "stable", "1")}, true},
		{"a respin", edit.Add{Sources: r.bundle(t, r.release, "stable", "2"), Overwrite: true}, true},
		{"a cancellation", edit.Remove{Bundle: r.release, Unpublished: true}, false},
		{"a backport", edit.Add{Sources: r.bundle(t, r.backport, r.backportChannel, "3")}, false},
		{"a withdrawal", edit.Remove{Bundle: r.withdrawal}, false},
	} {
		edited, err := settings(t).Edit(t.Context(), &source.Opener{Offline: true}, step.edit, project.EditOptions{})
		if err != nil || edited.Refused() || len(edited.Files) == 0 {
			t.Fatalf("%s: %v, %+v", step.name, err, edited)
		}
		for output, f := range fleets {
			if !step.head {
				f.clusters = slices.DeleteFunc(f.clusters, func(c installed) bool { return c.Name == candidate })
			}
			f.check(t, step.name, output)
			if arrived := f.heads["stable"] == candidate; arrived != step.head {
				t.Errorf("after %s, the head of stable in %s is %s", step.name, output, f.heads["stable"])
			}
		}
	}

	text, err := os.ReadFile(project.FileName)
	if err != nil {
		t.Fatal(err)
	}
	writeSettings(t, fmt.Appendf(text, "  - %s\n", r.newTarget))
	p := settings(t)
	jobs, err := p.Jobs(t.Context(), &source.Opener{Offline: true}, "catalog-5-0")
	if err != nil {
		t.Fatal(err)
	}
	for outcome, err := range p.Build(t.Context(), project.BuildOptions{}, jobs...) {
		if err != nil || outcome.Refused {
			t.Fatalf("a new version of OpenShift: %v, %+v", err, outcome)
		}
	}
	// A channel with nothing left above pruneBelow goes, and the build says so.
	kept := loadOnly(t, "catalog-5-0")
	newest.clusters = slices.DeleteFunc(newest.clusters, func(c installed) bool { return kept.Channel(c.channel) == nil })
	newest.check(t, "a new version of OpenShift", "catalog-5-0")
}

// bundle returns a release as if it had been pulled. Its digest repeats one digit.
func (r realRepository) bundle(t *testing.T, version, channel, digit string) []*bundle.Source {
	names := strings.NewReplacer("widget.v", r.prefix, "widget", r.pkg, "stable", channel,
		"{type: AllNamespaces, supported: true}", "{type: AllNamespaces, supported: true}, {type: OwnNamespace, supported: true}, {type: SingleNamespace, supported: true}")
	tree := fstest.MapFS{}
	for path, text := range notation.Bundle(version) {
		tree[path] = &fstest.MapFile{Data: []byte(names.Replace(text))}
	}
	sources, err := bundle.FindFS(t.Context(), tree, version)
	if err != nil || len(sources) != 1 {
		t.Fatal(sources, err)
	}
	sources[0].Image = "example.com/bundle@sha256:" + strings.Repeat(digit, 64)
	return sources
}

// installed is a cluster that runs a bundle, and subscribes to a channel.
type installed struct {
	graph.Bundle
	channel string
}

// fleet has a cluster for each entry that one catalog has ever listed.
type fleet struct {
	clusters []installed
	// heads are those of the catalog that was last looked at.
	heads map[string]string
}

// check fails unless OLM takes every cluster to the head of its channel.
func (f *fleet) check(t *testing.T, step, dir string) {
	g := loadOnly(t, dir).Graph()
	f.heads = map[string]string{}
	for _, c := range g.Chains() {
		head, _ := c.Head()
		f.heads[c.Name] = head.Name
		for _, e := range c.Entries() {
			b, _ := g.Bundle(e.Name)
			if !slices.ContainsFunc(f.clusters, func(known installed) bool { return known.Name == b.Name && known.channel == c.Name }) {
				f.clusters = append(f.clusters, installed{b, c.Name})
			}
		}
	}
	walk := askOLM(t, dir)
	for _, c := range f.clusters {
		if head, exists := f.heads[c.channel]; !exists || walk(c.channel, c.Bundle) != head {
			t.Errorf("after %s, %s strands %s in channel %s", step, dir, c.Name, c.channel)
		}
	}
}

func loadOnly(t *testing.T, dir string) *catalog.Package {
	c, err := catalog.Load(t.Context(), dir)
	if err != nil || len(c.Packages) != 1 {
		t.Fatalf("%s must hold one package: %v", dir, err)
	}
	return c.Packages[0]
}

func writeSettings(t *testing.T, text []byte) {
	if err := os.WriteFile(project.FileName, text, 0o644); err != nil {
		t.Fatal(err)
	}
}

func settings(t *testing.T) *project.Project {
	p, findings, err := project.Load(project.FileName)
	if err != nil || len(findings) > 0 {
		t.Fatal(findings, err)
	}
	return p
}

func targetsOf(t *testing.T) []project.Target {
	targets, err := settings(t).Select()
	if err != nil {
		t.Fatal(err)
	}
	return targets
}
