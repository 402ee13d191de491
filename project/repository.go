package project

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// repository is what Propose finds in the working directory. Its paths have slashes.
type repository struct {
	catalogs  []*catalog.Catalog
	templates []listedImages
	bundles   []*bundle.Source
	// versions holds the version of each image that some catalog has.
	versions map[string]graph.Version
}

// listedImages is a template. Here and below, an image with a digest is known by
// that alone, as its repository may differ from one file to the next.
type listedImages struct {
	path   string
	images map[string]bool
}

func surveyRepository(ctx context.Context) (*repository, error) {
	opener := &source.Opener{Offline: true}
	top, err := opener.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	r := &repository{bundles: source.NewRecipe(top).Bundles, versions: map[string]graph.Version{}}
	catalogs, templates := top.Contents(ctx)
	for _, name := range catalogs {
		c, err := catalog.Load(ctx, name)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			return nil, fmt.Errorf("%s is a catalog in one file at the top, and an output is a folder; move it into one", name)
		}
		c = slim(c)
		c.Name = filepath.ToSlash(name)
		r.catalogs = append(r.catalogs, c)
		for _, p := range c.Packages {
			for _, b := range p.Bundles {
				if version, err := b.Version(); err == nil {
					r.versions[imageref.Identity(b.Image)] = version
				}
			}
		}
	}
	for _, name := range templates {
		in, err := opener.Open(ctx, name)
		if err != nil {
			return nil, err
		}
		t := listedImages{filepath.ToSlash(name), map[string]bool{}}
		for _, image := range in.Images(ctx) {
			t.images[imageref.Identity(image)] = true
		}
		r.templates = append(r.templates, t)
	}
	return r, ctx.Err()
}

func imagesOf(packages ...*catalog.Package) map[string]bool {
	images := map[string]bool{}
	for _, p := range packages {
		for _, b := range p.Bundles {
			images[imageref.Identity(b.Image)] = true
		}
	}
	return images
}

// common counts the images that the template lists too.
func (t listedImages) common(images map[string]bool) int {
	n := 0
	for image := range images {
		if t.images[image] {
			n++
		}
	}
	return n
}

// share says how much of the catalog the template accounts for.
func (t listedImages) share(c *catalog.Catalog) string {
	images := imagesOf(c.Packages...)
	if n := t.common(images); n < len(images) {
		return fmt.Sprintf("only %d of its %d images", n, len(images))
	}
	return "every image that it has"
}

// templatesOf returns the template of each of the catalog's packages that has one:
// the one with most of its images, then the one whose path is most like the
// catalog's, then the one with the fewest other images.
func (r *repository) templatesOf(c *catalog.Catalog) []listedImages {
	var found []listedImages
	version, versioned := openshift.InName(c.Name)
	for _, p := range c.Packages {
		images := imagesOf(p)
		merits := func(t listedImages) []int {
			sameVersion, sameFolder := 0, 0
			if own, ok := openshift.InName(t.path); ok && versioned && own == version {
				sameVersion = 1
			}
			if path.Dir(t.path) == path.Dir(c.Name) {
				sameFolder = 1
			}
			return []int{t.common(images), sameVersion, sameFolder, -len(t.images)}
		}
		if len(r.templates) == 0 {
			break
		}
		best := slices.MaxFunc(r.templates, func(a, b listedImages) int { return slices.Compare(merits(a), merits(b)) })
		if best.common(images) > 0 && !slices.ContainsFunc(found, func(t listedImages) bool { return t.path == best.path }) {
			found = append(found, best)
		}
	}
	return found
}

// bundleFolders returns the folders that hold the bundles, or the one bundle.
func (r *repository) bundleFolders() []string {
	var folders []string
	for _, s := range r.bundles {
		folder := filepath.Dir(s.Dir)
		if folder == "." {
			folder = s.Dir
		}
		folders = append(folders, filepath.ToSlash(folder))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// hasAllOf reports whether the bundle folders have every bundle of the catalog.
func (r *repository) hasAllOf(c *catalog.Catalog) bool {
	names := map[string]bool{}
	for _, s := range r.bundles {
		if c.Package(s.Package) != nil {
			b, _ := new(bundle.Reader).Read(s) // a build reports its faults
			names[b.Name] = true
		}
	}
	return !slices.ContainsFunc(c.Packages, func(p *catalog.Package) bool {
		return slices.ContainsFunc(p.Bundles, func(b *catalog.Bundle) bool { return !names[b.Name] })
	})
}

var (
	dockerfileName = regexp.MustCompile(`(?i)(docker|container)file`)
	baseVersion    = regexp.MustCompile(`(?im)^\s*(?:FROM|ARG)\s.*:v([45]\.\d+)\b`)
)

// openShiftOf returns the version that a catalog is for, and where that is written:
// in its own name, or in the base image of a Dockerfile beside it that copies it.
func (r *repository) openShiftOf(name string) (version, from string) {
	if v, ok := openshift.InName(name); ok {
		return v.String(), name
	}
	copies := regexp.MustCompile(`(?im)^\s*(ADD|COPY)\s+(\S*/)?` + regexp.QuoteMeta(path.Base(name)) + `(/\S*)?\s`)
	members, _ := disk.Dir(path.Dir(name)).List() // what cannot be listed says nothing
	for _, e := range members {
		if e.IsDir || !dockerfileName.MatchString(e.Base()) {
			continue
		}
		text, _ := e.Read()
		if m := baseVersion.FindSubmatch(text); m != nil && copies.Match(text) {
			return "v" + string(m[1]), filepath.ToSlash(e.String())
		}
	}
	return "", ""
}
