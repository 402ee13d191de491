package manifests

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// GenerateOptions describe the set to generate.
type GenerateOptions struct {
	// OLM is route.V0 if empty. With route.V1 the set is a ClusterExtension and
	// what that needs, and the operator starts only once OLM v1 runs.
	OLM route.OLM
	// NoInstaller leaves out the service account that older releases of OLM v1
	// install with.
	NoInstaller bool
	// Namespace is where the operator runs. It is required unless the CSV
	// suggests one.
	Namespace string
	// NamespaceLabels and NamespaceAnnotations are added to those of the CSV's
	// suggested namespace template.
	NamespaceLabels, NamespaceAnnotations map[string]string
	// TargetNamespaces are those it watches, unless that is AllNamespaces. The
	// default is its own if the bundle supports that, and otherwise all.
	TargetNamespaces []string
	AllNamespaces    bool
	// Channel is the Subscription's. The default is the bundle's default
	// channel if it is in that, and otherwise the first that it is in.
	Channel string
	// Manual asks for the approval of each InstallPlan or, under OLM v1, for
	// exactly the bundle's version.
	Manual bool
	// Source and SourceNamespace name the CatalogSource: by default
	// PACKAGE-catalog in Namespace. It is generated too if it has a CatalogImage.
	// Under OLM v1, Source names a ClusterCatalog.
	Source, SourceNamespace, CatalogImage string
	// Prefix begins the name of every file.
	Prefix string
}

// Generated is a bootstrap set.
type Generated struct {
	// Files hold an object each, and their names sort in the order to apply
	// them. There are none if a finding is an error.
	Files []File
	// Findings say what cannot work until OLM runs.
	Findings []finding.Finding
	// Options are those given, with the defaults filled in.
	Options GenerateOptions
}

// File is a generated manifest.
type File struct {
	Name string
	Data []byte
}

// applyOrder puts what an object needs before it. Its index numbers the files,
// so an object keeps its file from release to release.
var applyOrder = []string{
	kindNamespace, kindCRD, "PriorityClass", kindServiceAccount, "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding",
	"ConfigMap", "Secret", "Service", "NetworkPolicy", kindDeployment, "PodDisruptionBudget",
	v1alpha1.CatalogSourceKind, kindOperatorGroup, kindSubscription, extension.CatalogKind, extension.Kind,
}

// Generate makes manifests that start the operator of a bundle without OLM, and
// that OLM takes over when it comes. The error is for options that make no
// sense.
func Generate(b *bundle.Bundle, opts GenerateOptions) (*Generated, error) {
	g := &generator{GenerateOptions: opts, release: bundleRelease(b), pkg: b.Package, at: b.Pos.Name}
	if !g.csv.Exists() {
		return nil, fmt.Errorf("bundle %s has no ClusterServiceVersion among its objects", b.Name)
	}
	if err := g.settle(); err != nil {
		return nil, err
	}
	if g.Channel == "" && len(b.Channels) > 0 {
		g.Channel = b.Channels[max(slices.Index(b.Channels, b.DefaultChannel), 0)]
	}
	if g.OLM == route.V1 {
		g.addExtension(b, opts.Source != "")
	} else {
		g.addBootstrap(b, opts.Source != "")
	}
	out := &Generated{Options: g.GenerateOptions, Findings: g.findings}
	if finding.Count(out.Findings, finding.Error) > 0 {
		return out, nil
	}
	files, err := g.files()
	if err != nil {
		return nil, err
	}
	if out.Findings = append(out.Findings, checkGenerated(files)...); finding.Count(out.Findings, finding.Error) == 0 {
		out.Files = files
	}
	return out, nil
}

// addBootstrap writes the operator, and what hands it over to OLM v0.
func (g *generator) addBootstrap(b *bundle.Bundle, sourceNamed bool) {
	if err := g.refuses(g.Namespace, g.TargetNamespaces); err != nil {
		f := finding.Finding{
			Rule: ruleInstallMode, Severity: finding.Error, Position: g.at, Package: g.pkg, Bundle: b.Name,
			Message: fmt.Sprintf("%s cannot watch %s", b.Name, watched(g.TargetNamespaces)),
			Detail:  fmt.Sprintf("Its CSV would fail with UnsupportedOperatorGroup: %v.", err),
			Fix:     "watch what it supports: " + printable.List(g.supported()),
			Hints:   []finding.Hint{{Text: "name the namespaces", Option: "target-namespaces"}, {Text: "watch them all", Option: "all-namespaces"}},
		}
		if g.inGlobalNamespace() {
			f.Fix = "give it a namespace of its own, as the OperatorGroup of " + g.Namespace + " watches them all"
			f.Hints = []finding.Hint{{Text: "name one", Option: "namespace"}}
		}
		g.findings = append(g.findings, f)
		return
	}
	g.addNamespaces()
	later := g.addShipped()
	g.addServiceAccounts()
	g.addRBAC()
	g.addDeployments()
	g.addOLM()
	g.gaps(b, later, sourceNamed)
	g.namespaceGaps()
}

// settle fills in the defaults, and checks what will become names.
func (g *generator) settle() error {
	if g.AllNamespaces && len(g.TargetNamespaces) > 0 {
		return errors.New("the operator can watch all namespaces or some, not both")
	}
	if err := g.settleOLM(); err != nil {
		return err
	}
	if err := g.settleNamespace(); err != nil {
		return err
	}
	if g.inGlobalNamespace() {
		if len(g.TargetNamespaces) > 0 {
			hint := finding.Hint{Text: "give the operator one of its own", Option: "namespace"}
			return hint.Wrap(fmt.Errorf("namespace %s comes with an OperatorGroup that watches all namespaces", g.Namespace))
		}
		g.AllNamespaces = true
	}
	g.TargetNamespaces = slices.Compact(slices.Sorted(slices.Values(g.TargetNamespaces)))
	if !g.AllNamespaces && len(g.TargetNamespaces) == 0 {
		if g.AllNamespaces = !g.modes[v1alpha1.InstallModeTypeOwnNamespace] && g.modes[v1alpha1.InstallModeTypeAllNamespaces]; !g.AllNamespaces {
			g.TargetNamespaces = []string{g.Namespace}
		}
	}
	g.Source = cmp.Or(g.Source, g.pkg+"-catalog")
	if g.OLM == route.V0 {
		g.SourceNamespace = cmp.Or(g.SourceNamespace, g.Namespace)
	}
	for _, name := range append(g.namespaces(), cmp.Or(g.SourceNamespace, g.Namespace)) {
		if validation.IsDNS1123Label(name) != nil {
			return fmt.Errorf("%q cannot name a namespace, which takes up to 63 lower-case letters, digits and inner hyphens", name)
		}
	}
	for _, name := range []string{g.pkg, g.Source} {
		if validation.IsDNS1123Subdomain(name) != nil {
			return fmt.Errorf("%q cannot name a Kubernetes object, which takes lower-case letters, digits, dots and inner hyphens", name)
		}
	}
	if strings.ContainsAny(g.Prefix, `/\`) || strings.HasPrefix(g.Prefix, ".") {
		return fmt.Errorf("the prefix %q must begin a file's name: no slash, and no dot first", g.Prefix)
	}
	return nil
}

var notInFileName = regexp.MustCompile(`[^a-z0-9.-]+`)

func (g *generator) files() ([]File, error) {
	nameOf := func(o *unstructured.Unstructured) string {
		const longest = 160 // leaves room for a prefix within a file system's 255
		name := o.GetKind() + "-" + o.GetName()
		if namespace := o.GetNamespace(); namespace != "" && namespace != g.Namespace {
			name += "-" + namespace
		}
		name = notInFileName.ReplaceAllString(strings.ToLower(name), "-")
		return fmt.Sprintf("%s%02d-%.*s", g.Prefix, slices.Index(applyOrder, o.GetKind()), longest, name)
	}
	slices.SortStableFunc(g.made, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(nameOf(a), nameOf(b)), cmp.Compare(a.GetName(), b.GetName()))
	})
	var files []File
	taken := map[string]int{}
	for _, o := range g.made {
		n, err := yamldoc.From(o.Object)
		if err != nil {
			return nil, fmt.Errorf("writing %s %s: %w", o.GetKind(), o.GetName(), err)
		}
		f := File{Name: nameOf(o)}
		if taken[f.Name]++; taken[f.Name] > 1 {
			f.Name += fmt.Sprint("_", taken[f.Name])
		}
		if f.Data, err = n.YAML(); err != nil {
			return nil, fmt.Errorf("writing %s %s: %w", o.GetKind(), o.GetName(), err)
		}
		f.Name += ".yaml"
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	return files, nil
}

// checkGenerated returns the errors that Check finds in the files, and what it
// says of the source.
func checkGenerated(files []File) []finding.Finding {
	m := &Manifests{}
	for _, f := range files {
		loaded := &objects.File{Path: f.Name, Stream: yamldoc.New(f.Name, f.Data)}
		loaded.Objects, loaded.Findings = objects.Parse(loaded.Stream)
		m.files = append(m.files, loaded)
	}
	m.sets = divide(m.files)
	return slices.DeleteFunc(m.Check(Options{}), func(f finding.Finding) bool { return f.Severity != finding.Error && f.Rule != ruleSourceInvisible })
}

// Stream returns the files as one YAML stream.
func (g *Generated) Stream() []byte {
	var b bytes.Buffer
	for _, f := range g.Files {
		b.WriteString("---\n")
		b.Write(f.Data)
	}
	return b.Bytes()
}

// CopyTo writes the files into dir. It deletes nothing: a file that looks as if
// an earlier run left it is added to the Findings.
func (g *Generated) CopyTo(ctx context.Context, dir string) error {
	var changes []disk.Change
	for _, f := range g.Files {
		c, err := disk.Replace(filepath.Join(dir, f.Name), f.Data)
		if err != nil {
			return err
		}
		changes = append(changes, c)
	}
	if err := disk.Apply(ctx, changes); err != nil || len(changes) == 0 {
		return err
	}
	members, err := os.ReadDir(dir)
	for _, m := range members {
		for i, kind := range applyOrder {
			if strings.HasPrefix(m.Name(), fmt.Sprintf("%s%02d-%s-", g.Options.Prefix, i, strings.ToLower(kind))) &&
				!slices.ContainsFunc(g.Files, func(f File) bool { return f.Name == m.Name() }) {
				g.Findings = append(g.Findings, finding.Finding{
					Rule: ruleStaleFile, Severity: finding.Warning, Position: finding.Position{File: filepath.Join(dir, m.Name())},
					Message: "this file is named like a generated one, but is not part of the set", Fix: "delete it if an earlier run left it",
				})
			}
		}
	}
	return err
}
