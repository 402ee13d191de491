package source

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/joelanford/ignore"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/oci"
)

// recognise sets the input's Kind, and what it holds, from a file or folder.
func (in *Input) recognise(ctx context.Context, place disk.Path) error {
	in.place = place
	if !place.IsFolder() {
		data, err := place.Read()
		in.recogniseFile(data)
		return err
	}
	if oci.IsLayout(place) {
		return in.openLayout(ctx, place, "")
	}
	members, err := place.List()
	if err != nil {
		return err
	}
	if in.bundles, err = bundle.FindFS(ctx, place.FS(), in.Name); err != nil {
		return err
	}
	s := newSurvey(place, members, in.bundles)
	// One file of each catalog is enough.
	s.walk(ctx, func(dir string) bool { return s.isOneCatalog() || s.inCatalog(dir) })
	in.Kind = s.kind()
	if in.Kind != Catalog {
		in.Catalogs, in.Templates = s.names(s.catalogs), s.names(s.templates)
	}
	return ctx.Err()
}

// HasManifests reports whether there is a Kubernetes object in or below the input,
// other than in a bundle. A folder of any Kind may have some.
func (in *Input) HasManifests(ctx context.Context) bool {
	if in.Kind == Manifests || in.isFile || in.place.FS() == nil {
		return in.Kind == Manifests
	}
	s := newSurvey(in.place, nil, in.bundles)
	s.walk(ctx, func(string) bool { return s.manifests })
	return s.manifests
}

// Contents returns the references of the catalogs and templates below a folder. It
// looks for them even if the folder passes for one catalog itself.
func (in *Input) Contents(ctx context.Context) (catalogs, templates []string) {
	if in.isFile || in.place.FS() == nil {
		return nil, nil
	}
	s := newSurvey(in.place, nil, in.bundles)
	s.walk(ctx, s.inCatalog)
	return s.names(s.catalogs), s.names(s.templates)
}

func (in *Input) recogniseFile(data []byte) {
	in.data, in.isFile, in.Kind = data, true, sniff(data).kind
}

// survey is a search of a folder for catalogs, templates and manifests.
//
// opm takes any folder for a catalog, and reads every file below it. So a folder
// with catalog files is one catalog, stray files and all, unless something shows
// that its catalogs are further down.
type survey struct {
	top disk.Path
	// bundles holds the folders that are bundles, which are not searched.
	bundles map[string]bool

	// claimed is true if the top has an .indexignore, which only a catalog needs.
	claimed bool
	// checkout is true if opm would read a .git at the top.
	checkout bool
	// project is true if the top has a file that belongs to a source repository.
	project bool

	// catalogs and templates are paths below the top.
	catalogs, templates []string
	manifests           bool
	// packageAtTop is true if a package's files or folder lie in the top itself.
	packageAtTop bool
	// declared holds the package that each catalog begins with, if it begins with
	// an olm.package. several is true once those show two separate catalogs.
	declared  map[string]bool
	versioned int
	several   bool
}

var (
	projectFile = regexp.MustCompile(`^(Makefile|go\.mod|olmgraph\.yaml|.*(Dockerfile|Containerfile).*)$`)
	// platformVersion matches the folder of a catalog for one version of a
	// platform, such as v4.16 or catalog-4-16.
	platformVersion = regexp.MustCompile(`(^|/|catalog-)v?\d+[.-]\d+(/|$)`)
)

func newSurvey(top disk.Path, members []disk.Entry, bundles []*bundle.Source) *survey {
	s := &survey{top: top, bundles: map[string]bool{}, declared: map[string]bool{}}
	for _, b := range bundles {
		s.bundles[b.Dir] = true
	}
	for _, e := range members {
		s.claimed = s.claimed || e.Base() == ".indexignore"
		s.checkout = s.checkout || e.Base() == ".git"
		s.project = s.project || projectFile.MatchString(e.Base())
	}
	if s.claimed && s.checkout {
		s.checkout = !ignoresGit(top)
	}
	return s
}

// ignoresGit reports whether the folder's .indexignore hides .git from opm.
func ignoresGit(dir disk.Path) bool {
	const name = ".indexignore"
	patterns, _ := dir.Join(name).Read() // one that cannot be read hides nothing
	matcher, err := ignore.NewMatcher(fstest.MapFS{name: {Data: patterns}}, name)
	return err == nil && matcher.Match(filepath.Join(".git", "HEAD"), false)
}

// isOneCatalog reports whether what has been seen makes the top a catalog.
func (s *survey) isOneCatalog() bool {
	if s.checkout || len(s.catalogs) == 0 {
		return false
	}
	return s.claimed || s.packageAtTop && len(s.bundles) == 0
}

func (s *survey) kind() Kind {
	hasBundles := len(s.bundles) > 0
	switch {
	case s.isOneCatalog():
		return Catalog
	case len(s.catalogs) > 0 && (s.checkout || s.project || s.several || hasBundles):
		return Repository
	case len(s.catalogs) > 0:
		return Catalog
	case hasBundles:
		return Bundles
	case len(s.templates) > 0:
		return Repository
	case s.manifests && !s.claimed:
		return Manifests
	case s.checkout:
		return Repository
	}
	return Unknown
}

// walk sniffs the files outside bundles. It asks done, before each, whether the
// rest of that folder can be passed over.
func (s *survey) walk(ctx context.Context, done func(dir string) bool) {
	s.top.Walk(func(dir disk.Path, members []disk.Entry, _ error) (into []disk.Entry) {
		if s.bundles[dir.String()] {
			return nil
		}
		for _, e := range members {
			switch {
			case ctx.Err() != nil || done(dir.Rel):
				return nil
			case e.Hidden():
			case !e.IsDir && (disk.IsDataFile(e.Base()) || e.Base() == "Kustomization"):
				s.note(e.Path, sniffFile(e.Path))
			case e.IsDir && !disk.IsAside(e.Path):
				into = append(into, e)
			}
		}
		return into
	})
}

func (s *survey) inCatalog(dir string) bool {
	for ; dir != "."; dir = path.Dir(dir) {
		if slices.Contains(s.catalogs, dir) {
			return true
		}
	}
	return false
}

func (s *survey) note(file disk.Path, found content) {
	if strings.HasPrefix(strings.ToLower(file.Base()), "kustomization") {
		found.kind = Manifests // such a file need not have a kind
	}
	switch found.kind {
	case Manifests:
		s.manifests = true
	case Template:
		s.templates = append(s.templates, file.Rel)
	case Catalog:
		s.noteCatalog(file.Rel, found)
	}
}

// noteCatalog records the catalog that a file is part of: its folder, or the one
// above if its folder is named after its package. Where that is the top, it
// records the file or the package's folder, for the case that the top is more.
func (s *survey) noteCatalog(file string, found content) {
	dir := path.Dir(file)
	root := dir
	if path.Base(dir) == found.pkg {
		root = path.Dir(dir)
	}
	switch {
	case dir == ".":
		s.packageAtTop, root = true, file
	case root == ".":
		s.packageAtTop, root = true, dir
	}
	s.catalogs = slices.DeleteFunc(s.catalogs, func(inner string) bool { return inner == root || strings.HasPrefix(inner, root+"/") })
	s.catalogs = append(s.catalogs, root)
	if !found.declares {
		return
	}
	if platformVersion.MatchString(root) {
		s.versioned++
	}
	s.several = s.several || s.declared[found.pkg] || s.versioned > 1
	s.declared[found.pkg] = true
}

// names returns paths below the top as references.
func (s *survey) names(paths []string) []string {
	var refs []string
	for _, p := range slices.Sorted(slices.Values(paths)) {
		refs = append(refs, s.top.Join(p).String())
	}
	return refs
}
