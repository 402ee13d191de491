package project

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// ValidateOptions adjust one run of Validate.
type ValidateOptions struct {
	// Against, if set, is what is published. The change from it is checked too.
	Against *source.Input
	// Catalogs are those of source.Options.
	Catalogs []string
}

// Validation is the result of Validate.
type Validation struct {
	finding.Report
	// Catalog is what was checked, and Published what it was compared with, or
	// nil. A Catalog that was built lacks its bundles' objects.
	Catalog, Published *catalog.Catalog

	// asChecked is a built Catalog without the images of the bundles whose objects
	// were checked and dropped, so that those do not count as out of reach.
	asChecked *catalog.Catalog
}

// Validate checks one catalog, or what a build would make of any number of
// templates and bundle folders. Of a repository it checks the bundles, and says what else it saw. The error is
// a *source.KindError if an input is none of these.
func (p *Project) Validate(ctx context.Context, o ValidateOptions, inputs ...*source.Input) (*Validation, error) {
	if len(inputs) == 0 {
		return nil, errors.New("there is nothing to check")
	}
	options := p.OptionsFor(Target{Output: p.Output})
	options.Catalogs = o.Catalogs
	return validate(ctx, options, o.Against, inputs)
}

func validate(ctx context.Context, options source.Options, against *source.Input, inputs []*source.Input) (*Validation, error) {
	if IsBuilt(inputs[0]) || len(inputs) > 1 {
		return validateSources(ctx, options, against, inputs)
	}
	c, err := inputs[0].Catalog(ctx, options)
	if err != nil {
		return nil, err
	}
	check := options.Build.Lint
	if against != nil {
		if check.Against, err = against.Catalog(ctx, options); err != nil {
			return nil, err
		}
	}
	report, err := lint.Run(ctx, c, check)
	return &Validation{Report: report, Catalog: c, Published: check.Against}, err
}

// IsBuilt reports whether Validate builds the input, and does not load it.
func IsBuilt(in *source.Input) bool {
	return in.Kind == source.Template || in.Kind != source.Catalog && in.HasBundles()
}

func validateSources(ctx context.Context, options source.Options, against *source.Input, inputs []*source.Input) (*Validation, error) {
	for _, in := range inputs {
		if !IsBuilt(in) {
			return nil, fmt.Errorf("%s holds no bundles; a check takes one catalog, or any number of templates and bundle folders", in.Name)
		}
	}
	recipe := source.NewRecipe(inputs...)
	if !recipe.UsesTemplates() {
		// The rules about CRDs need the objects, even where the catalog would not hold them.
		withObjects := Project{Options: options.Build}
		withObjects.Adjust(func(o *build.Options) { o.BundleObjects = true })
		options.Build = withObjects.Options
		options.Build.Lint.Sources = true
	}
	v := &Validation{Catalog: &catalog.Catalog{Name: inputs[0].Name}, asChecked: &catalog.Catalog{Name: inputs[0].Name}}
	if against != nil {
		var err error
		if v.Published, err = publishedSources(ctx, against, options); err != nil {
			return nil, err
		}
		options.Build.Lint.Against = v.Published
	}
	unbuilt, err := v.checkPackages(ctx, recipe, options)
	if err != nil {
		return nil, err
	}
	// A catalog has other people's packages too, which a build leaves as they are.
	if against != nil && !IsBuilt(against) {
		v.Published = withPackagesOf(v.Published, v.Catalog)
	}
	if err := v.checkTogether(ctx, options.Build.Lint, unbuilt); err != nil {
		return nil, err
	}
	v.Checked.Unchecked = slices.Concat(v.Checked.Unchecked, recipe.Passed, passedOver(inputs))
	v.Findings = finding.Distinct(v.Findings)
	finding.Sort(v.Findings)
	return v, nil
}

// publishedSources reads the baseline of a check of sources. Of a repository that
// is its bundles, as it is for what is checked.
func publishedSources(ctx context.Context, against *source.Input, options source.Options) (*catalog.Catalog, error) {
	if against.Kind == source.Repository && against.HasBundles() {
		bundles := *against
		bundles.Kind = source.Bundles
		against = &bundles
	}
	return against.Catalog(ctx, options)
}

// checkPackages builds and checks each package on its own. It returns the names
// of those that could not be built.
func (v *Validation) checkPackages(ctx context.Context, recipe *source.Recipe, options source.Options) (unbuilt []string, err error) {
	for built, err := range recipe.Packages(ctx, options) {
		if err != nil {
			return nil, err
		}
		findings, err := withBundleFaults(ctx, built.Result, options.Build.Lint)
		if err != nil {
			return nil, err
		}
		v.Findings = append(v.Findings, findings...)
		if built.Package != nil {
			v.asChecked.Packages = append(v.asChecked.Packages, dropObjects(built.Package, installedByV1(built.Package, options.Build.Lint)))
			v.Catalog.Packages = append(v.Catalog.Packages, built.Package)
		} else if built.Name != "" {
			unbuilt = append(unbuilt, built.Name)
		}
	}
	for _, c := range []*catalog.Catalog{v.Catalog, v.asChecked} {
		slices.SortFunc(c.Packages, func(a, b *catalog.Package) int { return strings.Compare(a.Name, b.Name) })
	}
	return unbuilt, nil
}

// checkTogether judges what one package at a time cannot show, and accounts for
// all that was checked.
func (v *Validation) checkTogether(ctx context.Context, o lint.Options, unbuilt []string) error {
	o.Against, o.Excerpt, o.Unpack = v.Published, len(unbuilt) > 0, nil
	whole, err := lint.Run(ctx, v.asChecked, o)
	for _, f := range whole.Findings {
		sharesObject := f.Rule == ruleV1Refuses && f.Bundle == "" && f.Channel == ""
		if f.Rule == "unmet-dependency" || f.Rule == "package-removed" || sharesObject {
			v.Findings = append(v.Findings, f)
		}
	}
	v.Checked = whole.Checked
	if len(unbuilt) > 0 {
		v.Checked.Unchecked = append(v.Checked.Unchecked, finding.Unchecked{
			What: "upgrades of " + printable.List(unbuilt) + " not checked", Why: "the errors keep a catalog from being built",
		})
	}
	return err
}

// withPackagesOf returns c with only the packages that other has too.
func withPackagesOf(c, other *catalog.Catalog) *catalog.Catalog {
	part := *c
	part.Packages = slices.DeleteFunc(slices.Clone(c.Packages), func(p *catalog.Package) bool { return other.Package(p.Name) == nil })
	return &part
}

// passedOver names the catalogs and templates that lie beside the bundles.
func passedOver(inputs []*source.Input) []finding.Unchecked {
	var catalogs, templates []string
	for _, in := range inputs {
		catalogs, templates = append(catalogs, in.Catalogs...), append(templates, in.Templates...)
	}
	templates = slices.DeleteFunc(templates, func(name string) bool {
		return slices.ContainsFunc(inputs, func(in *source.Input) bool { return filepath.Clean(in.Name) == name })
	})
	var gaps []finding.Unchecked
	note := func(names []string, noun, listed string) {
		if len(names) > 0 {
			what := printable.Count(len(names), noun) + " beside the bundles not checked"
			gaps = append(gaps, finding.Unchecked{What: what, Why: "each needs a run of its own (" + listed + ")"})
		}
	}
	note(catalogs, "catalog", strings.Join(catalogs, ", "))
	note(templates, "template", printable.List(templates))
	return gaps
}
