package oci

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/olmgraph/olmgraph/internal/files/memfs"
	"github.com/olmgraph/olmgraph/internal/files/tarball"
)

// maxConfig bounds an image's configuration. Its layers have the limits of a tarball.
const maxConfig = 8 << 20

// A Chooser returns the folders to read from an image with the given labels, or
// why the image is of the wrong kind.
type Chooser func(labels map[string]string) (folders []string, err error)

// Pull returns the file system of each image, in order. Only the files in the
// chosen folders can be read, and those of one image may come to limit bytes.
// The error for an image that does not exist wraps fs.ErrNotExist.
func (c Client) Pull(ctx context.Context, images []string, limit int64, choose Chooser) ([]memfs.FS, error) {
	cached := cache{c.CacheDir, limit, choose}
	return each(ctx, c, "pulling", images, func(s *session, image string) (memfs.FS, error) {
		digest, _ := digestOf(image)
		tree, ok := cached.read(digest)
		if ok {
			return tree, nil
		}
		err := s.find(ctx, image, func(ref name.Reference) error {
			found, err := remote.Get(ref, s.options(ctx, ref)...)
			if err == nil {
				tree, err = cached.pull(found)
			}
			return err
		})
		return tree, err
	})
}

// preferred returns the variant to read. Catalogs and bundles are the same on
// every platform, so any will do.
func preferred(variants []variant) variant {
	i := slices.IndexFunc(variants, func(v variant) bool { return v.platform != nil && v.platform.Architecture == runtime.GOARCH })
	return variants[max(i, 0)]
}

// unpack returns the files of one of the variants.
func unpack(variants []variant, limit int64, choose Chooser) (memfs.FS, error) {
	image, config, err := preferred(variants).open()
	if err != nil {
		return memfs.FS{}, err
	}
	folders, err := choose(config.Config.Labels)
	if err != nil {
		return memfs.FS{}, err
	}
	u := newUnpacker(folders, limit)
	if err = u.image(image); err == nil && u.missed() {
		u = newUnpacker([]string{"/"}, limit)
		err = u.image(image)
	}
	return u.tree, err
}

// variant is an image for one platform, which is nil for an image on its own.
type variant struct {
	platform *v1.Platform
	fetch    func() (v1.Image, error)
}

// linuxImages returns at least one image, leaving out attestations and the like.
func linuxImages(found *remote.Descriptor) ([]variant, error) {
	if !found.MediaType.IsIndex() {
		return []variant{{nil, found.Image}}, nil
	}
	index, err := found.ImageIndex()
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	var variants []variant
	for _, m := range manifest.Manifests {
		if m.MediaType.IsImage() && (m.Platform == nil || m.Platform.OS == "linux") {
			variants = append(variants, variant{m.Platform, func() (v1.Image, error) { return index.Image(m.Digest) }})
		}
	}
	if variants == nil {
		return nil, errors.New("it has no image for Linux")
	}
	return variants, nil
}

// open checks what the manifest declares before anything more is fetched.
func (v variant) open() (v1.Image, *v1.ConfigFile, error) {
	image, err := v.fetch()
	if err != nil {
		return nil, nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, nil, fmt.Errorf("its manifest cannot be read: %w", err)
	}
	if size := manifest.Config.Size; size < 0 || size > maxConfig {
		return nil, nil, tarball.TooLarge("its configuration is", maxConfig)
	}
	room := int64(tarball.MaxUnpacked)
	for _, layer := range manifest.Layers {
		if len(layer.URLs) > 0 {
			return nil, nil, fmt.Errorf("layer %s is stored outside the registry", layer.Digest)
		}
		if room -= layer.Size; layer.Size < 0 || room < 0 {
			return nil, nil, tarball.TooLarge("its layers are", tarball.MaxUnpacked)
		}
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, nil, fmt.Errorf("its configuration cannot be read: %w", err)
	}
	return image, config, nil
}

// layersOf returns an image's layers, and their size as they are sent.
func layersOf(image v1.Image) (layers []v1.Layer, size int64, err error) {
	manifest, err := image.Manifest()
	if err != nil {
		return nil, 0, err
	}
	for _, layer := range manifest.Layers {
		size += layer.Size
	}
	layers, err = image.Layers()
	return layers, size, err
}
