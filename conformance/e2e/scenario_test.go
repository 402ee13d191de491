//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// waitTimeout bounds one wait. It is generous because all scenarios share OLM's rate limits.
const waitTimeout = 5 * time.Minute

// A scenario is one test's share of the cluster. Its methods fail the test instead of returning errors.
type scenario struct {
	t         *testing.T
	namespace string
	dir       string // where commands run and relative paths start

	// Set by newScenario only.
	group       string // the API group of its Widgets, in place of example.com
	bundleImage string // the --image template of its bundles
}

var (
	scenarioCount  atomic.Int32
	namespaceLocks sync.Map // namespace to *sync.Mutex
)

// newScenario makes the test parallel, and gives it a namespace and a copy of testdata/example in its
// folder: bundles/widget.vX.Y.Z and manifests/widget.v1.0.0. The copy has its own API group, and its
// manifests and the source of their Subscription, widget-catalog, are in the scenario's namespace.
// Names within the namespace, such as widget.v1.0.0, are the same in every scenario.
func newScenario(t *testing.T) *scenario {
	t.Helper()
	s := newScenarioIn(t, fmt.Sprintf("widget-%03d", scenarioCount.Add(1)))
	s.group = s.namespace + ".example.com"
	s.copy(filepath.Join(repoRoot, "testdata", "example"), ".",
		"example.com/widget-operator", "example.com/widget-operator", // the image keeps its name
		"example.com", s.group,
		"widget-system", s.namespace,
		"sourceNamespace: olm", "sourceNamespace: "+s.namespace)
	s.bundleImage = s.offerBundleImages(s.path("bundles"), "example.com/"+s.namespace+"/widget-bundle")
	return s
}

// newScenarioIn is newScenario for another operator: the folder is empty, and the test names the
// namespace. Tests that name the same one take turns. Cluster-scoped objects are left behind.
func newScenarioIn(t *testing.T, namespace string) *scenario {
	t.Helper()
	t.Parallel()
	lock, _ := namespaceLocks.LoadOrStore(namespace, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	t.Cleanup(lock.(*sync.Mutex).Unlock)

	return openScenario(t, namespace)
}

// beside gives the scenario's test a further namespace, with an empty folder.
func (s *scenario) beside(namespace string) *scenario {
	s.t.Helper()
	return openScenario(s.t, namespace)
}

func openScenario(t *testing.T, namespace string) *scenario {
	t.Helper()
	s := &scenario{t: t, namespace: namespace, dir: t.TempDir()}
	namespaces := cluster.kube.CoreV1().Namespaces()
	s.waitFor("namespace "+namespace, func() error {
		_, err := namespaces.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
		return err
	})
	cluster.plans.forget(namespace)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.dump())
		}
		// What is left would go on using OLM's rate limits.
		if err := namespaces.Delete(cluster.alive, namespace, metav1.DeleteOptions{}); err != nil {
			t.Errorf("deleting namespace %s: %v", namespace, err)
		}
	})
	return s
}

func (s *scenario) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// path returns the absolute form of a path in the scenario's folder.
func (s *scenario) path(name string) string { return filepath.Join(s.dir, name) }

// copy copies the folder from, which is anywhere, to the scenario's folder to, replacing text as strings.NewReplacer does.
func (s *scenario) copy(from, to string, oldnew ...string) {
	s.t.Helper()
	replacer, source := strings.NewReplacer(oldnew...), os.DirFS(from)
	s.must(fs.WalkDir(source, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(source, name)
		if err == nil {
			s.write(filepath.Join(to, name), replacer.Replace(string(data)))
		}
		return err
	}))
}

// write makes a file in the scenario's folder.
func (s *scenario) write(name, text string) {
	s.t.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o644))
}

// edit replaces text in one of the scenario's files, which must contain it.
func (s *scenario) edit(name, old, replacement string) {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	s.must(err)
	if !strings.Contains(string(data), old) {
		s.t.Fatalf("%s does not contain %q", name, old)
	}
	s.write(name, strings.ReplaceAll(string(data), old, replacement))
}

// A result is how a program ended.
type result struct {
	stdout, stderr string
	code           int
}

// command prepares a program to run in the scenario's folder, and to be killed when the test ends.
// olmgraph and kubectl are on PATH and find the cluster through $KUBECONFIG, from a shell too.
func (s *scenario) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir = s.dir
	return cmd
}

// run runs a program to its end, whatever its exit code.
func (s *scenario) run(name string, args ...string) result {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command(name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		s.must(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// output runs a program that must succeed, and returns its standard output.
func (s *scenario) output(name string, args ...string) string {
	s.t.Helper()
	r := s.run(name, args...)
	if r.code != 0 {
		s.t.Fatalf("%s %s: exit code %d\n%s%s", name, strings.Join(args, " "), r.code, r.stdout, r.stderr)
	}
	return r.stdout
}

// olmgraph runs a command that must succeed.
func (s *scenario) olmgraph(args ...string) {
	s.t.Helper()
	s.output("olmgraph", args...)
}

// kubectl runs a command that must succeed in the scenario's namespace, and returns its standard output.
func (s *scenario) kubectl(args ...string) string {
	s.t.Helper()
	return s.output("kubectl", append([]string{"--namespace", s.namespace}, args...)...)
}

// apply applies a file, or a folder's files in order. Like an installer, it tries again while a kind is not yet served.
func (s *scenario) apply(path string) {
	s.t.Helper()
	s.waitFor("the kinds in "+path, func() error {
		r := s.run("kubectl", "apply", "--server-side", "--force-conflicts", "--filename", path)
		if r.code == 0 {
			return nil
		}
		if !strings.Contains(r.stderr, "no matches for kind") && !strings.Contains(r.stderr, "could not find the requested resource") {
			s.t.Fatalf("applying %s: %s", path, r.stderr)
		}
		return errors.New(r.stderr)
	})
}

// waitFor polls until check returns nil. Its error should say what it saw instead.
func (s *scenario) waitFor(what string, check func() error) {
	s.t.Helper()
	if err := cluster.poll(s.t.Context(), waitTimeout, check); err != nil {
		s.t.Fatalf("waiting for %s: %v", what, err)
	}
}

// dump describes the namespace, for whoever reads a failure.
func (s *scenario) dump() string {
	ctx, cancel := context.WithTimeout(cluster.alive, time.Minute)
	defer cancel()
	var b strings.Builder
	for _, table := range []struct{ kind, columns string }{
		{"catalogsources", "STATE:.status.connectionState.lastObservedState,MESSAGE:.status.message"},
		{"subscriptions", "CHANNEL:.spec.channel,STATE:.status.state,INSTALLED:.status.installedCSV,CURRENT:.status.currentCSV," +
			`CONDITIONS:.status.conditions[?(@.status=="True")].type,MESSAGES:.status.conditions[?(@.status=="True")].message`},
		{"installplans", "BUNDLES:.spec.clusterServiceVersionNames,APPROVED:.spec.approved,PHASE:.status.phase,MESSAGE:.status.message"},
		{"clusterserviceversions", "PHASE:.status.phase,REASON:.status.reason,MESSAGE:.status.message"},
		{"deployments", "READY:.status.readyReplicas,IMAGES:.spec.template.spec.containers[*].image,OWNER:.metadata.ownerReferences[*].name"},
		{"pods", "PHASE:.status.phase,IMAGES:.spec.containers[*].image,WAITING:.status.initContainerStatuses[*].state.waiting.message"},
	} {
		out, err := exec.CommandContext(ctx, "kubectl", "get", table.kind, "--namespace", s.namespace,
			"--output", "custom-columns=NAME:.metadata.name,"+table.columns).CombinedOutput()
		fmt.Fprintf(&b, "\n%s in %s:\n%s", table.kind, s.namespace, out)
		if err != nil {
			fmt.Fprintln(&b, err)
		}
	}
	for _, name := range []string{"catalog", "olm"} {
		fmt.Fprintf(&b, "\nthe end of OLM's %s log on %s:\n%s", name, s.namespace, cluster.logTail(name, s.namespace))
	}
	return b.String()
}
