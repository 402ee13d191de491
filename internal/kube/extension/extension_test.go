package extension_test

import (
	"testing"

	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

func parse(t *testing.T, text string) *objects.Object {
	t.Helper()
	found, faults := objects.Parse(yamldoc.New("test.yaml", []byte(text)))
	if len(found) != 1 || len(faults) > 0 {
		t.Fatalf("got %d objects and %v", len(found), faults)
	}
	return found[0]
}

func TestDecodeKeepsWhatFits(t *testing.T) {
	e, errs := extension.Decode(parse(t, `kind: ClusterExtension
metadata: {name: widget, generation: 2, creationTimestamp: "2026-01-02T03:04:05Z"}
spec:
  source:
    catalog: {packageName: widget, channels: stable}
status:
  install: {bundle: {name: widget.v1.0.0, version: 1.0.0}}
  conditions:
  - {type: Installed, status: "True", lastTransitionTime: "2026-01-02T03:04:06Z"}
`))
	if len(errs) != 1 || errs[0].Pos.Line != 5 {
		t.Errorf("want one error, for the channels on line 5; got %v", errs)
	}
	if e.Generation != 2 || e.Spec.Source.Catalog.PackageName != "widget" || e.Status.Install.Bundle.Version != "1.0.0" ||
		e.Status.Conditions[0].LastTransitionTime.Second() != 6 {
		t.Errorf("decoded %+v", e)
	}
}

func TestSelects(t *testing.T) {
	c, _ := extension.DecodeCatalog(parse(t, "{kind: ClusterCatalog, metadata: {name: ours, labels: {tier: prod}}}"))
	for selector, want := range map[string]bool{
		"null":                        true,
		"{}":                          true,
		"{matchLabels: {tier: prod}}": true,
		"{matchLabels: {tier: test}}": false,
		"{matchLabels: {olm.operatorframework.io/metadata.name: ours}}":   true,
		"{matchLabels: {olm.operatorframework.io/metadata.name: theirs}}": false,
	} {
		e, _ := extension.Decode(parse(t, "kind: ClusterExtension\nspec: {source: {catalog: {selector: "+selector+"}}}"))
		if got, err := e.Spec.Source.Catalog.Selects(c); got != want || err != nil {
			t.Errorf("%s: got %t, %v; want %t", selector, got, err, want)
		}
	}
}
