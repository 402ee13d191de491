package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// EditOptions say what Edit works on.
type EditOptions struct {
	// Targets are the names of those to edit. With none, and no Template, all are.
	Targets []string
	// Template is a file to edit, with the catalogs that the project builds from it.
	// If there are none, Output may name one.
	Template, Output string
	// Against takes the place of what each target has published. It is a catalog, or
	// a copy of the project's folder.
	Against *source.Input
	// Catalogs are those of source.Options.
	Catalogs []string
	// DryRun leaves the files as they are.
	DryRun bool
	// Waiting, if set, is called if another process holds up the edit.
	Waiting func()
}

// Edited is the outcome of Edit.
type Edited struct {
	// Changes has an item for each catalog that changes, or for a template from which
	// none is built.
	Changes []Change
	// Files are all that change: templates, catalogs and the settings.
	Files []build.File
	// Findings are what the edit adds, sorted, each cause once.
	Findings []finding.Finding
	// Passed says which targets were passed over.
	Passed []finding.Unchecked
}

// Refused reports whether the findings hold an error, and so nothing was written.
func (e *Edited) Refused() bool { return finding.Count(e.Findings, finding.Error) > 0 }

// Change is what an edit does to one catalog.
type Change struct {
	Target Target
	// SharedTemplate is set if the target was not chosen, and changes because it is
	// built from that template too.
	SharedTemplate string
	// Before and After are as in edit.Result.
	Before, After *catalog.Catalog
}

// Edit makes an edit to templates and catalogs together. Each template is edited
// once, and the catalogs of all targets that have it are rebuilt; a target with no
// template has its catalog edited. Then all of them are checked, with the upgrades
// of OpenShift between them, and either every file is written or none.
//
// A bundle that is added to a shared template goes under Without for the targets
// that are not to have it, and a prune of only some sets their PruneBelow. Those two
// are therefore read from the settings again once other edits have finished, and are
// changed there.
func (p *Project) Edit(ctx context.Context, opener *source.Opener, e edit.Edit, o EditOptions) (*Edited, error) {
	own := *p
	s := &editor{Project: &own, EditOptions: o, opener: opener, edit: e}
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	steps := []func(context.Context) error{s.reload, s.choose, s.readBundles, s.editAll, s.checkOffered, s.checkUpgrades, s.saveSettings}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
		if s.Refused() {
			break
		}
	}
	s.Findings = finding.Distinct(finding.Merge(s.Findings))
	finding.Sort(s.Findings)
	if !s.Refused() && !o.DryRun {
		if err := build.Write(ctx, s.Files); err != nil {
			return nil, err
		}
	}
	return &s.Edited, nil
}

// editor is an edit under way.
type editor struct {
	*Project
	EditOptions
	Edited
	opener *source.Opener
	edit   edit.Edit
	// all are the project's catalogs, in the order of Select.
	all []*editedTarget
	// arriving are the bundles of an edit.Add.
	arriving []arrivingBundle
}

// editedTarget is one catalog during an edit.
type editedTarget struct {
	// Target has the settings as edited, and written has those in the file.
	Target
	written Target
	// template is the file that the edit would change, if it has one.
	template string
	chosen   bool
	// existing is its output without manifests. It has no package if there is none yet.
	existing *catalog.Catalog
	// result holds the terms of the edit, and after the packages that it concerns.
	// They are nil if the edit has not reached the target.
	result *edit.Result
	after  *catalog.Catalog
}

func (s *editor) lock(ctx context.Context) (unlock func(), err error) {
	paths := slices.Concat([]string{s.Path, s.Template, s.EditOptions.Output, s.Project.Output}, s.Sources)
	for _, t := range s.Project.Targets {
		paths = append(append(paths, t.Output), t.Sources...)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" || !source.OnDisk(path) })
	if len(paths) == 0 {
		return func() {}, nil
	}
	if s.DryRun {
		return disk.Hold(ctx, disk.Common(paths...), s.Waiting)
	}
	return disk.Lock(ctx, disk.Common(paths...), s.Waiting)
}

// load reads a target's output, which need not exist.
func (t Target) load(ctx context.Context) (*catalog.Catalog, error) {
	if t.Output == "" {
		return &catalog.Catalog{}, nil
	}
	c, err := catalog.Load(ctx, t.Output)
	if errors.Is(err, fs.ErrNotExist) {
		return &catalog.Catalog{Name: t.Output}, nil
	}
	return c, err
}

func (s *editor) editAll(ctx context.Context) error {
	done := map[string]bool{}
	for _, t := range s.all {
		var err error
		switch {
		case !t.chosen:
		case t.template == "":
			err = s.editCatalog(ctx, t)
		case !done[disk.RealPath(t.template)]:
			done[disk.RealPath(t.template)] = true
			err = s.editTemplate(ctx, t.template)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editCatalog edits the catalog of a target that has no template.
func (s *editor) editCatalog(ctx context.Context, t *editedTarget) error {
	e := s.edit
	if add, ok := e.(edit.Add); ok {
		add.Sources = s.sourcesFor(t)
		if len(add.Sources) == 0 {
			return nil
		}
		e = add
	}
	r, err := s.planOnOutput(ctx, t, e)
	if err != nil {
		return err
	}
	s.report(t, r.Findings)
	t.result, t.after = r, r.After
	s.record(t, r.Before, r.Files)
	return nil
}

func (s *editor) planOnOutput(ctx context.Context, t *editedTarget, e edit.Edit) (*edit.Result, error) {
	c, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	published, err := s.published(ctx, t)
	if err != nil {
		return nil, err
	}
	return edit.Plan(ctx, c, e, edit.Options{Build: s.OptionsFor(t.Target).Build, Published: published}, nil)
}

// editTemplate edits a template, and rebuilds the catalogs of all targets that have it.
func (s *editor) editTemplate(ctx context.Context, path string) error {
	sharers := slices.DeleteFunc(slices.Clone(s.all), func(t *editedTarget) bool { return !t.isBuiltFrom(path) })
	for _, t := range sharers {
		t.template = path
	}
	e, err := s.editFor(ctx, sharers)
	if err != nil || s.Refused() {
		return err
	}
	template, err := s.opener.Open(ctx, path)
	if err != nil {
		return err
	}
	var r *edit.Result
	if e != nil {
		if r, template, err = s.planOnTemplate(ctx, template, e, sharers); err != nil {
			return err
		}
		s.Files = append(s.Files, r.Files...)
	}
	for _, t := range sharers {
		t.result = cmp.Or(t.result, r)
		switch {
		case t.result == nil:
		case t.result.Refused():
			s.report(t, t.result.Findings)
		case t.Output == "":
			s.report(t, r.Findings)
			t.after = r.After
			s.record(t, r.Before, nil)
		case r == nil || !r.Refused():
			s.updateWithout(t)
			if err := s.rebuild(ctx, t, template); err != nil {
				return err
			}
		}
	}
	if r != nil && r.Refused() && !s.Refused() {
		s.Findings = append(s.Findings, r.Findings...)
	}
	return nil
}

func (s *editor) planOnTemplate(ctx context.Context, template *source.Input, e edit.Edit, sharers []*editedTarget) (*edit.Result, *source.Input, error) {
	published, err := s.published(ctx, sharers...)
	if err != nil {
		return nil, nil, err
	}
	// The catalog that has most of the template is the best guide to it.
	guide := slices.MaxFunc(sharers, func(a, b *editedTarget) int { return countBundles(a.existing) - countBundles(b.existing) })
	beside, err := s.bundleInputs(ctx, guide)
	if err != nil {
		return nil, nil, err
	}
	o := s.OptionsFor(guide.Target)
	o.Build, o.Catalogs = s.Options, s.Catalogs
	if s.Project.Output != "" {
		o.Neighbours = append(o.Neighbours, s.Project.Output)
	}
	return template.Edit(ctx, e, o, published, beside...)
}

func countBundles(c *catalog.Catalog) (n int) {
	for _, p := range c.Packages {
		n += len(p.Bundles)
	}
	return n
}

// bundleInputs opens the sources of a target that are no templates.
func (s *editor) bundleInputs(ctx context.Context, t *editedTarget) ([]*source.Input, error) {
	return s.opener.OpenAll(ctx, slices.DeleteFunc(slices.Clone(t.Sources), isFile)...)
}

// rebuild builds, in memory, the packages of a target that the edit concerns.
func (s *editor) rebuild(ctx context.Context, t *editedTarget, template *source.Input) error {
	beside, err := s.bundleInputs(ctx, t)
	if err != nil {
		return err
	}
	b := builder{Project: s.Project, BuildOptions: BuildOptions{Catalogs: s.Catalogs, DryRun: true}}
	o, err := b.options(ctx, t.Target)
	if err != nil {
		return err
	}
	if t.result.Seen(t.existing) != t.existing {
		whole, err := t.load(ctx)
		if err != nil {
			return err
		}
		o.Build.Lint.Against = t.result.Seen(whole)
	}
	before := &catalog.Catalog{Name: t.Output}
	t.after = &catalog.Catalog{Name: t.Output}
	var files []build.File
	var findings []finding.Finding
	for built, err := range source.NewRecipe(append(beside, template)...).Packages(ctx, o) {
		if err != nil {
			return err
		}
		if built.Package != nil && t.result.After.Package(built.Name) == nil {
			continue
		}
		// A build has notes on all of a package, and those of the edit are in its result.
		built.Findings = slices.DeleteFunc(t.result.Added(built.Findings), func(f finding.Finding) bool { return f.Severity == finding.Note })
		if t.Output != "" && built.Package != nil && !built.Failed() {
			own, err := built.Files(ctx, t.Output, b.Format)
			if err != nil {
				return err
			}
			files = append(files, own...)
		}
		findings = append(findings, built.Findings...)
		if built.Existing != nil {
			before.Packages = append(before.Packages, built.Existing.Package(built.Name))
		}
		if built.Package != nil {
			t.after.Packages = append(t.after.Packages, built.Package)
		}
	}
	if len(files) > 0 || t.chosen && finding.Count(findings, finding.Error) > 0 {
		own := slices.Clone(t.result.Findings)
		finding.MarkPreexisting(own, findings)
		findings = append(findings, slices.DeleteFunc(own, func(f finding.Finding) bool { return f.Preexisting })...)
	}
	s.report(t, findings)
	s.record(t, t.result.Seen(before), files)
	return checkWrittenOnce(files)
}

// checkWrittenOnce fails if two packages would change one file, as each was worked
// out from the file as it is.
func checkWrittenOnce(files []build.File) error {
	seen := map[string]bool{}
	for _, f := range files {
		if seen[f.Path] {
			return fmt.Errorf("several packages in %s would change; edit one at a time", f.Path)
		}
		seen[f.Path] = true
	}
	return nil
}

func (s *editor) report(t *editedTarget, findings []finding.Finding) {
	for _, f := range findings {
		if t.Name != "" {
			f.Targets = []string{t.Name}
		}
		s.Findings = append(s.Findings, f)
	}
}

// record notes the files of a target's catalog that change. A target with no output
// stands for its template, whose file is known already.
func (s *editor) record(t *editedTarget, before *catalog.Catalog, files []build.File) {
	s.Files = append(s.Files, files...)
	if t.after == nil || len(s.Files) == 0 || len(files) == 0 && t.Output != "" {
		return
	}
	change := Change{Target: t.Target, Before: before, After: t.after}
	if !t.chosen {
		change.SharedTemplate = t.template
	}
	s.Changes = append(s.Changes, change)
}
