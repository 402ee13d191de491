package manifests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
)

const v1API = "apiVersion: olm.operatorframework.io/v1, "

func extensionFor(pkg, filter string) string {
	return fmt.Sprintf("{%skind: ClusterExtension, metadata: {name: %s}, spec: {namespace: ns, source: {sourceType: Catalog, catalog: {packageName: %[2]s, %s}}}}", v1API, pkg, filter)
}

func clusterCatalog(name, spec string) string {
	return fmt.Sprintf("{%skind: ClusterCatalog, metadata: {name: %s, labels: {tier: %[2]s}}, spec: {source: {type: Image, image: {ref: 'example.com/c:1'}}, %s}}", v1API, name, spec)
}

const ownsW = "{type: olm.csv.metadata, value: {crdDescriptions: {owned: [{name: ws.example.com, kind: W, version: v1}]}}}"

func TestExtensions(t *testing.T) {
	c := smallCatalog(t, "catalog", "w:;;", "needy:;"+needsW, "own:"+onlyOwn, "x:"+ownsW, "twin:"+ownsW)
	one := Options{Catalog: c}
	two := Options{Sources: map[string]*catalog.Catalog{"a": c, "b": smallCatalog(t, "other", "w:")}}
	w, named := extensionFor("w", ""), func(name string) string {
		return "selector: {matchLabels: {olm.operatorframework.io/metadata.name: " + name + "}}"
	}
	changed := func(doc, old, replacement string) string { return strings.Replace(doc, old, replacement, 1) }
	for name, tc := range map[string]struct {
		opts               Options
		docs               []string
		installs, findings string
	}{
		"newest":             {one, []string{w}, "w.v3", ""},
		"no catalog":         {Options{}, []string{w}, "", ""},
		"range":              {one, []string{extensionFor("w", "version: '<3.0.0', channels: [stable]")}, "w.v2", ""},
		"empty range":        {one, []string{extensionFor("w", "version: 4.x")}, "", "error resolution-fails"},
		"refused range":      {one, []string{extensionFor("w", "version: '1.*.*'")}, "", "error extension-field"},
		"unknown package":    {one, []string{extensionFor("z", "")}, "", "error unknown-package"},
		"unknown channel":    {one, []string{extensionFor("w", "channels: [stabel]")}, "", "error unknown-channel"},
		"one channel of two": {one, []string{extensionFor("w", "channels: [stable, fast]")}, "w.v3", "warning unknown-channel"},
		"channel's name":     {one, []string{extensionFor("w", "channels: [Stable]")}, "", "error extension-field"},
		"v0's word":          {one, []string{extensionFor("w", "channel: stable")}, "w.v3", "warning extension-field"},
		"old API":            {one, []string{changed(w, "io/v1", "io/v1alpha1")}, "", "error extension-field"},
		"no source type":     {one, []string{changed(w, "sourceType: Catalog, ", "")}, "", "error extension-field"},
		"other namespace":    {one, []string{changed(w, "namespace: ns", "namespace: x")}, "w.v3", "note extension-namespace"},
		"refused":            {one, []string{extensionFor("needy", "")}, "", "error olm-v1-refuses"},
		"refusal avoided":    {one, []string{extensionFor("needy", "version: 1.0.0")}, "needy.v1", ""},
		"install mode":       {one, []string{extensionFor("own", "")}, "", "error olm-v1-refuses"},
		"watchNamespace": {
			one, []string{changed(extensionFor("own", ""), "spec: {", "spec: {config: {configType: Inline, inline: {watchNamespace: ns}}, ")},
			"own.v1", "note extension-field, warning olm-v1-refuses",
		},
		"one CRD":           {one, []string{extensionFor("x", ""), extensionFor("twin", "")}, "x.v1 twin.v1", "error extension-conflict"},
		"one package":       {Options{}, []string{w, changed(w, "{name: w}", "{name: again}")}, "", "warning extension-conflict"},
		"with OLM v0":       {one, []string{extensionFor("x", ""), group("g", ""), sub("twin", "")}, "x.v1", "warning extension-conflict"},
		"equal priorities":  {two, []string{w, clusterCatalog("a", ""), clusterCatalog("b", "")}, "", "error resolution-fails"},
		"unknown priority":  {two, []string{w}, "", "warning resolution-fails"},
		"higher priority":   {two, []string{w, clusterCatalog("a", ""), clusterCatalog("b", "priority: 1")}, "b/w.v1", ""},
		"only one in range": {two, []string{extensionFor("w", "version: 2.x")}, "a/w.v2", ""},
		"turned off":        {two, []string{w, clusterCatalog("a", "availabilityMode: Unavailable")}, "b/w.v1", ""},
		"by name":           {two, []string{extensionFor("w", named("b"))}, "b/w.v1", ""},
		"by label":          {two, []string{extensionFor("w", "selector: {matchLabels: {tier: a}}"), clusterCatalog("a", ""), clusterCatalog("b", "")}, "a/w.v3", ""},
		"not in its own":    {two, []string{extensionFor("x", named("b"))}, "", "error unknown-package"},
		"not given":         {two, []string{extensionFor("w", named("c"))}, "", "note not-checked"},
		"another catalog":   {one, []string{extensionFor("w", named("a")), extensionFor("z", named("c"))}, "w.v3", "note not-checked"},
		"only one, off":     {one, []string{extensionFor("w", named("a")), clusterCatalog("a", "availabilityMode: Unavailable")}, "", "error resolution-fails"},
		"catalog's image":   {one, []string{w, changed(clusterCatalog("a", ""), "c:1", "c")}, "w.v3", "error extension-field"},
	} {
		f := load(t, "---\n"+createdNS+"\n---\n"+strings.Join(tc.docs, "\n---\n")).Plan(tc.opts)
		var installs []string
		for _, e := range f.Extensions {
			installs = append(installs, strings.TrimPrefix(e.Source+"/"+e.Bundle, "/"))
		}
		if got, findings := strings.Join(installs, " "), summarise(t, f.Findings); got != tc.installs || findings != tc.findings {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, findings, tc.installs, tc.findings)
		}
	}
}

func TestMigration(t *testing.T) {
	c := smallCatalog(t, "catalog", "w:;", "needy:"+needsW, "freed:"+needsW+";", "bound:;"+needsW, "own:"+onlyOwn, "x:"+ownsW, "twin:"+ownsW)
	installed := func(pkg, bundle string) string {
		return strings.TrimSuffix(sub(pkg, "channel: stable"), "}") + ", status: {installedCSV: " + bundle + "}}"
	}
	w := installed("w", "w.v1")
	departed := "{" + olm + "kind: ClusterServiceVersion, metadata: {name: %s, namespace: ns}, spec: {version: 0.1.0}}"
	// The first Subscription is the one that is looked at.
	for name, tc := range map[string]struct {
		docs    []string
		want    Readiness
		says    string
		differs bool
	}{
		"plain":           {[]string{w}, Ready, "", false},
		"not installed":   {[]string{sub("w", "")}, Ready, "", false},
		"narrow group":    {[]string{w, ownGroup}, Ready, "watch all namespaces, not only ns", false},
		"config":          {[]string{sub("w", "config: {env: []}")}, Ready, "lose the env", false},
		"manual":          {[]string{sub("w", "installPlanApproval: Manual")}, Ready, "no approvals", false},
		"install mode":    {[]string{sub("own", "")}, Blocked, "AllNamespaces", false},
		"later release":   {[]string{installed("freed", "freed.v1"), w}, Blocked, "It accepts freed.v2", false},
		"stops later":     {[]string{installed("bound", "bound.v1")}, Ready, "", true},
		"depended on":     {[]string{w, installed("needy", "needy.v1")}, Blocked, "needy.v1 depends on it", false},
		"twice":           {[]string{w, in("other", w)}, Blocked, "also installed by Subscription other/w", false},
		"moved already":   {[]string{w, extensionFor("w", "")}, Blocked, "also installed by ClusterExtension w", false},
		"one CRD":         {[]string{sub("x", ""), in("other", sub("twin", ""))}, Blocked, "ws.example.com", false},
		"left, with edge": {[]string{installed("w", "w.v0"), fmt.Sprintf(departed, "w.v0")}, Ready, "would upgrade it to w.v1", false},
		"left for good":   {[]string{installed("w", "w.old"), fmt.Sprintf(departed, "w.old")}, Blocked, "not in channel stable", true},
		"unknown":         {[]string{sub("z", "")}, Undecided, "has package z", false},
	} {
		result, err := load(t, "---\n"+strings.Join(tc.docs, "\n---\n")).Migration(t.Context(), Options{Catalog: c})
		if err != nil {
			t.Fatal(err)
		}
		m := result.Subscriptions[0]
		text := strings.Join(append(m.Reasons, m.Changes...), " ")
		if m.Readiness != tc.want || !strings.Contains(text, tc.says) || (text == "") != (tc.says == "") || (m.V1 != nil) != tc.differs {
			t.Errorf("%s: got %s, %q, and the way %+v under OLM v1", name, m.Readiness, text, m.V1)
		}
	}
}
