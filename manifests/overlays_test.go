package manifests

import (
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// stableOnly returns a catalog in which each package of the set has only the
// channel stable, so that the findings depend on what the overlay patches.
func stableOnly(t *testing.T, s *set) *catalog.Catalog {
	var text strings.Builder
	for _, n := range s.namespaces() {
		for _, sub := range n.subs {
			text.WriteString(strings.ReplaceAll(`---
{schema: olm.package, name: PKG, defaultChannel: stable}
---
{schema: olm.channel, package: PKG, name: stable, entries: [{name: PKG.v1}]}
---
{schema: olm.bundle, package: PKG, name: PKG.v1, properties: [{type: olm.package, value: {packageName: PKG, version: 1.0.0}}]}
`, "PKG", sub.spec("name")))
		}
	}
	c, err := catalog.Read(t.Context(), strings.NewReader(text.String()), "catalog")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOverlaysGiveTheFindingsOfKustomizesOutput(t *testing.T) {
	root := corpus.Path(t, "gitops")
	judge := func(m *Manifests, opts Options) (lines []string) {
		forecast := m.Plan(opts)
		for _, f := range forecast.Findings {
			lines = append(lines, fmt.Sprintln(f.Rule, f.Severity, f.Message))
		}
		for _, plan := range forecast.Plans {
			lines = append(lines, fmt.Sprintln(plan.Namespace, plan.Approval, plan.Steps))
		}
		return slices.Sorted(slices.Values(lines))
	}
	folders, patched := 0, 0
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Name() != "kustomization.yaml" {
			return err
		}
		dir := filepath.Dir(path)
		result, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
		if err != nil {
			return err
		}
		output, err := result.AsYaml()
		if err != nil {
			return err
		}
		piped, err := Load(t.Context(), []string{"-"}, LoadOptions{Stdin: bytes.NewReader(output)})
		if err != nil {
			return err
		}
		folder, err := Load(t.Context(), []string{dir}, LoadOptions{})
		if err != nil {
			return err
		}
		folders++
		for _, opts := range []Options{{}, {Catalog: stableOnly(t, piped.sets[0])}} {
			if diff := cmp.Diff(judge(piped, opts), judge(folder, opts)); diff != "" {
				t.Errorf("%s differs from kustomize's output (-):\n%s", dir, diff)
			}
			patched += checkPlaces(t, root, folder.Check(opts))
		}
		return nil
	})
	if err != nil || folders == 0 || patched == 0 {
		t.Fatalf("%d folders, %d findings in patches: %v", folders, patched, err)
	}
}

// checkPlaces requires the findings to be at lines of the user's files, and returns
// how many are in patches.
func checkPlaces(t *testing.T, root string, findings []finding.Finding) (patched int) {
	for _, f := range findings {
		if f.Rule != ruleNothingToCheck && (f.Line == 0 || !disk.Within(root, f.File)) {
			t.Errorf("%s is at %s", f.Rule, f.Location())
		}
		if f.Rule == ruleUnknownChannel && !strings.Contains(f.Source, f.Channel) {
			t.Errorf("channel %s is not written at %s", f.Channel, f.Location())
		}
		if strings.Contains(filepath.Base(f.File), "patch") {
			patched++
		}
	}
	return patched
}
