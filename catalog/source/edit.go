package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/catalog/internal/template"
	"github.com/olmgraph/olmgraph/catalog/source/internal/redhat"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// Edit works out an edit to a basic or semver template, and writes nothing. It
// renders the template, makes the edit as to a catalog, puts the difference in the
// text, and renders and checks that. The published catalog, which may be nil, is that
// of edit.Options, and the inputs beside it are bundles that the template may list.
//
// Unless the edit is refused, it also returns the template as edited. A build of that
// over a catalog carries the edit there, with what a semver template cannot say. An
// edit which needs that is an error if o has no Output.
func (in *Input) Edit(ctx context.Context, e edit.Edit, o Options, published *catalog.Catalog, beside ...*Input) (*edit.Result, *Input, error) {
	if err := in.Expect(Template); err != nil {
		return nil, nil, err
	}
	t, err := template.Parse(ctx, in.Name, in.data)
	if err != nil {
		return nil, nil, err
	}
	if err := checkCanSay(t, e, o.Output != ""); err != nil {
		return nil, nil, err
	}
	edited := *in
	s := &templateEdit{edit: e, template: t, original: in, edited: &edited, recipe: NewRecipe(beside...), options: o}
	if s.rendered, err = s.render(ctx, in, t); err != nil {
		return nil, nil, err
	}
	if s.before, err = s.withRecords(ctx); err != nil {
		return nil, nil, err
	}
	if t.Schema == template.Semver {
		// opm links such a template, so the edit has only to say who is in which tier.
		if len(s.before.Packages) > 0 {
			o.Build = o.Build.For(s.before.Packages[0].Name)
		}
		o.Build.Mode, o.Build.NoBridges, o.Build.Packages = graph.SemverSkipPatch, true, nil
	}
	r, err := edit.Plan(ctx, s.before, e, edit.Options{Build: o.Build, Published: published}, s.save)
	if err != nil || r.Refused() {
		return r, nil, err
	}
	r.Findings = slices.DeleteFunc(r.Findings, s.isMoot)
	edited.change = s
	return r, &edited, nil
}

// checkCanSay fails for an edit that the kind of template cannot hold.
func checkCanSay(t *template.Template, e edit.Edit, hasOutput bool) error {
	if t.Schema == template.Substitutes {
		return fmt.Errorf("%s is a substitutes template, and only basic and semver templates can be edited", t.Path)
	}
	if t.Schema != template.Semver {
		return nil
	}
	var channels []string
	var defaultChannel, record string
	switch e := e.(type) {
	case edit.Add:
		if e.Replaces != "" || e.SkipRange != "" || len(e.Skips) > 0 {
			return fmt.Errorf("%s is a semver template, which links by version and cannot be given edges", t.Path)
		}
		channels, defaultChannel = e.Channels, e.DefaultChannel
	case edit.Promote:
		channels, defaultChannel = e.Channels, e.DefaultChannel
	case edit.Remove:
		if !e.Unpublished {
			record = "withdrawal"
		}
	case edit.Prune:
		record, defaultChannel = "prune", e.DefaultChannel
	case edit.Deprecate:
		record = "deprecation"
	}
	if i := slices.IndexFunc(channels, func(name string) bool { return !template.IsTier(name) }); i >= 0 {
		return fmt.Errorf("%s is a semver template, whose channels are the tiers Candidate, Fast and Stable, and not %q", t.Path, channels[i])
	}
	if defaultChannel != "" {
		return fmt.Errorf("%s is a semver template, whose default channel follows its newest release and cannot be set", t.Path)
	}
	if record != "" && !hasOutput {
		err := fmt.Errorf("%s is a semver template, so a %s is recorded in the catalog that is built from it, and the settings name none", t.Path, record)
		return finding.Hint{Text: "name its folder", Option: "output-dir"}.Wrap(err)
	}
	return nil
}

// templateEdit is an edit to a template.
type templateEdit struct {
	edit             edit.Edit
	template         *template.Template
	original, edited *Input
	recipe           *Recipe
	options          Options
	// rendered is what the template makes, and before is that with the withdrawals
	// that the output has on record.
	rendered, before *catalog.Catalog
	// meant are the packages as the edit has made them.
	meant catalog.Catalog
	// added are the bundles that the edit brings, by image.
	added map[string]*bundle.Bundle
}

// render returns all that a template lists, with its faults as the Problems.
func (s *templateEdit) render(ctx context.Context, in *Input, t *template.Template) (*catalog.Catalog, error) {
	c := &catalog.Catalog{Name: in.Name, Files: []catalog.File{{Name: in.Name, Data: in.data}}}
	if in == s.original && t.Empty() {
		return c, nil
	}
	options, err := s.recipe.templateOptions(ctx, in, t, s.options)
	if err != nil {
		return nil, err
	}
	options.Added, options.Earlier, options.Without = s.added, nil, nil
	options.LeftOut = func(string, graph.Release) bool { return true } // nothing rendered here is written
	rendered, err := t.Render(ctx, options)
	if err != nil {
		return nil, err
	}
	c.Packages = rendered.Packages
	c.Problems = slices.DeleteFunc(rendered.Findings, func(f finding.Finding) bool { return f.Severity != finding.Error })
	return c, nil
}

func (s *templateEdit) withRecords(ctx context.Context) (*catalog.Catalog, error) {
	if s.template.Schema != template.Semver || s.options.Output == "" || len(s.rendered.Packages) == 0 {
		return s.rendered, nil
	}
	c, p := *s.rendered, relink.Clone(s.rendered.Packages[0])
	was, err := packageIn(ctx, s.options.Output, p.Name)
	if err != nil || was == nil {
		return s.rendered, err
	}
	// What one catalog has pruned, another that shares the template may still offer.
	was = relink.Clone(was)
	was.Properties = slices.DeleteFunc(was.Properties, func(p catalog.Property) bool { return p.Type == catalog.TypePruned })
	relink.Supplement(p, was)
	c.Packages = []*catalog.Package{p}
	return &c, nil
}

// packageIn returns a package of the catalog in a folder, or nil.
func packageIn(ctx context.Context, dir, name string) (*catalog.Package, error) {
	c, err := save.At(dir).Load(ctx, name)
	if err != nil {
		return nil, err
	}
	return c.Package(name), nil
}

// save is the edit.Saver of a template.
func (s *templateEdit) save(ctx context.Context, packages []*catalog.Package) (*edit.Result, error) {
	s.readAdded(packages)
	for _, p := range packages {
		s.meant.Packages = append(s.meant.Packages, s.keepHandwork(p))
	}
	slices.SortFunc(s.meant.Packages, func(a, b *catalog.Package) int { return strings.Compare(a.Name, b.Name) })
	data, findings, err := s.template.Edit(ctx, s.rendered, s.meant.Packages)
	if err != nil || len(findings) > 0 {
		return &edit.Result{Findings: findings}, err
	}
	s.edited.data = data
	t, err := template.Parse(ctx, s.edited.Name, data)
	if err != nil {
		return nil, err
	}
	after, err := s.render(ctx, s.edited, t)
	if err != nil {
		return nil, err
	}
	r := &edit.Result{After: after, Findings: after.Problems}
	if !bytes.Equal(data, s.original.data) {
		r.Files = []build.File{{Path: s.original.Name, Old: s.original.data, New: data}}
	}
	for _, meant := range s.meant.Packages {
		if r.Refused() {
			break
		}
		made := after.Package(meant.Name)
		r.Findings = t.Differences(meant, made)
		if made != nil && t.Schema == template.Semver {
			relink.Supplement(made, meant)
			made.Deprecations = meant.Deprecations
		}
	}
	return r, nil
}

// readAdded finds the bundles that an edit.Add has added or swapped.
func (s *templateEdit) readAdded(packages []*catalog.Package) {
	add, _ := s.edit.(edit.Add)
	s.added = map[string]*bundle.Bundle{}
	var reader bundle.Reader
	for _, source := range add.Sources {
		b, findings := reader.Read(source)
		if finding.Count(findings, finding.Error) > 0 {
			continue // the edit has left it out
		}
		for _, p := range packages {
			now, was := p.Bundle(b.Name), cmp.Or(s.before.Package(p.Name), &catalog.Package{}).Bundle(b.Name)
			if p.Name == b.Package && now != nil && now != was {
				s.added[now.Image] = b
			}
		}
	}
}

// keepHandwork returns a package with what only the template's author decides as it
// was: the description and the icon, and the tiers of a bundle that is swapped.
func (s *templateEdit) keepHandwork(p *catalog.Package) *catalog.Package {
	was := s.before.Package(p.Name)
	if was == nil || p.Undeclared {
		return p
	}
	p = relink.Clone(p)
	p.Description, p.Icon = was.Description, was.Icon
	if add, _ := s.edit.(edit.Add); s.template.Schema != template.Semver || !add.Overwrite || len(add.Channels) > 0 {
		return p
	}
	for i, c := range p.Channels {
		fresh := *c
		fresh.Entries = slices.DeleteFunc(slices.Clone(c.Entries), func(e catalog.Entry) bool { return was.Bundle(e.Name) != nil })
		p.Channels[i] = &fresh
	}
	p.Channels = slices.Concat(was.Channels, slices.DeleteFunc(p.Channels, func(c *catalog.Channel) bool { return len(c.Entries) == 0 }))
	return p
}

// isMoot reports whether a note of the edit is about what the template does not take from it.
func (s *templateEdit) isMoot(f finding.Finding) bool {
	aboutLinks := slices.Contains([]string{"joins-skipped", "entry-kept", "undo-guessed"}, f.Rule)
	return f.Rule == "description-changed" || aboutLinks && s.template.Schema == template.Semver
}

// finish takes out of a package that was built from the edited template what the
// edit has removed and the build has kept from the output, and makes a deprecation
// that is not in the template.
func (s *templateEdit) finish(ctx context.Context, built *Built) {
	was, meant := s.before.Package(built.Name), s.meant.Package(built.Name)
	if built.Package == nil || was == nil || meant == nil {
		return
	}
	built.Package.Properties = slices.DeleteFunc(slices.Clone(built.Package.Properties), func(p catalog.Property) bool {
		same := func(q catalog.Property) bool { return save.SameProperty(p, q) }
		return slices.ContainsFunc(was.Properties, same) && !slices.ContainsFunc(meant.Properties, same)
	})
	e, deprecates := s.edit.(edit.Deprecate)
	if !deprecates {
		return
	}
	if e.Undo {
		built.Findings = slices.DeleteFunc(built.Findings, func(f finding.Finding) bool { return f.Rule == "deprecation-dropped" })
	}
	c := &catalog.Catalog{Name: built.Name, Packages: []*catalog.Package{built.Package}}
	// The only error left is that this catalog lacks the channel or the bundle.
	_, _ = edit.Plan(ctx, c, e, edit.Options{}, func(_ context.Context, packages []*catalog.Package) (*edit.Result, error) {
		built.Package = packages[0]
		return &edit.Result{}, nil
	})
}

// Omits reports whether a bundle's com.redhat.openshift.versions keeps it out of a
// catalog with these options. The findings say why that cannot be told.
func (o Options) Omits(b *bundle.Bundle) (bool, []finding.Finding, error) {
	versions, err := openshift.ParseList(o.OpenShift...)
	if err != nil {
		return false, nil, err
	}
	omits, findings := redhat.Omits(versions, b)
	return omits, findings, nil
}
