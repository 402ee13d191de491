package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/status"
)

// TestStatusOfACluster runs a script against an API server that holds two of the dumps.
func TestStatusOfACluster(t *testing.T) {
	files, err := objects.Loader{}.Load(t.Context(), []string{"../../testdata/clusters/a-orphan-csv.yaml", "../../testdata/clusters/e-manual-done.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	lists := map[string][]json.RawMessage{}
	for _, f := range files {
		for _, o := range f.Objects {
			for _, scope := range []string{"", "/namespaces/" + o.Namespace} {
				path := "/apis/" + o.APIVersion + scope + "/" + strings.ToLower(o.Kind) + "s"
				lists[path] = append(lists[path], o.Node.JSON())
			}
		}
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Authorization") {
		case "Bearer good":
			_ = json.NewEncoder(w).Encode(map[string][]json.RawMessage{"items": lists[r.URL.Path]}) // the client shows a failure
		case "Bearer dropped":
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	kubeconfig := fmt.Sprintf(`current-context: done
clusters: [{name: k, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: good, user: {token: good}}, {name: expired, user: {token: expired}}, {name: dropped, user: {token: dropped}}]
contexts:
  - {name: done, context: {cluster: k, user: good, namespace: e}}
  - {name: my orphan, context: {cluster: k, user: good, namespace: a}}
  - {name: expired, context: {cluster: k, user: expired}}
  - {name: dropped, context: {cluster: k, user: dropped}}
`, server.URL)
	testscript.Run(t, testscript.Params{
		Files:               []string{"testdata/status_cluster.txtar"},
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			path := filepath.Join(env.WorkDir, "kubeconfig")
			env.Setenv("KUBECONFIG", path)
			return os.WriteFile(path, []byte(kubeconfig), 0o600)
		},
	})
}

func TestStatusShowsHints(t *testing.T) {
	hinted := finding.Finding{Severity: finding.Note, Hints: []finding.Hint{{Text: "look ahead", Option: "catalog"}}}
	reports := []status.Report{{Findings: []status.Finding{{Finding: hinted}}}}
	for _, format := range []string{"text", "json"} {
		cmd, _, err := newRoot().Find([]string{"status"})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		cmd.SetOut(&out)
		err = (&statusFlags{format: format}).print(cmd, reports)
		if err != nil || strings.Count(out.String(), "look ahead with --catalog") != 1 {
			t.Errorf("%s does not show the hint once: %v\n%s", format, err, &out)
		}
	}
}
