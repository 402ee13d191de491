package status_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/status"
)

const (
	// bootstrapped is a running Deployment, and a first plan that awaits approval.
	bootstrapped = `-csv
		sub {spec: {installPlanApproval: Manual}, status: {state: UpgradePending, installedCSV: null}}
		plan {status: {phase: RequiresApproval}}` + "\n"
	renamed    = "deploy {metadata: {name: x}}\n-pod\n"
	approvable = pending + "plan {status: {phase: RequiresApproval}}\n"
	longUnder  = replacing + "csv {status: {lastTransitionTime: OLD}}\nnext {status: {lastTransitionTime: OLD}}\n"
	tooNew     = `{status: {phase: Pending, reason: RequirementsNotMet, lastTransitionTime: OLD, requirementStatus: [{kind: ClusterServiceVersion, status: PresentNotSatisfied, ` +
		`message: "CSV version requirement not met: minKubeVersion (1.40.0) > server version (1.34.3)"}]}}` + "\n"
	sourcesUnhealthy = `{type: CatalogSourcesUnhealthy, status: "True", lastTransitionTime: OLD}`
	catalogSource    = "src {apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: cat, namespace: olm}}\n"
	noChannel        = "no operators found in channel stable of package demo in the catalog referenced by subscription "
)

// sourceTrouble has OLM see sources, written as "olm/cat=true", and fail to resolve.
func sourceTrouble(sources, reason, message string) string {
	var health []string
	for source := range strings.FieldsSeq(sources) {
		words := strings.FieldsFunc(source, func(r rune) bool { return r == '/' || r == '=' })
		health = append(health, fmt.Sprintf("{catalogSourceRef: {namespace: %s, name: %s}, healthy: %s}", words[0], words[1], words[2]))
	}
	return fmt.Sprintf(`sub {status: {catalogHealth: [%s], conditions: [%s, {type: ResolutionFailed, status: "True", reason: %s, message: %q}]}}`+"\n",
		strings.Join(health, ", "), sourcesUnhealthy, reason, message)
}

func unseen(sources string) string {
	return sourceTrouble(sources, "ConstraintsNotSatisfiable", "no operators found from catalog cat in namespace olm referenced by subscription demo, subscription demo exists")
}

func unreadable(sources, name string) string {
	return sourceTrouble(sources, "ErrorPreventedResolution", "error using catalogsource "+name+": connection refused")
}

func planFor(deployment string) string {
	return `plan {status: {plan: [{resource: {kind: ClusterServiceVersion, name: demo.v1.0.0, manifest: '{"spec": {"install": {"spec": {"deployments": [{"name": "` + deployment + `"}]}}}}'}}]}}` + "\n"
}

var culpritCases = []ruleCase{
	{name: "bootstrap", edits: bootstrapped, want: "P=Config_ApprovalRequired +NotAdopted", says: "1 of 1 pod available, not yet adopted"},
	{name: "bootstrap that is down", edits: bootstrapped + noPods + crashing, want: "A=Operator_NoPodsAvailable P=Config_ApprovalRequired D=Operator_CrashLooping +NotAdopted"},
	{name: "bootstrap with operands", edits: bootstrapped, probe: phaseProbe, want: notReady + " +NotAdopted"},
	{name: "bootstrap that the plan names", edits: bootstrapped + renamed + planFor("x"), want: "P=Config_ApprovalRequired +NotAdopted", says: "Approving the InstallPlan"},
	{name: "bootstrap that an earlier CSV left", edits: bootstrapped + renamed + "deploy {metadata: {labels: {olm.owner: demo.v0.9.0}}}", want: "P=Config_ApprovalRequired +NotAdopted"},
	{name: "no bootstrap, if the plan names another", edits: bootstrapped + planFor("x"), want: "A=OLM_NotInstalled P=Config_ApprovalRequired"},
	{name: "no bootstrap, by its name", edits: bootstrapped + "deploy {metadata: {name: demo-database}}", want: "A=OLM_NotInstalled P=Config_ApprovalRequired"},
	{name: "no bootstrap, if it has an owner", edits: bootstrapped + "deploy {metadata: {ownerReferences: [{kind: Widget, name: w}]}}", want: "A=OLM_NotInstalled P=Config_ApprovalRequired"},
	{name: "a Deployment tells of a CSV that was not read", want: "A?Input_NotObserved P=Config_ApprovalRequired D?Input_NotObserved",
		edits: bootstrapped + "deploy {metadata: {labels: {olm.owner: demo.v1.0.0}, ownerReferences: [{kind: ClusterServiceVersion, name: demo.v1.0.0}]}}"},

	{name: "a stall does not hide a failed CSV", edits: longUnder + "next {status: {phase: Failed, reason: InstallComponentFailed}}", want: "P=OLM_Upgrading D=Kubernetes_ApplyFailed"},
	{name: "nor a failed plan", edits: longUnder + "plan {status: {phase: Failed}}", want: "P=OLM_Upgrading D=OLM_InstallPlanFailed"},
	{name: "nor a minKubeVersion", edits: longUnder + "next " + tooNew, want: "P=OLM_Upgrading D=Config_RequirementsNotMet", says: "Kubernetes 1.40.0 or later, and OLM goes on by itself; demo.v1.0.0 serves"},
	{name: "nor a fault that is always young", edits: longUnder + crashing + `pod {status: {conditions: [{type: Ready, status: "False", lastTransitionTime: NEW}]}}`, want: "P=OLM_Upgrading D=Operator_CrashLooping"},
	{name: "minKubeVersion of a first install", edits: "csv " + tooNew, want: "P=Config_RequirementsNotMet D=Config_RequirementsNotMet", says: "a release that supports this cluster"},

	{name: "source out of sight", edits: unseen("") + catalogSource, want: "D=Catalog_SourceUnhealthy", says: `olm/cat exists, but is not visible from namespace ns"`},
	{name: "source perhaps out of sight", edits: unseen(""), want: "D=Catalog_SourceUnhealthy", says: "does not exist, or is not visible", dumpOnly: true},
	{name: "source gone from a namespace in sight", edits: unseen("olm/other=true"), want: "D=Catalog_SourceUnhealthy", says: `olm/cat does not exist"`},
	{name: "source in another namespace", edits: unseen("olm/other=true ns/cat=true"), want: "D=Catalog_SourceUnhealthy", says: "set sourceNamespace to ns"},
	{name: "source with no bundles", edits: unseen("olm/cat=true"), want: "D=Catalog_Unsatisfiable +OtherSourceUnhealthy", says: "finds no bundle in CatalogSource olm/cat"},
	{name: "a global source is down", edits: "sub {spec: {sourceNamespace: ns}}\n" + unreadable("ns/cat=true olm/extras=false", "olm/extras"),
		want: "D=Catalog_ResolutionError", says: "exclude-global-namespace-resolution=true"},
	{name: "beside a global one of its own", edits: unreadable("olm/cat=true olm/extras=false", "olm/extras"), want: "D=Catalog_ResolutionError", says: `"fix":"mend or delete that CatalogSource"`},
	{name: "its own source is down, said once", edits: unreadable("olm/cat=false", "olm/cat"), want: "D=Catalog_SourceUnhealthy", says: `olm/cat is unhealthy"}]`},
	{name: "an unhealthy source is named", edits: sourceTrouble("olm/cat=true olm/extras=false", "x", "") + subCondition("CatalogSourcesUnhealthy", ""), want: "+OtherSourceUnhealthy", says: "olm/extras"},

	{name: "OLM says that the channel is gone", edits: unsatisfiable(noChannel + "demo, subscription demo exists"), want: "D=Catalog_ChannelMissing"},
	{name: "and the catalog says so too", edits: unsatisfiable(noChannel+"demo") + "sub {spec: {channel: fast}}", entries: "[{name: demo.v1.0.0}]", want: "D=Catalog_ChannelMissing", says: `of package demo"}]`},
	{name: "OLM says that the package is gone", edits: unsatisfiable("no operators found in package demo in the catalog referenced by subscription demo"), want: "D=Catalog_PackageMissing"},
	{name: "OLM blames a neighbour", edits: unsatisfiable(noChannel + "two"), want: "D=Catalog_Unsatisfiable", says: "Subscription two cannot be resolved"},
	{name: "a package that is gone holds up its neighbour", edits: second, entries: "[{name: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.0.0}]", source: "cat",
		want: "D=Catalog_Unsatisfiable; D=Catalog_PackageMissing"},
	{name: "and so does a channel", edits: second + "s {spec: {name: demo, channel: fast}}", entries: "[{name: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.0.0}]",
		want: "D=Catalog_Unsatisfiable; D=Catalog_ChannelMissing", says: "Subscription two cannot be resolved"},
	{name: "a catalog that is not bound may be only a part", edits: second, entries: "[{name: demo.v1.0.0}]", want: "ok; +CatalogMismatch"},
	{name: "the catalog of another source", entries: "[{name: demo.v2.0.0}]", source: "typo", want: "+CatalogMismatch", says: "given for typo, which nothing here uses"},

	{name: "the Manual neighbour", edits: second + "s {spec: {installPlanApproval: Manual}}\n" + approvable, want: "+ApprovalRequired; +ApprovalRequired", says: "but two is Manual"},
	{name: "an unpack that failed the plan", want: "D=Catalog_UnpackFailed", says: "kubectl -n far delete job,configmap 2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a488 ",
		edits: pending + `plan {status: {phase: Failed, bundleLookups: [{path: x, catalogSourceRef: {namespace: far}, conditions: [{type: BundleLookupFailed, status: "True"}]}]}}`},
	{name: "and without the plan", edits: pending + "-plan\n" + subCondition("InstallPlanFailed", "message: Bundle unpacking failed."), want: "D=Catalog_UnpackFailed", says: "kubectl -n olm get jobs"},
	{name: "a stale condition, without the plan", edits: "-plan\n" + subCondition("InstallPlanPending", "reason: Installing"), want: "ok"},
}

func TestNoAdviceToApprovePastTheVersion(t *testing.T) {
	shared := second + approvable + "plan {spec: {clusterServiceVersionNames: [demo.v1.1.0, two.v2]}}\ns {status: {state: UpgradePending, currentCSV: two.v2}}"
	for _, c := range []struct {
		edits, version string
		advised        bool
	}{
		{approvable, "1.0.0", false}, {approvable, "1.0.5", false}, {approvable, "demo.v1.0.5", false}, {shared, "demo.v1.0.0", false},
		{approvable, "1.1.0", true}, {approvable, "1.2.0", true}, {bootstrapped, "1.0.0", true}, {bootstrapped, "0.9.0", false},
	} {
		var fixes string
		for _, r := range evaluate(t, snapshot(t, c.edits), status.Options{Version: c.version}) {
			for _, f := range r.Findings {
				fixes += f.Fix
			}
		}
		if fixes == "" || strings.Contains(fixes, "patch installplan") != c.advised {
			t.Errorf("with version %s the fixes are %q", c.version, fixes)
		}
	}
}

// A vendor and a community both have the package demo.
func TestEachSubscriptionIsJudgedByItsOwnSource(t *testing.T) {
	s := snapshot(t, `s=sub {metadata: {namespace: vendor}, spec: {source: vendor}, status: {currentCSV: demo.v0.5.0, installedCSV: demo.v0.5.0}}
		c=csv {metadata: {namespace: vendor, name: demo.v0.5.0}, spec: {version: 0.5.0}}
		d=deploy {metadata: {namespace: vendor}}`)
	community := channel(t, "[{name: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.0.0}]")
	vendor := channel(t, "[{name: demo.v0.5.0}]")
	for _, c := range []struct {
		opts status.Options
		want string
	}{
		{status.Options{Catalog: community}, "+UpgradesRemain; +CatalogMismatch"},
		{status.Options{Sources: map[string]*catalog.Catalog{"cat": community}}, "+UpgradesRemain; +CatalogMismatch"},
		{status.Options{Sources: map[string]*catalog.Catalog{"cat": community, "vendor": vendor}}, "+UpgradesRemain; ok"},
		{status.Options{Sources: map[string]*catalog.Catalog{"vendor": vendor}, Catalog: community}, "+UpgradesRemain; ok"},
		{status.Options{Sources: map[string]*catalog.Catalog{"vendor": community}}, "+CatalogMismatch; D=Catalog_Stranded"},
	} {
		if got := summary(evaluate(t, s, c.opts)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
