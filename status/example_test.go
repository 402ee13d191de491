package status_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/olmgraph/olmgraph/status"
)

func Example() {
	dump := status.Dump{Paths: []string{"../testdata/clusters/a-orphan-csv.yaml"}}
	snapshot, err := dump.Read(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	reports, err := status.Evaluate(snapshot, status.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range reports[0].Conditions {
		fmt.Println(c.Type, c.Status, c.Reason)
	}
	// Output:
	// Available True AsExpected
	// Progressing False AsExpected
	// Degraded True Config_OrphanCSV
}

func ExampleHook() {
	// Count an upgrade that awaits approval as progress, and announce changes.
	hook := func(previous, next *status.Report) error {
		c := next.Condition(status.Progressing)
		for _, f := range next.Findings {
			if f.Cause == "ApprovalRequired" {
				c.Status, c.Reason, c.Message = metav1.ConditionTrue, f.Reason(), f.Message
			}
		}
		if previous == nil || previous.Condition(status.Progressing).Status != c.Status {
			fmt.Println(next.CSV, "Progressing:", c.Status, c.Reason)
		}
		return nil
	}

	options := status.Options{Hooks: []status.Hook{hook}}
	for _, name := range []string{"e-manual-pending-2.yaml", "e-manual-done.yaml"} {
		// status.Cluster{Config: restConfig} reads a live cluster instead.
		snapshot, err := status.Dump{Paths: []string{"../testdata/clusters/" + name}}.Read(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		if options.Previous, err = status.Evaluate(snapshot, options); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// demo.v1.0.0 Progressing: True Config_ApprovalRequired
	// demo.v1.2.0 Progressing: False AsExpected
}

func ExampleObjects() {
	// A controller would list these from its cache.
	csv := &v1alpha1.ClusterServiceVersion{ObjectMeta: metav1.ObjectMeta{Namespace: "db", Name: "db.v1.0.0"}}
	csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs = []v1alpha1.StrategyDeploymentSpec{{Name: "db-operator"}}
	csv.Status.Phase = v1alpha1.CSVPhaseSucceeded
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "db", Name: "db-operator"},
		Status:     appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
	}
	source := status.Objects{Namespace: "db", Items: []runtime.Object{csv, deployment, &v1alpha1.SubscriptionList{}}}

	var options status.Options
	for hour, backupIsLate := range []bool{false, true, true} {
		options.Now = time.Date(2030, 1, 1, hour, 0, 0, 0, time.UTC)
		options.Hooks = []status.Hook{func(_, next *status.Report) error {
			next.AddCondition(status.OriginOperator, metav1.Condition{Type: "Upgradeable", Status: metav1.ConditionTrue, Reason: "NoMigration"})
			if backupIsLate {
				next.AddCondition(status.OriginOperand, metav1.Condition{Type: status.Degraded, Status: metav1.ConditionTrue, Reason: "BackupLate"})
			}
			return nil
		}}
		snapshot, err := source.Read(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		if options.Previous, err = status.Evaluate(snapshot, options); err != nil {
			log.Fatal(err)
		}
	}
	for _, c := range options.Previous[0].Conditions {
		fmt.Println(c.Type, c.Status, c.Reason, "since", c.LastTransitionTime.Format("15:04"))
	}
	// Output:
	// Available True AsExpected since 00:00
	// Progressing False AsExpected since 00:00
	// Degraded True Operand_BackupLate since 01:00
	// Upgradeable True Operator_NoMigration since 00:00
}
