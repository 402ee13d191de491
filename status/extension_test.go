package status_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/status"
)

// v1 turns the healthy operator into one that OLM v1 installed. The summary has
// the ClusterExtension, and then its ClusterCatalog.
const v1 = `-sub
	-plan
	-csv
	deploy {metadata: {labels: {olm.operatorframework.io/owner-kind: ClusterExtension, olm.operatorframework.io/owner-name: demo}}}
	ext {apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension, metadata: {name: demo, generation: 2}, spec: {namespace: ns, source: {sourceType: Catalog, catalog: {packageName: demo}}}}
	ext {status: {install: {bundle: {name: demo.v1.0.0, version: 1.0.0}}, conditions: [` + isInstalled + `, ` + atRest + `]}}
	cat {apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {name: demo, generation: 2}, spec: {source: {image: {ref: example.com/catalog}}}}
	cat {status: {conditions: [` + isServing + `, ` + atRest + `]}}` + "\n"

const (
	isInstalled = `{type: Installed, status: "True", reason: Succeeded}`
	isServing   = `{type: Serving, status: "True", reason: Available}`
	atRest      = `{type: Progressing, status: "True", reason: Succeeded, observedGeneration: 2, lastTransitionTime: OLD}`
	forBundle   = `error for resolved bundle "demo.v1.1.0" with version "1.1.0": `
)

func extensionWith(conditions ...string) string {
	return v1 + "ext {status: {conditions: [" + strings.Join(conditions, ", ") + "]}}\n"
}

func progress(value, reason, message, since string) string {
	return fmt.Sprintf("{type: Progressing, status: %q, reason: %s, message: %q, observedGeneration: 2, lastTransitionTime: %s}", value, reason, message, since)
}

func retrying(message string) string {
	return extensionWith(isInstalled, progress("True", "Retrying", message, "OLD"))
}

func firstInstall(progress string) string {
	return extensionWith(`{type: Installed, status: "False", reason: Failed}`, progress) + "ext {status: {install: null}}\n-deploy\n"
}

var brokenCatalog = "cat {status: {conditions: [" + progress("True", "Retrying", "source catalog content: no such image", "OLD") + "]}}\n"

var extensionCases = []ruleCase{
	{name: "v1 at rest, though Progressing is True", edits: v1, want: "ok; ok", says: `"csv":"demo.v1.0.0","version":"1.0.0"`},
	{name: "v1 installed, and its pod crashes", edits: v1 + noPods + crashing, want: "A=Operator_NoPodsAvailable D=Operator_CrashLooping; ok"},
	{name: "v1 rolls its pods", edits: v1 + rolling + "deploy {status: {replicas: 2}}", want: "P=Kubernetes_RollingOut; ok"},
	{name: "v1 Deployments unread", edits: v1 + "-deploy", want: unobserved + "; ok"},
	{name: "v1 and another's Deployment", edits: v1 + noPods + "deploy {metadata: {labels: {olm.operatorframework.io/owner-name: other}}}", want: "A?Input_NotObserved; ok"},
	{name: "v1 just created", edits: v1 + "ext {status: null}\n-deploy", want: "A=OLM_NotInstalled P=OLM_Installing; ok"},
	{name: "v1 just changed", edits: retrying("old news") + "ext {metadata: {generation: 3}}", want: "P=OLM_Upgrading; ok"},
	{name: "v1 rolling out is not as old as its condition", edits: extensionWith(isInstalled, progress("True", "RollingOut", "", "OLD")), want: "P=OLM_Upgrading; ok"},
	{name: "v1 being deleted", edits: v1 + "ext {metadata: {deletionTimestamp: NEW}}", want: "P=OLM_Uninstalling; ok"},
	{name: "v1 finds no bundle", edits: firstInstall(progress("True", "Retrying", `no bundles found for package "demo"`, "MID")), want: "A=OLM_NotInstalled D=Catalog_Unsatisfiable; ok"},
	{name: "v1 finds no bundle of late", edits: firstInstall(progress("True", "Retrying", `no bundles found for package "demo"`, "NEW")), want: "A=OLM_NotInstalled +Unsatisfiable; ok"},
	{name: "v1 finds no successor", edits: retrying(`error upgrading from currently installed version "1.0.0": no bundles found for package "demo"`), want: "D=Catalog_Unsatisfiable; ok", says: "publish an edge"},
	{name: "v1 finds two", edits: retrying(`found bundles for package "demo" in multiple catalogs with the same priority [a b]`), want: "D=Catalog_Unsatisfiable; ok", says: "spec.priority"},
	{name: "v1 cannot read a catalog", edits: retrying(`error walking catalogs: cache for catalog "demo" not found`), want: "D=Catalog_ResolutionError; ok"},
	{name: "v1 refuses a CRD", edits: retrying(forBundle + `validating upgrade for CRD "widgets.example.com": x`), want: "D=Catalog_CRDUnsafe; ok"},
	{name: "v1 refuses a bundle", edits: retrying(forBundle + "unsupported bundle: bundle does not support AllNamespaces install mode"), want: "D=Catalog_InvalidBundle; ok"},
	{name: "v1 cannot render", edits: retrying(forBundle + `unsupported resource "x" with kind "Job"`), want: "D=Catalog_InvalidBundle; ok"},
	{name: "v1 is refused by a webhook", edits: retrying(forBundle + `admission webhook "x" denied the request`), want: "D=Kubernetes_ApplyFailed; ok"},
	{name: "v1 cannot pull", edits: retrying(forBundle + "error creating image source: x"), want: "D=Catalog_UnpackFailed; ok"},
	{name: "v1 cannot apply", edits: retrying(forBundle + "field is immutable"), want: "D=Kubernetes_ApplyFailed; ok", says: "field is immutable"},
	{name: "v1 blocked", edits: extensionWith(isInstalled, progress("False", "Blocked", "x", "NEW")), want: "D=OLM_ExtensionFailed; ok"},
	{name: "v1 misconfigured", edits: extensionWith(isInstalled, progress("False", "InvalidConfiguration", "x", "NEW")), want: "D=Config_InvalidConfiguration; ok"},
	{name: "v1 past its deadline", edits: extensionWith(isInstalled, progress("False", "ProgressDeadlineExceeded", "x", "NEW")), want: "D=OLM_ProgressDeadlineExceeded; ok"},
	{name: "v1 with a strange reason", edits: extensionWith(isInstalled, progress("True", "Odd", "x", "NEW")), want: "D?OLM_UnknownState; ok"},
	{name: "v1 failed, and says no more", edits: firstInstall(""), want: "A=OLM_NotInstalled D=OLM_ExtensionFailed; ok"},
	{name: "v1 cannot tell", edits: extensionWith(`{type: Installed, status: Unknown, reason: Failed}`, progress("True", "Retrying", "x", "OLD")), want: "A?OLM_UnknownState D=OLM_ExtensionFailed; ok"},
	{name: "v1 probes what it applied", edits: extensionWith(isInstalled, atRest, `{type: Available, status: "False", reason: ProbeFailure}`), want: "D=Operator_Unhealthy; ok"},
	{name: "v1 deprecated", edits: extensionWith(isInstalled, atRest, `{type: Deprecated, status: "True"}`, `{type: BundleDeprecated, status: "True"}`), want: "+Deprecated; ok"},
	{name: "v1 operand", edits: v1, probe: phaseProbe, want: notReady + "; ok"},

	{name: "a ClusterCatalog that does not serve is the culprit", edits: retrying("error walking catalogs: x") + brokenCatalog,
		want: "D=Catalog_SourceUnhealthy; A=Catalog_NotServing D=Catalog_UnpackFailed", says: `resolves nothing for ClusterExtension demo"`},
	{name: "unless it is not selected", want: "ok; A=Catalog_NotServing D=Catalog_UnpackFailed; ok",
		edits: v1 + "good=cat {metadata: {name: good}}\next {spec: {source: {catalog: {selector: {matchLabels: {olm.operatorframework.io/metadata.name: good}}}}}}\n" + brokenCatalog},
	{name: "a ClusterCatalog serves what it had", edits: v1 + "cat {status: {conditions: [" + isServing + ", " + progress("True", "Retrying", "x", "OLD") + "]}}", want: "ok; D=Catalog_UnpackFailed"},
	{name: "a new ClusterCatalog", edits: v1 + "cat {metadata: {creationTimestamp: NEW}, status: null}", want: "+SourceUnhealthy; A=Catalog_NotServing P=Catalog_Unpacking"},
	{name: "the only ClusterCatalog is disabled", edits: v1 + "cat {spec: {availabilityMode: Unavailable}}", want: "D=Catalog_SourceUnhealthy; A=Config_CatalogDisabled"},
	{name: "ClusterCatalogs that nothing uses", edits: "cat {apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {name: x}}", want: "ok"},

	{name: "v1 at the head", edits: v1, entries: "[{name: demo.v1.0.0}]", want: "ok; ok", says: `"outcome":"head"`},
	{name: "v1 takes the highest successor", edits: v1, want: "+UpgradesRemain; ok", says: `"remaining":["demo.v1.2.0"]`,
		entries: "[{name: demo.v1.0.0}, {name: demo.v1.2.0, replaces: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.2.0, skips: [demo.v1.0.0]}]"},
	{name: "v1 within its range", edits: v1 + "ext {spec: {source: {catalog: {version: 1.0.x}}}}", entries: "[{name: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.0.0}]", want: "ok; ok"},
	{name: "v1 stranded", edits: v1, entries: "[{name: demo.v1.0.0}, {name: demo.v2.0.0}]", want: "D=Catalog_Stranded; ok"},
	{name: "v1 self-certified", edits: v1 + "ext {spec: {source: {catalog: {upgradeConstraintPolicy: SelfCertified}}}}", entries: "[{name: demo.v1.0.0}, {name: demo.v2.0.0}]",
		want: "+UpgradesRemain; ok", says: `"remaining":["demo.v2.0.0"]`},
	{name: "v1 has left the catalog", edits: v1, entries: "[{name: demo.v2.0.0}]", want: "+CatalogMismatch; ok", says: `"outcome":"unresolvable"`},
	{name: "v1 channel gone", edits: v1 + "ext {spec: {source: {catalog: {channels: [fast]}}}}", entries: "[{name: demo.v1.0.0}]", want: "D=Catalog_ChannelMissing; ok"},
	{name: "v1 one channel of two gone", edits: v1 + "ext {spec: {source: {catalog: {channels: [fast, stable]}}}}", entries: "[{name: demo.v1.0.0}]", want: "ok; ok"},
	{name: "v1 package gone", edits: v1 + "ext {spec: {source: {catalog: {packageName: x}}}}", entries: "[{name: demo.v1.0.0}]", source: "demo", want: "D=Catalog_PackageMissing; ok"},
}

func TestTheClusterCatalogOfHighestPriorityDecides(t *testing.T) {
	sources := map[string]*catalog.Catalog{
		"demo":  channel(t, "[{name: demo.v1.0.0}]"),
		"other": channel(t, "[{name: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.0.0}]"),
	}
	for priority, want := range map[string]string{"1": "+UpgradesRemain", "-1": "ok", "0": "+CatalogMismatch"} {
		s := snapshot(t, v1+"other=cat {metadata: {name: other}, spec: {priority: "+priority+"}}")
		if got := summary(evaluate(t, s, status.Options{Sources: sources})[:1]); got != want {
			t.Errorf("priority %s: got %s, want %s", priority, got, want)
		}
	}
}

func TestAnExtensionAndACatalogOfOneNameKeepTheirOwnTimes(t *testing.T) {
	checkTransitions(t, history(t, status.Options{}, nil,
		moment{0, v1 + noPods + rolling, "A=Operator_NoPodsAvailable P=Kubernetes_WaitingForPods; ok"}, moment{5, v1, "ok; ok"}), 5, 5, 0)
}

func TestWaitForAnExtension(t *testing.T) {
	edits := v1 + "off=cat {metadata: {name: off-on-purpose}, spec: {availabilityMode: Unavailable}}"
	opts := status.WaitOptions{Options: status.Options{Version: "1.0.0"}, Progress: func(p status.Progress) {
		if len(p.Waiting) > 0 {
			t.Fatalf("waiting for %q", p.Waiting)
		}
	}}
	reports, err := status.Wait(t.Context(), timeline{t, time.Now(), map[int]string{0: edits}}, opts)
	if err != nil || len(reports) != 3 || reports[2].Failed() {
		t.Errorf("got %s and %v", summary(reports), err)
	}
}

func TestEitherVersionOfOLMMayBeMissing(t *testing.T) {
	const both = "ext {apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension, metadata: {name: x}, spec: {namespace: elsewhere}}"
	for _, c := range []struct {
		name, edits, refused string
		code                 int
		groups               []string
		want                 string
	}{
		{"only v1", v1, "operators.coreos.com", 404, nil, "ok; ok"},
		{"only v1, and nothing installed", "", "operators.coreos.com", 404, []string{"olm.operatorframework.io"}, ""},
		{"only v1, for an account that may read no more", v1, "operators.coreos.com", 403, nil, "ok; ok"},
		{"only v0", "", "operatorframework.io", 404, nil, "ok"},
		{"only v0, for an account that may read no more", "", "operatorframework.io", 403, nil, "ok"},
		{"v1 is forbidden", "", "clusterextensions", 403, []string{"olm.operatorframework.io"}, "ok, warning: ClusterExtensions were not read"},
		{"v1 fails", "", "clusterextensions", 500, []string{"olm.operatorframework.io"}, "ok, error: ClusterExtensions were not read"},
		{"v0 is forbidden", v1, "operators.coreos.com/", 403, []string{"operators.coreos.com"}, "ok; ok, warning: Subscriptions and ClusterServiceVersions were not read"},
		{"v1 is in use in another namespace", both, "", 0, nil, "ok"},
	} {
		server := newServer(t, world(t, c.edits))
		server.intercept, server.groups = refuse(c.code, c.refused), c.groups
		s, err := server.cluster("ns").Read(t.Context())
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		got := summary(evaluate(t, s, status.Options{}))
		for _, p := range s.Problems {
			what, _, _ := strings.Cut(p.Message, ":")
			got += fmt.Sprintf(", %s: %s", p.Severity, what)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	server := newServer(t, nil)
	server.intercept = refuse(http.StatusNotFound, "operator")
	if _, err := server.cluster("ns").Read(t.Context()); err == nil || !strings.Contains(err.Error(), "not installed") {
		t.Errorf("a cluster without OLM gave %v", err)
	}
}
