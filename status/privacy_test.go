package status_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/status"
)

// The markers are a word, a number and a year.
var markers = []string{"hunter", "7654321", "2099"}

// marked has a marker in every field but its identity and the probed value.
const marked = `widget {metadata: {generation: 76543219, uid: hunter, resourceVersion: "7654321", creationTimestamp: "2099-01-01T00:00:00Z", labels: {hunter: hunter}, annotations: {hunter: hunter}}, spec: {hunter: hunter}}
	widget {status: {observedGeneration: 7654321, message: hunter, lastUpdated: "2099-01-01T00:00:00Z", hunter: {hunter: [hunter]}, map: {hunter: hunter}, twins: [{k: a, v: hunter}, {k: a, v: hunter}]}}
	widget {status: {conditions: [{type: Ready, status: "False", reason: hunter, message: hunter, observedGeneration: 7654321, lastTransitionTime: "2099-01-01T00:00:00Z"}, {type: hunter, status: hunter}]}}`

func checkUnmarked(t *testing.T, values ...any) {
	t.Helper()
	for _, v := range values {
		data, _ := json.Marshal(v)
		text := fmt.Sprintf("%+v %s", v, data)
		for _, marker := range markers {
			if strings.Contains(text, marker) {
				t.Errorf("%s appears in %s", marker, text)
			}
		}
	}
}

func TestOnlyTheProbedValueIsShown(t *testing.T) {
	objects := world(t, marked)
	server := newServer(t, objects)
	for _, path := range []string{
		"phase=Starting", "phase=Ready", "phase=Ready,failed=Starting", "absent=x", "message.below=x", "message[0]=x", "map=x", "map[k=a]=x",
		"conditions=x", "conditions[type=Ready]=x", "conditions[type=Ready].status=True", "conditions[type=Other].status=x", "twins[k=a].v=x",
	} {
		probes := parseProbes(t, "Widget.example.com:status."+path)
		for _, source := range []status.Source{
			status.Dump{Paths: []string{"-"}, Stdin: strings.NewReader(listOf(t, objects)), Probes: probes},
			server.cluster("ns", probes...),
		} {
			s, err := source.Read(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			calls := 0
			opts := status.Options{Hooks: []status.Hook{func(previous, next *status.Report) error {
				calls++
				checkUnmarked(t, previous, next)
				return nil
			}}}
			opts.Previous = evaluate(t, s, opts)
			reports := evaluate(t, s, opts)
			checkUnmarked(t, reports, s.Problems)
			if steps := reports[0].Objects; calls != 2 || steps[len(steps)-1].Name != "w" {
				t.Errorf("%s: the widget was not probed: %v", path, steps)
			}
		}
	}
}

var brokenOperands = []string{
	"kind: Widget\nstatus: {a: hunter, b: [}\n",
	"kind: Widget\nstatus: *hunter\n",
	"kind: Widget\nstatus:\n\tphase: hunter\n",
	"kind: Widget\nstatus: {a: \"hunter\\q\"}\n",
	"kind: Widget\nstatus: {{ hunter }}\n",
	"kind: Widget\nstatus: {hunter: .inf}\n",
	"kind: Widget\nstatus: hunter\x01\n",
	`{"kind": "Widget", "status": {"a": "hunter", "b": @hunter}}`,
	`{"kind": "Widget", "status": {"a": "hunter`,
	"apiVersion: apps/v1\nkind: Deployment\nstatus: {replicas: 76543210000000, conditions: [{type: 7654321, lastUpdateTime: hunter}]}\n",
	"apiVersion: apps/v1\nkind: Deployment\nmetadata: {labels: {hunter: [x]}}\n",
}

func TestFaultsInADumpQuoteNothing(t *testing.T) {
	for _, text := range brokenOperands {
		s := readText(t, text, phaseProbe)
		if checkUnmarked(t, s.Problems); len(s.Problems) == 0 || s.Problems[0].Line == 0 {
			t.Errorf("%q: want a problem with its line, got %v", text, s.Problems)
		}
	}
}

func FuzzDump(f *testing.F) {
	for _, text := range brokenOperands {
		f.Add(text)
	}
	f.Add(listOf(f, world(f, replacing+crashing)))
	f.Add(listOf(f, world(f, orphaned+"sub {spec: null}\ncsv {spec: {replaces: demo.v1.0.0}}\ndeploy {spec: null}")))
	opts := status.Options{Catalog: channel(f, "[{name: demo.v1.1.0}]")}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.HasPrefix(text, "\x1f\x8b") || strings.Contains(text, "ustar") {
			t.Skip("an archive may be refused outright, and is left to FuzzArchive")
		}
		s := readText(t, text, phaseProbe)
		evaluate(t, s, opts)
		for i := range s.Problems {
			s.Problems[i].Line, s.Problems[i].Column = 0, 0 // either may equal a numeric marker
		}
		checkUnmarked(t, s.Problems)
	})
}

func TestMalformedProbes(t *testing.T) {
	for text, want := range map[string]string{
		"Widget=Ready":                                  "is written",
		"Widget.example.com,failed=x":                   "need a path",
		"Widget.example.com,name=x":                     `"name" is no option`,
		"Widget.example.com:status.a=1,condition=Ready": "must be Available, Progressing or Degraded",
		"Widget.example.com:status.phase":               "is written",
		":status.phase=x":                               "kind is missing",
		"Widget.example.com:status.phase=":              "ready value is missing",
		"Widget.example.com:spec.size=1":                "under status",
		"Widget.example.com:status=1":                   "under status",
		"Widget.example.com:status..phase=1":            "cannot be read",
		"Widget.example.com:status.a[*].b=1":            "cannot be read",
		"Widget.Example:status.a=1":                     "not an API group",
		"Widget.example.com:status.a=1,failed=1":        "both ready and failed",
		"Widget.example.com:status.a=1,fail=2":          `"fail" is no option`,
		"Widget.example.com:status.a=1,selector=(":      "not a label selector",
		"Widget.example.com:status.a=1,namespace=.":     "not the name of a namespace",
	} {
		if _, err := status.ParseProbe(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	_, err := status.Dump{Paths: []string{"absent"}, Probes: []status.Probe{{Kind: "Widget", Path: "status.a"}}}.Read(t.Context())
	if err == nil || !strings.Contains(err.Error(), "probe of Widget") {
		t.Errorf("a malformed probe should fail before anything is read, got %v", err)
	}
}

func FuzzParseProbe(f *testing.F) {
	for _, c := range probeCases {
		f.Add(c.probe)
	}
	text := listOf(f, world(f, ""))
	f.Fuzz(func(t *testing.T, probe string) {
		if _, err := status.ParseProbe(probe); err == nil {
			evaluate(t, readText(t, text, probe), status.Options{})
		}
	})
}
