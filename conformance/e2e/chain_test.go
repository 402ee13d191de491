//go:build e2e && linux

package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A Subscription with a startingCSV walks a built catalog one InstallPlan a hop, and goes on when more is published.
func TestChain(t *testing.T) {
	s := newScenario(t)
	s.buildCatalog("1.0.0", "1.0.1", "1.1.0")
	src := s.serve("widget-catalog")

	const manifests = "manifests/widget.v1.0.0/"
	s.edit(manifests+"07-subscription.yaml", "channel: stable-1.0", "channel: stable-1.0\n  startingCSV: widget.v1.0.0")
	s.apply(manifests + "06-operatorgroup.yaml")
	s.apply(manifests + "07-subscription.yaml")
	s.waitForInstalled("widget", "widget.v1.0.1")

	s.kubectl("patch", "subscription", "widget", "--type=merge", "--patch", `{"spec":{"channel":"stable-1.1","installPlanApproval":"Manual"}}`)
	s.approve("widget.v1.1.0")
	s.waitForInstalled("widget", "widget.v1.1.0")

	s.buildCatalog("1.0.0", "1.0.1", "1.1.0", "1.1.1")
	src.republish()
	s.approve("widget.v1.1.1")
	s.waitForInstalled("widget", "widget.v1.1.1")

	want := [][]string{{"widget.v1.0.0"}, {"widget.v1.0.1"}, {"widget.v1.1.0"}, {"widget.v1.1.1"}}
	if diff := cmp.Diff(want, s.plannedBundles()); diff != "" {
		t.Errorf("InstallPlans (-want +got):\n%s", diff)
	}
	if got, want := s.waitForPod("widget-operator").Spec.Containers[0].Image, "example.com/widget-operator:v1.1.1"; got != want {
		t.Errorf("the operator runs %s, want %s", got, want)
	}
}
