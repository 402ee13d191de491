package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// maxImageFiles bounds the files read from the image of a catalog.
const maxImageFiles = 2 << 30

// errBundleImage stops the reading of an image as a catalog.
var errBundleImage = errors.New("it is a bundle, not a catalog")

// catalogFolder finds out from an image's labels where its catalog is.
type catalogFolder struct{ path string }

func (f *catalogFolder) choose(labels map[string]string) ([]string, error) {
	f.path = labels[oci.LabelConfigs]
	switch {
	case f.path != "":
		return []string{f.path}, nil
	case labels[oci.LabelDatabase] != "":
		return nil, errors.New("it is an SQLite catalog; convert it with opm migrate")
	case labels[oci.LabelBundle] != "":
		return nil, errBundleImage
	}
	return nil, errors.New("it is not a catalog: it lacks the label " + oci.LabelConfigs)
}

func (in *Input) openImage(ctx context.Context) error {
	o, image := in.opener, strings.TrimPrefix(in.Name, oci.Prefix)
	if s := o.cached(ctx, image); s != nil {
		in.Kind, in.bundles = Bundles, []*bundle.Source{s}
		return nil
	}
	if o.Offline {
		return offline("pulling", []string{image})
	}
	// A catalog is neither cached nor mirrored: a baseline must be what clusters get.
	client := oci.Client(o.Registry)
	client.CacheDir = ""
	var folder catalogFolder
	trees, err := client.Pull(ctx, []string{image}, maxImageFiles, folder.choose)
	if err == nil {
		return in.takeCatalogOf(trees[0], folder)
	}
	if errors.Is(err, errBundleImage) || o.mirrorOf(image) != nil {
		in.Kind = Bundles
		in.bundles, err = o.pull(ctx, []string{image}, nil)
	}
	return err
}

func (in *Input) openLayoutRef(ctx context.Context) error {
	dir, tag := strings.TrimPrefix(in.Name, oci.LayoutPrefix), ""
	// The name of the folder may have colons too, and so may a digest.
	for i, r := range dir {
		if r == ':' && oci.IsLayout(disk.Dir(dir[:i])) {
			dir, tag = dir[:i], dir[i+1:]
			break
		}
	}
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("there is no OCI layout at %q: %w", dir, disk.Cause(err))
	}
	if !oci.IsLayout(disk.Dir(dir)) {
		return fmt.Errorf("%s is not an OCI layout, as it has no oci-layout file; leave out %s to read it as it is", dir, oci.LayoutPrefix)
	}
	return in.openLayout(ctx, disk.Dir(dir), tag)
}

func (in *Input) openLayout(ctx context.Context, dir disk.Path, tag string) error {
	var folder catalogFolder
	tree, err := oci.ReadLayout(dir, tag, maxImageFiles, folder.choose)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return fmt.Errorf("reading the OCI layout %s: %w", dir, err)
	}
	// Positions are in the image, and must not pass for files of the folder.
	if OnDisk(in.Name) {
		in.Name = oci.LayoutPrefix + in.Name
	}
	return in.takeCatalogOf(tree, folder)
}

// takeCatalogOf makes the input what an image's label says is its catalog. That
// is what OLM will serve, whatever else the folder looks like.
func (in *Input) takeCatalogOf(image memfs.FS, folder catalogFolder) (err error) {
	if _, err := image.Lookup(folder.path); err != nil {
		return fmt.Errorf("%s has no catalog at %s, where its label says that it is: %s", in.Name, folder.path, err.Error())
	}
	in.Kind, in.place = Catalog, disk.Tree(image.In(folder.path), in.Name)
	if in.isFile = !in.place.IsFolder(); in.isFile {
		in.data, err = in.place.Read()
	}
	return err
}

// pull returns the bundle of each image, in order, under the name that it is
// recorded as. Versions are those that the bundles may turn out to have.
func (o *Opener) pull(ctx context.Context, images []string, versions []graph.Version) ([]*bundle.Source, error) {
	if o.Offline {
		return o.allCached(ctx, images)
	}
	wanted := images
	if o.Pin {
		var err error
		if wanted, err = o.pin(ctx, images, versions); err != nil {
			return nil, err
		}
	}
	registry, explain := o.mirrored(images, wanted, versions)
	sources, err := registry.Pull(ctx, wanted...)
	for _, s := range sources {
		s.Image = o.recorded(s.Image)
	}
	return sources, explain(err)
}

// mirrored returns a registry that looks for each of wanted in the places of the
// image that it is or was pinned from. Explain adds to its error where it did not look.
func (o *Opener) mirrored(images, wanted []string, versions []graph.Version) (_ bundle.Registry, explain func(error) error) {
	byImage, untried := map[string][]string{}, map[string]bool{}
	for i, image := range images {
		places, patterns := o.places(image, versions)
		for j, place := range places {
			places[j] = imageref.Move(wanted[i], imageref.Repository(place))
		}
		byImage[wanted[i]] = places
		for _, pattern := range patterns {
			untried[pattern] = true
		}
	}
	registry := o.Registry
	if len(o.Mirrors) > 0 {
		registry.Locate = func(image string) []string { return byImage[image] }
	}
	return registry, func(err error) error {
		if err == nil || len(untried) == 0 {
			return err
		}
		return errors.Join(err, fmt.Errorf("%s was not tried, as the bundle's version is not known; name the image as it is there, or give it its version as a tag",
			printable.List(slices.Sorted(maps.Keys(untried)))))
	}
}

// cached returns the bundle of an image if that needs no registry, and otherwise nil.
func (o *Opener) cached(ctx context.Context, image string) *bundle.Source {
	registry := bundle.Registry{CacheDir: o.Registry.CacheDir, Locate: func(string) []string { return nil }}
	sources, err := registry.Pull(ctx, image)
	if err != nil {
		return nil
	}
	sources[0].Image = o.recorded(image)
	return sources[0]
}

func (o *Opener) allCached(ctx context.Context, images []string) ([]*bundle.Source, error) {
	sources := make([]*bundle.Source, len(images))
	var missing []string
	for i, image := range images {
		sources[i] = o.cached(ctx, image)
		if sources[i] == nil {
			missing = append(missing, image)
		}
	}
	if len(missing) > 0 {
		return nil, cmp.Or(ctx.Err(), offline("pulling", missing))
	}
	return sources, nil
}

// Digests returns each image with its digest in place of its tag, as
// build.Options.Pin must. It asks the image's mirrors as a pull would.
func (o *Opener) Digests(ctx context.Context, images []string) ([]string, error) {
	if o.Offline {
		return nil, offline("looking up the digest of", images)
	}
	return o.pin(ctx, images, nil)
}

func (o *Opener) pin(ctx context.Context, images []string, versions []graph.Version) ([]string, error) {
	registry, explain := o.mirrored(images, images, versions)
	pinned, err := registry.Pin(ctx, images...)
	return pinned, explain(err)
}

func offline(activity string, images []string) error {
	return fmt.Errorf("working offline forbids %s %s", activity, printable.List(images))
}
