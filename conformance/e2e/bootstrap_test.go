//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A forecast is what olmgraph manifests plan or check prints.
type forecast struct {
	Plans []struct {
		Bundles  []string
		Approval string
	}
	Objects  []struct{ Kind, Name, Fate string }
	Findings []struct{ Rule, Severity string }
}

// foresee runs manifests plan or check on a folder, against the folders catalog and bundles.
func (s *scenario) foresee(verb, manifests string, wantCode int) (f forecast) {
	s.t.Helper()
	r := s.run("olmgraph", "manifests", verb, manifests, "--catalog", "catalog", "--bundles", "bundles", "--output", "json")
	if r.code != wantCode {
		s.t.Fatalf("manifests %s: exit code %d, want %d\n%s%s", verb, r.code, wantCode, r.stdout, r.stderr)
	}
	s.must(json.Unmarshal([]byte(r.stdout), &f))
	return f
}

func (s *scenario) wantFinding(f forecast, severity, rule string) {
	s.t.Helper()
	if !slices.Contains(f.Findings, struct{ Rule, Severity string }{rule, severity}) {
		s.t.Fatalf("no %s %s among %v", severity, rule, f.Findings)
	}
}

// metadata returns that of each object of a forecast, which must all exist.
func (s *scenario) metadata(f forecast) (all []metav1.ObjectMeta) {
	s.t.Helper()
	for _, o := range f.Objects {
		var live metav1.PartialObjectMetadata
		s.must(json.Unmarshal([]byte(s.kubectl("get", o.Kind, o.Name, "--output", "json")), &live))
		all = append(all, live.ObjectMeta)
	}
	return all
}

// takeOver has OLM take over manifests that are applied and running, by calling start. It approves
// what the forecast says must be approved, and holds OLM to that forecast's plans and fates.
func (s *scenario) takeOver(f forecast, subscription, deployment string, start func()) {
	s.t.Helper()
	before, pod := s.metadata(f), s.waitForPod(deployment)
	start()
	var want [][]string
	for _, plan := range f.Plans {
		if want = append(want, plan.Bundles); plan.Approval == string(v1alpha1.ApprovalManual) {
			s.approve(plan.Bundles[0])
		}
	}
	// The package's name sorts after those of its dependencies.
	head := slices.Max(want[len(want)-1])
	s.waitForInstalled(subscription, head)
	if diff := cmp.Diff(want, s.plannedBundles()); diff != "" {
		s.t.Errorf("InstallPlans (-predicted +made):\n%s", diff)
	}
	for i, plan := range s.installPlans() {
		if i < len(f.Plans) && string(plan.Spec.Approval) != f.Plans[i].Approval {
			s.t.Errorf("InstallPlan %d is %s, predicted %s", i+1, plan.Spec.Approval, f.Plans[i].Approval)
		}
	}
	for i, after := range s.metadata(f) {
		o := f.Objects[i]
		owned := slices.ContainsFunc(after.OwnerReferences, func(r metav1.OwnerReference) bool { return r.Name == head }) || after.Labels["olm.owner"] == head
		if after.UID != before[i].UID || owned != (o.Fate == "adopt" || o.Fate == "restart") {
			s.t.Errorf("%s %s: predicted %s, but its UID went from %s to %s and its owners are %v", o.Kind, o.Name, o.Fate, before[i].UID, after.UID, after.OwnerReferences)
		}
	}
	if !slices.Contains(f.Objects, struct{ Kind, Name, Fate string }{"Deployment", deployment, "restart"}) || s.waitForPod(deployment).UID == pod.UID {
		s.t.Errorf("Deployment %s should be restarted, and be predicted to: %v", deployment, f.Objects)
	}
}

// wantOrphan applies manifests that have their CSV, and sees that OLM is blocked as check says.
func (s *scenario) wantOrphan(manifests, source, subscription, csv string) {
	s.t.Helper()
	s.wantFinding(s.foresee("check", manifests, 1), "error", "orphan-csv")
	if f := s.foresee("plan", manifests, 1); len(f.Plans) > 0 {
		s.t.Errorf("predicted %v", f.Plans)
	}
	s.apply(manifests)
	s.waitForCSV(csv)
	s.serve(source)
	s.waitForFailure(subscription, "is not referenced by a subscription")
	if plans := s.plannedBundles(); len(plans) > 0 {
		s.t.Errorf("OLM made InstallPlans for %v", plans)
	}
}

func (s *scenario) changeChannel(subscription, channel string) {
	s.t.Helper()
	s.kubectl("patch", "subscription", subscription, "--type=merge", "--patch", fmt.Sprintf(`{"spec":{"channel":%q}}`, channel))
}

const exampleManifests = "manifests/widget.v1.0.0"

func TestBootstrapWithCSVIsNeverUpgraded(t *testing.T) {
	s := newScenario(t)
	s.buildCatalog("1.0.0", "1.0.1")
	s.wantOrphan(exampleManifests, "widget-catalog", "widget", "widget.v1.0.0")
}

func TestBootstrapStrippedIsAdoptedAndCrossesABridge(t *testing.T) {
	s := newScenario(t)
	s.buildCatalog("1.0.0", "1.0.1", "1.1.0")
	s.olmgraph("manifests", "strip", "manifests", "--in-place")
	f := s.foresee("plan", exampleManifests, 0)
	if len(f.Plans) != 2 {
		t.Fatalf("predicted %v, want an install and an upgrade", f.Plans)
	}
	s.apply(exampleManifests)
	s.takeOver(f, "widget", "widget-operator", func() { s.serve("widget-catalog") })

	s.changeChannel("widget", "stable-1.1")
	s.waitForInstalled("widget", "widget.v1.1.0")
}

func TestBootstrapWaitsForAnUnpublishedRelease(t *testing.T) {
	s := newScenario(t)
	s.buildCatalog("1.0.1")
	s.olmgraph("manifests", "strip", "manifests", "--in-place")
	s.wantFinding(s.foresee("check", exampleManifests, 0), "warning", "starting-csv-unpublished")
	s.apply(exampleManifests)
	src := s.serve("widget-catalog")
	s.waitForFailure("widget", "no operators found with name widget.v1.0.0")
	if plans := s.plannedBundles(); len(plans) > 0 {
		t.Errorf("OLM made InstallPlans for %v", plans)
	}

	s.olmgraph("add", "catalog", "bundles/widget.v1.0.0", "--image", s.bundleImage)
	s.takeOver(s.foresee("plan", exampleManifests, 0), "widget", "widget-operator", src.republish)
}

func TestBootstrapGeneratedIsAdopted(t *testing.T) {
	s := newScenario(t)
	s.buildCatalog("1.1.0", "1.1.1")
	s.olmgraph("manifests", "generate", "bundles/widget.v1.1.0", "--namespace", s.namespace, "--approval", "Manual", "--output-dir", "generated")
	f := s.foresee("plan", "generated", 0)
	s.apply("generated")
	account := "system:serviceaccount:" + s.namespace + ":widget-operator"
	if got := s.kubectl("auth", "can-i", "list", "widgets."+s.group, "--as", account); strings.TrimSpace(got) != "yes" {
		t.Errorf("before OLM, may the operator list its Widgets? %s", got)
	}
	s.takeOver(f, "widget", "widget-operator", func() { s.serve("widget-catalog") })
}

func TestBootstrapBringsInADependencyOnTheWay(t *testing.T) {
	s := newScenario(t)
	s.copy(s.path("bundles/widget.v1.0.0"), "bundles/gadget.v1.0.0", s.group, s.group, "widget", "gadget", "Widget", "Gadget")
	s.write("bundles/widget.v1.0.1/metadata/dependencies.yaml", "dependencies:\n- {type: olm.package, value: {packageName: gadget, version: '>=1.0.0'}}\n")
	s.olmgraph("build", "bundles", "--output-dir", "catalog")
	s.olmgraph("manifests", "strip", "manifests", "--in-place")
	f := s.foresee("plan", exampleManifests, 0)
	if len(f.Plans) != 2 || len(f.Plans[1].Bundles) != 2 {
		t.Fatalf("predicted %v, want an install and an upgrade with a dependency", f.Plans)
	}
	s.apply(exampleManifests)
	s.takeOver(f, "widget", "widget-operator", func() { s.serve("widget-catalog") })
}

// The second plan is the one that OLM makes although the first install has failed.
func TestBootstrapWithAnotherSelectorIsNotAdopted(t *testing.T) {
	s := newScenario(t)
	s.buildCatalog("1.0.0", "1.0.1")
	s.olmgraph("manifests", "strip", "manifests", "--in-place")
	s.edit(exampleManifests+"/05-deployment.yaml", "app: widget-operator", "name: widget-operator")
	f := s.foresee("plan", exampleManifests, 1)
	s.wantFinding(f, "error", "selector-mismatch")
	s.apply(exampleManifests)
	s.serve("widget-catalog")
	s.waitFor("OLM to fail on the selector, after the predicted plans", func() error {
		history := s.kubectl("get", "csv", "--output", "jsonpath={.items[*].status.conditions[*].message}")
		if made := s.plannedBundles(); !strings.Contains(history, "field is immutable") || len(made) != len(f.Plans) {
			return fmt.Errorf("it made %v, and the CSVs say: %s", made, history)
		}
		return nil
	})
	if owners := s.kubectl("get", "deployment", "widget-operator", "--output", "jsonpath={.metadata.ownerReferences}"); owners != "" {
		t.Errorf("the Deployment has owners: %s", owners)
	}
}
