//go:build e2e && linux

package e2e

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// ciliumSource names the scenario's CatalogSource. The scenarios take turns in one namespace, and OLM caches
// a catalog by namespace and name for minutes, so each needs a name of its own.
func ciliumSource(t *testing.T) string {
	return fmt.Sprintf("cilium-%x", crc32.ChecksumIEEE([]byte(t.Name())))
}

// newCiliumScenario has the published manifests of one release in "manifests", and all the bundles.
func newCiliumScenario(t *testing.T, version string) *scenario {
	t.Helper()
	published := corpus.Path(t, "cilium")
	s := newScenarioIn(t, "cilium")
	s.copy(filepath.Join(published, "bundles"), "bundles")
	s.copy(filepath.Join(published, "manifests", "cilium.v"+version), "manifests",
		"sourceNamespace: openshift-marketplace", "sourceNamespace: cilium", "source: certified-operators", "source: "+ciliumSource(t))
	return s
}

func TestBootstrapCiliumWithCSVIsNeverUpgraded(t *testing.T) {
	s := newCiliumScenario(t, "1.12.3")
	s.olmgraph("build", "bundles", "--output-dir", "catalog")
	s.wantOrphan("manifests", ciliumSource(t), "cilium", "cilium.v1.12.3-xfe4b1a1")
}

func TestBootstrapCiliumStrippedWaitsIsAdoptedAndCrossesABridge(t *testing.T) {
	s := newCiliumScenario(t, "1.12.3")
	s.olmgraph("build", "bundles/cilium.v1.12.2", "bundles/cilium.v1.12.7", "bundles/cilium.v1.13.0", "--output-dir", "catalog")
	s.olmgraph("manifests", "strip", "manifests", "--in-place")
	s.wantFinding(s.foresee("check", "manifests", 0), "warning", "starting-csv-unpublished")
	s.apply("manifests")
	src := s.serve(ciliumSource(t))
	s.waitForFailure("cilium", "no operators found with name cilium.v1.12.3")

	s.olmgraph("add", "catalog", "bundles/cilium.v1.12.3")
	f := s.foresee("plan", "manifests", 0)
	if len(f.Plans) != 2 {
		t.Fatalf("predicted %v, want an install and an upgrade", f.Plans)
	}
	s.takeOver(f, "cilium", "cilium-olm", src.republish)

	s.changeChannel("cilium", "1.13")
	s.approve("cilium.v1.13.0-x32540df")
	s.waitForInstalled("cilium", "cilium.v1.13.0-x32540df")
}

func TestBootstrapCiliumGeneratedIsAdopted(t *testing.T) {
	s := newCiliumScenario(t, "1.13.0")
	s.olmgraph("build", "bundles", "--output-dir", "catalog")
	s.olmgraph("manifests", "generate", "bundles/cilium.v1.13.0", "--namespace", "cilium", "--output-dir", "generated")
	f := s.foresee("plan", "generated", 0)
	s.apply("generated")
	s.takeOver(f, "cilium", "cilium-olm", func() { s.serve("cilium-catalog") })
}
