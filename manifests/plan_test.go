package manifests

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

const olm = "apiVersion: operators.coreos.com/v1alpha1, "

func sub(pkg, spec string) string {
	return fmt.Sprintf("{%skind: Subscription, metadata: {name: %s, namespace: ns}, spec: {name: %[2]s, source: s, sourceNamespace: ns, %s}}", olm, pkg, spec)
}

func group(name, spec string) string {
	return fmt.Sprintf("{%skind: OperatorGroup, metadata: {name: %s, namespace: ns}, spec: {%s}}", olm, name, spec)
}

func deploymentSpec(app, image string) string {
	return fmt.Sprintf("{selector: {matchLabels: {app: %s}}, template: {spec: {containers: [{name: c, image: %q}]}}}", app, image)
}

func deployment(name, app, image string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: ns}, spec: %s}", name, deploymentSpec(app, image))
}

// testCatalog has a package for each way in which a bootstrap can go.
func testCatalog(t testing.TB) *catalog.Catalog {
	var b strings.Builder
	add := func(pkg string, versions int, mode, property string, channels ...string) {
		fmt.Fprintf(&b, "---\n{schema: olm.package, name: %s, defaultChannel: stable}\n", pkg)
		for i, entries := range channels {
			fmt.Fprintf(&b, "---\n{schema: olm.channel, package: %s, name: %s, entries: [%s]}\n", pkg, []string{"stable", "fast"}[i], strings.ReplaceAll(entries, "@", pkg+".v"))
		}
		for v := 1; v <= versions; v++ {
			modes, extra := "OwnNamespace", ""
			if v == 2 {
				modes, extra = mode, property
			}
			csv := fmt.Sprintf("{%skind: ClusterServiceVersion, spec: {installModes: [{type: %s, supported: true}], install: {spec: {deployments: [{name: %s, spec: %s}]}}}}",
				olm, modes, pkg, deploymentSpec(pkg, fmt.Sprint(pkg, ":", v)))
			fmt.Fprintf(&b, "---\n{schema: olm.bundle, package: %s, name: %[1]s.v%d, properties: [{type: olm.package, value: {packageName: %[1]s, version: %[2]d.0.0}}, {type: olm.bundle.object, value: {data: %q}}, %s]}\n",
				pkg, v, base64.StdEncoding.EncodeToString([]byte(csv)), extra)
		}
	}
	const own, two = "OwnNamespace", "{name: @1}, {name: @2, replaces: @1}"
	needs := func(pkg, least string) string {
		return fmt.Sprintf("{type: olm.package.required, value: {packageName: %s, versionRange: '>=%s'}}", pkg, least)
	}
	add("a", 4, own, "", two+", {name: @3, replaces: @2}", "{name: @4, replaces: @3}")
	add("b", 2, own, "", two)
	add("needy", 2, own, needs("b", "1.0.0"), two)
	add("unmet", 2, own, needs("b", "9.0.0"), two)
	add("foreign", 2, own, needs("absent", "1.0.0"), two)
	add("global", 3, "AllNamespaces", "", two+", {name: @3, replaces: @2}")
	add("stuck", 3, own, "", "{name: @1}, {name: @2, skips: [@1]}, {name: @3, skips: [@2]}")
	add("loop", 2, own, "", "{name: @1, skipRange: '>1.0.0'}, {name: @2, replaces: @1}")
	add("heads", 2, own, "", "{name: @1}, {name: @2}")
	c, err := catalog.Read(t.Context(), strings.NewReader(b.String()), "catalog")
	if err != nil || len(c.Problems) > 0 {
		t.Fatal(err, c.Problems)
	}
	return c
}

func load(t testing.TB, stream string) *Manifests {
	m, err := Load(t.Context(), []string{"-"}, LoadOptions{Stdin: strings.NewReader(stream)})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var (
	ownGroup  = group("g", "targetNamespaces: [ns]")
	createdNS = "{apiVersion: v1, kind: Namespace, metadata: {name: ns}}"
	startB    = sub("b", "channel: stable, startingCSV: b.v1")
)

var planCases = map[string]struct {
	docs            []string
	plans, findings string
}{
	"healthy":          {[]string{createdNS, ownGroup, startB, deployment("b", "b", "b:1"), deployment("other", "x", "x")}, "b.v1; b.v2", ""},
	"head at once":     {[]string{ownGroup, sub("b", "channel: stable")}, "b.v2", ""},
	"head over a pod":  {[]string{ownGroup, sub("b", "channel: stable"), deployment("b", "b", "b:1")}, "b.v2", "warning no-starting-csv"},
	"several releases": {[]string{ownGroup, sub("a", "channel: stable, startingCSV: a.v1")}, "a.v1; a.v2; a.v3", "warning automatic-upgrades"},
	"no channel":       {[]string{ownGroup, sub("a", "startingCSV: a.v3")}, "a.v3; a.v4", ""},
	"dependency":       {[]string{ownGroup, sub("needy", "startingCSV: needy.v1")}, "needy.v1; b.v2 needy.v2", ""},
	"from elsewhere":   {[]string{ownGroup, sub("foreign", "")}, "foreign.v2", "warning dependency-elsewhere"},
	"held back":        {[]string{ownGroup, sub("unmet", "startingCSV: unmet.v1")}, "unmet.v1", "error stranded"},
	"unsatisfiable":    {[]string{ownGroup, startB, sub("unmet", "startingCSV: unmet.v2")}, "", "error resolution-fails"},
	"two heads":        {[]string{ownGroup, sub("heads", "channel: stable")}, "", "error resolution-fails"},
	"stranded":         {[]string{ownGroup, sub("stuck", "channel: stable, startingCSV: stuck.v1")}, "stuck.v1", "error stranded"},
	"loop":             {[]string{ownGroup, sub("loop", "channel: stable, startingCSV: loop.v1")}, "loop.v1; loop.v2; loop.v1", "error downgrade"},
	"manual neighbour": {[]string{ownGroup, startB, sub("a", "channel: stable, startingCSV: a.v1, installPlanApproval: Manual")}, "Manual a.v1 b.v1; Manual a.v2 b.v2; Manual a.v3", "note manual-approval, warning manual-neighbour"},
	"group elsewhere":  {[]string{startB}, "b.v1; b.v2", "note operator-group-missing"},
	"no group":         {[]string{createdNS, startB}, "", "error operator-group-missing"},
	"broken group":     {[]string{createdNS, startB, "a: ["}, "", "error syntax"},
	"two groups":       {[]string{ownGroup, group("h", ""), startB}, "", "error operator-group-conflict"},
	"selecting group":  {[]string{group("g", "selector: {matchLabels: {a: b}}"), startB}, "b.v1; b.v2", ""},
	"mode":             {[]string{group("g", ""), startB}, "b.v1; b.v2", "error install-mode"},
	"mode on the way":  {[]string{ownGroup, sub("global", "startingCSV: global.v1, installPlanApproval: Manual")}, "Manual global.v1; Manual global.v2", "error install-mode, note manual-approval"},
	"unknown package":  {[]string{ownGroup, startB, sub("c", "")}, "", "error unknown-package"},
	"another catalog":  {[]string{ownGroup, startB, strings.Replace(sub("c", ""), "source: s", "source: t", 1)}, "b.v1; b.v2", "note not-checked"},
	"unknown channel":  {[]string{ownGroup, sub("b", "channel: stabel")}, "", "error unknown-channel"},
	"unpublished":      {[]string{ownGroup, sub("a", "channel: stable, startingCSV: a.v4")}, "", "warning starting-csv-unpublished"},
	"selector":         {[]string{ownGroup, startB, deployment("b", "x", "b:1")}, "b.v1; b.v2", "error selector-mismatch"},
	"image":            {[]string{ownGroup, startB, deployment("b", "b", "b:2")}, "b.v1; b.v2", "warning bootstrap-image"},
	"renamed":          {[]string{ownGroup, startB, deployment("early", "b", "b:1")}, "b.v1; b.v2", "warning deployment-not-adopted"},
	"misspelt":         {[]string{ownGroup, sub("b", "startingCsv: b.v1, installPlanApproval: manual")}, "b.v2", "warning subscription-field, warning subscription-field"},
	"number":           {[]string{ownGroup, sub("b", "channel: 1.10")}, "", "error field-type, error unknown-channel"},
	"no spec":          {[]string{ownGroup, "{" + olm + "kind: Subscription}"}, "", "error subscription-field"},
	"orphan, no API":   {[]string{ownGroup, startB, "{" + olm + "kind: ClusterServiceVersion, metadata: {name: b.v1}}"}, "b.v1; b.v2", "error orphan-csv"},
	"never subscribed": {[]string{"{" + olm + "kind: ClusterServiceVersion, metadata: {name: b.v1}}"}, "", "warning csv-without-subscription"},
	"nothing for OLM":  {[]string{createdNS}, "", "warning nothing-to-check"},
	"kustomize's turn": {[]string{strings.ReplaceAll(ownGroup+"\n---\n"+startB, ", namespace: ns", "")}, "b.v1; b.v2", ""},
}

func TestPlan(t *testing.T) {
	c := testCatalog(t)
	for name, tc := range planCases {
		f := load(t, "---\n"+strings.Join(tc.docs, "\n---\n")).Plan(Options{Catalog: c})
		var plans []string
		for _, p := range f.Plans {
			plans = append(plans, strings.TrimPrefix(p.Approval+" "+strings.Join(p.Bundles, " "), "Automatic "))
		}
		if diff := cmp.Diff([]string{tc.plans, tc.findings}, []string{strings.Join(plans, "; "), summarise(t, f.Findings)}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// FuzzManifests holds that nothing panics, and that stripping is final.
func FuzzManifests(f *testing.F) {
	for _, tc := range planCases {
		f.Add("---\n" + strings.Join(tc.docs, "\n---\n"))
	}
	f.Add("---\n" + extensionFor("w", "version: 1.x, channels: [stable], selector: {matchLabels: {tier: a}}") + "\n---\n" + clusterCatalog("a", "priority: 1"))
	c := testCatalog(f)
	f.Fuzz(func(t *testing.T, stream string) {
		m := load(t, stream)
		m.Plan(Options{Catalog: c})
		if _, err := m.Migration(t.Context(), Options{Catalog: c}); err != nil {
			t.Error(err)
		}
		again := load(t, string(m.Strip(Options{}).Stream())).Strip(Options{})
		if len(again.Actions) > 0 || slices.ContainsFunc(again.Findings, func(f finding.Finding) bool { return f.Rule != ruleNothingToCheck }) {
			t.Errorf("stripping again gives %v and %v", again.Actions, again.Findings)
		}
	})
}

func TestGenerateFromPublishedBundles(t *testing.T) {
	sources, err := bundle.Find(t.Context(), corpus.Path(t, "community", "operators"), corpus.Path(t, "cilium", "bundles"))
	if err != nil {
		t.Fatal(err)
	}
	generated := 0
	for i, s := range sources {
		if i+1 < len(sources) && sources[i+1].Package == s.Package && i%5 != 0 {
			continue
		}
		b, faults := new(bundle.Reader).Read(s)
		if finding.Count(faults, finding.Error) > 0 {
			continue
		}
		set, err := Generate(b, GenerateOptions{Namespace: "ns"})
		if err != nil || len(set.Files) == 0 {
			t.Fatal(s.Dir, err, set)
		}
		if findings := load(t, string(set.Stream())).Check(Options{}); len(findings) > 0 {
			t.Errorf("%s: %v", s.Dir, findings)
		}
		generated++
	}
	if generated < 16 {
		t.Errorf("generated only %d sets", generated)
	}
}
