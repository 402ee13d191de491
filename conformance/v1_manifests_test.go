package conformance

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/operator-controller/olmv1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/yaml"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
	"github.com/olmgraph/olmgraph/manifests"
)

// readV1CRD returns the standard CRD of one of OLM v1's components.
func readV1CRD(t *testing.T, component, plural string) *apiextensionsv1.CustomResourceDefinition {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/operator-framework/operator-controller").Output()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(string(bytes.TrimSpace(dir)), "helm/olmv1/base", component, "crd/standard/olm.operatorframework.io_"+plural+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatal(err)
	}
	return &crd
}

// v1Schemas returns, by kind, a function that gives an API server's objections to an
// object under strict field validation.
func v1Schemas(t *testing.T) map[string]func(object) []string {
	checks := map[string]func(object) []string{}
	for component, plural := range map[string]string{"operator-controller": "clusterextensions", "catalogd": "clustercatalogs"} {
		crd := readV1CRD(t, component, plural)
		var props apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
			t.Fatal(err)
		}
		structural, err := schema.NewStructural(&props)
		if err != nil {
			t.Fatal(err)
		}
		validator, _, err := validation.NewSchemaValidator(&props)
		if err != nil {
			t.Fatal(err)
		}
		rules := cel.NewValidator(structural, true, celconfig.PerCallLimit)
		checks[crd.Spec.Names.Kind] = func(o object) []string {
			objections := pruning.PruneWithOptions(o, structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
			broken, _ := rules.Validate(t.Context(), nil, structural, o, nil, celconfig.RuntimeCELCostBudget)
			for _, err := range append(validation.ValidateCustomResource(nil, o, validator), broken...) {
				objections = append(objections, err.Error())
			}
			return objections
		}
	}
	return checks
}

func decodeYAML[T any](t *testing.T, data []byte) (value T) {
	if err := yaml.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// A generated set passes the real CRDs, and its installer may create all that the real
// renderer makes. There is no set where the renderer refuses the bundle.
func TestV1GeneratedManifests(t *testing.T) {
	t.Parallel()
	schemas := v1Schemas(t)
	images := []string{"example.com/catalog:latest", "example.com/catalog@sha256:" + strings.Repeat("0", 64)}
	check := func(t *testing.T, dirs ...string) {
		sources, err := bundle.Find(t.Context(), dirs...)
		if err != nil {
			t.Fatal(err)
		}
		met := tally{}
		for i, s := range sources {
			if i+1 < len(sources) && sources[i+1].Package == s.Package && i%4 != 0 {
				continue
			}
			b, _ := new(bundle.Reader).Read(s)
			opts := manifests.GenerateOptions{OLM: route.V1, Namespace: "operators", Manual: i%3 == 0, CatalogImage: images[i%len(images)]}
			set, err := manifests.Generate(b, opts)
			if err != nil {
				t.Fatal(err)
			}
			rendered, refusal := olmv1.Render(os.DirFS(s.Dir))
			if len(set.Files) == 0 {
				// TestV1PublishedBundles holds our refusals to those of OLM v1.
				if !slices.ContainsFunc(set.Findings, func(f finding.Finding) bool { return f.Rule == "olm-v1-refuses" }) {
					t.Errorf("%s has no set, though it is not refused: %v", s.Dir, set.Findings)
				}
				continue
			} else if refusal != nil {
				t.Fatalf("%s has a set, but OLM v1 refuses it: %v", s.Dir, refusal)
			}
			var installer rbacv1.ClusterRole
			for _, f := range set.Files {
				o := decodeYAML[object](t, f.Data)
				kind, _ := o["kind"].(string)
				met[kind]++
				if kind == "ClusterRole" {
					installer = decodeYAML[rbacv1.ClusterRole](t, f.Data)
				} else if objectionsTo := schemas[kind]; objectionsTo != nil && len(objectionsTo(o)) > 0 {
					t.Errorf("%s: %q in\n%s", s.Dir, objectionsTo(decodeYAML[object](t, f.Data)), f.Data)
				}
			}
			for _, o := range rendered {
				if resource, _ := meta.UnsafeGuessKindToResource(o.GetObjectKind().GroupVersionKind()); !mayCreate(installer, resource.Group, resource.Resource) {
					t.Errorf("%s: the installer may not create %s", s.Dir, resource.GroupResource())
				}
			}
		}
		met.require(t, "ClusterExtension", "ClusterCatalog", "ClusterRole")
	}
	t.Run("example", func(t *testing.T) { check(t, "../testdata/example/bundles") })
	t.Run("published", func(t *testing.T) { check(t, corpus.Path(t, "community", "operators")) })
}

func mayCreate(role rbacv1.ClusterRole, group, resource string) bool {
	return slices.ContainsFunc(role.Rules, func(r rbacv1.PolicyRule) bool {
		return slices.Contains(r.APIGroups, group) && slices.Contains(r.Resources, resource) && slices.Contains(r.Verbs, "create")
	})
}

// manifests check objects to a spec exactly where the real CRD does.
func TestV1ManifestFields(t *testing.T) {
	t.Parallel()
	const sound = `apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {name: w}
spec:
  namespace: ns
  serviceAccount: {name: installer}
  install: {preflight: {crdUpgradeSafety: {enforcement: None}}}
  source:
    sourceType: Catalog
    catalog: {packageName: widget, version: 1.x, channels: [stable], upgradeConstraintPolicy: SelfCertified}
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata: {name: c}
spec:
  priority: 5
  availabilityMode: Available
  source: {type: Image, image: {ref: 'example.com/catalog:latest', pollIntervalMinutes: 9}}
`
	schemas, met := v1Schemas(t), tally{}
	for _, change := range [][2]string{
		{"", ""}, {"  namespace: ns\n", ""}, {": ns", ": a.b"}, {"  serviceAccount: {name: installer}\n", ""}, {"{name: installer}", "{}"},
		{"installer", "In"}, {"None", "Strict"}, {"None", "Off"}, {"{crdUpgradeSafety: {enforcement: None}}", "{}"}, {": Catalog", ": Image"},
		{"    sourceType: Catalog\n", ""}, {"packageName: widget, ", ""}, {"widget", "a.b"}, {"widget", "a_b"}, {"1.x", "'1.*.*'"}, {"1.x", "1.2"},
		{"1.x", "'>=1.0.0 <2'"}, {"[stable]", "[stable-1.2]"}, {"[stable]", "[Stable]"}, {"[stable]", "stable"}, {"channels", "channel"},
		{"SelfCertified", "Ignore"}, {"priority: 5", "priority: high"}, {": Available", ": Disabled"}, {"type: Image", "type: image"},
		{":latest", ""}, {"example.com/", ""}, {":latest", "@sha256:" + strings.Repeat("0", 64)}, {": 9", ": 0"}, {", pollIntervalMinutes: 9", ""},
	} {
		text := strings.Replace(sound, change[0], change[1], 1)
		var objections []string
		for doc := range strings.SplitSeq(text, "---\n") {
			o := decodeYAML[object](t, []byte(doc))
			objections = append(objections, schemas[o["kind"].(string)](o)...)
		}
		m, err := manifests.Load(t.Context(), []string{"-"}, manifests.LoadOptions{Stdin: strings.NewReader(text)})
		if err != nil {
			t.Fatal(err)
		}
		ours := slices.DeleteFunc(m.Check(manifests.Options{}), func(f finding.Finding) bool { return f.Severity == finding.Note })
		if (len(ours) > 0) != (len(objections) > 0) {
			t.Errorf("with %q for %q we find %v, and the CRD %q", change[1], change[0], ours, objections)
		}
		met.note("refused", len(objections) > 0)
		met.note("accepted", len(objections) == 0)
	}
	met.require(t, "refused", "accepted")
}
