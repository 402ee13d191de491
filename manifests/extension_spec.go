package manifests

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
)

// clusterExtension is a ClusterExtension among the manifests.
type clusterExtension struct {
	object
	asks extension.Spec
}

func (e clusterExtension) filter() extension.Filter { return e.asks.Source.Catalog }

func (e clusterExtension) wanted() graph.ExtensionSpec {
	return graph.ExtensionSpec{Channels: e.filter().Channels, Version: e.filter().Version}
}

// packageOfExtension returns the package that a ClusterExtension asks for.
func (o object) packageOfExtension() string {
	return o.Node.Get("spec", "source", "catalog", "packageName").Text()
}

// about starts a finding at a field of the extension's spec.source.catalog.
func (e clusterExtension) about(rule string, severity finding.Severity, key, format string, args ...any) finding.Finding {
	f := e.finding(rule, severity, fmt.Sprintf(format, args...), "spec", "source", "catalog", key)
	if f.Package = e.filter().PackageName; len(e.filter().Channels) == 1 {
		f.Channel = e.filter().Channels[0]
	}
	return f
}

// specCheck gathers what the API server would refuse or drop in one of OLM v1's objects.
type specCheck struct {
	object
	findings []finding.Finding
}

// newSpecCheck fills spec from the object, and checks its API version.
func newSpecCheck(o object, spec any) *specCheck {
	c := &specCheck{object: o, findings: o.decodeSpec(ruleExtensionField, spec)}
	if o.APIVersion != extension.APIVersion {
		f := o.finding(ruleExtensionField, finding.Error, fmt.Sprintf("OLM v1 does not serve %s", o.APIVersion), "apiVersion")
		f.Fix = "write " + extension.APIVersion
		c.findings = append(c.findings, f)
	}
	return c
}

// refuse reports a field, given by its path below spec with dots.
func (c *specCheck) refuse(field, problem, fix string) {
	message := fmt.Sprintf("spec.%s of %s %s %s", field, c.Kind, c.Name, problem)
	f := c.finding(ruleExtensionField, finding.Error, message, strings.Split("spec."+field, ".")...)
	f.Detail, f.Fix = "The API server refuses the object.", fix
	c.findings = append(c.findings, f)
}

// choice checks an enumeration. An empty choice makes it optional.
func (c *specCheck) choice(field, value string, choices ...string) {
	if slices.Contains(choices, value) {
		return
	}
	fix := "write " + strings.Join(slices.DeleteFunc(choices, func(s string) bool { return s == "" }), " or ")
	if value == "" {
		c.refuse(field, "is missing", fix)
	} else {
		c.refuse(field, fmt.Sprintf("cannot be %q", value), fix)
	}
}

// name checks a required name with one of Kubernetes' validators.
func (c *specCheck) name(field, value string, faults func(string) []string) {
	if value == "" {
		c.refuse(field, "is missing", "add it")
	} else if len(faults(value)) > 0 {
		c.refuse(field, fmt.Sprintf("cannot be %q", value), "write a Kubernetes name, of lower-case letters, digits and inner hyphens")
	}
}

// readExtension decodes a ClusterExtension, and checks it as its CRD does.
func readExtension(o object) (clusterExtension, []finding.Finding) {
	e := clusterExtension{object: o}
	c := newSpecCheck(o, &e.asks)
	c.name("namespace", e.asks.Namespace, validation.IsDNS1123Label)
	if o.Node.Get("spec", "serviceAccount").Exists() {
		c.name("serviceAccount.name", e.asks.ServiceAccount.Name, validation.IsDNS1123Subdomain)
	}
	c.choice("source.sourceType", e.asks.Source.SourceType, extension.SourceTypeCatalog)
	filter := e.filter()
	c.name("source.catalog.packageName", filter.PackageName, validation.IsDNS1123Subdomain)
	for _, channel := range filter.Channels {
		if len(validation.IsDNS1123Subdomain(channel)) > 0 {
			c.refuse("source.catalog.channels", fmt.Sprintf("cannot name %q", channel),
				"name a channel of lower-case letters, digits, dots and hyphens, or leave channels out and give a version range")
		}
	}
	c.choice("source.catalog.upgradeConstraintPolicy", filter.UpgradeConstraintPolicy, "", extension.CatalogProvided, extension.SelfCertified)
	if o.Node.Get("spec", "install").Exists() {
		c.choice("install.preflight.crdUpgradeSafety.enforcement", e.asks.Install.Preflight.CRDUpgradeSafety.Enforcement,
			extension.EnforcementStrict, extension.EnforcementNone)
	}
	if _, err := graph.New(graph.Package{}).Extension(e.wanted()); err != nil {
		f := e.about(ruleExtensionField, finding.Error, "version", "%v", err)
		f.Fix = `write a range such as "1.2.x" or ">=1.2.0 <2.0.0"`
		c.findings = append(c.findings, f)
	}
	if _, err := filter.Selects(&extension.ClusterCatalog{}); err != nil {
		f := e.about(ruleExtensionField, finding.Error, "selector", "the selector of ClusterExtension %s is not valid: %v", o.Name, err)
		f.Detail, f.Fix = installsNothing, "correct it, or delete it to draw on every ClusterCatalog"
		c.findings = append(c.findings, f)
	}
	for _, key := range []string{"config", "progressDeadlineMinutes"} {
		if field := o.Node.Get("spec").Field(key); field.Key.Exists() {
			c.findings = append(c.findings, finding.Finding{
				Rule: ruleExtensionField, Severity: finding.Note, Position: field.Key.Pos(), Package: filter.PackageName,
				Message: fmt.Sprintf("only the experimental ClusterExtension has the field %s", key),
				Detail:  "With its standard CRD and default feature gates, OLM v1 does not read it.",
			})
		}
	}
	return e, c.findings
}

// readClusterCatalog decodes a ClusterCatalog, and checks it as its CRD does.
func readClusterCatalog(o object) (*extension.ClusterCatalog, []finding.Finding) {
	catalog := &extension.ClusterCatalog{}
	catalog.Name, catalog.Labels = o.Name, o.Strings("metadata", "labels")
	c := newSpecCheck(o, &catalog.Spec)
	c.choice("source.type", catalog.Spec.Source.Type, extension.SourceTypeImage)
	c.choice("availabilityMode", catalog.Spec.AvailabilityMode, "", extension.ModeAvailable, extension.ModeUnavailable)
	image := catalog.Spec.Source.Image
	pinned := strings.Contains(image.Ref, "@")
	switch {
	case !strings.Contains(image.Ref, "/") || !strings.Contains(image.Ref, ":"):
		c.refuse("source.image.ref", "is "+cmp.Or(image.Ref, "empty")+", not a full reference", "write REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@DIGEST")
	case image.PollIntervalMinutes != nil && pinned:
		c.refuse("source.image.pollIntervalMinutes", "is set for an image with a digest", "delete it, or name the image by a tag")
	case image.PollIntervalMinutes != nil && *image.PollIntervalMinutes < 1:
		c.refuse("source.image.pollIntervalMinutes", "is below 1", "raise it, or delete it for no polling")
	}
	return catalog, c.findings
}
