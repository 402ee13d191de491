package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
)

// pollMinutes is how often a generated ClusterCatalog looks its tag up again.
const pollMinutes = 10

// settleOLM refuses the options that are for the other version of OLM.
func (g *generator) settleOLM() error {
	switch g.OLM = cmp.Or(g.OLM, route.V0); {
	case g.OLM == route.V0 && g.NoInstaller:
		return errors.New("only OLM v1 has an installer's service account")
	case g.OLM == route.V0:
		return nil
	case g.OLM != route.V1:
		return fmt.Errorf("%q is no version of OLM; there are %s and %s", g.OLM, route.V0, route.V1)
	case len(g.TargetNamespaces) > 0:
		return errors.New("under OLM v1 an operator watches all namespaces, so it takes no targets")
	case g.SourceNamespace != "":
		return errors.New("a ClusterCatalog is in no namespace")
	}
	g.AllNamespaces = true
	return nil
}

// addExtension writes a ClusterExtension and what it needs. The selector is only
// for a ClusterCatalog that the caller has named or asked for.
func (g *generator) addExtension(b *bundle.Bundle, sourceNamed bool) {
	if reasons := refusalsOf(b); len(reasons) > 0 {
		g.findings = append(g.findings, finding.Finding{
			Rule: ruleRefused, Severity: finding.Error, Position: g.at, Package: g.pkg, Bundle: g.name,
			Message: fmt.Sprintf("OLM v1 cannot install %s: %s", g.name, strings.Join(reasons, "; ")),
			Fix:     "change that in the bundle",
			Hints:   []finding.Hint{{Text: "or install it under OLM v0", Option: "olm", Values: []string{"v0"}}},
		})
		return
	}
	g.addNamespaces()
	// OLM v1 has no approvals: an exact version holds upgrades until someone edits it.
	filter := extension.Filter{PackageName: g.pkg, Version: b.Version.Semver.String()}
	if !g.Manual {
		filter.Version = ">=" + filter.Version
	}
	if g.Channel != "" {
		filter.Channels = []string{g.Channel}
	}
	if sourceNamed || g.CatalogImage != "" {
		filter.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{extension.NameLabel: g.Source}}
	} else {
		g.gap(finding.Note, "the ClusterExtension needs a ClusterCatalog that has "+g.pkg+", which is not in the set", "", "",
			finding.Hint{Text: "generate one", Option: "catalog-image"}, finding.Hint{Text: "or name an existing one", Option: "source"})
	}
	if g.CatalogImage != "" {
		image := extension.Image{Ref: g.CatalogImage}
		if !strings.Contains(g.CatalogImage, "@") {
			image.PollIntervalMinutes = new(pollMinutes)
		}
		source := extension.CatalogSource{Type: extension.SourceTypeImage, Image: image}
		g.add(extension.APIVersion, extension.CatalogKind, "", g.Source, fields{"spec": extension.CatalogSpec{Source: source}})
	}
	spec := extension.Spec{Namespace: g.Namespace, Source: extension.Source{SourceType: extension.SourceTypeCatalog, Catalog: filter}}
	if !g.NoInstaller {
		spec.ServiceAccount.Name = g.addInstaller()
	}
	g.add(extension.APIVersion, extension.Kind, "", g.pkg, fields{"spec": spec})
	g.namespaceGaps()
}

// refusalsOf returns why OLM v1 would refuse a bundle under any name for its image.
func refusalsOf(b *bundle.Bundle) []string {
	entry := &catalog.Bundle{Name: b.Name, Image: "example.com/bundle:any", Unpacked: b}
	for _, p := range b.Render(bundle.RenderOptions{}).Properties {
		entry.Properties = append(entry.Properties, catalog.Property{Type: p.Type, Value: p.Value})
	}
	return entry.Content().Refusals()
}

// addInstaller writes the service account with which older releases of OLM v1
// install, and returns its name. It may grant any role, since it must grant those
// of releases that are yet to come.
func (g *generator) addInstaller() string {
	name := g.pkg + "-installer"
	rules := []rbacv1.PolicyRule{
		{APIGroups: []string{extension.Group}, Resources: []string{"clusterextensions/finalizers"}, ResourceNames: []string{g.pkg}, Verbs: []string{"update"}},
		{APIGroups: []string{rbacv1.GroupName}, Resources: []string{"clusterroles", "roles"}, Verbs: []string{"bind", "escalate"}},
	}
	resources := g.installedResources()
	for _, group := range slices.Sorted(maps.Keys(resources)) {
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{group}, Resources: slices.Compact(slices.Sorted(slices.Values(resources[group]))),
			Verbs: []string{"create", "delete", "get", "list", "patch", "update", "watch"},
		})
	}
	apiVersion := rbacv1.SchemeGroupVersion.String()
	g.add("v1", kindServiceAccount, g.Namespace, name, fields{})
	g.add(apiVersion, "ClusterRole", "", name, fields{"rules": rules})
	g.add(apiVersion, "ClusterRoleBinding", "", name, fields{
		"roleRef":  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
		"subjects": []rbacv1.Subject{{Kind: kindServiceAccount, Name: name, Namespace: g.Namespace}},
	})
	g.gap(finding.Note, fmt.Sprintf("service account %s may grant any role, so it is as powerful as a cluster's admin", name),
		"operator-controller v1.11.0 ignores it. Older releases require one, and install with its permissions.", "",
		finding.Hint{Text: "where no cluster needs it, leave it out", Option: "no-installer"})
	return name
}

// installedResources returns, by API group, the resources that OLM v1 creates for the bundle.
func (g *generator) installedResources() map[string][]string {
	resources := map[string][]string{
		"":               {"serviceaccounts"},
		"apps":           {"deployments"},
		rbacv1.GroupName: {"clusterroles", "clusterrolebindings"},
	}
	for _, o := range g.objects {
		plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: o.Group(), Kind: o.Kind}) // right for the kinds that a bundle may hold
		resources[o.Group()] = append(resources[o.Group()], plural.Resource)
	}
	if len(g.csv.Get("spec", "webhookdefinitions").Items()) > 0 {
		resources[""] = append(resources[""], "services")
		resources["admissionregistration.k8s.io"] = []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"}
		resources["cert-manager.io"] = []string{"certificates", "issuers"}
	}
	return resources
}
