package status_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/status"
)

// server is an API server that lists objects, one to a page.
type server struct {
	t   *testing.T
	url string

	mu       sync.Mutex
	objects  []object
	requests []string
	// clusterScoped is the scope of widgets.
	clusterScoped bool
	// groups are those that discovery lists, beside apps and that of widgets.
	groups []string
	// intercept, if set, may answer a request itself.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newServer(t *testing.T, objects []object) *server {
	s := &server{t: t, objects: objects}
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

func (s *server) cluster(namespace string, probes ...status.Probe) status.Cluster {
	return status.Cluster{Config: &rest.Config{Host: s.url}, Namespace: namespace, Probes: probes}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.URL.Path)
	if r.Method != http.MethodGet {
		s.t.Errorf("%s %s", r.Method, r.URL)
	}
	if s.intercept != nil && s.intercept(w, r) {
		return
	}
	var answer object
	switch r.URL.Path {
	case "/apis":
		groups := []object{{"name": "example.com", "preferredVersion": object{"version": "v2"}, "versions": []object{{"version": "v2"}, {"version": "v1"}}}}
		for _, name := range append([]string{"apps"}, s.groups...) {
			groups = append(groups, object{"name": name, "preferredVersion": object{"version": "v1"}})
		}
		answer = object{"groups": groups}
	case "/apis/apps/v1":
		var resources []object
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
			resources = append(resources, object{"name": strings.ToLower(kind) + "s", "kind": kind, "namespaced": true})
		}
		answer = object{"resources": resources}
	case "/apis/example.com/v2":
		answer = object{}
	case "/apis/example.com/v1":
		answer = object{"resources": []object{{"name": "widgets/status", "kind": "Widget"}, {"name": "widgets", "kind": "Widget", "namespaced": !s.clusterScoped}}}
	default:
		answer = s.page(r)
	}
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		s.t.Log(err)
	}
}

func (s *server) page(r *http.Request) object {
	query := r.URL.Query()
	selector, err := labels.Parse(query.Get("labelSelector"))
	if err != nil || query.Get("limit") == "" {
		s.t.Errorf("%s is not paged, or has a bad selector", r.URL)
	}
	items := slices.DeleteFunc(slices.Clone(s.objects), func(o object) bool {
		u := unstructured.Unstructured{Object: o}
		version, plural := "/"+u.GetAPIVersion()+"/", strings.ToLower(u.GetKind())+"s"
		return !selector.Matches(labels.Set(u.GetLabels())) ||
			!strings.HasSuffix(r.URL.Path, version+plural) && !strings.HasSuffix(r.URL.Path, version+"namespaces/"+u.GetNamespace()+"/"+plural)
	})
	i, _ := strconv.Atoi(query.Get("continue"))
	if i+1 < len(items) {
		return object{"items": items[i : i+1], "metadata": object{"continue": strconv.Itoa(i + 1)}}
	}
	return object{"items": items[min(i, len(items)):]}
}

// refuse answers with a code, and a marker, for paths that contain any of the words.
func refuse(code int, words string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		hit := slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(r.URL.Path, word) })
		if hit {
			http.Error(w, `{"kind": "Status", "message": "hunter"}`, code)
		}
		return hit
	}
}

func TestAClusterReadsAsItsDump(t *testing.T) {
	server := newServer(t, nil)
	for _, c := range allCases() {
		if strings.Contains(c.want, "NotObserved") || c.dumpOnly {
			continue // a cluster can show that a kind has no objects
		}
		server.objects, server.clusterScoped = world(t, c.edits), c.name == "cluster-scoped"
		live, err := server.cluster("", parseProbes(t, strings.Fields(c.probe)...)...).Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		want := evaluate(t, snapshot(t, c.edits, strings.Fields(c.probe)...), c.options(t))
		if diff := cmp.Diff(want, evaluate(t, live, c.options(t)), cmpopts.IgnoreTypes(finding.Position{})); diff != "" {
			t.Errorf("%s (-dump +cluster):\n%s", c.name, diff)
		}
	}
}

func TestOnlyWhatIsNeededIsFetched(t *testing.T) {
	server := newServer(t, world(t, ""))
	if _, err := server.cluster("ns").Read(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, path := range server.requests {
		if !strings.Contains(path, "/namespaces/ns/") && !strings.HasSuffix(path, "/clusterextensions") || strings.Contains(path, "widgets") {
			t.Errorf("fetched %s", path)
		}
	}
}

func TestRefusals(t *testing.T) {
	const unknown = "A?Input_NotObserved P?Input_NotObserved D?Input_NotObserved"
	for _, c := range []struct {
		code        int
		paths, want string
	}{
		{403, "deployments", unknown},
		{503, "deployments", unknown},
		{403, "clusterserviceversions", unknown},
		{403, "widgets", unknown},
		{500, "example.com", unknown},
		{403, "subscriptions", "P?Input_NotObserved D?Input_NotObserved"},
		{403, "pods", "+NotObserved"},
		{403, "installplans replicasets", "ok"},
		{403, "operators.coreos.com", "403 Forbidden"},
		{404, "operators.coreos.com", "not installed"},
		{401, "pods", "log in again"},
	} {
		server := newServer(t, world(t, ready))
		server.intercept = refuse(c.code, c.paths)
		s, err := server.cluster("ns", parseProbes(t, phaseProbe)...).Read(t.Context())
		if err != nil {
			if checkUnmarked(t, err); !strings.Contains(err.Error(), c.want) {
				t.Errorf("%d for %s: %v, want %s", c.code, c.paths, err, c.want)
			}
			continue
		}
		reports := evaluate(t, s, status.Options{})
		if checkUnmarked(t, reports); summary(reports) != c.want {
			t.Errorf("%d for %s: got %s, want %s", c.code, c.paths, summary(reports), c.want)
		}
	}
}

func readSummary(t *testing.T, source status.Source) string {
	t.Helper()
	s, err := source.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return summary(evaluate(t, s, status.Options{}))
}

func TestAKindThatIsNotServedIsNotFound(t *testing.T) {
	for _, kind := range []string{"Gadget.example.com", "Widget.example.org"} {
		if got := readSummary(t, newServer(t, world(t, "")).cluster("ns", parseProbes(t, kind+":status.a=b")...)); got != notFound {
			t.Errorf("%s: got %s", kind, got)
		}
	}
}

func TestAnExpiredListStartsAgain(t *testing.T) {
	server := newServer(t, world(t, second))
	server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("continue") {
			server.intercept = nil
			w.WriteHeader(http.StatusGone)
		}
		return server.intercept == nil
	}
	if got := readSummary(t, server.cluster("ns")); got != "ok; ok" || server.intercept != nil {
		t.Errorf("got %s", got)
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		code       int
		retryAfter string
		failures   int
		want       string
	}{
		{503, "0", 10, "ok"}, {500, "0", 1, "ok"}, {429, "0", 5, "ok"},
		{503, "0", 11, unobserved}, {503, "", 1, unobserved}, {403, "0", 1, unobserved},
	} {
		server, left := newServer(t, world(t, "")), c.failures
		server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if left == 0 || !strings.HasSuffix(r.URL.Path, "/deployments") {
				return false
			}
			left--
			w.Header().Set("Retry-After", c.retryAfter)
			w.WriteHeader(c.code)
			return true
		}
		if got := readSummary(t, server.cluster("ns")); got != c.want || left > 0 {
			t.Errorf("%+v: got %s, with %d failures left", c, got, left)
		}
	}
}

func TestAnUpgradeBetweenTwoListsIsNoOrphan(t *testing.T) {
	server, after := newServer(t, world(t, "")), world(t, upgraded)
	server.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "clusterserviceversions") {
			server.objects = after
		}
		return false
	}
	if got := readSummary(t, server.cluster("ns")); got != "ok" {
		t.Errorf("got %s", got)
	}
}

func TestNoServerIsGuessed(t *testing.T) {
	if _, err := (status.Cluster{}).Read(t.Context()); err == nil || !strings.Contains(err.Error(), "names no server") {
		t.Errorf("got %v", err)
	}
}
