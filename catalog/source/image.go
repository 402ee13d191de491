package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
	"github.com/olmgraph/olmgraph/internal/oci"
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
	o, images := in.opener, []string{strings.TrimPrefix(in.Name, oci.Prefix)}
	if o.Offline {
		return offline("pulling", images)
	}
	var folder catalogFolder
	trees, err := oci.Client(o.Registry).Pull(ctx, images, maxImageFiles, folder.choose)
	if errors.Is(err, errBundleImage) {
		in.Kind = Bundles
		in.bundles, err = o.pull(ctx, images)
		return err
	}
	if err != nil {
		return err
	}
	return in.takeCatalogOf(trees[0], folder)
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

// pull returns the bundle of each image, in order.
func (o *Opener) pull(ctx context.Context, images []string) (_ []*bundle.Source, err error) {
	switch {
	case len(images) == 0:
		return nil, nil
	case o.Offline:
		return nil, offline("pulling", images)
	case o.Pin:
		if images, err = o.Registry.Pin(ctx, images...); err != nil {
			return nil, err
		}
	}
	return o.Registry.Pull(ctx, images...)
}

// Digests returns each image with its digest in place of its tag, as
// build.Options.Pin must.
func (o *Opener) Digests(ctx context.Context, images []string) ([]string, error) {
	if o.Offline {
		return nil, offline("looking up the digest of", images)
	}
	return o.Registry.Pin(ctx, images...)
}

func offline(activity string, images []string) error {
	return fmt.Errorf("working offline forbids %s %s", activity, printable.List(images))
}
