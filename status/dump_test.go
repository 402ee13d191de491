package status_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/olmgraph/olmgraph/status"
)

// healthyDumps returns the objects of the real dumps in which all is well, one to a namespace.
func healthyDumps(t *testing.T) (all []object) {
	names, _ := filepath.Glob("../testdata/clusters/*.yaml")
	taken := map[string]bool{}
	for _, name := range names {
		text := readFile(t, name)
		r := evaluate(t, readText(t, text), status.Options{})[0]
		if taken[r.Namespace] || strings.ContainsAny(summary([]status.Report{r}), "=?") {
			continue
		}
		var list struct{ Items []object }
		if err := yaml.Unmarshal([]byte(text), &list); err != nil {
			t.Fatal(err)
		}
		taken[r.Namespace], all = true, append(all, list.Items...)
	}
	if len(taken) < 10 {
		t.Fatalf("only %d dumps are healthy", len(taken))
	}
	return all
}

// Whatever namespaces and kinds a dump lacks, a healthy operator never turns bad,
// however late it is looked at.
func TestLessInputGivesNoFalseAlarm(t *testing.T) {
	all, random := healthyDumps(t), rand.New(rand.NewPCG(1, 17))
	unknown := 0
	for round := range 60 {
		// A namespace, a kind, or a kind in one namespace is lost with these odds.
		lost := map[string]bool{}
		loses := func(key string, odds int) bool {
			if _, drawn := lost[key]; !drawn {
				lost[key] = random.IntN(odds) == 0
			}
			return lost[key]
		}
		kept := slices.DeleteFunc(slices.Clone(all), func(o object) bool {
			u := unstructured.Unstructured{Object: o}
			return loses(u.GetNamespace(), 3) || loses(u.GetKind(), 8) || loses(u.GetNamespace()+"/"+u.GetKind(), 3)
		})
		for _, r := range evaluate(t, readText(t, listOf(t, kept)), status.Options{Now: now}) {
			got := summary([]status.Report{r})
			if unknown += strings.Count(got, "?"); strings.Contains(got, "=") {
				t.Fatalf("round %d: %s/%s turns to %s: %+v", round, r.Namespace, r.Name, got, r.Findings)
			}
		}
	}
	if unknown == 0 {
		t.Error("nothing that matters was ever lost")
	}
}

// ofCluster gives the objects UIDs that begin with a name.
func ofCluster(name string, objects []object) []object {
	for i, o := range objects {
		u := unstructured.Unstructured{Object: o}
		objects[i] = merged(o, object{"metadata": object{"uid": name + u.GetKind() + u.GetName()}})
	}
	return objects
}

func ofKinds(objects []object, kinds string) []object {
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return !slices.Contains(strings.Fields(kinds), o["kind"].(string)) })
}

func readFiles(t *testing.T, files map[string]string, args ...string) (*status.Snapshot, error) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return status.Dump{Paths: args, Stdin: strings.NewReader(files["stdin"])}.Read(t.Context())
}

// describe gives each report's cluster and summary, and the rule of each problem.
func describe(t *testing.T, s *status.Snapshot) string {
	var words []string
	for _, r := range evaluate(t, s, status.Options{}) {
		words = append(words, strings.TrimSpace(filepath.ToSlash(r.Cluster)+" "+summary([]status.Report{r})))
	}
	for _, p := range s.Problems {
		words = append(words, p.Rule)
	}
	return strings.Join(words, "; ")
}

func TestClustersAreToldApart(t *testing.T) {
	const down = "A=Config_ScaledToZero"
	a, b := ofCluster("a", world(t, "deploy {spec: {replicas: 0}}")), ofCluster("b", world(t, ""))
	recreated := ofCluster("a", world(t, ""))
	i := slices.IndexFunc(recreated, func(o object) bool { return o["kind"] == "Deployment" })
	recreated[i] = merged(recreated[i], object{"metadata": object{"uid": "new", "resourceVersion": "9"}})
	seeing := func(uid, namespace string) string {
		ref := "{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, namespace: olm, name: cat, uid: " + uid + "}"
		return strings.ReplaceAll(listOf(t, world(t, "sub {status: {catalogHealth: [{healthy: true, catalogSourceRef: "+ref+"}]}}")), `"ns"`, `"`+namespace+`"`)
	}
	documents := func(objects []object) (text string) {
		for _, o := range objects {
			data, _ := json.Marshal(o)
			text += "---\n" + string(data) + "\n"
		}
		return text
	}
	files := map[string]string{
		"a.yaml": listOf(t, a), "b.yaml": listOf(t, b), "later.yaml": listOf(t, recreated),
		"lists.yaml": listOf(t, a) + "\n" + listOf(t, b), "documents.yaml": documents(a) + documents(b),
		"x.yaml": seeing("one", "x"), "y.yaml": seeing("one", "y"), "z.yaml": seeing("two", "z"),
		"widget.yaml": listOf(t, ofKinds(world(t, ""), "Widget")),
	}
	for name, objects := range map[string][]object{"a": a, "b": b} {
		for _, kind := range []string{"Subscription", "ClusterServiceVersion", "Deployment"} {
			text := listOf(t, ofKinds(objects, kind))
			files["tree/"+name+"/"+kind+"/all.yaml"], files["flat/"+name+"-"+kind+".yaml"] = text, text
		}
	}
	for args, want := range map[string]string{
		"a.yaml b.yaml":             "a.yaml " + down + "; b.yaml ok",
		"b.yaml a.yaml":             "b.yaml ok; a.yaml " + down,
		"a.yaml tree/a":             down,
		"a.yaml b.yaml tree/b":      "a.yaml " + down + "; b.yaml ok",
		"tree":                      "tree/a " + down + "; tree/b ok",
		"flat":                      "flat/a-ClusterServiceVersion.yaml " + down + "; flat/b-ClusterServiceVersion.yaml ok",
		"lists.yaml":                "lists.yaml:1 " + down + "; lists.yaml:2 ok",
		"documents.yaml":            "documents.yaml:2 " + down + "; documents.yaml:14 ok",
		"later.yaml a.yaml":         "ok; mixed-dumps",
		"x.yaml y.yaml":             "ok; ok",
		"x.yaml z.yaml":             "x.yaml ok; z.yaml ok",
		"a.yaml b.yaml widget.yaml": "a.yaml " + down + "; b.yaml ok; mixed-dumps",
	} {
		t.Run(args, func(t *testing.T) {
			s, err := readFiles(t, files, strings.Fields(args)...)
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(t, s); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestEachClusterHasItsOwnTime(t *testing.T) {
	early := ofCluster("a", world(t, "csv {status: {phase: Installing, lastTransitionTime: OLD}}"))
	late := ofCluster("b", world(t, "csv {status: {lastTransitionTime: NEW}}"))
	s := readText(t, listOf(t, early)+"\n"+listOf(t, late))
	if got := summary(evaluate(t, s, status.Options{})); got != "P=OLM_Installing; ok" {
		t.Errorf("got %s", got)
	}
}

func tarOf(t testing.TB, files map[string]string) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(w, files[name])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func gzipOf(t testing.TB, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestMustGathersAndArchives(t *testing.T) {
	const missing = "A=OLM_DeploymentMissing D=OLM_DeploymentMissing"
	whole := listOf(t, world(t, ""))
	gather := map[string]string{
		"./mg/namespaces/ns/operators.coreos.com/all.yaml": listOf(t, world(t, "-deploy")),
		"./mg/namespaces/ns/apps/deployments.yaml":         "apiVersion: apps/v1\nkind: DeploymentList\nitems: null\n",
		"./mg/namespaces/ns/pods/x/current.log":            "not: [yaml",
		"./mg/._all.yaml":                                  "\x00\x05",
	}
	plain := tarOf(t, gather)
	packed := gzipOf(t, plain)
	var huge bytes.Buffer
	if err := tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "a.yaml", Size: 3 << 30}); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{
		"mg.tar.gz": packed, "mg.tar": plain, "unnamed": packed, "stdin": packed, "folder/mg.tgz": packed,
		"dump.yaml.gz": gzipOf(t, whole), "cut.yaml.gz": gzipOf(t, whole)[:400], "cut.tar.gz": packed[:len(packed)-4],
		"deep/dump.yaml": whole, "deep/logs/broken.tar.gz": "x", "bad/dump.yaml": whole, "bad/cut.tar.gz": packed[:100],
		"huge.tar": huge.String(), "climbs.tar": tarOf(t, map[string]string{"../a.yaml": whole}),
	}
	maps.Copy(files, gather)
	for arg, want := range map[string]string{
		"mg": missing, "mg.tar.gz": missing, "mg.tar": missing, "unnamed": missing, "-": missing, "folder": missing,
		"dump.yaml.gz": "ok", "deep": "ok", "bad": "ok; unreadable",
		"cut.yaml.gz": "cut short", "cut.tar.gz": "unpacking cut.tar.gz: unexpected EOF",
		"huge.tar": "larger than the limit of 2048 MiB", "climbs.tar": "leads outside the archive",
	} {
		t.Run(arg, func(t *testing.T) {
			if s, err := readFiles(t, files, arg); err != nil && !strings.HasSuffix(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			} else if err == nil && describe(t, s) != want {
				t.Errorf("got %s, want %s", describe(t, s), want)
			}
		})
	}
}

// The fuzzer cannot mend a checksum of gzip, so the text is also tried compressed.
func FuzzArchive(f *testing.F) {
	f.Add(tarOf(f, map[string]string{
		"a/all.yaml": listOf(f, ofCluster("a", world(f, ""))), "b/all.yaml": listOf(f, ofCluster("b", world(f, v1))),
		"a/namespaces/ns/apps/deployments.yaml": "apiVersion: apps/v1\nkind: DeploymentList\n",
	}))
	f.Add(tarOf(f, map[string]string{"a.yaml": "kind: A", "a.yaml/a.yaml": "kind: A"}))
	f.Fuzz(func(t *testing.T, archive string) {
		read := func(text string) string {
			s, err := status.Dump{Paths: []string{"-"}, Stdin: strings.NewReader(text)}.Read(t.Context())
			if err != nil {
				return "error"
			}
			return describe(t, s)
		}
		if plain, packed := read(archive), read(gzipOf(t, archive)); plain != packed && !strings.HasPrefix(archive, "\x1f\x8b") {
			t.Errorf("got %s, but once compressed %s", plain, packed)
		}
	})
}
