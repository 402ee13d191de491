package source

import (
	"context"
	"errors"
	"iter"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/source/internal/redhat"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// Options say how a template or bundles become a catalog.
type Options struct {
	Build build.Options
	// Output is the folder that a build writes to, if there is one. A template
	// takes its bundles from there before it looks anywhere else.
	Output string
	// Neighbours are the outputs of the project's other catalogs, in which a template
	// looks next.
	Neighbours []string
	// OpenShift lists the versions that the catalog serves. A bundle that is linked
	// is left out unless its com.redhat.openshift.versions has them all.
	OpenShift []string
	// Catalogs are the references of further catalogs that have a template's
	// bundles. Only what neither they nor a folder has is pulled.
	Catalogs []string
	// Fresh has a template take nothing from catalogs that were built before,
	// but for those in Catalogs.
	Fresh bool
	// Metadata has a template's bundles written with olm.csv.metadata, even where
	// the catalog that supplies them has their objects.
	Metadata bool
}

// Recipe is what one catalog is built from: templates if there are any, for
// which the bundles are a supply, and otherwise the bundles.
type Recipe struct {
	// OpenShift is the version that the catalog is for, such as v4.16, if it is
	// one of several.
	OpenShift string
	// Bundles are those of all inputs, each once.
	Bundles []*bundle.Source
	// Passed says what the inputs hold that plays no part.
	Passed []finding.Unchecked

	inputs []*Input
	// templates are the inputs that are files.
	templates []*Input
	// operator is set in place of templates, for Red Hat's layout.
	operator *operatorTarget
}

// NewRecipe gathers the sources of a build.
func NewRecipe(inputs ...*Input) *Recipe {
	r := &Recipe{inputs: inputs}
	seen := map[string]bool{}
	for _, in := range inputs {
		if in.isFile {
			r.templates = append(r.templates, in)
		}
		for _, s := range in.bundles {
			if key := disk.RealPath(s.Dir); !seen[key] && !isTagged(s, in, inputs) {
				seen[key], r.Bundles = true, append(r.Bundles, s)
			}
		}
	}
	for _, in := range inputs {
		switch {
		case in.tags != nil:
			r.Passed = append(r.Passed, in.tags.passed...)
		case !in.isFile && !in.HasBundles() && len(r.Bundles)+len(r.templates) > 0:
			r.Passed = append(r.Passed, finding.Unchecked{What: "folder " + in.Name + " passed over", Why: "there is no bundle in or below it"})
		}
	}
	return r
}

// UsesTemplates reports whether templates decide the channels. If not, the
// bundles are linked.
func (r *Recipe) UsesTemplates() bool { return len(r.templates) > 0 || r.operator != nil }

// Built is the outcome for one package.
type Built struct {
	*build.Result
	// Template is the file that decided its channels, and Schema the kind of that
	// template. They are empty if its bundles were linked, as the Result's Mode says.
	Template, Schema string
	// Origins say where the template's bundles came from.
	Origins []Origin
	// Omitted gives the com.redhat.openshift.versions of each bundle that is left
	// out for it, by name.
	Omitted map[string]string
}

// Origin is a catalog, "bundle folders", "the cache" or "a registry".
type Origin struct {
	Name    string
	Bundles int
}

// Packages builds and checks the packages one at a time, and writes nothing. One
// with errors does not stop the others. If every bundle is left out, there is one
// outcome with no Name. An error ends the sequence; it is a
// *KindError if an input is nothing that a catalog can be built from.
func (r *Recipe) Packages(ctx context.Context, o Options) iter.Seq2[*Built, error] {
	return func(yield func(*Built, error) bool) {
		if len(r.inputs) == 0 {
			return
		}
		if r.OpenShift != "" {
			o.Build.Lint.OpenShift = []string{r.OpenShift}
		} else if len(o.OpenShift) > 0 {
			o.Build.Lint.OpenShift = o.OpenShift
		}
		opener := r.inputs[0].opener
		emit := func(p *Built) error {
			if err := opener.gitFailure(); err != nil {
				return err
			}
			if !yield(p, nil) {
				return errStopped
			}
			return nil
		}
		var err error
		switch {
		case r.operator != nil:
			err = r.operator.render(ctx, o, emit)
		case len(r.templates) > 0:
			err = r.render(ctx, o, emit)
		case len(r.Bundles) > 0:
			err = r.link(ctx, o, emit)
		default:
			err = r.reportLack(emit)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

// errStopped unwinds a build whose caller wants no more packages.
var errStopped = errors.New("stopped")

func (r *Recipe) link(ctx context.Context, o Options, emit func(*Built) error) error {
	versions, err := openshift.ParseList(o.OpenShift...)
	if err != nil {
		return err
	}
	omitted := map[string]string{}
	o.Build.Omit = func(b *bundle.Bundle) (bool, []finding.Finding) {
		omits, findings := redhat.Omits(versions, b)
		if omits {
			omitted[b.Name] = b.Annotations[redhat.AnnotationVersions]
		}
		return omits, findings
	}
	nothing := true
	for result, err := range build.Packages(ctx, r.Bundles, o.Build) {
		if err != nil {
			return err
		}
		nothing = false
		for _, in := range r.inputs {
			if in.tags != nil {
				in.tags.checkVersions(result)
			}
		}
		if err := emit(&Built{Result: result, Omitted: omitted}); err != nil {
			return err
		}
	}
	if nothing {
		return emit(&Built{Result: &build.Result{}})
	}
	return nil
}

// Lack says why a recipe with no bundles has none. The error is a *KindError if
// an input is something else; otherwise there is a finding for each.
func (r *Recipe) Lack() ([]finding.Finding, error) {
	var findings []finding.Finding
	for _, in := range r.inputs {
		if err := in.Expect(Bundles); err != nil {
			return nil, err
		}
		findings = append(findings, finding.Finding{
			Rule: "invalid-bundle", Severity: finding.Error, Position: finding.Position{File: in.Name},
			Message: "there is no bundle in or below this folder",
			Detail:  "A bundle is a folder with manifests/ and metadata/, or a folder of manifests beside a package file.",
			Fix:     "name the folder that holds the bundles",
		})
	}
	return findings, nil
}

func (r *Recipe) reportLack(emit func(*Built) error) error {
	findings, err := r.Lack()
	if err != nil {
		return err
	}
	return emit(&Built{Result: &build.Result{Findings: findings}})
}
