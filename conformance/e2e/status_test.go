//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

const statusManifests = "manifests/widget.v1.0.0/"

// A statusReport is what these tests read of olmgraph's JSON.
type statusReport struct {
	CSV        string
	Conditions []metav1.Condition
}

// statusArgs returns the arguments of olmgraph status for the scenario's namespace, as JSON.
func (s *scenario) statusArgs(args ...string) []string {
	return append([]string{"status", "--namespace", s.namespace, "--output", "json"}, args...)
}

func (s *scenario) onlyReport(stdout string) statusReport {
	s.t.Helper()
	var doc struct{ Reports []statusReport }
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil || len(doc.Reports) != 1 {
		s.t.Fatalf("want one report, got %v:\n%s", err, stdout)
	}
	return doc.Reports[0]
}

// waitForReasons waits until olmgraph status gives the three conditions as in
// "True False:OLM_NotInstalled False", and returns that run.
func (s *scenario) waitForReasons(want string, code int, args ...string) (r result) {
	s.t.Helper()
	s.waitFor("the status "+want, func() error {
		r = s.run("olmgraph", s.statusArgs(args...)...)
		if r.stdout == "" {
			s.t.Fatalf("olmgraph status: exit code %d\n%s", r.code, r.stderr)
		}
		var got []string
		for _, c := range s.onlyReport(r.stdout).Conditions {
			got = append(got, strings.TrimSuffix(string(c.Status)+":"+c.Reason, ":AsExpected"))
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("it is %v:\n%s", got, r.stdout)
		}
		return nil
	})
	if r.code != code {
		s.t.Errorf("status %s: exit code %d, want %d", want, r.code, code)
	}
	return r
}

// startWait starts olmgraph status --wait. The function it returns waits for its success.
func (s *scenario) startWait(args ...string) (finish func() (statusReport, string)) {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command("olmgraph", s.statusArgs(append(args, "--wait", "--timeout", waitTimeout.String())...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	s.must(cmd.Start())
	return func() (statusReport, string) {
		s.t.Helper()
		if err := cmd.Wait(); err != nil {
			s.t.Fatalf("status --wait %v: %v\n%s", args, err, &stderr)
		}
		s.t.Logf("status --wait %v ended by %s:\n%s", args, time.Since(start).Round(time.Second), &stderr)
		return s.onlyReport(stdout.String()), stderr.String()
	}
}

// subscribeFromFirst subscribes to the example, starting at widget.v1.0.0.
func (s *scenario) subscribeFromFirst(approval string) {
	s.t.Helper()
	s.edit(statusManifests+"07-subscription.yaml", "channel: stable-1.0", "channel: stable-1.0\n  startingCSV: widget.v1.0.0\n  installPlanApproval: "+approval)
	s.apply(statusManifests + "06-operatorgroup.yaml")
	s.apply(statusManifests + "07-subscription.yaml")
}

// However it learns where the chain ends, --wait does not stop between two hops.
func TestStatusWaitFollowsChain(t *testing.T) {
	s := newScenario(t)
	s.edit("bundles/widget.v1.1.0/metadata/annotations.yaml", "stable-1.1", "stable-1.0")
	s.buildCatalog("1.0.0", "1.0.1", "1.1.0")
	s.serve("widget-catalog")

	// These start before there is anything to report on.
	waits := []func() (statusReport, string){s.startWait("--version", "1.1.0"), s.startWait("--catalog", "catalog"), s.startWait()}
	s.subscribeFromFirst("Automatic")
	for _, finish := range waits {
		r, progress := finish()
		// The last wait needs OLM to resolve once more, which unprompted can take it minutes.
		s.kubectl("annotate", "subscription", "widget", "--overwrite", "touched="+time.Now().Format(time.RFC3339Nano))
		if r.CSV != "widget.v1.1.0" || r.Conditions[0].Status != metav1.ConditionTrue {
			t.Errorf("--wait ended on %s with %v", r.CSV, r.Conditions)
		}
		// Before the first bundle, a catalog that OLM has yet to read can fail resolution.
		if _, upgrades, ok := strings.Cut(progress, "Progressing=True OLM_Upgrading"); !ok || strings.Contains(upgrades, "Degraded") {
			t.Errorf("--wait showed no upgrade, or took one for a fault:\n%s", progress)
		}
	}
	if plans := s.plannedBundles(); len(plans) != 3 {
		t.Errorf("the chain had the plans %v, want three", plans)
	}
}

func TestStatusFollowsPodsAndOperands(t *testing.T) {
	s := newScenario(t)
	s.buildCatalog("1.0.0", "1.0.1")
	s.serve("widget-catalog")
	s.subscribeFromFirst("Manual")
	s.waitForReasons("False:OLM_NotInstalled True:Config_ApprovalRequired False", 1)

	t.Log("a bootstrap Deployment, before and after its adoption")
	s.olmgraph("manifests", "strip", statusManifests, "--in-place")
	s.apply(statusManifests)
	const unadopted = "1 of 1 pod available, not yet adopted"
	if r := s.waitForReasons("True True:Config_ApprovalRequired False", 0); !strings.Contains(r.stdout, unadopted) {
		t.Errorf("the report does not show the bootstrap Deployment:\n%s", r.stdout)
	}
	bootstrapPod := s.waitForPod("widget-operator")
	s.approve("widget.v1.0.0")
	s.waitForApproval("widget.v1.0.1")
	if r := s.waitForReasons("True False False", 0); strings.Contains(r.stdout, unadopted) {
		t.Errorf("the Deployment is still not adopted:\n%s", r.stdout)
	}
	if s.waitForPod("widget-operator").UID == bootstrapPod.UID {
		t.Error("adoption did not restart the pod, as the report said it would")
	}

	t.Log("a rollout that is held back")
	release := s.holdPods("widget-operator:v1.0.1")
	s.approve("widget.v1.0.1")
	s.waitForReasons("True True:Kubernetes_PodsOnOldImage False", 0)
	if r := s.run("olmgraph", s.statusArgs("--wait", "--timeout", "5s")...); r.code != 1 || !strings.Contains(r.stderr, "Timed out") {
		t.Errorf("--wait during the rollout: exit code %d\n%s", r.code, r.stderr)
	}
	release()
	s.waitForInstalled("widget", "widget.v1.0.1")
	s.waitForReasons("True False False", 0, "--version", "1.0.1")

	t.Log("a probe, with only the access that the manual lists")
	const marker = "hunter2"
	probe := []string{"--kubeconfig", s.documentedAccess(), "--probe", "Widget." + s.group + ":status.phase=Ready,failed=Broken"}
	s.waitForReasons("False:Operand_NotFound True:Operand_NotFound False", 1, probe...)
	s.write("widget.yaml", fmt.Sprintf("{apiVersion: %s/v1, kind: Widget, metadata: {name: sample, namespace: %s, annotations: {note: %s}}}", s.group, s.namespace, marker))
	s.apply("widget.yaml")
	for _, step := range []struct {
		phase, want string
		code        int
	}{
		{"Starting", "False:Operand_NotReady True:Operand_NotReady False", 1},
		{"Broken", "False:Operand_Failed False True:Operand_Failed", 1},
		{"Ready", "True False False", 0},
	} {
		s.kubectl("patch", "widgets."+s.group, "sample", "--subresource=status", "--type=merge", "--patch",
			fmt.Sprintf(`{"status":{"phase":%q,"conditions":[{"type":"Ready","message":%q}]}}`, step.phase, marker))
		if r := s.waitForReasons(step.want, step.code, probe...); strings.Contains(r.stdout+r.stderr, marker) || strings.Contains(r.stdout, "not-observed") {
			t.Errorf("the report shows an unprobed field, or lacks access:\n%s", r.stdout)
		}
	}

	t.Log("an operand's rollout")
	s.kubectl("create", "deployment", "webhook", "--image", "example.com/webhook:1", "--replicas", "2")
	probe = []string{"--probe", "Deployment.apps/webhook"}
	s.kubectl("rollout", "status", "deployment/webhook", "--timeout", waitTimeout.String())
	s.waitForReasons("True False False", 0, probe...)
	release = s.holdPods("webhook:" + marker)
	s.kubectl("set", "image", "deployment/webhook", "*=example.com/webhook:"+marker)
	if r := s.waitForReasons("True True:Operand_RollingOut False", 0, probe...); strings.Contains(r.stdout, marker) {
		t.Errorf("the report shows the operand's image:\n%s", r.stdout)
	}
	release()
	s.waitForReasons("True False False", 0, probe...)

	t.Log("no pods")
	s.holdPods("")
	s.kubectl("delete", "pod", s.waitForPod("widget-operator").Name)
	s.waitFor("the operator to read unavailable", func() error {
		r := s.run("olmgraph", s.statusArgs()...)
		if c := s.onlyReport(r.stdout).Conditions[0]; c.Status != "False" || c.Reason != "Operator_NoPodsAvailable" || r.code != 1 {
			return fmt.Errorf("it is %v, with exit code %d", c, r.code)
		}
		return nil
	})
}

// documentedAccess returns a kubeconfig whose user has the role in docs/status.md, in this namespace only.
func (s *scenario) documentedAccess() string {
	s.t.Helper()
	page, err := os.ReadFile(filepath.Join(repoRoot, "docs", "status.md"))
	s.must(err)
	role := regexp.MustCompile("(?s)apiVersion: rbac[^`]*").Find(page)
	s.write("role.yaml", strings.NewReplacer("example.com", s.group, "olmgraph-status", s.namespace).Replace(string(role)))
	s.apply("role.yaml")
	s.kubectl("create", "rolebinding", "viewer", "--clusterrole", s.namespace, "--user", "viewer")
	s.waitFor("the role to take effect", func() error {
		return s.command("kubectl", "auth", "can-i", "list", "pods", "--namespace", s.namespace, "--as", "viewer").Run()
	})
	config, err := clientcmd.LoadFromFile(cluster.kubeconfig)
	s.must(err)
	for _, user := range config.AuthInfos {
		user.Impersonate = "viewer"
	}
	s.must(clientcmd.WriteToFile(*config, s.path("viewer.kubeconfig")))
	return "viewer.kubeconfig"
}

func TestStatusRepairsOrphan(t *testing.T) {
	s := newScenario(t)
	s.edit(statusManifests+"07-subscription.yaml", "channel: stable-1.0", "channel: stable-1.0\n  installPlanApproval: Manual")
	s.apply(statusManifests)
	s.waitForCSV("widget.v1.0.0")
	s.buildCatalog("1.0.0", "1.0.1")
	s.serve("widget-catalog")
	s.waitForFailure("widget", "not referenced by a subscription")
	s.waitForReasons("True False True:Config_OrphanCSV", 1)
	before := s.waitForPod("widget-operator")

	text := s.run("olmgraph", "status", "--namespace", s.namespace).stdout
	repair := regexp.MustCompile(`(?m)^ *kubectl .*$`).FindAllString(text, -1)
	if len(repair) != 1 {
		t.Fatalf("want one command in:\n%s", text)
	}
	// As the report says, OLM may overwrite the patch with the result of a resolution under way.
	s.waitFor("the repair to hold", func() error {
		sub := s.subscription("widget")
		if sub.Status.InstalledCSV == "" {
			s.output("sh", "-c", repair[0])
		}
		if sub.Status.InstalledCSV == "" || sub.Status.InstallPlanRef == nil {
			return errors.New("the Subscription is not linked, or has no plan")
		}
		return nil
	})

	s.waitForApproval("widget.v1.0.1")
	if r := s.onlyReport(s.waitForReasons("True False False", 0).stdout); r.CSV != "widget.v1.0.0" {
		t.Errorf("after the repair %s serves", r.CSV)
	}
	if after := s.waitForPod("widget-operator"); after.UID != before.UID {
		t.Errorf("the repair replaced pod %s with %s", before.Name, after.Name)
	}
}
