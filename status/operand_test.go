package status_test

import (
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/status"
)

// These add a settled workload of two pods, named op, as an operand.
const (
	operandDeployment = "op=deploy {metadata: {name: op}, spec: {replicas: 2, selector: {matchLabels: {app: op}}}, status: {replicas: 2, updatedReplicas: 2, availableReplicas: 2}}\n"
	statefulSet       = operandDeployment + "op {kind: StatefulSet, status: {conditions: null}}\n"
	daemonSet         = `op {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: op, namespace: ns, generation: 1}}
		op {status: {observedGeneration: 1, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}}` + "\n"
	halfUpdated = "op {status: {updatedReplicas: 1}}\n"

	anyWidget = "Widget.example.com"
)

// widgetWith gives the widget conditions, written as "Ready=True Degraded=False".
func widgetWith(conditions string) string {
	var items []string
	for c := range strings.FieldsSeq(conditions) {
		conditionType, value, _ := strings.Cut(c, "=")
		items = append(items, "{type: "+conditionType+`, status: "`+value+`"}`)
	}
	return "widget {status: {conditions: [" + strings.Join(items, ", ") + "]}}\n"
}

var conventionCases = []ruleCase{
	{name: "operand Deployment at rest", edits: operandDeployment, probe: "Deployment.apps/op", want: "ok", says: "2 of 2 pods available"},
	{name: "operand Deployment rolls", edits: operandDeployment + halfUpdated, probe: "Deployment.apps/op", want: "P=Operand_RollingOut", says: "updated 1 of 2"},
	{name: "and under a probe with a path", edits: operandDeployment + halfUpdated, probe: "Deployment.apps/op:status.availableReplicas=2", want: "P=Operand_RollingOut"},
	{name: "but not one that names its condition", edits: operandDeployment + halfUpdated, probe: "Deployment.apps/op:status.availableReplicas=2,condition=Available", want: "ok"},
	{name: "operand Deployment down", edits: operandDeployment + "op {status: {availableReplicas: 0}}", probe: "Deployment.apps/op", want: "A=Operand_NoPodsAvailable D=Operand_PodsUnavailable"},
	{name: "operand Deployment short of late", probe: "Deployment.apps/op", want: "+PodsUnavailable", edits: operandDeployment +
		`op {status: {availableReplicas: 1, conditions: [{type: Progressing, reason: NewReplicaSetAvailable}, {type: Available, status: "False", lastTransitionTime: NEW}]}}`},
	{name: "operand Deployment stalls", probe: "Deployment.apps/op", want: "P=Operand_RollingOut D=Operand_Stalled",
		edits: operandDeployment + halfUpdated + "op {status: {conditions: [{type: Progressing, reason: ReplicaSetUpdated, lastUpdateTime: OLD}]}}"},
	{name: "operand Deployment missing", probe: "Deployment.apps/op", want: notFound},
	{name: "StatefulSet at rest", edits: statefulSet, probe: "StatefulSet.apps", want: "ok"},
	{name: "StatefulSet rolls", edits: statefulSet + halfUpdated, probe: "StatefulSet.apps", want: "P=Operand_RollingOut"},
	{name: "StatefulSet at its partition", edits: statefulSet + halfUpdated + "op {spec: {updateStrategy: {rollingUpdate: {partition: 1}}}}", probe: "StatefulSet.apps", want: "ok"},
	{name: "StatefulSet on delete", edits: statefulSet + halfUpdated + "op {spec: {updateStrategy: {type: OnDelete}}}", probe: "StatefulSet.apps", want: "ok"},
	{name: "StatefulSet starts", edits: statefulSet + "op {status: {availableReplicas: 0}}", probe: "StatefulSet.apps", want: "A=Operand_NoPodsAvailable P=Operand_WaitingForPods"},
	{name: "DaemonSet at rest", edits: daemonSet, probe: "DaemonSet.apps", want: "ok"},
	{name: "DaemonSet rolls", edits: daemonSet + "op {status: {updatedNumberScheduled: 1}}", probe: "DaemonSet.apps", want: "P=Operand_RollingOut"},
	{name: "DaemonSet just created", edits: daemonSet + "op {status: null}", probe: "DaemonSet.apps", want: "A=Operand_NoPodsAvailable P=Operand_GenerationNotObserved"},
	{name: "DaemonSet malformed", edits: daemonSet + "op {status: {numberAvailable: two}}", probe: "DaemonSet.apps", want: unobserved},

	{name: "Ready", edits: widgetWith("Ready=True Other=False"), probe: anyWidget, want: "ok"},
	{name: "not Ready", edits: widgetWith("Ready=False"), probe: anyWidget, want: "A=Operand_NotReady"},
	{name: "Available and Degraded", edits: widgetWith("Available=True Degraded=True Progressing=False"), probe: anyWidget, want: "D=Operand_Degraded"},
	{name: "Available and Progressing", edits: widgetWith("Available=True Progressing=True"), probe: anyWidget, want: "P=Operand_Progressing"},
	{name: "Unknown carries over", edits: widgetWith("Ready=Unknown Degraded=Odd"), probe: anyWidget, want: "A?Operand_UnknownState D?Operand_UnknownState"},
	{name: "no convention", edits: widgetWith("Synced=True"), probe: anyWidget, want: "A?Input_BadProbe"},
	{name: "stale conditions", edits: widgetWith("Ready=True") + "widget {status: {observedGeneration: 1}}", probe: anyWidget, want: "P=Operand_Stale"},

	{name: "a path for Available alone", probe: "Widget.example.com:status.phase=Ready,condition=Available", want: "A=Operand_NotReady"},
	{name: "a path for Progressing alone", probe: "Widget.example.com:status.phase=Ready,condition=Progressing", want: "P=Operand_Progressing"},
	{name: "a path for Degraded alone", probe: "Widget.example.com:status.phase=Ready,condition=Degraded", want: "D=Operand_Degraded"},
	{name: "with a value that it does not list", probe: phaseProbe + ",condition=Degraded", want: "D?Operand_UnknownState"},
	{name: "with no object", probe: "Widget.example.com/x:status.phase=Ready,condition=Degraded", want: "D?Operand_NotFound"},
	{name: "a path to the operand's own Degraded", edits: widgetWith("Available=True Degraded=True"), want: "D=Operand_Degraded",
		probe: "Widget.example.com:status.conditions[type=Available].status=True Widget.example.com:status.conditions[type=Degraded].status=False,failed=True"},
}

func TestConventionsShowNothingElse(t *testing.T) {
	const workload = operandDeployment + `op {metadata: {annotations: {a: hunter}}, spec: {template: {spec: {containers: [{name: op, image: hunter}]}}}}
		hunter=pod {metadata: {name: hunter, labels: {app: op}, ownerReferences: null}, status: {conditions: null}}` + "\n"
	const times = `lastUpdateTime: "2099-01-01T00:00:00Z", lastTransitionTime: "2099-01-01T00:00:00Z", message: hunter`
	for edits, probe := range map[string]string{
		marked: anyWidget,
		marked + "\n" + widgetWith("Ready=hunter"): anyWidget,
		workload + halfUpdated + "op {status: {conditions: [{type: Progressing, reason: hunter, " + times + "}]}}":      "Deployment.apps/op",
		workload + "op {status: {conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, " + times + "}]}}":  "Deployment.apps/op",
		workload + `op {status: {conditions: [{type: ReplicaFailure, status: "True", reason: hunter, ` + times + "}]}}": "Deployment.apps/op",
	} {
		reports := evaluate(t, snapshot(t, edits, probe), status.Options{})
		if checkUnmarked(t, reports); summary(reports) == "ok" {
			t.Errorf("nothing was found in %s", edits)
		}
	}
}
