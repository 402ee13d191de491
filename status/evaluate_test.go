package status_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/status"
)

// A moment is the cluster some minutes after now.
type moment struct {
	minute      int
	edits, want string
}

// history evaluates the moments in turn, each with the reports of the last.
func history(t *testing.T, opts status.Options, probes []string, moments ...moment) status.Report {
	t.Helper()
	for _, m := range moments {
		opts.Now = now.Add(time.Duration(m.minute) * time.Minute)
		opts.Previous = evaluate(t, snapshot(t, m.edits, probes...), opts)
		if got := summary(opts.Previous); got != m.want {
			t.Errorf("minute %d: got %s, want %s", m.minute, got, m.want)
		}
	}
	return opts.Previous[0]
}

func checkTransitions(t *testing.T, r status.Report, want ...int) {
	t.Helper()
	var got []int
	for _, c := range r.Conditions {
		got = append(got, int(c.LastTransitionTime.Sub(now).Minutes()))
	}
	if !cmp.Equal(got, want) {
		t.Errorf("the conditions last changed in minutes %v, want %v", got, want)
	}
}

func TestTransitionTimes(t *testing.T) {
	t.Run("a new reason keeps the time", func(t *testing.T) {
		checkTransitions(t, history(t, status.Options{}, nil,
			moment{0, "", "ok"}, moment{1, pending, "P=OLM_Upgrading"},
			moment{2, "deploy {spec: {replicas: 2}}\n" + failed("OwnerConflict"), "P=Kubernetes_ReplicaMismatch D=Config_OwnerConflict"}), 0, 1, 2)
	})
	t.Run("a new version keeps the time", func(t *testing.T) {
		checkTransitions(t, history(t, status.Options{}, nil, moment{0, "", "ok"}, moment{5, upgraded, "ok"}), 0, 0, 0)
	})
	t.Run("reports match by namespace and name", func(t *testing.T) {
		checkTransitions(t, history(t, status.Options{}, nil, moment{0, "", "ok"}, moment{5, "sub {metadata: {name: renamed}}", "ok"}), 5, 5, 5)
	})
}

func TestAgeFromThePreviousReport(t *testing.T) {
	fault := subCondition("ResolutionFailed", "reason: ErrorPreventedResolution")
	history(t, status.Options{}, nil, moment{0, "", "ok"},
		moment{1, fault, "+ResolutionError"}, moment{2, fault, "+ResolutionError"}, moment{3, fault, "D=Catalog_ResolutionError"})
	history(t, status.Options{Grace: -1}, nil, moment{0, "", "ok"}, moment{1, fault, "D=Catalog_ResolutionError"})
	history(t, status.Options{}, []string{phaseProbe},
		moment{0, "", notReady}, moment{15, "", notReady}, moment{16, "", notReady + " D=Operand_Stalled"}, moment{17, ready, "ok"})

	kept := evaluate(t, snapshot(t, "", phaseProbe), status.Options{})
	kept[0].Findings = nil
	history(t, status.Options{Previous: kept}, []string{phaseProbe}, moment{16, "", notReady + " D=Operand_Stalled"})

	// Time spent waiting for approval is not held against what follows.
	first := fresh + "sub {status: {state: UpgradePending, installPlanRef: {name: plan}}}\nplan {status: {phase: RequiresApproval}}\n"
	history(t, status.Options{}, []string{phaseProbe}, moment{0, first, "A=OLM_NotInstalled P=Config_ApprovalRequired"},
		moment{60, "", notReady}, moment{61, "deploy {spec: {replicas: 2}}", notReady})
}

func TestADumpHasItsOwnTime(t *testing.T) {
	s := readText(t, listOf(t, world(t, "csv {status: {lastUpdateTime: MID, certsRotateAt: NEW}}\nwidget {status: {lastTransitionTime: NEW}}")), phaseProbe)
	checkTransitions(t, evaluate(t, s, status.Options{})[0], -5, -5, -5)
	checkTransitions(t, evaluate(t, s, status.Options{Now: now})[0], 0, 0, 0)
}

func TestAMalformedDeploymentIsNotJudged(t *testing.T) {
	s := readText(t, listOf(t, world(t, `deploy {spec: {replicas: "1"}}`)))
	if got := summary(evaluate(t, s, status.Options{})); len(s.Problems) != 1 || !strings.HasPrefix(got, "A?") {
		t.Errorf("got %s and %v", got, s.Problems)
	}
}

func degrade(value metav1.ConditionStatus) status.Hook {
	return func(_, next *status.Report) error {
		c := next.Condition(status.Degraded)
		c.Status, c.Reason = value, "Hook"
		return nil
	}
}

func TestHooks(t *testing.T) {
	t.Run("they run in order, each with its own copy of the previous report", func(t *testing.T) {
		var calls []string
		hook := func(name string) status.Hook {
			return func(previous, next *status.Report) error {
				seen := "nil"
				if previous != nil {
					seen = previous.Conditions[0].Message
					previous.Conditions[0] = metav1.Condition{}
				}
				next.Conditions[0].Message += name
				calls = append(calls, name+":"+seen)
				return nil
			}
		}
		r := history(t, status.Options{Hooks: []status.Hook{hook("a"), hook("b")}}, nil, moment{0, "", "ok"}, moment{1, "", "ok"})
		if got, want := strings.Join(calls, " "), "a:nil b:nil a:ab b:ab"; got != want {
			t.Errorf("got the calls %s, want %s", got, want)
		}
		checkTransitions(t, r, 0, 0, 0)
	})
	t.Run("a value that is restored keeps its time", func(t *testing.T) {
		checkTransitions(t, history(t, status.Options{Hooks: []status.Hook{degrade("False")}}, nil, moment{0, "", "ok"}, moment{1, failed("X"), "ok"}), 0, 0, 0)
	})
	t.Run("a value that is flipped gets a new time", func(t *testing.T) {
		opts := status.Options{Previous: evaluate(t, snapshot(t, ""), status.Options{}), Hooks: []status.Hook{degrade("True")}}
		checkTransitions(t, history(t, opts, nil, moment{1, "", "D=Hook"}, moment{2, "", "D=Hook"}), 0, 0, 1)
	})
	t.Run("a condition that is added comes last", func(t *testing.T) {
		add := func(_, next *status.Report) error {
			next.Conditions = append([]metav1.Condition{{Type: "Upgradeable", Status: "False", Reason: "Hook"}}, next.Conditions...)
			return nil
		}
		r := history(t, status.Options{Hooks: []status.Hook{add}}, nil, moment{0, "", "ok"}, moment{1, "", "ok"})
		if checkTransitions(t, r, 0, 0, 0, 0); r.Conditions[3].Type != "Upgradeable" {
			t.Errorf("got %v", r.Conditions)
		}
	})
	for want, hook := range map[string]status.Hook{
		"hook: no":          func(_, _ *status.Report) error { return errors.New("no") },
		"invalid condition": degrade("Maybe"),
		"removed":           func(_, next *status.Report) error { next.Conditions = next.Conditions[1:]; return nil },
		"renamed":           func(_, next *status.Report) error { next.Name = "x"; return nil },
	} {
		t.Run(want, func(t *testing.T) {
			reports, err := status.Evaluate(snapshot(t, ""), status.Options{Hooks: []status.Hook{hook}})
			if reports != nil || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v and the error %v", reports, err)
			}
		})
	}
}

func TestVersion(t *testing.T) {
	for _, c := range []struct{ edits, name, version, want string }{
		{"", "", "1.0.0", "ok"},
		{"", "", "v1.0.0", "ok"},
		{"", "", "demo.v1.0.0", "ok"},
		{"", "", "1.0", "+WrongVersion"},
		{replacing, "", "1.1.0", "P=OLM_Upgrading +WrongVersion"},
		{second, "", "demo.v1.1.0", "+WrongVersion; ok"},
		{second, "two", "1.1.0", "+WrongVersion"},
	} {
		reports := evaluate(t, snapshot(t, c.edits), status.Options{Version: c.version, Names: strings.Fields(c.name)})
		if got := summary(reports); got != c.want || reports[0].Failed() != (c.want != "ok") {
			t.Errorf("version %s of %q: got %s, want %s", c.version, c.name, got, c.want)
		}
	}
	if _, err := status.Evaluate(snapshot(t, second), status.Options{Version: "1.0.0"}); err == nil {
		t.Error("a version that fits two operators was accepted")
	}
}

func TestADependencyHoldsAnUpgradeBack(t *testing.T) {
	c := channel(t, "[{name: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.0.0}]",
		"schema: olm.channel\npackage: lib\nname: stable\nentries: [{name: lib.v1.0.0}]",
		`schema: olm.bundle
package: demo
name: demo.v1.1.0
image: example.com/demo:v1.1.0
properties:
  - {type: olm.package, value: {packageName: demo, version: 1.1.0}}
  - {type: olm.package.required, value: {packageName: lib, versionRange: ">=2.0.0"}}`)
	reports := evaluate(t, snapshot(t, ""), status.Options{Catalog: c})
	if got := summary(reports); got != "D=Catalog_Stranded" || !strings.Contains(reports[0].Findings[0].Detail, "demo.v1.1.0 is held back") {
		t.Errorf("got %s: %+v", got, reports[0].Findings)
	}
}

// The fixture is never rewritten: it is what users have on disk.
func TestFormatVersion1StillOpens(t *testing.T) {
	doc, err := status.ParseDocument("report", []byte(readFile(t, "testdata/report-v1.json")))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := summary(doc.Reports), "D=Config_OrphanCSV +Stranded; +Stranded +ApprovalRequired"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	s, err := status.Dump{Paths: []string{"../testdata/clusters/a-orphan-csv.yaml"}}.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	r := evaluate(t, s, status.Options{Previous: doc.Reports, Now: now.Add(time.Hour)})[0]
	checkTransitions(t, r, 0, 0, 0)
}

func TestBadDocuments(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "is empty",
		`{"findings": []}`:                  "is not a report",
		`{"reports": [`:                     "saved:1:",
		`{"version": 2, "reports": [7]}`:    "format 1, not 2",
		`{"reports": [{"conditions": {}}]}`: "saved:1:29: conditions must be a list",
	} {
		if _, err := status.ParseDocument("saved", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParseDocument(f *testing.F) {
	f.Add(readFile(f, "testdata/report-v1.json"))
	f.Add(`{"reports": [{"namespace": "ns", "name": "demo", "conditions": [{"type": "Progressing", "status": "True"}], "findings": [{}]}]}`)
	s := snapshot(f, pending+noPods)
	f.Fuzz(func(t *testing.T, text string) {
		if doc, err := status.ParseDocument("saved", []byte(text)); err == nil {
			evaluate(t, s, status.Options{Previous: doc.Reports})
		}
	})
}
