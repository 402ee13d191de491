package template

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// Supply provides the bundles that no catalog at hand has. It reads each folder
// and pulls each image at most once, so templates of one package should share it.
type Supply struct {
	// Folders, if set, returns the local bundles.
	Folders func() ([]*bundle.Source, error)
	// Images name the image that each local bundle is published as.
	Images build.Options
	// Cached, if set, returns the bundle of an image that was pulled before, or nil.
	Cached func(image string) *bundle.Source
	// Pull returns the bundle of each image, which is likely to have one of the
	// versions. If it is nil, nothing is pulled.
	Pull func(images []string, versions []graph.Version) ([]*bundle.Source, error)
	// Recorded, if set, returns the name that a catalog gives a template's image.
	Recorded func(image string) string

	reader bundle.Reader
	local  []reading
	pulled map[string]reading
	// resolved holds Images for each package, with its references read among its local bundles.
	resolved map[string]build.Options
}

// reading is a bundle, which is usable unless the findings hold an error.
type reading struct {
	*bundle.Bundle
	findings []finding.Finding
}

func (s *Supply) recorded(image string) string {
	if s.Recorded == nil {
		return image
	}
	return s.Recorded(image)
}

// identity is the same for two names of one image: by digest, whatever the repository.
func (s *Supply) identity(image string) string {
	if strings.Contains(image, "@") {
		return imageref.Identity(image)
	}
	return s.recorded(image)
}

// Share has s keep what it pulls in other, so that no supply which does so pulls it again.
func (s *Supply) Share(other *Supply) {
	if other.pulled == nil {
		other.pulled = map[string]reading{}
	}
	s.pulled = other.pulled
}

func (s *Supply) read(ctx context.Context, sources []*bundle.Source) ([]reading, error) {
	return parallel.Map(ctx, sources, func(source *bundle.Source) reading {
		b, findings := s.reader.Read(source)
		return reading{b, findings}
	})
}

func (s *Supply) folders(ctx context.Context) ([]reading, error) {
	if s.local != nil || s.Folders == nil {
		return s.local, nil
	}
	sources, err := s.Folders()
	if err == nil {
		s.local, err = s.read(ctx, sources)
	}
	return s.local, err
}

func (s *Supply) imageOf(b *bundle.Bundle) string {
	if b.Name == "" || b.Image != "" {
		return b.Image
	}
	o, done := s.resolved[b.Package]
	if !done {
		own := build.Result{Name: b.Package}
		for _, local := range s.local {
			if local.Package == b.Package {
				own.Bundles = append(own.Bundles, local.Bundle)
			}
		}
		o = own.Resolve(s.Images) // an ambiguous one is reported when the package is checked
		if s.resolved == nil {
			s.resolved = map[string]build.Options{}
		}
		s.resolved[b.Package] = o
	}
	image, _ := o.ImageOf(b.Package, b.Bundle) // a bundle with no image matches none
	return image
}

// search is the hunt for the bundles of some images.
type search struct {
	*rendering
	// missing holds the first mention of each image that has not turned up.
	missing []use
	// slim holds those that a catalog has, but without the objects that are wanted.
	slim map[string]*supplied
	// moved holds the repositories that noteMoved has spoken of.
	moved map[string]bool
}

// fetch fills r.supplied for the uses, or reports why it cannot.
func (r *rendering) fetch(ctx context.Context, uses []use) error {
	s := search{rendering: r, slim: map[string]*supplied{}, moved: map[string]bool{}}
	seen := map[string]bool{}
	for _, u := range uses {
		if !seen[u.image] {
			seen[u.image], s.missing = true, append(s.missing, u)
		}
	}
	for _, step := range []func(context.Context) error{s.inCatalogs, s.inFolders, s.inCache, s.inRegistries} {
		if len(s.missing) == 0 {
			return nil
		}
		if err := step(ctx); err != nil {
			return err
		}
	}
	for _, u := range s.missing {
		r.add(s.unavailable(u))
	}
	return nil
}

// settle drops the missing images that found deals with.
func (s *search) settle(found func(use) (bool, error)) (err error) {
	s.missing = slices.DeleteFunc(s.missing, func(u use) (done bool) {
		if err == nil {
			done, err = found(u)
		}
		return done
	})
	return err
}

// shelved is a bundle of a catalog at hand.
type shelved struct {
	p *catalog.Package
	b *catalog.Bundle
}

// index returns the bundles of a catalog that are whole, by the identity of their images.
func (s *Supply) index(c *catalog.Catalog) map[string]shelved {
	byImage := map[string]shelved{}
	for _, p := range c.Packages {
		for _, b := range p.Bundles {
			if b.Identity.Version != "" && b.Name != "" && p.Name != "" {
				byImage[s.identity(b.Image)] = shelved{p, b}
			}
		}
	}
	return byImage
}

func (s *search) inCatalogs(context.Context) error {
	for _, shelf := range s.Shelves {
		if len(s.missing) == 0 {
			break
		}
		c, err := shelf.load()
		if err != nil {
			return err
		}
		byImage := s.Supply.index(c)
		for _, u := range s.missing {
			// A catalog of mixed forms has to give up its objects.
			if there, ok := byImage[s.Supply.identity(u.image)]; ok && s.Form == AsPublished && (s.form == AsPublished || s.formFrom == c) {
				if s.formFrom = c; shelf.Model && s.form != Metadata && hasObjects(there.b) {
					s.form = Objects
				} else {
					s.form = Metadata
				}
			}
		}
		_ = s.settle(func(u use) (bool, error) {
			there, ok := byImage[s.Supply.identity(u.image)]
			if !ok {
				return false, nil
			}
			objects := s.form == Objects && (hasObjects(there.b) || !s.leavesOut(there.p.Name, there.b))
			found := fromCatalog(c, there.p, there.b, objects)
			if found == nil {
				s.slim[u.image] = fromCatalog(c, there.p, there.b, false)
				return false, nil
			}
			found.Bundle = renamed(found.Bundle, s.Supply.recorded(u.image))
			s.supplied[u.image] = found
			if shelf.Model {
				s.noteMoved(u, found)
			}
			return true, nil
		})
	}
	return nil
}

// noteMoved says, once for each repository, that the template names another than the
// catalog which supplies the bundle. It is silent if a mirror maps one to the other.
func (s *search) noteMoved(u use, found *supplied) {
	was, now := imageref.Repository(s.Supply.recorded(found.original.Image)), imageref.Repository(found.Image)
	if was == now || s.moved[now] {
		return
	}
	s.moved[now] = true
	s.add(finding.Finding{
		Rule: "repository-changed", Severity: finding.Note, Position: u.pos, Package: found.pkg, Bundle: found.Name,
		Message: fmt.Sprintf("%s is recorded in %s, though %s has the same digest in %s", found.Name, now, found.origin, was),
		Fix:     fmt.Sprintf("if it is only staged there, set pullFrom: {%s: [%s]} in olmgraph.yaml", was, now),
	})
}

func (s *search) inFolders(ctx context.Context) error {
	local, err := s.Supply.folders(ctx)
	if err != nil {
		return err
	}
	byImage, byName := map[string][]reading{}, map[string]reading{}
	for _, b := range local {
		image := s.Supply.identity(s.Supply.imageOf(b.Bundle))
		byImage[image], byName[b.Name] = append(byImage[image], b), b
	}
	return s.settle(func(u use) (bool, error) {
		switch matches := byImage[s.Supply.identity(u.image)]; {
		case len(matches) == 1:
			return true, s.take(ctx, matches[0], u, fromFolders)
		case len(matches) > 1:
			s.add(finding.Finding{
				Rule: "invalid-image", Severity: finding.Error, Position: u.pos,
				Message: fmt.Sprintf("the bundles in %s and %s would both have the image %s", matches[0].Dir, matches[1].Dir, u.image),
				Fix:     "use {{.Version}} or {{.Name}} in the image template, or give only one of the folders",
			})
			return true, nil
		}
		// A catalog says which bundle this is, and a folder that agrees with it
		// in everything can give the objects.
		slim := s.slim[u.image]
		if slim == nil || byName[slim.Name].Bundle == nil || failed(byName[slim.Name].findings) {
			return false, nil
		}
		same, err := fromBundle(ctx, byName[slim.Name].Bundle, u.image, false, fromFolders)
		if err != nil || len(same.Changes(slim.Bundle)) > 0 {
			return false, err
		}
		return true, s.take(ctx, byName[slim.Name], u, fromFolders)
	})
}

func (s *search) inCache(ctx context.Context) error {
	if s.Supply.Cached == nil {
		return nil
	}
	return s.settle(func(u use) (bool, error) {
		if s.Supply.pulled[u.image].Bundle != nil {
			return false, nil // this run has pulled it
		}
		source := s.Supply.Cached(u.image)
		if source == nil {
			return false, nil
		}
		b, findings := s.Supply.reader.Read(source)
		return true, s.take(ctx, reading{b, findings}, u, fromCache)
	})
}

// likelyVersions returns the versions that the missing bundles may have, newest
// first: those of the entries that lack a bundle. A semver template has no entries,
// so there they are the versions at hand, and the next minor and major ones.
func (s *search) likelyVersions() []graph.Version {
	var lacking, atHand []graph.Version
	has := map[string]bool{}
	for _, b := range s.supplied {
		has[b.Name] = true
		if v, err := b.Version(); err == nil {
			atHand = append(atHand, v)
		}
	}
	for _, p := range s.packages {
		for _, c := range p.Channels {
			for _, e := range c.Entries {
				if v, ok := graph.VersionInName(e.Name); ok && !has[e.Name] {
					lacking = append(lacking, v)
				}
			}
		}
	}
	if len(lacking) == 0 && len(atHand) > 0 {
		newest := slices.MaxFunc(atHand, graph.Version.Compare).Semver
		var minor, major graph.Version
		minor.Semver.Major, minor.Semver.Minor, major.Semver.Major = newest.Major, newest.Minor+1, newest.Major+1
		lacking = slices.Concat(atHand, []graph.Version{minor, major})
	}
	slices.SortFunc(lacking, func(a, b graph.Version) int { return b.Compare(a) })
	return lacking
}

func (s *search) inRegistries(ctx context.Context) error {
	if s.Supply.Pull == nil {
		return nil
	}
	if failed(s.findings) {
		s.missing = nil // pulling is slow, and would be of no use
		return nil
	}
	var images []string
	for _, u := range s.missing {
		if s.Supply.pulled[u.image].Bundle == nil {
			images = append(images, u.image)
		}
	}
	if len(images) > 0 {
		sources, err := s.Supply.Pull(images, s.likelyVersions())
		if err != nil {
			return fmt.Errorf("rendering %s: %w", s.Path, err)
		}
		read, err := s.Supply.read(ctx, sources)
		if err != nil {
			return err
		}
		if s.Supply.pulled == nil {
			s.Supply.pulled = map[string]reading{}
		}
		for i, image := range images {
			s.Supply.pulled[image] = read[i]
		}
	}
	return s.settle(func(u use) (bool, error) { return true, s.take(ctx, s.Supply.pulled[u.image], u, fromRegistry) })
}

func (s *search) take(ctx context.Context, b reading, u use, origin string) (err error) {
	s.add(b.findings...)
	if failed(b.findings) {
		return nil
	}
	image := s.Supply.recorded(u.image)
	if origin == fromRegistry {
		image = cmp.Or(b.Image, image) // it may have been pinned
	}
	s.supplied[u.image], err = fromBundle(ctx, b.Bundle, image, s.form == Objects, origin)
	return err
}

func (s *search) unavailable(u use) finding.Finding {
	f := finding.Finding{
		Rule: ruleUnavailable, Severity: finding.Error, Position: u.pos,
		Message: fmt.Sprintf("no catalog or bundle folder at hand has %s, and working offline forbids pulling it", u.image),
		Hints:   []finding.Hint{{Text: "name a catalog that has it", Option: "catalog"}},
	}
	if slim := s.slim[u.image]; slim != nil {
		f.Detail = fmt.Sprintf("%s has it as %s, but without the %s that is wanted.", slim.origin, slim.Name, property.TypeBundleObject)
	}
	repository, tag, _ := strings.Cut(u.image[strings.LastIndexByte(u.image, '/')+1:], ":")
	if strings.Contains(repository, "@") {
		f.Fix = "give its folder as a source, and its digest in olmgraph.yaml"
		return f
	}
	for _, b := range s.Supply.local {
		prefix, ok := strings.CutSuffix(tag, strings.ReplaceAll(b.Version.String(), "+", "_"))
		if ok && b.Name != "" && (prefix == "" || prefix == "v") {
			pattern := strings.TrimSuffix(u.image, tag) + prefix + "{{.Version}}"
			f.Hints = []finding.Hint{{Text: "if it was built from " + b.Dir + ", say so", Option: "image", Values: []string{pattern}}}
			return f
		}
	}
	f.Hints = append(f.Hints, finding.Hint{Text: "or have its folder at hand, and name the images of folders", Option: "image"})
	return f
}
