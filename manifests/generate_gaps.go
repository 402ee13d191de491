package manifests

import (
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// gap reports something that the generated set does not provide.
func (g *generator) gap(severity finding.Severity, message, detail, fix string, hints ...finding.Hint) {
	g.findings = append(g.findings, finding.Finding{
		Rule: ruleNeedsOLM, Severity: severity, Message: message, Position: g.at, Package: g.pkg, Bundle: g.name, Detail: detail, Fix: fix, Hints: hints,
	})
}

// gaps reports what the set lacks until OLM runs. later names the objects that
// were left out.
func (g *generator) gaps(b *bundle.Bundle, later []string, sourceNamed bool) {
	g.findings = append(g.findings, g.installWarnings()...)
	if served := g.servedByOLM(); len(served) > 0 {
		g.gap(finding.Warning, "the webhooks and API services of "+b.Name+" have no certificates until OLM runs",
			"Only OLM sets up "+printable.List(served)+". Until then nothing calls them, and an operator that insists on its certificates does not start.",
			"let the operator start without certificates, or add a Secret and a volume for them to the generated files")
	}
	if absent := g.created.UnshippedNeeds(); len(absent) > 0 {
		g.gap(finding.Warning, "the pods need "+printable.List(absent)+", which the bundle does not ship",
			"A pod does not start until they exist.", "add them to the set, unless something else creates them at bootstrap")
	}
	if needs := requirements(b); len(needs) > 0 {
		g.gap(finding.Warning, fmt.Sprintf("%s requires %s, which only OLM will install", b.Name, printable.List(needs)),
			"The operator starts before its dependencies do.", "if it cannot wait, generate a set for each of them too, in the same namespace with one OperatorGroup")
	}
	if len(later) > 0 {
		g.gap(finding.Note, "left for OLM to create: "+printable.List(later),
			"Their APIs may not exist yet at bootstrap, and an installer would wait for them.", "")
	}
	if g.CatalogImage == "" && !sourceNamed {
		g.gap(finding.Note, fmt.Sprintf("the Subscription needs a CatalogSource %s in namespace %s, which is not in the set", g.Source, g.SourceNamespace),
			"", "",
			finding.Hint{Text: "generate one", Option: "catalog-image"},
			finding.Hint{Text: "or name an existing one", Option: "source"},
			finding.Hint{Text: "and its namespace", Option: "source-namespace"})
	}
}

// servedByOLM names the webhooks and API services of the CSV.
func (r *release) servedByOLM() (names []string) {
	spec := r.csv.Get("spec")
	for _, hook := range spec.Get("webhookdefinitions").Items() {
		names = append(names, hook.Get("type").Text()+" "+hook.Get("generateName").Text())
	}
	for _, api := range spec.Get("apiservicedefinitions", "owned").Items() {
		names = append(names, "APIService "+api.Get("version").Text()+"."+api.Get("group").Text())
	}
	return slices.Compact(names)
}

// requirements names the dependencies of b.
func requirements(b *bundle.Bundle) (names []string) {
	for _, p := range b.Render(bundle.RenderOptions{}).Properties {
		switch value, _ := yamldoc.From(p.Value); p.Type {
		case property.TypePackageRequired:
			names = append(names, "package "+value.Get("packageName").Text())
		case property.TypeGVKRequired:
			names = append(names, "API "+value.Get("kind").Text()+"."+value.Get("group").Text())
		case property.TypeConstraint:
			names = append(names, "what meets its olm.constraint")
		}
	}
	return slices.Compact(names)
}
