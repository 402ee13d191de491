package main

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

// An expired token is renewed at the issuer, and saved as kubectl would save it.
func TestStatusWithOIDC(t *testing.T) {
	token := func(expiry time.Time) string {
		return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, expiry.Unix())) + ".c2ln"
	}
	expired, renewed := token(time.Now().Add(-time.Hour)), token(time.Now().Add(time.Hour))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"token_endpoint": "https://%s/token"}`, r.Host)
		case r.URL.Path == "/token" && r.FormValue("refresh_token") == "first":
			fmt.Fprintf(w, `{"access_token": "a", "id_token": %q, "refresh_token": "second"}`, renewed)
		case r.Header.Get("Authorization") == "Bearer "+renewed:
			fmt.Fprint(w, `{"items": []}`)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	path := filepath.Join(t.TempDir(), "kubeconfig")
	writeFile(t, path, fmt.Sprintf(`current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {server: %[1]q, certificate-authority-data: %[2]s}}]
users:
  - name: u
    user:
      auth-provider:
        name: oidc
        config: {idp-issuer-url: %[1]q, idp-certificate-authority-data: %[2]s, client-id: olmgraph, id-token: %[3]s, refresh-token: first}
`, server.URL, authority, expired))
	source, err := (&statusSource{kubeconfig: path}).cluster(nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := source.Read(t.Context()); err != nil {
		t.Fatal(err)
	}
	if saved, _ := os.ReadFile(path); !strings.Contains(string(saved), "refresh-token: second") {
		t.Errorf("the new refresh token was not saved:\n%s", saved)
	}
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
