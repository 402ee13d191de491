package catalog

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/graph"
)

func bundleWith(typ, value string) *Bundle {
	return &Bundle{Image: "example.com/b:1", Properties: []Property{{Type: typ, Value: []byte(value)}}}
}

var dependencyCases = []struct{ typ, value, want string }{
	{"olm.package.required", `{"packageName":"db","versionRange":">=1.0.0"}`, "met"},
	{"olm.package.required", `{"packageName":"db","versionRange":">=2.0.0"}`, "met by another version"},
	{"olm.package.required", `{"packageName":"mesh","versionRange":">=1.0.0"}`, "not met"},
	{"olm.package.required", `{"packageName":"db","versionRange":"^1"}`, "unreadable"},
	{"olm.gvk.required", `{"group":"example.com","version":"v1","kind":"DB"}`, "met"},
	{"olm.gvk.required", `{"group":"example.com","version":"v2","kind":"DB"}`, "not met"},
	{"olm.label.required", `{"label":"lts"}`, "not met"},
	{"olm.constraint", `{"not":{"constraints":[{"package":{"packageName":"db","versionRange":"1.x"}}]}}`, "met by another version"},
	{"olm.constraint", `{"any":{"constraints":[{"gvk":{"kind":"X"}},{"package":{"packageName":"db","versionRange":"1.x"}}]}}`, "met"},
	{"olm.constraint", `{"all":{"constraints":[{"gvk":{"kind":"X"}},{"package":{"packageName":"db","versionRange":"1.x"}}]}}`, "not met"},
	{"olm.constraint", `{"cel":{"rule":"properties.exists(p, p.value.kind == 'DB')"}}`, "met"},
	{"olm.constraint", `{"cel":{"rule":"1 +"}}`, "unreadable"},
	{"olm.constraint", `{"failureMessage":"only a message"}`, "unreadable"},
	{"olm.constraint", `{"none":{}}`, "unreadable"},
}

func verdictOn(typ, value string) string {
	version, _ := graph.ParseVersion("1.0.0", "")
	provider := bundleWith("olm.gvk", `{"group":"example.com","version":"v1","kind":"DB"}`)
	db := graph.Operator{Package: "db", Bundle: graph.Bundle{Version: version, Content: provider.Content()}}
	switch all := bundleWith(typ, value).Dependencies(); {
	case len(all) == 0:
		return "no dependency"
	case all[0].Err != nil:
		return "unreadable"
	case all[0].MetBy(db) && !all[0].MetByAnyVersion(db):
		return "contradiction"
	case all[0].MetBy(db):
		return "met"
	case all[0].MetByAnyVersion(db):
		return "met by another version"
	}
	return "not met"
}

func TestDependencies(t *testing.T) {
	for _, tt := range dependencyCases {
		if got := verdictOn(tt.typ, tt.value); got != tt.want {
			t.Errorf("%s %s: %s, want %s", tt.typ, tt.value, got, tt.want)
		}
	}
}

func FuzzDependencies(f *testing.F) {
	for _, tt := range dependencyCases {
		f.Add(tt.typ, tt.value)
	}
	f.Fuzz(func(t *testing.T, typ, value string) {
		if verdictOn(typ, value) == "contradiction" {
			t.Error("met, but not by any version")
		}
	})
}

func TestRefusals(t *testing.T) {
	csv := func(spec string) *Bundle {
		data := base64.StdEncoding.EncodeToString([]byte(`{"kind":"ClusterServiceVersion","spec":` + spec + `}`))
		return bundleWith("olm.bundle.object", `{"data":"`+data+`"}`)
	}
	const all, own = `{"type":"AllNamespaces","supported":true}`, `{"type":"OwnNamespace","supported":true}`
	const conversion = `"install":{"spec":{"deployments":[{"name":"op"}]}},"webhookdefinitions":[{"type":"ConversionWebhook","generateName":"c","deploymentName":"op"}]`
	for i, tt := range []struct {
		bundle *Bundle
		want   string
	}{
		{bundleWith("olm.label.required", `{"label":"lts"}`), ""},
		{bundleWith("olm.deprecated", `{}`), ""},
		{bundleWith("olm.constraint", `{}`), "dependency"},
		{&Bundle{}, "no image"},
		{&Bundle{Image: "example/bundle:1"}, "docker.io/example/bundle:1"},
		{&Bundle{Image: "example.com/bundle:1@sha256:" + strings.Repeat("a", 64)}, "both a tag and a digest"},
		{&Bundle{Image: "example.com/bundle"}, "neither"},
		{&Bundle{Image: "localhost:5000/bundle@sha256:" + strings.Repeat("a", 64)}, ""},
		{bundleWith("olm.csv.metadata", `{"installModes":[`+all+`]}`), ""},
		{bundleWith("olm.csv.metadata", `{"installModes":[`+own+`,{"type":"AllNamespaces"}]}`), "AllNamespaces"},
		{bundleWith("olm.csv.metadata", `{"apiServiceDefinitions":{"owned":[{"name":"a"}]}}`), "API service"},
		{csv(`{"installModes":[` + all + `],` + conversion + `}`), ""},
		{csv(`{"installModes":[` + all + `,` + own + `],` + conversion + `}`), "conversion webhook"},
		{csv(`{"webhookdefinitions":[{"rules":[{"apiGroups":["*"]}]}]}`), "webhook rule"},
	} {
		if got := strings.Join(tt.bundle.Content().Refusals(), "; "); !strings.Contains(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("case %d: got %q, want %q", i, got, tt.want)
		}
	}
}
