package lint_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	olmbundle "github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// v1Release is a bundle that owns one CRD and has a deployment named op.
type v1Release struct {
	// versions are the items of the CRD's spec.versions, and spec is more of the CSV's spec.
	versions, spec string
	// file is the path of a further file, which holds text.
	file, text string
}

// stored and served return a version of a CRD whose spec has that schema.
func stored(name, schema string) string {
	return fmt.Sprintf("{name: %s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}, ", name, schema)
}

func served(name, schema string) string {
	return strings.Replace(stored(name, schema), "storage: true", "storage: false", 1)
}

func (r v1Release) files(pkg, version string) fstest.MapFS {
	files := map[string]string{
		"metadata/annotations.yaml": "annotations:\n  operators.operatorframework.io.bundle.package.v1: " + pkg + "\n  operators.operatorframework.io.bundle.channels.v1: s\n",
		"manifests/csv.yaml": fmt.Sprintf(`apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: %s.v%s}
spec:
  version: %[2]s
  installModes: [{type: AllNamespaces, supported: true}]
  customresourcedefinitions: {owned: [{name: ws.%[1]s.io, kind: W, version: v1}]}
  install: {strategy: deployment, spec: {deployments: [{name: op}]}}
  %[3]s
`, pkg, version, r.spec),
		"manifests/crd.yaml": fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ws.%s.io}
spec: {group: %[1]s.io, scope: Namespaced, names: {kind: W, plural: ws}, versions: [%s]}
`, pkg, r.versions),
	}
	if r.file != "" {
		files[r.file] = r.text
	}
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

// unpacked gives the bundles of a package the content of the releases, in the order of
// the catalog.
func unpacked(t *testing.T, p *catalog.Package, releases ...v1Release) {
	t.Helper()
	for i, r := range releases {
		sources, err := olmbundle.FindFS(t.Context(), r.files(p.Name, p.Bundles[i].Identity.Version), "bundle")
		if err != nil || len(sources) != 1 {
			t.Fatal(sources, err)
		}
		read, _ := new(olmbundle.Reader).Read(sources[0])
		rendered, err := build.Render(t.Context(), []*olmbundle.Bundle{read}, nil, build.Options{})
		if err != nil {
			t.Fatal(err)
		}
		p.Bundles[i].Unpacked, p.Bundles[i].Properties = read, rendered[0].Properties
	}
}

// releasesOf returns a catalog in the notation of notation.Expand, with that content.
func releasesOf(t *testing.T, text string, releases ...v1Release) *catalog.Catalog {
	t.Helper()
	c := parse(t, text)
	unpacked(t, c.Packages[0], releases...)
	return c
}

// underV1 returns the findings of the rules of OLM v1, for an author's own bundles.
func underV1(t *testing.T, c, against *catalog.Catalog) []finding.Finding {
	t.Helper()
	findings := check(t, c, lint.Options{OLMv1: true, Sources: true, Against: against})
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return !strings.HasPrefix(f.Rule, "olm-v1-") })
}

// wanting returns the one finding that has a part in its text, or none for no part.
func wanting(head, part string) []string {
	if part == "" {
		return nil
	}
	return is(head + " ~ " + part)
}

func TestV1SchemaChanges(t *testing.T) {
	for _, c := range [][3]string{
		{"{properties: {a: {}}}", "{properties: {a: {}, b: {}}}", ""},
		{"{description: one}", "{description: two}", ""},
		{"{enum: [a]}", "{enum: [a, b]}", ""},
		{"{maximum: 1}", "{maximum: 2}", ""},
		{"{required: [a]}", "{}", ""},
		{"{default: {a: 1, b: 2}}", "{default: {b: 2, a: 1.0}}", ""},
		{"{}", "{default: a}", "v1 spec: default added"},
		{"{enum: [a]}", "{}", "allowed enum values removed"},
		{"{enum: [a, b]}", "{enum: [a]}", `allowed enum values removed ("b")`},
		{"{}", "{enum: [a]}", "enum constraint added"},
		{"{type: integer}", "{type: number}", `type changed ("integer" -> "number")`},
		{"{type: string}", "{type: integer}", "type changed"},
		{"{type: array}", "{type: array, x-kubernetes-list-type: atomic}", "unhandled change (x-kubernetes-list-type)"},
		{"{additionalProperties: {description: one}}", "{additionalProperties: {description: two}}", "unhandled change (additionalProperties)"},
		{"{maximum: 2}", "{maximum: 1}", "maximum decreased (2 -> 1)"},
		{"{}", "{minLength: 0}", "minimum constraint added"},
		{"{nullable: true}", "{}", "nullable removed"},
		{"{pattern: a}", "{pattern: b}", "pattern changed"},
		{"{pattern: a}", "{}", "pattern removed"},
		{"{}", "{pattern: a}", "pattern added"},
		{"{}", "{required: [c, b, a]}", "new required fields (a b c)"},
		{"{properties: {a: {type: object, properties: {b: {type: string}}}}}", "{}", "- v1 spec.a: removed\nIts"},
		{"{properties: {a: {}}, x-kubernetes-preserve-unknown-fields: true}", "{x-kubernetes-preserve-unknown-fields: true}", "v1 spec.a: removed"},
	} {
		t.Run(c[0]+" to "+c[1], func(t *testing.T) {
			hop := releasesOf(t, two, v1Release{versions: stored("v1", c[0])}, v1Release{versions: stored("v1", c[1])})
			expect(t, underV1(t, hop, nil), wanting("error olm-v1-crd-unsafe 1.1.0", c[2])...)
		})
	}
}

const converts = "{type: ConversionWebhook, generateName: c.w.io, deploymentName: op, conversionCRDs: [ws.w.io]}"

func webhooks(items ...string) string {
	return "webhookdefinitions: [" + strings.Join(items, ", ") + "]"
}

func TestV1VersionChanges(t *testing.T) {
	const text, number = "{properties: {a: {type: string}}}", "{properties: {a: {type: integer}}}"
	unserved := func(schema string) string {
		return strings.Replace(served("v0", schema), "served: true", "served: false", 1)
	}
	disagreeing := served("v1", "{}") + stored("v2", "{required: [a, b, c, d]}")
	for name, c := range map[string]struct{ was, now, spec, want string }{
		"a new version alike":     {was: stored("v1", text), now: served("v1", text) + stored("v2", text)},
		"of another type":         {was: stored("v1", text), now: served("v1", text) + stored("v2", number), want: "between the served versions v1 and v2"},
		"with a required field":   {was: stored("v1", "{}"), now: disagreeing, want: "new required fields"},
		"with a webhook":          {was: stored("v1", text), now: served("v1", text) + stored("v2", number), spec: webhooks(converts)},
		"an old disagreement":     {was: disagreeing, now: disagreeing + unserved("{}")},
		"an unserved field goes":  {was: stored("v1", text) + unserved(text), now: stored("v1", text) + unserved("{}"), want: "v0 spec.a: removed"},
		"the stored version goes": {was: stored("v1", text), now: stored("v2", text), want: "stored versions removed (v1)"},
		"no schema":               {was: stored("v1", text), now: "{name: v1, served: true, storage: true}", want: "v1: removed"},
	} {
		t.Run(name, func(t *testing.T) {
			hop := releasesOf(t, two, v1Release{versions: c.was}, v1Release{versions: c.now, spec: c.spec})
			expect(t, underV1(t, hop, nil), wanting("error olm-v1-crd-unsafe 1.1.0", c.want)...)
		})
	}
}

func TestV1JudgesItsOwnHops(t *testing.T) {
	const chain = "s: 1.0.0, 1.1.0; replaces: @1.0.0, 1.2.0; replaces: @1.1.0"
	plain, bounded := v1Release{versions: stored("v1", "{}")}, v1Release{versions: stored("v1", "{maximum: 1}")}
	refused := v1Release{versions: bounded.versions, spec: "apiservicedefinitions: {owned: [{name: m, group: m.io, kind: M, version: v1}]}"}
	t.Run("a hop that it passes over", func(t *testing.T) {
		expect(t, underV1(t, releasesOf(t, chain+"; skipRange: '<1.2.0'", plain, bounded, plain), nil))
	})
	t.Run("a hop to a skipped bundle, which OLM v0 never makes", func(t *testing.T) {
		expect(t, underV1(t, releasesOf(t, chain+"; skips: [@1.1.0]", plain, bounded, plain), nil), "warning olm-v1-crd-unsafe 1.1.0")
	})
	t.Run("several origins", func(t *testing.T) {
		expect(t, underV1(t, releasesOf(t, chain+"; skipRange: '<1.2.0'", plain, plain, bounded), nil), "error olm-v1-crd-unsafe 1.2.0 ~ this hop from w.v1.0.0")
	})
	t.Run("a bundle that it refuses first", func(t *testing.T) {
		expect(t, underV1(t, releasesOf(t, two, plain, refused), nil), "error olm-v1-refuses 1.1.0 ~ preflight would refuse")
	})
	t.Run("a version stored long ago", func(t *testing.T) {
		both, last := v1Release{versions: served("v1", "{}") + stored("v2", "{}")}, v1Release{versions: stored("v2", "{}")}
		expect(t, underV1(t, releasesOf(t, chain, plain, both, last), nil), "warning olm-v1-crd-unsafe 1.2.0 ~ an earlier release stored")
	})
	t.Run("a published hop", func(t *testing.T) {
		expect(t, underV1(t, releasesOf(t, chain, plain, bounded, bounded), parse(t, two)), "note olm-v1-crd-unsafe 1.1.0")
	})
	t.Run("a new edge between published bundles", func(t *testing.T) {
		now := releasesOf(t, chain+"; skipRange: '<1.2.0'", plain, bounded, bounded)
		expect(t, underV1(t, now, parse(t, chain)), "error olm-v1-crd-unsafe 1.2.0")
	})
}

func TestV1Refusals(t *testing.T) {
	const validates = "{type: ValidatingAdmissionWebhook, generateName: v.w.io, deploymentName: op}"
	with := func(hook, old, replacement string) string { return strings.Replace(hook, old, replacement, 1) }
	ruled := func(hook, group, resource string) string {
		return with(hook, "type:", fmt.Sprintf("rules: [{apiGroups: [%q], resources: [%s]}], type:", group, resource))
	}
	for _, c := range []struct {
		v1Release
		want string
	}{
		{v1Release{spec: webhooks(validates, converts)}, ""},
		{v1Release{spec: webhooks(ruled(converts, "*", "ws"))}, ""},
		{v1Release{file: "manifests/.gitkeep"}, ""},
		{v1Release{spec: webhooks(with(converts, "ws.w.io", "vs.w.io"))}, "vs.w.io, which it does not own"},
		{v1Release{spec: webhooks(converts, with(converts, "c.w.io", "d.w.io"))}, "name CRD ws.w.io twice"},
		{v1Release{spec: webhooks(with(validates, ": op", ": other"))}, "a deployment that it lacks"},
		{v1Release{spec: webhooks(with(validates, "v.w.io", "V_w"))}, "is not a DNS name"},
		{v1Release{spec: webhooks(validates, validates)}, "two webhooks"},
		{v1Release{spec: webhooks(ruled(validates, "admissionregistration.k8s.io", "MutatingWebhookConfigurations"))}, "webhook rule"},
		{v1Release{file: "manifests/job.yaml", text: "{apiVersion: batch/v1, kind: Job, metadata: {name: j}}"}, "of kind Job"},
		{v1Release{file: "manifests/README.md", text: "Some words."}, "manifests/README.md holds"},
		{v1Release{file: "manifests/.notes", text: "Some words."}, "manifests/.notes holds"},
		{v1Release{file: "manifests/more/a.yaml"}, "a subfolder, more"},
		{v1Release{file: "manifests/crd.yaml"}, "does not ship it"},
	} {
		t.Run(c.spec+c.file, func(t *testing.T) {
			c.versions = stored("v1", "{}")
			expect(t, underV1(t, releasesOf(t, "s: 1.0.0", c.v1Release), nil), wanting("error olm-v1-refuses 1.0.0", c.want)...)
		})
	}
}

func TestV1RefusalsOfThePast(t *testing.T) {
	plain, refused := v1Release{}, v1Release{file: "manifests/more/a.yaml"}
	expect(t, underV1(t, releasesOf(t, two, refused, plain), nil), "warning olm-v1-refuses 1.0.0")
	expect(t, underV1(t, releasesOf(t, two, refused, refused), parse(t, "s: 1.0.0")), "note olm-v1-refuses 1.0.0", "error olm-v1-refuses 1.1.0")
}

func TestV1SharedObjects(t *testing.T) {
	twoPackages := func(first, second string) *catalog.Catalog {
		c := parse(t, "s: 1.0.0\n---\nschema: olm.channel\npackage: x\nname: s\nentries: [{name: x.v1.0.0}]\n"+notation.Blob("x", "x.v1.0.0", "1.0.0"))
		for i, kind := range []string{first, second} {
			unpacked(t, c.Packages[i], v1Release{file: "manifests/more.yaml", text: "{apiVersion: v1, kind: " + kind + ", metadata: {name: reader}}"})
		}
		return c
	}
	expect(t, underV1(t, twoPackages("ClusterRole", "ClusterRole"), nil), "warning olm-v1-refuses ~ one of w and x on a cluster, as each ships ClusterRole reader")
	expect(t, underV1(t, twoPackages("ClusterRole", "ClusterRole"), twoPackages("ClusterRole", "ClusterRole")), "note olm-v1-refuses")
	expect(t, underV1(t, twoPackages("ClusterRole", "PriorityClass"), nil))
	expect(t, underV1(t, twoPackages("Role", "Role"), nil))
}
