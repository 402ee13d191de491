package status_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
	"github.com/olmgraph/olmgraph/status"
)

// now is the time of every evaluation. Edits write earlier times as OLD (an hour
// before), MID (five minutes) and NEW (one minute).
var (
	now   = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	times = strings.NewReplacer("OLD", `"2030-01-01T11:00:00Z"`, "MID", `"2030-01-01T11:55:00Z"`, "NEW", `"2030-01-01T11:59:00Z"`)
)

// healthy is an operator at rest. Its widget is not ready, and is not probed
// unless a test says so.
const healthy = `
sub:
  apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: demo, namespace: ns}
  spec: {name: demo, channel: stable, source: cat, sourceNamespace: olm}
  status: {state: AtLatestKnown, currentCSV: demo.v1.0.0, installedCSV: demo.v1.0.0, installPlanRef: {name: plan}}
plan:
  apiVersion: operators.coreos.com/v1alpha1
  kind: InstallPlan
  metadata: {name: plan, namespace: ns}
  spec: {clusterServiceVersionNames: [demo.v1.0.0]}
  status: {phase: Complete}
csv:
  apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: demo.v1.0.0, namespace: ns, annotations: {olm.targetNamespaces: ns}}
  spec:
    version: 1.0.0
    install: {spec: {deployments: [{name: demo}]}}
    customresourcedefinitions: {owned: [{name: widgets.example.com, kind: Widget}]}
  status: {phase: Succeeded}
deploy:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: demo, namespace: ns, generation: 2}
  spec:
    selector: {matchLabels: {app: demo}}
    template: {spec: {containers: [{name: op, image: "op:1"}], initContainers: [{name: init, image: "init:1"}]}}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    availableReplicas: 1
    conditions: [{type: Progressing, status: "True", reason: NewReplicaSetAvailable, lastTransitionTime: OLD, lastUpdateTime: OLD}]
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: demo-abc-1, namespace: ns, labels: {app: demo}, ownerReferences: [{kind: ReplicaSet, name: demo-abc, controller: true}]}
  spec: {containers: [{name: op, image: "op:1"}], initContainers: [{name: init, image: "init:1"}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
widget:
  apiVersion: example.com/v1
  kind: Widget
  metadata: {name: w, namespace: ns, generation: 2}
  status: {phase: Starting, conditions: [{type: Ready, status: "False"}]}
`

type object = map[string]any

// world returns the healthy objects after edits, one to a line:
//
//	csv {status: {phase: Failed}}   a JSON merge patch
//	next=csv {metadata: {name: x}}  the same, of a copy
//	-csv                            removal
func world(t testing.TB, edits string) []object {
	t.Helper()
	var objects map[string]object
	if err := yaml.Unmarshal([]byte(times.Replace(healthy)), &objects); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(times.Replace(edits)) {
		key, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if gone, ok := strings.CutPrefix(key, "-"); ok || key == "" {
			delete(objects, gone)
			continue
		}
		key, from, copied := strings.Cut(key, "=")
		if !copied {
			from = key
		}
		var patch object
		if err := yaml.Unmarshal([]byte(text), &patch); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		objects[key] = merged(objects[from], patch)
	}
	var all []object
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		all = append(all, objects[key])
	}
	return all
}

func merged(base, patch object) object {
	result := object{}
	maps.Copy(result, base)
	for key, value := range patch {
		if inner, ok := value.(object); ok {
			old, _ := base[key].(object)
			result[key] = merged(old, inner)
		} else if result[key] = value; value == nil {
			delete(result, key)
		}
	}
	return result
}

// listOf returns the objects as one line of JSON.
func listOf(t testing.TB, objects []object) string {
	t.Helper()
	data, err := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": objects})
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parseProbes(t testing.TB, texts ...string) (probes []status.Probe) {
	t.Helper()
	for _, text := range texts {
		p, err := status.ParseProbe(text)
		if err != nil {
			t.Fatal(err)
		}
		probes = append(probes, p)
	}
	return probes
}

func readText(t testing.TB, text string, probes ...string) *status.Snapshot {
	t.Helper()
	s, err := status.Dump{Paths: []string{"-"}, Stdin: strings.NewReader(text), Probes: parseProbes(t, probes...)}.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func snapshot(t testing.TB, edits string, probes ...string) *status.Snapshot {
	t.Helper()
	s := readText(t, listOf(t, world(t, edits)), probes...)
	if len(s.Problems) > 0 {
		t.Fatal(s.Problems)
	}
	s.Time = now
	return s
}

func evaluate(t testing.TB, s *status.Snapshot, opts status.Options) []status.Report {
	t.Helper()
	reports, err := status.Evaluate(s, opts)
	if err != nil {
		t.Fatal(err)
	}
	return reports
}

// summary writes each report as its abnormal conditions, A, P and D, then the
// causes of findings that change none: "A=Operator_NoPodsAvailable D?OLM_UnknownState +Paused".
// A report with neither is "ok".
func summary(reports []status.Report) string {
	var lines []string
	for _, r := range reports {
		var words []string
		for _, c := range r.Conditions {
			if c.Status == "Unknown" {
				words = append(words, c.Type[:1]+"?"+c.Reason)
			} else if (c.Status == "True") != (c.Type == status.Available) {
				words = append(words, c.Type[:1]+"="+c.Reason)
			}
		}
		for _, f := range r.Findings {
			if f.Condition == "" {
				words = append(words, "+"+f.Cause)
			}
		}
		if len(words) == 0 {
			words = []string{"ok"}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "; ")
}

// channel returns a catalog whose channel stable of demo has the given entries.
func channel(t testing.TB, entries string, more ...string) *catalog.Catalog {
	t.Helper()
	text := "schema: olm.channel\npackage: demo\nname: stable\nentries: " + entries + "\n"
	given := catalog.File{Name: "catalog.yaml", Data: []byte(strings.Join(append(more, text), "\n---\n"))}
	rest, err := notation.Rest(t.Context(), given)
	if err != nil {
		t.Fatal(err)
	}
	c, err := catalog.Parse(t.Context(), "catalog", given, catalog.File{Name: "rest.yaml", Data: rest})
	if err != nil || len(c.Problems) > 0 {
		t.Fatal(err, c.Problems)
	}
	return c
}
