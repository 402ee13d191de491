package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/internal/template"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// Kind is what an input has turned out to be.
type Kind string

const (
	// Catalog is a file-based catalog.
	Catalog Kind = "catalog"
	// Template is one of opm's catalog templates.
	Template Kind = "template"
	// Bundles is a bundle, or a folder or tags that hold some.
	Bundles Kind = "bundles"
	// Manifests are Kubernetes objects that belong to no bundle.
	Manifests Kind = "manifests"
	// Repository is a folder that holds catalogs or templates, and is not one
	// catalog itself. It may hold bundles and manifests too.
	Repository Kind = "repository"
	// Unknown is none of these. It may be a catalog or a template that is empty or
	// broken, so it is read as whichever is asked for, which reports its faults.
	Unknown Kind = "unknown"
)

// Input is a reference that has been opened.
type Input struct {
	// Name is what messages call it.
	Name string
	Kind Kind
	// Catalogs and Templates are the references of those that a Repository, or a
	// folder of Bundles, holds.
	Catalogs, Templates []string
	// Absent is true of a baseline that does not exist yet.
	Absent bool

	opener *Opener
	// place is the file or folder. It is zero for a stream, tags or a bundle image.
	place disk.Path
	// data is the content of a file or stream.
	data   []byte
	isFile bool
	// unread is true of a large catalog file, which the Loader reads for itself. It has no data.
	unread bool
	// change is set for a template whose data is the result of that edit.
	change *templateEdit

	bundles []*bundle.Source
	tags    *tags
}

// content returns that of a file or stream.
func (in *Input) content() ([]byte, error) {
	if in.unread {
		return disk.Read(in.Name)
	}
	return in.data, nil
}

// HasBundles reports whether there is a bundle in or below the input.
func (in *Input) HasBundles() bool { return len(in.bundles) > 0 }

// Below opens the file or folder at a slash-separated path below the input. If there
// is none, the result is Absent.
func (in *Input) Below(ctx context.Context, path string) (*Input, error) {
	if in.Absent {
		return in, nil
	}
	if in.isFile || in.place.FS() == nil {
		return nil, fmt.Errorf("%s is not a folder", in.Name)
	}
	place := in.place.Join(path)
	below := &Input{Name: place.String(), opener: in.opener}
	if place.IsFolder() {
		place = disk.Tree(place.Subtree(), below.Name)
	}
	err := below.recognise(ctx, place)
	if errors.Is(err, fs.ErrNotExist) {
		return &Input{Name: below.Name, Kind: Catalog, Absent: true, opener: in.opener}, nil
	}
	return below, cmp.Or(in.opener.gitFailure(), err)
}

// Images returns those that a template lists, as far as it can be read.
func (in *Input) Images(ctx context.Context) []string {
	t, err := template.Parse(ctx, in.Name, in.data)
	if err != nil || in.Kind != Template {
		return nil
	}
	return t.Images()
}

// Expect returns a *KindError unless the input is Unknown or of one of the kinds.
func (in *Input) Expect(kinds ...Kind) error {
	if in.Kind == Unknown || slices.Contains(kinds, in.Kind) {
		return nil
	}
	return &KindError{Input: in, Wanted: kinds[0]}
}

// KindError says that an input is something else than was asked for.
type KindError struct {
	Input  *Input
	Wanted Kind
}

func (e *KindError) Error() string {
	names := map[Kind]string{Catalog: "a catalog", Template: "a template", Bundles: "bundles", Manifests: "Kubernetes manifests"}
	in, wanted := e.Input, names[e.Wanted]
	switch {
	case in.Kind == Repository && len(in.Catalogs)+len(in.Templates) == 0:
		return in.Name + " is a repository with no catalog, template, bundle or manifest in it"
	case in.Kind == Repository && e.Wanted == Catalog:
		return fmt.Sprintf("%s is not itself a catalog, but holds %s", in.Name, in.contents())
	case in.Kind == Repository:
		return fmt.Sprintf("%s holds no %s, but %s", in.Name, strings.TrimPrefix(wanted, "a "), in.contents())
	case in.Kind == Bundles && len(in.bundles) == 1 && in.bundles[0].Dir == in.place.String():
		return fmt.Sprintf("%s is a bundle, not %s", in.Name, wanted)
	case in.Kind == Bundles || in.Kind == Manifests:
		return fmt.Sprintf("%s holds %s, not %s", in.Name, names[in.Kind], wanted)
	}
	return fmt.Sprintf("%s is %s, not %s", in.Name, names[in.Kind], wanted)
}

// contents lists all that a Repository holds, so that any of it can be named next.
func (in *Input) contents() string {
	var parts []string
	if len(in.Catalogs) > 0 {
		parts = append(parts, printable.Count(len(in.Catalogs), "catalog")+" ("+strings.Join(in.Catalogs, ", ")+")")
	}
	if len(in.Templates) > 0 {
		parts = append(parts, printable.Count(len(in.Templates), "template")+" ("+printable.List(in.Templates)+")")
	}
	if in.HasBundles() {
		parts = append(parts, printable.Count(len(in.bundles), "bundle"))
	}
	return printable.List(parts)
}

// Catalog returns the catalog that the input is, or that a build makes of it.
// The options count only for the latter. Faults of the content are in the
// catalog's Problems, and so is whatever kept a package from being built.
func (in *Input) Catalog(ctx context.Context, o Options) (*catalog.Catalog, error) {
	if err := in.Expect(Catalog, Template, Bundles); err != nil {
		return nil, err
	}
	var c *catalog.Catalog
	var err error
	switch {
	case in.Absent:
		c = &catalog.Catalog{Name: in.Name}
	case in.Kind == Template || in.Kind == Bundles:
		c, err = in.build(ctx, o)
	case in.unread:
		c, err = in.opener.Loader.Load(ctx, in.Name)
	case in.isFile:
		c, err = in.opener.Loader.Parse(ctx, in.Name, catalog.File{Name: in.Name, Data: in.data})
	default:
		c, err = in.opener.Loader.LoadFS(ctx, in.place.FS(), in.Name)
	}
	if err = cmp.Or(in.opener.gitFailure(), err); err != nil {
		return nil, err
	}
	return c, nil
}

func (in *Input) build(ctx context.Context, o Options) (*catalog.Catalog, error) {
	c := &catalog.Catalog{Name: in.Name}
	o.Build.Over, o.Build.Like, o.Build.Lint = "", nil, lint.Options{}
	for built, err := range NewRecipe(in).Packages(ctx, o) {
		if err != nil {
			return nil, err
		}
		faults, err := buildFaults(ctx, built.Result)
		if err != nil {
			return nil, err
		}
		c.Problems = append(c.Problems, faults...)
		if built.Package != nil {
			c.Packages = append(c.Packages, built.Package)
		}
	}
	return c, nil
}

// buildFaults returns the errors that say that a package is not what its sources
// mean. Faults of the package itself are left to whoever checks the catalog.
func buildFaults(ctx context.Context, r *build.Result) ([]finding.Finding, error) {
	faults := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Severity != finding.Error })
	if len(faults) == 0 || r.Package == nil {
		return faults, nil
	}
	own, err := lint.Check(ctx, &catalog.Catalog{Name: r.Name, Packages: []*catalog.Package{r.Package}}, lint.Options{Excerpt: true})
	finding.MarkPreexisting(faults, own)
	return slices.DeleteFunc(faults, func(f finding.Finding) bool { return f.Preexisting }), err
}
