package oci

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

// cache keeps images as the blobs of an OCI layout, just as the registry sent
// them. Each is named by its digest and checked against that when read, so a
// damaged one is a miss, and runs that write the same file write the same bytes.
type cache struct {
	// dir is empty if nothing is to be kept.
	dir string
	// limit bounds the files of an image, and the layers of one that is kept.
	limit  int64
	choose Chooser
}

// read returns the files of an image, and false unless all of it is there.
func (c cache) read(digest string) (memfs.FS, bool) {
	hash, err := v1.NewHash(digest)
	if c.dir == "" || err != nil {
		return memfs.FS{}, false
	}
	top := layoutBlob{disk.Dir(c.dir), v1.Descriptor{Digest: hash, MediaType: types.OCIManifestSchema1}}
	data, err := top.read()
	if err != nil {
		return memfs.FS{}, false
	}
	if index, err := v1.ParseIndexManifest(bytes.NewReader(data)); err == nil && len(index.Manifests) > 0 {
		top.descriptor.MediaType = types.OCIImageIndex
	}
	variants, err := layoutVariants(top.dir, []v1.Descriptor{top.descriptor}, 0)
	if err != nil || len(variants) == 0 {
		return memfs.FS{}, false
	}
	tree, err := unpack(variants, c.limit, c.choose)
	return tree, err == nil
}

// pull returns the files of an image whose manifest has been fetched, by way of
// the cache if that works, and otherwise straight from the registry.
func (c cache) pull(found *remote.Descriptor) (memfs.FS, error) {
	variants, err := linuxImages(found)
	if err != nil {
		return memfs.FS{}, err
	}
	if c.dir != "" {
		tree, ok := c.read(found.Digest.String())
		if ok {
			return tree, nil
		}
		if err := c.store(found.Manifest, preferred(variants)); passing(err) {
			return memfs.FS{}, err
		}
		tree, ok = c.read(found.Digest.String())
		if ok {
			return tree, nil
		}
	}
	return unpack(variants, c.limit, c.choose)
}

// store keeps one variant of an image. Top is its manifest, or its index's.
func (c cache) store(top []byte, v variant) error {
	image, config, err := v.open()
	if err != nil {
		return err
	}
	if _, err := c.choose(config.Config.Labels); err != nil {
		return err
	}
	layers, size, err := layersOf(image)
	if err != nil || size > c.limit {
		return err
	}
	// The small blobs go first, so that no layer is fetched for a folder that is read-only.
	if err := errors.Join(c.put(top, nil), c.put(image.RawManifest()), c.put(image.RawConfigFile())); err != nil {
		return err
	}
	for _, layer := range layers {
		r, err := layer.Compressed()
		if err != nil {
			return err
		}
		err = c.put(io.ReadAll(io.LimitReader(r, c.limit+1)))
		r.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// put writes a blob, unless getting it failed. Only the user may read it, as the
// image may be private.
func (c cache) put(blob []byte, failed error) error {
	if failed != nil {
		return failed
	}
	dir := filepath.Join(c.dir, "blobs", "sha256")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".part-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(blob)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(blob))))
}
