package status_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/status"
)

// Edits that several cases share.
const (
	// stranger keeps CSVs and Deployments in the dump when the operator's are gone.
	stranger = `c=csv {metadata: {name: copy, labels: {olm.copiedFrom: x}}}
		d=deploy {metadata: {name: other}}` + "\n"
	fresh = stranger + `sub {status: {state: null, currentCSV: null, installedCSV: null, installPlanRef: null}}
		-deploy
		-csv` + "\n"
	pending = `sub {status: {state: UpgradePending, currentCSV: demo.v1.1.0}}
		plan {spec: {clusterServiceVersionNames: [demo.v1.1.0]}}` + "\n"
	replacing = `sub {status: {currentCSV: demo.v1.1.0, installedCSV: demo.v1.1.0}}
		next=csv {metadata: {name: demo.v1.1.0}, spec: {version: 1.1.0, replaces: demo.v1.0.0}, status: {phase: Installing}}
		csv {status: {phase: Replacing}}` + "\n"
	upgraded = replacing + "next {status: {phase: Succeeded}}\n-csv\n"
	orphaned = "sub {status: {state: null, currentCSV: null, installedCSV: null, installPlanRef: null}}\n"
	rolling  = `deploy {status: {conditions: [{type: Progressing, status: "True", reason: ReplicaSetUpdated, lastTransitionTime: OLD, lastUpdateTime: NEW}]}}` + "\n"
	noPods   = "deploy {status: {availableReplicas: 0}}\n"
	unready  = `pod {status: {conditions: [{type: Ready, status: "False", lastTransitionTime: MID}]}}` + "\n"
	crashing = unready + "pod {status: {containerStatuses: [{name: op, state: {waiting: {reason: CrashLoopBackOff}}}]}}\n"
	ready    = "widget {status: {phase: Ready}}\n"

	phaseProbe   = "Widget.example.com:status.phase=Ready,failed=Broken,failed=Lost"
	noStart      = "no operators found with name demo.v0.9.0 in channel stable of package demo in the catalog referenced by subscription "
	unreferenced = "clusterserviceversion demo.v1.0.0 exists and is not referenced by a subscription"
)

func subCondition(kind, rest string) string {
	return fmt.Sprintf(`sub {status: {conditions: [{type: %s, status: "True", %s}]}}`+"\n", kind, rest)
}

func unsatisfiable(message string) string {
	return subCondition("ResolutionFailed", fmt.Sprintf("reason: ConstraintsNotSatisfiable, message: %q", message))
}

func health(healthy bool) string {
	return fmt.Sprintf("sub {status: {catalogHealth: [{catalogSourceRef: {namespace: olm, name: cat}, healthy: %t}]}}\n", healthy)
}

func failed(reason string) string { return "csv {status: {phase: Failed, reason: " + reason + "}}\n" }

func waiting(list, reason string) string {
	return unready + "pod {status: {" + list + ": [{name: op, state: {waiting: {reason: " + reason + "}}}]}}"
}

// A ruleCase is the healthy operator after edits, with the summary of its report.
type ruleCase struct {
	name, edits, want string
	// says must be in the report's JSON.
	says, probe, entries string
	// blob is one more for the catalog of entries.
	blob string
	// source, if set, is the one that the catalog of entries is bound to.
	source string
	// dumpOnly is true if a cluster would tell more, or could not hold the objects.
	dumpOnly bool
}

var olmCases = []ruleCase{
	{name: "at rest, with an unprobed operand that is not ready", want: "ok"},
	{name: "no state", edits: fresh, want: "A=OLM_NotInstalled P=OLM_Installing"},
	{name: "upgrade available", edits: "sub {status: {state: UpgradeAvailable}}", want: "P=OLM_Upgrading"},
	{name: "upgrade pending", edits: pending, want: "P=OLM_Upgrading"},
	{name: "upgrade failed", edits: pending + "sub {status: {state: UpgradeFailed}}", want: "D=OLM_UpgradeFailed"},
	{name: "strange state", edits: "sub {status: {state: Odd}}", want: "D?OLM_UnknownState"},
	{name: "false conditions do not count", edits: `sub {status: {conditions: [{type: ResolutionFailed, status: "False"}, {type: BundleUnpacking, status: Unknown}]}}`, want: "ok"},
	{name: "own source unhealthy", edits: health(false) + subCondition("CatalogSourcesUnhealthy", "reason: CatalogSourcesAdded, lastTransitionTime: MID"), want: "D=Catalog_SourceUnhealthy"},
	{name: "own source unhealthy of late", edits: health(false) + subCondition("CatalogSourcesUnhealthy", "lastTransitionTime: NEW"), want: "+SourceUnhealthy"},
	{name: "own source missing", edits: subCondition("CatalogSourcesUnhealthy", "lastTransitionTime: MID"), want: "D=Catalog_SourceUnhealthy", says: "olm/cat does not exist", dumpOnly: true},
	{name: "other source unhealthy", edits: health(true) + subCondition("CatalogSourcesUnhealthy", "lastTransitionTime: OLD"), want: "+OtherSourceUnhealthy"},
	{name: "deprecated", edits: subCondition("Deprecated", "message: m"), want: "+Deprecated"},
	{name: "deprecated, said twice", edits: `sub {status: {conditions: [{type: Deprecated, status: "True"}, {type: BundleDeprecated, status: "True"}]}}`, want: "+Deprecated"},

	{name: "orphan", edits: orphaned + unsatisfiable(unreferenced), want: "D=Config_OrphanCSV", says: "--subresource=status"},
	{name: "orphan that OLM is silent on", edits: orphaned, want: "D=Config_OrphanCSV"},
	{name: "orphan hidden by a missing startingCSV", edits: orphaned + unsatisfiable(noStart+"demo"), want: "D=Config_OrphanCSV", says: "StartingCSVMissing"},
	{name: "orphan serves", edits: orphaned + noPods + rolling, want: "A=Operator_NoPodsAvailable P=Kubernetes_WaitingForPods D=Config_OrphanCSV"},
	{name: "orphan known by its label", edits: orphaned + `csv {metadata: {name: x.v1.0.0, labels: {operators.coreos.com/demo.ns: ""}}}`, want: "D=Config_OrphanCSV"},
	{name: "orphan beside the real CSV", edits: "old=csv {metadata: {name: demo.v0.9.0}}", want: "D=Config_OrphanCSV", says: "delete csv demo.v0.9.0 --cascade=orphan"},
	{name: "a CSV that a running plan has just made is no orphan", want: "P=OLM_Upgrading",
		edits: "next=csv {metadata: {name: demo.v1.1.0}, status: null}\np=plan {metadata: {name: p}, spec: {clusterServiceVersionNames: [demo.v1.1.0]}, status: {phase: Installing}}"},
	{name: "a CSV of another package has its own report", edits: "x=csv {metadata: {name: demo-extras.v1.0.0}}", want: "ok; ok"},
	{name: "copies are skipped", want: "ok", edits: `a=csv {metadata: {name: a}, status: {reason: Copied}}
		b=csv {metadata: {name: b, labels: {olm.copiedFrom: x}}}
		c=csv {metadata: {name: c, annotations: {olm.operatorNamespace: x}}}`},
	{name: "another API's Subscription is skipped", edits: "k=sub {apiVersion: messaging.knative.dev/v1, metadata: {name: k}}", want: "ok"},
	{name: "startingCSV missing", edits: fresh + unsatisfiable(noStart+"demo, subscription demo exists"), want: "A=OLM_NotInstalled D=Catalog_StartingCSVMissing"},
	{name: "a neighbour's startingCSV missing", edits: unsatisfiable(noStart + "demo-two"), want: "D=Catalog_Unsatisfiable"},
	{name: "the resolver takes a predecessor for an orphan", edits: replacing + unsatisfiable(unreferenced), want: "P=OLM_Upgrading"},
	{name: "and still says so when it is gone", edits: upgraded + unsatisfiable(unreferenced), want: "+ResolutionOutdated"},
	{name: "and says so to a neighbour", edits: unsatisfiable(unreferenced) + second + replacing, want: "P=OLM_Upgrading; +Unsatisfiable"},
	{name: "an upgrade does not hide another conflict", edits: replacing + unsatisfiable(strings.Replace(unreferenced, "demo", "x", 1)), want: "P=OLM_Upgrading D=Catalog_Unsatisfiable"},
	{name: "the end of an upgrade's plan", edits: upgraded + "old=plan {metadata: {name: old}}\nplan {spec: {clusterServiceVersionNames: [demo.v1.1.0]}, status: {phase: Installing}}", want: "P=OLM_Upgrading"},
	{name: "unsatisfiable", edits: unsatisfiable("bundle x requires y"), want: "D=Catalog_Unsatisfiable", says: "bundle x requires y"},
	{name: "resolution error of unknown age", edits: subCondition("ResolutionFailed", "reason: ErrorPreventedResolution"), want: "D=Catalog_ResolutionError"},
	{name: "resolution error of late", edits: subCondition("ResolutionFailed", "reason: ErrorPreventedResolution, lastTransitionTime: NEW"), want: "+ResolutionError"},

	{name: "at the head", entries: "[{name: demo.v1.0.0}]", want: "ok", says: `"outcome":"head"`},
	{name: "stranded", entries: "[{name: demo.v2.0.0}]", want: "D=Catalog_Stranded", says: `"rule":"stranded"`},
	{name: "stranded, in the default channel", edits: "sub {spec: {channel: null}}", entries: "[{name: demo.v2.0.0}]", want: "D=Catalog_Stranded"},
	{name: "hops remain", entries: "[{name: demo.v1.1.0, skipRange: <1.1.0}, {name: demo.v1.2.0, replaces: demo.v1.1.0}]",
		want: "+UpgradesRemain", says: `"remaining":["demo.v1.1.0","demo.v1.2.0"]`},
	{name: "hops remain before the first install", edits: fresh + "sub {spec: {startingCSV: demo.v1.0.0}}", entries: "[{name: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.0.0}]",
		want: "A=OLM_NotInstalled P=OLM_Installing +UpgradesRemain", says: `"remaining":["demo.v1.0.0","demo.v1.1.0"]`},
	{name: "a plan that was made stands, though the catalog now has a shortcut", edits: pending + "plan {status: {phase: RequiresApproval}}",
		entries: "[{name: demo.v1.1.0, replaces: demo.v1.0.0}, {name: demo.v1.2.0, replaces: demo.v1.1.0, skipRange: <1.2.0}]",
		want:    "+UpgradesRemain +ApprovalRequired", says: `"remaining":["demo.v1.1.0","demo.v1.2.0"]`},
	{name: "or has lost the edge", edits: pending, entries: "[{name: demo.v1.1.0}]", want: "P=OLM_Upgrading +UpgradesRemain", says: `"remaining":["demo.v1.1.0"],"outcome":"head"`},
	{name: "ahead of the catalog", entries: "[{name: demo.v0.9.0}]", want: "+CatalogMismatch"},
	{name: "channel not in the catalog", edits: "sub {spec: {channel: fast}}", entries: "[{name: demo.v1.0.0}]", want: "D=Catalog_ChannelMissing"},
	{name: "a costly rule", entries: "[{name: demo.v1.0.0}]", want: "+ResolutionUndecided", says: `"outcome":"undecided"`,
		blob: "schema: olm.bundle\npackage: demo\nname: demo.v1.0.0\nimage: example.com/demo:1\nproperties:\n- {type: olm.package, value: {packageName: demo, version: 1.0.0}}\n" +
			"- {type: olm.constraint, value: {cel: {rule: '" + strings.Repeat("[1,2,3,4].all(a, ", 20) + "true" + strings.Repeat(")", 20) + "'}}}"},
	{name: "two heads", entries: "[{name: demo.v1.0.0}, {name: demo.v2.0.0}]", want: "+CatalogMismatch", says: `"outcome":"unresolvable"`},

	{name: "unpacking", edits: subCondition("BundleUnpacking", ""), want: "P=Catalog_Unpacking"},
	{name: "unpack failed", edits: fresh + subCondition("BundleUnpackFailed", ""), want: "A=OLM_NotInstalled D=Catalog_UnpackFailed"},
	{name: "unpacking is over once a plan awaits approval", edits: pending + "plan {status: {phase: RequiresApproval}}\n" + subCondition("BundleUnpacking", ""), want: "+ApprovalRequired"},
	{name: "and so is its failure", edits: pending + "plan {status: {phase: RequiresApproval}}\n" + subCondition("BundleUnpackFailed", ""), want: "+ApprovalRequired"},
	{name: "or once the plan has failed", edits: pending + "plan {status: {phase: Failed}}\n" + subCondition("BundleUnpacking", ""), want: "D=OLM_InstallPlanFailed"},
	{name: "or while resolution fails", edits: `sub {status: {conditions: [{type: BundleUnpacking, status: "True"}, {type: ResolutionFailed, status: "True"}]}}`, want: "D=Catalog_Unsatisfiable"},
	{name: "plan not made", edits: subCondition("BundleUnpackFailed", "reason: EnsureInstallPlanFailed"), want: "D=OLM_UnpackFailed"},
	{name: "plan unpacking", edits: pending + `plan {status: {phase: Installing, bundleLookups: [{conditions: [{type: BundleLookupPending, status: "True"}]}]}}`, want: "P=Catalog_Unpacking"},
	{name: "plan's unpack failed", edits: pending + `plan {status: {phase: Failed, bundleLookups: [{conditions: [{type: BundleLookupFailed, status: "True"}]}]}}`, want: "D=Catalog_UnpackFailed"},
	{name: "plan pruned", edits: "-plan\n" + subCondition("InstallPlanMissing", ""), want: "+InstallPlanMissing"},
	{name: "plan lost", edits: pending + "-plan\n" + subCondition("InstallPlanMissing", ""), want: "D=OLM_InstallPlanMissing"},
	{name: "CSV gone", edits: stranger + "-csv\n-deploy", want: "A=OLM_NotInstalled D=OLM_CSVMissing"},
	{name: "CSV gone, with a successor", edits: stranger + pending + "-csv\n-deploy", want: "A=OLM_NotInstalled P=OLM_Upgrading"},
	{name: "plan without a phase", edits: "plan {status: null}", want: "P=OLM_Installing"},
	{name: "plan planning", edits: pending + "plan {status: {phase: Planning}}", want: "P=OLM_Upgrading", says: "carrying out"},
	{name: "plan installing", edits: "plan {status: {phase: Installing}}", want: "P=OLM_Installing"},
	{name: "plan in a strange phase", edits: "plan {status: {phase: Odd}}", want: "D?OLM_UnknownState"},
	{name: "approval of a shared plan", edits: pending + "plan {metadata: {creationTimestamp: OLD}, status: {phase: RequiresApproval}}", want: "+ApprovalRequired", says: "Subscription is Automatic"},
	{name: "first approval, which never stalls", want: "A=OLM_NotInstalled P=Config_ApprovalRequired",
		edits: fresh + "sub {status: {state: UpgradePending, installPlanRef: {name: plan}}}\nplan {metadata: {creationTimestamp: OLD}, status: {phase: RequiresApproval}}"},
	{name: "approved just now, after long", edits: pending + "plan {metadata: {creationTimestamp: OLD}, spec: {approval: Manual, approved: true}, status: {phase: RequiresApproval}}", want: "P=OLM_Upgrading"},
	{name: "approval, without the plan", edits: pending + "-plan\n" + subCondition("InstallPlanPending", "reason: RequiresApproval"), want: "+ApprovalRequired"},
	{name: "the plan outranks a stale condition", edits: subCondition("InstallPlanPending", "reason: Installing"), want: "ok"},
	{name: "plan's OperatorGroup", want: "P=OLM_Upgrading D=Config_OperatorGroupInvalid",
		edits: pending + `plan {status: {phase: Installing, conditions: [{type: Installed, status: "False", reason: InstallCheckFailed, lastTransitionTime: MID}]}}`},
	{name: "plan's OperatorGroup of late", want: "P=OLM_Upgrading +OperatorGroupInvalid",
		edits: pending + `plan {status: {phase: Installing, conditions: [{type: Installed, status: "False", reason: InstallCheckFailed, lastTransitionTime: NEW}]}}`},
	{name: "plan failed, and the old pods serve", edits: pending + "plan {status: {phase: Failed}}", want: "D=OLM_InstallPlanFailed"},
	{name: "plan failed, without the plan", edits: pending + "-plan\n" + subCondition("InstallPlanFailed", ""), want: "D=OLM_InstallPlanFailed"},

	{name: "CSV without a phase", edits: "csv {status: null}", want: "P=OLM_Installing"},
	{name: "CSV pending", edits: "csv {status: {phase: Pending}}", want: "P=OLM_Installing"},
	{name: "CSV ready to install", edits: "csv {status: {phase: InstallReady}}", want: "P=OLM_Installing"},
	{name: "CSV installing", edits: "csv {status: {phase: Installing, reason: InstallSucceeded}}", want: "P=OLM_Installing"},
	{name: "CSV history is not read", edits: "csv {status: {conditions: [{phase: Failed, reason: OwnerConflict}]}}", want: "ok"},
	{name: "the predecessor serves", edits: replacing, want: "P=OLM_Upgrading", says: `"csv":"demo.v1.0.0"`},
	{name: "the predecessor's Deployment decides", edits: replacing + "next {spec: {install: {spec: {deployments: [{name: renamed}]}}}}", want: "P=OLM_Upgrading"},
	{name: "the predecessor is deleted", want: "P=OLM_Upgrading", says: `"csv":"demo.v1.1.0"`,
		edits: replacing + "next {status: {phase: Succeeded}}\ncsv {metadata: {deletionTimestamp: NEW}, status: {phase: Deleting}}"},
	{name: "an upgrade does not hide a failure", edits: replacing + "next {status: {phase: Failed, reason: InstallCheckFailed}}", want: "P=OLM_Upgrading D=Operator_InstallFailed"},
	{name: "requirements pending", want: "P=Config_RequirementsNotMet D=Config_RequirementsNotMet", says: "not met: ServiceAccount sa\"",
		edits: "csv {status: {phase: Pending, reason: RequirementsNotMet, lastTransitionTime: MID, requirementStatus: [{kind: CRD, name: x, status: Present}, {kind: ServiceAccount, name: sa, status: NotPresent}]}}"},
	{name: "requirements pending of late", edits: "csv {status: {phase: Pending, reason: RequirementsNotMet, lastTransitionTime: NEW}}", want: "P=Config_RequirementsNotMet +RequirementsNotMet"},
	{name: "requirements lost of late", edits: failed("RequirementsNotMet") + "csv {status: {lastTransitionTime: NEW}}", want: "+RequirementsNotMet"},
	{name: "upgrade blocked, which never stalls", want: "+UpgradeBlocked",
		edits: replacing + "csv {status: {lastTransitionTime: OLD}}\nnext {status: {phase: Pending, reason: OperatorConditionNotUpgradeable, lastTransitionTime: OLD}}"},
	{name: "upgrade unblocked after long", edits: replacing + "csv {status: {lastTransitionTime: OLD}}\nnext {status: {lastTransitionTime: NEW}}", want: "P=OLM_Upgrading"},
	{name: "unhealthy of late", edits: failed("ComponentUnhealthy") + "csv {status: {lastTransitionTime: NEW}}", want: "+Unhealthy"},
	{name: "CSV phase Unknown", edits: "csv {status: {phase: Unknown}}", want: "D?OLM_UnknownState"},
	{name: "Subscription being deleted", edits: "sub {metadata: {deletionTimestamp: NEW}}", want: "P=OLM_Uninstalling"},
	{name: "CSV being deleted", edits: "csv {metadata: {deletionTimestamp: NEW}}", want: "P=OLM_Uninstalling"},
	{name: "OLM stalls", edits: "csv {status: {phase: Installing, lastTransitionTime: OLD}}", want: "P=OLM_Installing D=OLM_Stalled"},
	{name: "unpacking stalls", edits: subCondition("BundleUnpacking", "lastTransitionTime: OLD"), want: "P=Catalog_Unpacking D=Catalog_Stalled"},
}

var failureReasons = map[string]string{
	"Config_RequirementsNotMet":   "RequirementsNotMet",
	"Config_OperatorGroupInvalid": "NoOperatorGroup TooManyOperatorGroups UnsupportedOperatorGroup NoTargetNamespaces CannotModifyStaticOperatorGroupProvidedAPIs",
	"Config_OwnerConflict":        "OwnerConflict InterOperatorGroupOwnerConflict",
	"Catalog_InvalidBundle":       "InvalidInstallStrategy InvalidInstallModes InvalidWebhookDescription",
	"Kubernetes_ApplyFailed":      "InstallComponentFailed InstallComponentFailedNoRetry",
	"Operator_InstallFailed":      "InstallCheckFailed",
	"Operator_Unhealthy":          "ComponentUnhealthy APIServiceResourceIssue APIServiceInstallFailed",
	"OLM_CSVFailed":               "SomethingElse",
}

var workloadCases = []ruleCase{
	{name: "one pod of three is enough", edits: rolling + "deploy {spec: {replicas: 3}, status: {replicas: 3, updatedReplicas: 3}}", want: "P=Kubernetes_WaitingForPods"},
	{name: "no pod, mid-rollout", edits: rolling + noPods, want: "A=Operator_NoPodsAvailable P=Kubernetes_WaitingForPods"},
	{name: "no pod, after the rollout", edits: noPods, want: "A=Operator_NoPodsAvailable D=Operator_PodsUnavailable"},
	{name: "no pod of late", edits: noPods + `pod {status: {conditions: [{type: Ready, status: "False", lastTransitionTime: NEW}]}}`, want: "A=Operator_NoPodsAvailable +PodsUnavailable"},
	{name: "scaled to zero", edits: noPods + "deploy {spec: {replicas: 0}}", want: "A=Config_ScaledToZero"},
	{name: "Deployment missing", edits: stranger + "-deploy", want: "A=OLM_DeploymentMissing D=OLM_DeploymentMissing"},
	{name: "Deployment not made yet", edits: stranger + "-deploy\ncsv {status: {phase: Pending}}", want: "A=OLM_DeploymentMissing P=OLM_Installing"},
	{name: "each Deployment counts", edits: "csv {spec: {install: {spec: {deployments: [{name: demo}, {name: two}]}}}}\nd=deploy {metadata: {name: two}, spec: {replicas: 0}}", want: "A=Config_ScaledToZero"},
	{name: "no Deployments declared", edits: "-deploy\ncsv {spec: {install: null}}", want: "ok"},
	{name: "no Deployments declared, not succeeded", edits: "csv {spec: {install: null}, status: {phase: Pending}}", want: "A=OLM_NotInstalled P=OLM_Installing"},
	{name: "generation behind, with stale conditions", want: "P=Kubernetes_GenerationNotObserved",
		edits: `deploy {status: {observedGeneration: 1, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}}`},
	{name: "generation missing", edits: "deploy {status: null}", want: "A=Operator_NoPodsAvailable P=Kubernetes_GenerationNotObserved"},
	{name: "paused", edits: "deploy {spec: {paused: true}, status: {updatedReplicas: 0}}", want: "+Paused"},
	{name: "past the deadline", edits: `deploy {status: {updatedReplicas: 0, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, lastTransitionTime: NEW}]}}`, want: "D=Kubernetes_ProgressDeadlineExceeded"},
	{name: "replica failure", edits: `deploy {status: {updatedReplicas: 0, conditions: [{type: ReplicaFailure, status: "True", lastTransitionTime: NEW}]}}`, want: "D=Kubernetes_ReplicaFailure"},
	{name: "old image", edits: rolling + "deploy {status: {replicas: 2}}\npod {spec: {containers: [{name: op, image: 'op:0'}]}}", want: "P=Kubernetes_PodsOnOldImage", says: "on op:0, not op:1"},
	{name: "old init image", edits: "deploy {status: {replicas: 2}}\npod {spec: {initContainers: [{name: init, image: 'init:0'}]}}", want: "P=Kubernetes_PodsOnOldImage"},
	{name: "same images, injected container and imageID", want: "P=Kubernetes_RollingOut",
		edits: "deploy {status: {replicas: 2}}\npod {spec: {containers: [{name: proxy, image: p}, {name: op, image: 'op:1'}]}, status: {containerStatuses: [{name: op, image: x, imageID: z}]}}"},
	{name: "mirrored image", edits: "pod {spec: {containers: [{name: op, image: 'mirror/op:1'}]}}", want: "+ImageRewritten"},
	{name: "too few", edits: "deploy {spec: {replicas: 3}}", want: "P=Kubernetes_ReplicaMismatch", says: "has 1 pod and wants 3"},
	{name: "too many", edits: "deploy {status: {replicas: 2, updatedReplicas: 2}}", want: "P=Kubernetes_ReplicaMismatch"},
	{name: "a new version alone", edits: upgraded, want: "ok", says: `"version":"1.1.0"`},
	{name: "a rollout stalls", want: "P=Kubernetes_RollingOut D=Kubernetes_Stalled",
		edits: `deploy {status: {replicas: 2, conditions: [{type: Progressing, status: "True", reason: ReplicaSetUpdated, lastUpdateTime: OLD}]}}`},

	{name: "crash loop", edits: crashing, want: "D=Operator_CrashLooping"},
	{name: "crash loop of late", edits: crashing + `pod {status: {conditions: [{type: Ready, status: "False", lastTransitionTime: NEW}]}}`, want: "+CrashLooping"},
	{name: "crash loop, between back-offs", edits: unready + "pod {status: {containerStatuses: [{name: op, restartCount: 3, state: {terminated: {exitCode: 1}}}]}}", want: "D=Operator_CrashLooping"},
	{name: "init crash loop", edits: waiting("initContainerStatuses", "CrashLoopBackOff"), want: "D=Operator_CrashLooping"},
	{name: "out of memory", edits: unready + "pod {status: {containerStatuses: [{name: op, lastState: {terminated: {reason: OOMKilled}}}]}}", want: "D=Operator_CrashLooping"},
	{name: "out of memory once, now ready", edits: "pod {status: {containerStatuses: [{name: op, lastState: {terminated: {reason: OOMKilled}}}]}}", want: "ok"},
	{name: "pull back-off", edits: waiting("containerStatuses", "ImagePullBackOff"), want: "D=Kubernetes_ImagePullFailed"},
	{name: "init pull error", edits: waiting("initContainerStatuses", "ErrImagePull"), want: "D=Kubernetes_ImagePullFailed"},
	{name: "container config", edits: waiting("containerStatuses", "CreateContainerConfigError"), want: "D=Config_ContainerConfig"},
	{name: "unschedulable", edits: `pod {status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: MID}]}}`, want: "D=Kubernetes_Unschedulable"},
	{name: "finished pod", edits: crashing + "pod {status: {phase: Failed}}", want: "ok"},
	{name: "terminating pod", edits: crashing + "pod {metadata: {deletionTimestamp: NEW}}", want: "ok"},
	{name: "pod outside the selector", edits: crashing + "pod {metadata: {labels: {app: other}}}", want: "ok"},
	{name: "another Deployment's pod", edits: crashing + "rs {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: demo-abc, namespace: ns, labels: {app: demo}, ownerReferences: [{kind: Deployment, name: other}]}}", want: "ok"},
	{name: "another Deployment's pod, by name", edits: crashing + "pod {metadata: {ownerReferences: [{kind: ReplicaSet, name: demo-two-abc}]}}", want: "ok"},

	{name: "the deepest object gives the reason", edits: crashing + noPods + failed("InstallCheckFailed"), want: "A=Operator_NoPodsAvailable D=Operator_CrashLooping", says: "InstallFailed"},
	{name: "ties go by name", edits: crashing + "z=pod {metadata: {name: a}, status: {containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}}", want: "D=Kubernetes_ImagePullFailed"},
	{name: "abnormal beats Unknown", edits: "-deploy\n" + unsatisfiable("x"), want: "A?Input_NotObserved P?Input_NotObserved D=Catalog_Unsatisfiable"},
	{name: "CSVs unread", edits: "-csv", want: "A?Input_NotObserved P?Input_NotObserved D?Input_NotObserved"},
	{name: "CSVs unread, but none installed", edits: "-csv\n-deploy\n" + orphaned, want: "A=OLM_NotInstalled P=OLM_Installing", dumpOnly: true},
	{name: "CSVs unread, and OLM sees an orphan", edits: "-csv\n" + orphaned + unsatisfiable(unreferenced), want: "A?Input_NotObserved P?Input_NotObserved D=Catalog_Unsatisfiable"},
	{name: "Subscriptions unread", edits: "-sub", want: "P?Input_NotObserved D?Input_NotObserved"},
	{name: "Deployments read only elsewhere", edits: "deploy {metadata: {namespace: far}}", want: unobserved, says: "none in namespace ns"},
	{name: "CSVs read only elsewhere", edits: "csv {metadata: {namespace: far, labels: {olm.copiedFrom: x}}}", want: unobserved},
	{name: "OLM's own CSV has no Subscription", edits: "-sub\ncsv {metadata: {name: packageserver}}", want: "ok"},
	{name: "pods and plans only add detail", edits: "-pod\n-plan", want: "ok"},
	{name: "the later of two copies counts", edits: "deploy {metadata: {resourceVersion: '10'}}\nz=deploy {metadata: {resourceVersion: '9'}, spec: {replicas: 0}}", want: "ok", dumpOnly: true},
}

const (
	unobserved = "A?Input_NotObserved P?Input_NotObserved D?Input_NotObserved"
	notReady   = "A=Operand_NotReady P=Operand_NotReady"
	notFound   = "A=Operand_NotFound P=Operand_NotFound"
	second     = "s=sub {metadata: {name: two}, spec: {name: two}, status: {currentCSV: two.v1, installedCSV: two.v1}}\nc=csv {metadata: {name: two.v1}, spec: {customresourcedefinitions: null}}\n"
)

var probeCases = []ruleCase{
	{name: "ready", edits: ready, probe: phaseProbe, want: "ok"},
	{name: "other value", probe: phaseProbe, want: notReady, says: `is \"Starting\"`},
	{name: "exact text", edits: "widget {status: {phase: ready}}", probe: phaseProbe, want: notReady},
	{name: "absent field", edits: "widget {status: null}", probe: phaseProbe, want: notReady},
	{name: "failure value", edits: "widget {status: {phase: Lost}}", probe: phaseProbe, want: "A=Operand_Failed D=Operand_Failed"},
	{name: "number", edits: "widget {status: {up: 3}}", probe: "Widget.example.com:status.up=3", want: "ok"},
	{name: "boolean", edits: "widget {status: {up: true}}", probe: "widget.example.com:status.up=true", want: "ok"},
	{name: "long value", edits: `widget {status: {phase: "\e` + strings.Repeat("x", 500) + `"}}`, probe: phaseProbe, want: notReady, says: `\\x1b` + strings.Repeat("x", 79) + `...`},
	{name: "condition by type", probe: "Widget.example.com:status.conditions[type=Ready].status=False", want: "ok"},
	{name: "condition by JSONPath", probe: `Widget.example.com:{.status.conditions[?(@.type=="Ready")].status}=True`, want: notReady},
	{name: "index and dotted key", edits: "widget {status: {a.b: [x, z]}}", probe: `Widget.example.com:status["a.b"][1]=z`, want: "ok"},
	{name: "every object must pass", edits: "x=widget {metadata: {name: x}}\n" + ready, probe: phaseProbe, want: notReady},
	{name: "by name", edits: "x=widget {metadata: {name: x}}\n" + ready, probe: "Widget.example.com/w:status.phase=Ready", want: "ok"},
	{name: "by selector", edits: "x=widget {metadata: {name: x, labels: {a: b, c: d}}, status: {phase: Ready}}", probe: phaseProbe + ",selector=a=b,c=d", want: "ok"},
	{name: "none matches", probe: "Widget.example.com/x:status.phase=Ready", want: notFound},
	{name: "outside the target namespaces", edits: "x=widget {metadata: {name: x}}\nwidget {metadata: {namespace: far}}", probe: "Widget.example.com/w:status.phase=Ready", want: notFound},
	{name: "read only in another namespace", edits: "widget {metadata: {namespace: far}}", probe: phaseProbe, want: unobserved, says: "none in namespace ns"},
	{name: "sought everywhere, and not read everywhere", probe: "Widget.example.com/x:status.phase=Ready", want: unobserved,
		edits: "d=deploy {metadata: {namespace: far}}\ncsv {metadata: {annotations: {olm.targetNamespaces: ''}}}"},
	{name: "in a namespace given", edits: ready + "widget {metadata: {namespace: far}}", probe: phaseProbe + ",namespace=far", want: "ok"},
	{name: "several target namespaces", edits: "widget {metadata: {namespace: far}}\ncsv {metadata: {annotations: {olm.targetNamespaces: 'ns,far'}}}", probe: phaseProbe, want: notReady + " +NotObserved"},
	{name: "all namespaces", edits: "widget {metadata: {namespace: far}}\ncsv {metadata: {annotations: {olm.targetNamespaces: ''}}}", probe: phaseProbe, want: notReady},
	{name: "cluster-scoped", edits: "widget {metadata: {namespace: null}}", probe: phaseProbe, want: notReady},
	{name: "kind not in the dump", edits: "widget {apiVersion: other.com/v1}", probe: phaseProbe, want: "A?Input_NotObserved P?Input_NotObserved D?Input_NotObserved"},
	{name: "stale status", edits: ready + "widget {status: {observedGeneration: 1}}", probe: phaseProbe, want: "P=Operand_Stale"},
	{name: "current status", edits: ready + "widget {status: {observedGeneration: 2}}", probe: phaseProbe, want: "ok"},
	{name: "stale entry", edits: `widget {status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}`, probe: "Widget.example.com:status.conditions[type=Ready].status=True", want: "P=Operand_Stale"},
	{name: "stale sibling entry", edits: `widget {status: {conditions: [{type: Ready, status: "True"}, {type: X, observedGeneration: 1}]}}`, probe: "Widget.example.com:status.conditions[type=Ready].status=True", want: "ok"},
	{name: "a map", probe: "Widget.example.com:status.conditions[0]=x", want: "A?Input_BadProbe", says: "gives a map"},
	{name: "a list", probe: "Widget.example.com:status.conditions=x", want: "A?Input_BadProbe", says: "gives a list"},
	{name: "several values", edits: "widget {status: {l: [{k: a, v: x}, {k: a, v: x}]}}", probe: "Widget.example.com:status.l[k=a].v=x", want: "A?Input_BadProbe", says: "several values"},
	{name: "under the operator that owns the kind", edits: second, probe: phaseProbe, want: notReady + "; ok"},
	{name: "under the package given", edits: second, probe: phaseProbe + ",package=two", want: "ok; " + notReady},
	{name: "a kind that no CSV owns", edits: "csv {spec: {customresourcedefinitions: null}}", probe: phaseProbe, want: notReady},
}

func allCases() []ruleCase {
	cases := slices.Concat(olmCases, workloadCases, probeCases, conventionCases, culpritCases, extensionCases)
	for want, reasons := range failureReasons {
		for reason := range strings.FieldsSeq(reasons) {
			cases = append(cases, ruleCase{name: "CSV failed with " + reason, edits: failed(reason), want: "D=" + want})
		}
	}
	return cases
}

func (c ruleCase) options(t *testing.T) status.Options {
	opts := status.Options{Now: now}
	if c.entries != "" {
		opts.Catalog = channel(t, c.entries, c.blob)
	}
	if c.source != "" {
		opts.Catalog, opts.Sources = nil, map[string]*catalog.Catalog{c.source: opts.Catalog}
	}
	return opts
}

func TestRules(t *testing.T) {
	for _, c := range allCases() {
		t.Run(c.name, func(t *testing.T) {
			s, opts := snapshot(t, c.edits, strings.Fields(c.probe)...), c.options(t)
			reports := evaluate(t, s, opts)
			data, err := json.Marshal(status.NewDocument(reports))
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(reports); got != c.want || !strings.Contains(string(data), c.says) {
				t.Errorf("got %s, want %s and the text %s\n%s", got, c.want, c.says, data)
			}

			// Being stored, and coming back as the previous report, changes nothing.
			doc, err := status.ParseDocument("saved", data)
			if err != nil {
				t.Fatal(err)
			}
			opts.Previous = doc.Reports
			if again, _ := json.Marshal(status.NewDocument(evaluate(t, s, opts))); string(again) != string(data) {
				t.Errorf("with itself as the previous report:\n%s\nbecomes\n%s", data, again)
			}
		})
	}
}

func TestEveryCauseIsTestedAndDocumented(t *testing.T) {
	tested := "WrongVersion " // by TestVersion
	for _, c := range allCases() {
		tested += c.want + " "
	}
	page := readFile(t, "../docs/status.md")
	causes := regexp.MustCompile(`newCause\(".*, "(\w+)"\)`).FindAllStringSubmatch(readFile(t, "causes.go"), -1)
	if len(causes) == 0 {
		t.Fatal("found no causes")
	}
	for _, m := range causes {
		if !regexp.MustCompile(`\b(\w+_)?` + m[1] + `\b`).MatchString(tested) {
			t.Errorf("no case expects %s", m[1])
		}
		if !strings.Contains(page, "`"+m[1]+"`") {
			t.Errorf("docs/status.md does not list %s", m[1])
		}
	}
}

func TestDocsShowTheTestedExamples(t *testing.T) {
	shown := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/status-library.md"), -1)
	tested := strings.ReplaceAll(readFile(t, "example_test.go"), "\n\t", "\n")
	for i, name := range []string{"ExampleHook", "ExampleObjects"} {
		if i >= len(shown) || !strings.Contains(tested, "func "+name+"() {\n"+shown[i][1]+"}") {
			t.Errorf("docs/status-library.md does not show the body of %s", name)
		}
	}
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}
