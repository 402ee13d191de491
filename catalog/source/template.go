package source

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/internal/template"
	"github.com/olmgraph/olmgraph/catalog/source/internal/redhat"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/git"
)

// render emits the packages of the recipe's templates.
func (r *Recipe) render(ctx context.Context, o Options, emit func(*Built) error) error {
	for _, in := range r.templates {
		if err := in.Expect(Template); err != nil {
			return err
		}
	}
	var checker build.Checker
	madeBy := map[string]string{}
	emitOnce := func(p *Built) error {
		if other, again := madeBy[p.Name]; again {
			return fmt.Errorf("%s and %s both make package %s; give each an output of its own", other, p.Template, p.Name)
		}
		if p.Package != nil {
			madeBy[p.Name] = p.Template
		}
		return emit(p)
	}
	for _, in := range r.templates {
		data, err := in.content()
		if err != nil {
			return err
		}
		t, err := template.Parse(ctx, in.Name, data)
		if err != nil {
			return err
		}
		options, err := r.templateOptions(ctx, in, t, o)
		if err != nil {
			return err
		}
		err = renderTemplate(ctx, &checker, t, options, o.Build, func(p *Built) error {
			if in.change != nil {
				in.change.finish(ctx, p)
			}
			return emitOnce(p)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// templateOptions say where the bundles of a template come from.
func (r *Recipe) templateOptions(ctx context.Context, in *Input, t *template.Template, o Options) (template.Options, error) {
	named, err := in.opener.namedShelves(ctx, o)
	if err != nil {
		return template.Options{}, err
	}
	packages := t.Packages()
	home, hasHome := in.home()
	if hasHome && len(packages) == 0 {
		packages = []string{filepath.Base(disk.RealPath(home.String()))}
	}
	options := template.Options{
		Shelves: in.shelves(ctx, o, named, packages),
		Supply:  in.opener.supply(ctx, o.Build, func() ([]*bundle.Source, error) { return r.localBundles(ctx, in, o.Build) }),
		Form:    formOf(o, packages),
		LeftOut: func(pkg string, r graph.Release) bool { return leavesOut(o.Build.For(pkg), r) },
		Without: func(pkg string) []string { return o.Build.For(pkg).Without },
	}
	options.Supply.Share(&in.opener.pulls)
	switch {
	case in.change != nil:
		options.Added = in.change.added
		options.Earlier = func(name string) (*catalog.Package, error) { return in.change.meant.Package(name), nil }
	case o.Output != "" && o.Build.Over == "" && !o.Fresh && OnDisk(in.Name):
		// A check of a template sees the records that its build would.
		options.Earlier = func(name string) (*catalog.Package, error) { return packageIn(ctx, o.Output, name) }
	}
	return options, nil
}

// leavesOut reports whether a release of a template is kept out of the catalog.
func leavesOut(o build.Options, r graph.Release) bool {
	pruned := o.PruneBelow != nil && r.Version.Compare(*o.PruneBelow) < 0
	without := slices.Contains(o.Without, r.Name) || slices.Contains(o.Without, r.Version.String())
	offeredIn := func(channel string) bool {
		head, err := graph.ParseVersion(strings.TrimPrefix(o.Heads[channel], "v"), "")
		if err == nil {
			return r.Version.Semver.LTE(head.Semver)
		}
		head, capped := graph.VersionInName(o.Heads[channel])
		return !capped || r.Version.Semver.LTE(head.Semver)
	}
	return pruned || without || len(r.Channels) > 0 && !slices.ContainsFunc(r.Channels, offeredIn)
}

// renderTemplate checks and emits the packages of one template.
func renderTemplate(ctx context.Context, checker *build.Checker, t *template.Template, options template.Options, o build.Options, emit func(*Built) error) error {
	rendered, err := t.Render(ctx, options)
	if err != nil {
		return err
	}
	findings := o.Lint.Adjust(rendered.Findings)
	if len(rendered.Packages) == 0 {
		return emit(&Built{Result: &build.Result{Name: t.Path, Findings: findings}, Template: t.Path, Schema: string(t.Schema)})
	}
	for _, p := range rendered.Packages {
		result, err := checker.Check(ctx, p, t.Schema != template.Semver, o)
		if err == nil && result.Existing == nil && o.Lint.Against == nil {
			result.Findings, err = template.Excuse(ctx, p.Name, result.Findings, options.Shelves, o.Lint)
		}
		if err != nil {
			return err
		}
		result.Findings = slices.Concat(findings, result.Findings)
		built := &Built{Result: result, Template: t.Path, Schema: string(t.Schema)}
		for _, origin := range rendered.Origins[p.Name] {
			built.Origins = append(built.Origins, Origin(origin))
		}
		if err := emit(built); err != nil {
			return err
		}
	}
	return nil
}

func formOf(o Options, packages []string) template.Form {
	switch {
	case o.Build.BundleObjects || slices.ContainsFunc(packages, func(name string) bool { return o.Build.For(name).BundleObjects }):
		return template.Objects
	case o.Metadata:
		return template.Metadata
	}
	return template.AsPublished
}

// home returns the folder in which a template's bundles are likely to be: its
// own, or the one above if that is a folder of templates. A stream has none.
func (in *Input) home() (disk.Path, bool) {
	if in.place.FS() == nil {
		return disk.Path{}, false
	}
	dir := in.place.Parent()
	if in.inTemplatesFolder() {
		dir = dir.Parent()
	}
	return dir, true
}

func (in *Input) inTemplatesFolder() bool {
	return strings.HasSuffix(disk.RealPath(in.place.Parent().String()), "templates")
}

// localBundles returns the bundles that were given or, failing that, those
// around the template.
func (r *Recipe) localBundles(ctx context.Context, in *Input, o build.Options) ([]*bundle.Source, error) {
	home, hasHome := in.home()
	// A folder is matched to a template by its image, so with no way to name that a
	// search of what may be a whole repository is of no use.
	if len(r.Bundles) > 0 || !hasHome || !in.inTemplatesFolder() && !namesImages(o) {
		return r.Bundles, nil
	}
	return bundle.FindFS(ctx, home.FS(), home.String())
}

func namesImages(o build.Options) bool {
	names := o.Image != nil || len(o.Digests) > 0
	for _, own := range o.Packages {
		names = names || namesImages(own)
	}
	return names
}

// shelves returns the catalogs in which a template's bundles are looked for, in
// order: the output, those that are named, and those of its repository.
func (in *Input) shelves(ctx context.Context, o Options, named []template.Shelf, packages []string) []template.Shelf {
	if o.Fresh {
		return named
	}
	var shelves []template.Shelf
	if o.Output != "" {
		// An old template may list bundles that only the output of its day has.
		if rev, _, err := git.Split(in.Name); err == nil && !OnDisk(in.Name) {
			if old, err := in.opener.git.Open(ctx, git.Prefix+rev+":"+o.Output); err == nil {
				shelves = append(shelves, template.Output(ctx, old, packages))
			}
		}
		shelves = append(shelves, template.Output(ctx, disk.Dir(o.Output), packages))
	}
	shelves = append(shelves, named...)
	for _, dir := range o.Neighbours {
		shelves = append(shelves, template.Output(ctx, disk.Dir(dir), packages))
	}
	if home, ok := in.home(); ok {
		for _, dir := range redhat.PublishedCatalogs(home) {
			shelves = append(shelves, template.Folder(ctx, dir, packages))
		}
	}
	return shelves
}

// namedShelves returns the catalogs that the options name.
func (o *Opener) namedShelves(ctx context.Context, options Options) ([]template.Shelf, error) {
	var shelves []template.Shelf
	for _, ref := range options.Catalogs {
		if o.named[ref] == nil {
			in, err := o.Open(ctx, ref)
			if err != nil {
				return nil, err
			}
			c, err := in.Catalog(ctx, Options{Build: options.Build})
			if err != nil {
				return nil, err
			}
			if len(c.Problems) > 0 {
				return nil, fmt.Errorf("%s cannot supply bundles: %s: %s", c.Name, c.Problems[0].Location(), c.Problems[0].Message)
			}
			if o.named == nil {
				o.named = map[string]*catalog.Catalog{}
			}
			o.named[ref] = c
		}
		shelves = append(shelves, template.Loaded(o.named[ref]))
	}
	return shelves, nil
}

func (o *Opener) supply(ctx context.Context, options build.Options, folders func() ([]*bundle.Source, error)) *template.Supply {
	s := &template.Supply{Folders: folders, Images: options, Recorded: o.recorded}
	s.Cached = func(image string) *bundle.Source { return o.cached(ctx, image) }
	if !o.Offline {
		s.Pull = func(images []string, versions []graph.Version) ([]*bundle.Source, error) {
			return o.pull(ctx, images, versions)
		}
	}
	return s
}
