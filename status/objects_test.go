package status_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/status"
)

func itemsOf(objects []object) (items []runtime.Object) {
	for _, o := range objects {
		items = append(items, &unstructured.Unstructured{Object: o})
	}
	return items
}

func TestObjectsReadAsTheirDump(t *testing.T) {
	for _, c := range allCases() {
		probes := strings.Fields(c.probe)
		s, err := status.Objects{Items: itemsOf(world(t, c.edits)), Probes: parseProbes(t, probes...)}.Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		want := evaluate(t, snapshot(t, c.edits, probes...), c.options(t))
		if diff := cmp.Diff(want, evaluate(t, s, c.options(t)), cmpopts.IgnoreTypes(finding.Position{})); diff != "" {
			t.Errorf("%s (-dump +objects):\n%s", c.name, diff)
		}
	}
}

func TestAnEmptyListShowsAbsence(t *testing.T) {
	items := append(itemsOf(world(t, "-deploy")), &appsv1.DeploymentList{})
	if got := readSummary(t, status.Objects{Items: items, Namespace: "ns"}); got != "A=OLM_DeploymentMissing D=OLM_DeploymentMissing" {
		t.Errorf("got %s", got)
	}
}

func TestObjectsOfAnUnknownKind(t *testing.T) {
	source := status.Objects{Items: append(itemsOf(world(t, "")), &batchv1.Job{Status: batchv1.JobStatus{Succeeded: 1}}), Probes: parseProbes(t, "Job.batch:status.succeeded=1")}
	if _, err := source.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "item 6: the kind of a *v1.Job is not known") {
		t.Errorf("got %v", err)
	}
	scheme := runtime.NewScheme()
	if err := batchv1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	if source.Scheme = scheme; readSummary(t, source) != "ok" {
		t.Errorf("with a scheme: got %s", readSummary(t, source))
	}
}

func TestAddCondition(t *testing.T) {
	var opts status.Options
	for minute, c := range []struct {
		edits, conditionType string
		value                metav1.ConditionStatus
		want                 string
		transitions          []int
	}{
		{"", "Upgradeable", "True", "U=Operand_Own", []int{0, 0, 0, 0}},
		{"", "Upgradeable", "True", "U=Operand_Own", []int{0, 0, 0, 0}},
		{"", "Upgradeable", "False", "ok", []int{0, 0, 0, 2}},
		{"", status.Degraded, "Unknown", "D?Operand_Own", []int{0, 0, 3}},
		{"", status.Degraded, "True", "D=Operand_Own", []int{0, 0, 4}},
		{failed("OwnerConflict"), status.Degraded, "True", "D=Config_OwnerConflict", []int{0, 0, 4}},
		{failed("OwnerConflict"), status.Degraded, "False", "D=Config_OwnerConflict", []int{0, 0, 4}},
		{"-deploy", status.Degraded, "True", "A?Input_NotObserved P?Input_NotObserved D=Operand_Own", []int{7, 7, 4}},
	} {
		opts.Now = now.Add(time.Duration(minute) * time.Minute)
		opts.Hooks = []status.Hook{func(_, next *status.Report) error {
			next.AddCondition(status.OriginOperand, metav1.Condition{Type: c.conditionType, Status: c.value, Reason: "Own"})
			return nil
		}}
		opts.Previous = evaluate(t, snapshot(t, c.edits), opts)
		if got := summary(opts.Previous); got != c.want {
			t.Errorf("minute %d: got %s, want %s", minute, got, c.want)
		}
		checkTransitions(t, opts.Previous[0], c.transitions...)
	}
}
