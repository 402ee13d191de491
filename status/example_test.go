package status_test

import (
	"context"
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
