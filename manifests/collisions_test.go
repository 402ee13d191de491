package manifests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
)

// in moves objects of the namespace ns to another.
func in(namespace string, docs ...string) string {
	return strings.NewReplacer("namespace: ns", "namespace: "+namespace, "Namespace: ns", "Namespace: "+namespace, "name: ns", "name: "+namespace).
		Replace(strings.Join(docs, "\n---\n"))
}

func from(sourceNamespace, subscription string) string {
	return strings.Replace(subscription, "sourceNamespace: ns", "sourceNamespace: "+sourceNamespace, 1)
}

// smallCatalog has a channel stable for each package. An argument is a package and,
// after a colon, further properties of each of its releases, which semicolons part.
func smallCatalog(t testing.TB, name string, packages ...string) *catalog.Catalog {
	var b strings.Builder
	for _, text := range packages {
		pkg, releases, _ := strings.Cut(text, ":")
		var entries []string
		for i, properties := range strings.Split(releases, ";") {
			entries = append(entries, fmt.Sprintf("{name: %s.v%d, replaces: %[1]s.v%[3]d}", pkg, i+1, i))
			fmt.Fprintf(&b, "---\n{schema: olm.bundle, package: %s, name: %[1]s.v%d, image: 'example.com/%[1]s:%[2]d', properties: [{type: olm.package, value: {packageName: %[1]s, version: %[2]d.0.0}}, %s]}\n",
				pkg, i+1, properties)
		}
		fmt.Fprintf(&b, "---\n{schema: olm.package, name: %s, defaultChannel: stable}\n", pkg)
		fmt.Fprintf(&b, "---\n{schema: olm.channel, package: %s, name: stable, entries: [%s]}\n", pkg, strings.Join(entries, ", "))
	}
	c, err := catalog.Read(t.Context(), strings.NewReader(b.String()), name)
	if err != nil || len(c.Problems) > 0 {
		t.Fatal(err, c.Problems)
	}
	return c
}

const (
	providesW = "{type: olm.gvk, value: {group: example.com, kind: W, version: v1}}"
	onlyOwn   = "{type: olm.csv.metadata, value: {installModes: [{type: OwnNamespace, supported: true}]}}"
	needsW    = "{type: olm.package.required, value: {packageName: w, versionRange: '>=1.0.0'}}"
)

// summarise gives the sorted severities and rules, and fails an error with no fix.
func summarise(t *testing.T, findings []finding.Finding) string {
	t.Helper()
	var all []string
	for _, f := range findings {
		all = append(all, fmt.Sprint(f.Severity, " ", f.Rule))
		if f.Severity == finding.Error && f.Fix == "" {
			t.Errorf("this error has no fix: %s", f.Message)
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func TestCollisions(t *testing.T) {
	c := smallCatalog(t, "catalog", "w:"+providesW, "x:"+providesW, "once:"+providesW+";", "plain:", "own:"+onlyOwn, "needy:"+needsW,
		"v2:"+strings.Replace(providesW, "v1", "v2", 1))
	all := group("g", "")
	watching := func(targets string) string { return group("g", "targetNamespaces: ["+targets+"]") }
	w, x, plain := sub("w", ""), sub("x", ""), sub("plain", "")
	source := "{" + olm + "kind: CatalogSource, metadata: {name: s, namespace: ns}}"
	excluding := strings.Replace(all, "metadata: {", "metadata: {annotations: {"+excludeGlobal+": 'true'}, ", 1)
	selecting, labelled := group("g", "selector: {matchLabels: {team: a}}"), "{apiVersion: v1, kind: Namespace, metadata: {name: c, labels: {team: a}}}"
	for name, tc := range map[string]struct {
		docs []string
		want string
	}{
		"all and one":            {[]string{in("a", all, w), in("b", watching("b"), x)}, "error api-conflict"},
		"apart":                  {[]string{in("a", watching("a"), w), in("b", watching("b"), x)}, ""},
		"one target":             {[]string{in("a", watching("c"), w), in("b", watching("c"), x)}, "error api-conflict"},
		"the other's namespace":  {[]string{in("a", watching("b"), w), in("b", watching("c"), x)}, "error api-conflict"},
		"selected":               {[]string{labelled, in("a", selecting, w), in("b", watching("c"), x)}, "error api-conflict"},
		"not known as selected":  {[]string{in("a", selecting, w), in("b", watching("c"), x)}, ""},
		"no API":                 {[]string{in("a", all, plain), in("b", all, plain)}, ""},
		"another version":        {[]string{in("a", all, w), in("b", all, sub("v2", ""))}, ""},
		"a dependency":           {[]string{in("a", all, w), in("b", all, sub("needy", ""))}, "error api-conflict"},
		"on the way":             {[]string{in("a", all, w), in("b", all, sub("once", "startingCSV: once.v1"))}, "warning api-conflict"},
		"with the global group":  {[]string{in("openshift-operators", w), in("b", watching("b"), x)}, "error api-conflict"},
		"second group":           {[]string{in("openshift-operators", all, w)}, "warning operator-group-conflict"},
		"second group, alone":    {[]string{in("openshift-operators", all)}, "warning operator-group-conflict"},
		"second group, upstream": {[]string{in("operators", all, from("olm", w))}, "warning operator-group-conflict"},
		"the global group":       {[]string{in("openshift-operators", group("global-operators", ""), w)}, ""},
		"operators on OpenShift": {[]string{in("operators", all, from("openshift-marketplace", w))}, ""},
		"operators made afresh":  {[]string{in("operators", createdNS, all, w)}, ""},
		"global mode":            {[]string{in("openshift-operators", sub("own", ""))}, "error install-mode"},
		"global mode, upstream":  {[]string{in("operators", from("olm", sub("own", "")))}, "error install-mode"},
		"source out of sight":    {[]string{all, from("c", w), in("c", source)}, "warning source-invisible"},
		"source not known":       {[]string{all, from("c", w)}, "note source-invisible"},
		"source misspelt":        {[]string{all, from("openshift-marketplce", w)}, "warning source-invisible"},
		"source elsewhere":       {[]string{all, from("olm", w), source}, "warning source-invisible"},
		"source global":          {[]string{all, from("olm", w), in("olm", source)}, ""},
		"source excluded":        {[]string{excluding, from("olm", w)}, "error source-invisible"},
		"source at home":         {[]string{excluding, w, source}, ""},
	} {
		findings := load(t, "---\n"+strings.Join(tc.docs, "\n---\n")).Check(Options{Catalog: c})
		if got := summarise(t, findings); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
	twice := load(t, "---\n"+in("a", all, w)+"\n---\n"+in("b", all, w))
	if got := summarise(t, twice.Check(Options{})); got != "warning api-conflict" {
		t.Errorf("one package twice, with no catalog: got %q", got)
	}
}

func TestSubscriptionsDrawOnTheirOwnSources(t *testing.T) {
	vendor, community := smallCatalog(t, "vendor", "w:", "needy:"+needsW), smallCatalog(t, "community", "w:;;", "x:", "other:"+needsW)
	to := func(source, pkg string) string {
		return strings.Replace(sub(pkg, ""), "source: s", "source: "+source, 1)
	}
	both := Options{Catalog: community, Sources: map[string]*catalog.Catalog{"v": vendor}}
	three := Options{Sources: map[string]*catalog.Catalog{"a": vendor, "b": community, "c": smallCatalog(t, "third", "needy:"+needsW)}}
	preferred := "{" + olm + "kind: CatalogSource, metadata: {name: b, namespace: olm}, spec: {priority: 5}}"
	for name, tc := range map[string]struct {
		opts           Options
		doc            string
		plan, findings string
	}{
		"bound":                {both, to("v", "w"), "v/w.v1", ""},
		"any other":            {both, to("c", "w"), "/w.v3", ""},
		"gone from its source": {both, to("v", "x"), "", "error unknown-package"},
		"dependency at home":   {both, to("v", "needy"), "v/needy.v1 v/w.v1", ""},
		"dependency by name":   {three, to("c", "needy"), "c/needy.v1 a/w.v1", ""},
		"dependency preferred": {three, to("c", "needy") + "\n---\n" + preferred, "c/needy.v1 b/w.v3", ""},
		"no catalog":           {three, to("d", "w"), "", "note not-checked"},
	} {
		f := load(t, "---\n"+ownGroup+"\n---\n"+tc.doc).Plan(tc.opts)
		var steps []string
		for _, plan := range f.Plans {
			for _, step := range plan.Steps {
				steps = append(steps, step.Source+"/"+step.Bundle)
			}
		}
		if plan, findings := strings.Join(steps, " "), summarise(t, f.Findings); plan != tc.plan || findings != tc.findings {
			t.Errorf("%s: got %q and %q, want %q and %q", name, plan, findings, tc.plan, tc.findings)
		}
	}
}
