//go:build e2e && linux

package e2e

import (
	"bufio"
	"os/exec"
	"regexp"
	"strings"
	"syscall"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// buildCatalog runs olmgraph build on the example's bundles of the given versions, into the folder "catalog".
// OLM will unpack the bundles from their images, as it does from a published catalog.
func (s *scenario) buildCatalog(versions ...string) {
	s.t.Helper()
	args := []string{"build", "--output-dir", "catalog", "--image", s.bundleImage}
	for _, v := range versions {
		args = append(args, "bundles/widget.v"+v)
	}
	s.olmgraph(args...)
}

// A source is a running olmgraph serve, with a CatalogSource that points at it.
type source struct {
	s       *scenario
	catalog string
	address string
	server  *exec.Cmd
	stderr  strings.Builder
}

// serve offers the folder "catalog" to the scenario's namespace as the CatalogSource name: widget-catalog, for the example.
//
// Whether a CSV applied beside its Subscription is orphaned is a race with the resolver.
// To lose it for certain, apply the manifests before calling serve.
func (s *scenario) serve(name string) *source {
	s.t.Helper()
	src := &source{s: s, catalog: "catalog", address: "127.0.0.1:0"}
	s.t.Cleanup(src.stop)
	src.start()
	_, err := cluster.olm.OperatorsV1alpha1().CatalogSources(s.namespace).Create(s.t.Context(), &v1alpha1.CatalogSource{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc, Address: src.address},
	}, metav1.CreateOptions{})
	s.must(err)
	return src
}

// republish restarts the server at the same address, which makes OLM read the catalog again.
func (src *source) republish() {
	src.s.t.Helper()
	src.stop()
	src.start()
}

var loopbackAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)

func (src *source) start() {
	s := src.s
	s.t.Helper()
	// Not s.command: the server is stopped in order, not killed, when the test ends.
	cmd := exec.Command("olmgraph", "serve", src.catalog, "--address", src.address)
	cmd.Dir, cmd.Stderr = s.dir, &src.stderr
	stdout, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	src.server = cmd
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if src.address = loopbackAddress.FindString(line); src.address == "" {
		s.t.Fatalf("olmgraph serve printed %q, not its address: %v", line, err)
	}
}

func (src *source) stop() {
	if src.server == nil {
		return
	}
	if err := src.server.Process.Signal(syscall.SIGTERM); err != nil {
		src.s.t.Errorf("stopping olmgraph serve: %v", err)
	}
	if err := src.server.Wait(); err != nil {
		src.s.t.Errorf("olmgraph serve: %v\n%s", err, &src.stderr)
	}
	src.server = nil
}
