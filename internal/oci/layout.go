package oci

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

// LayoutPrefix marks an argument as an OCI image layout: oci://DIR, or
// oci://DIR:TAG for one of several images in it.
const LayoutPrefix = "oci://"

// IsLayout reports whether dir is an OCI image layout.
func IsLayout(dir disk.Path) bool {
	marker, err := dir.Join(layoutMarker).Read()
	return err == nil && bytes.Contains(marker, []byte("imageLayoutVersion"))
}

// ReadLayout is Pull for the image in an OCI layout. The tag may be empty if the
// layout holds only one.
func ReadLayout(dir disk.Path, tag string, limit int64, choose Chooser) (memfs.FS, error) {
	index, err := dir.Join("index.json").Read()
	if err != nil {
		return memfs.FS{}, fmt.Errorf("its index.json cannot be read: %s", disk.Cause(err).Error())
	}
	manifest, err := v1.ParseIndexManifest(bytes.NewReader(index))
	if err != nil {
		return memfs.FS{}, fmt.Errorf("its index.json cannot be read: %w", err)
	}
	entries, err := tagged(manifest.Manifests, tag)
	if err != nil {
		return memfs.FS{}, err
	}
	variants, err := layoutVariants(dir, entries, 0)
	if err != nil {
		return memfs.FS{}, err
	}
	if len(variants) == 0 {
		return memfs.FS{}, errors.New("it has no image for Linux")
	}
	return unpack(variants, limit, choose)
}

// tagged returns the entries of a layout's index that have the tag. With no
// tag it returns them all, provided that they are platforms of one image.
func tagged(entries []v1.Descriptor, tag string) ([]v1.Descriptor, error) {
	var tags []string
	var found []v1.Descriptor
	for _, e := range entries {
		name := e.Annotations[layoutName]
		if name == "" && e.Platform == nil {
			name = e.Digest.String()
		}
		if !slices.Contains(tags, name) {
			tags = append(tags, name)
		}
		if tag == "" || tag == name {
			found = append(found, e)
		}
	}
	switch {
	case tag == "" && len(tags) > 1:
		return nil, fmt.Errorf("it holds the images %s; name one, as in %sDIR:%s", printable.List(tags), LayoutPrefix, tags[len(tags)-1])
	case len(found) == 0 && len(tags) > 0:
		return nil, fmt.Errorf("it has no image %q, only %s", tag, printable.List(tags))
	}
	return found, nil
}

// layoutVariants returns the Linux images of the first entry that has any.
func layoutVariants(dir disk.Path, entries []v1.Descriptor, depth int) ([]variant, error) {
	const deepest = 4
	var variants []variant
	for _, e := range entries {
		switch {
		case e.MediaType.IsImage() && (e.Platform == nil || e.Platform.OS == "linux"):
			variants = append(variants, variant{e.Platform, func() (v1.Image, error) {
				return partial.CompressedToImage(layoutImage{layoutBlob{dir, e}})
			}})
		case e.MediaType.IsIndex() && depth < deepest:
			data, err := layoutBlob{dir, e}.read()
			if err != nil {
				return nil, err
			}
			index, err := v1.ParseIndexManifest(bytes.NewReader(data))
			if err != nil {
				return nil, fmt.Errorf("the index %s cannot be read: %w", e.Digest, err)
			}
			return layoutVariants(dir, index.Manifests, depth+1)
		}
	}
	return variants, nil
}

// layoutBlob is a blob of a layout. The library's own reader is not used, as it
// needs a disk, bounds no read and checks no digest.
type layoutBlob struct {
	dir        disk.Path
	descriptor v1.Descriptor
}

func (b layoutBlob) read() ([]byte, error) {
	want := b.descriptor.Digest
	data, err := b.dir.Join(path.Join("blobs", want.Algorithm, want.Hex)).Read()
	if err != nil {
		// Not wrapped: a missing blob must not pass for a missing catalog.
		return nil, fmt.Errorf("its blob %s cannot be read: %s", want, disk.Cause(err).Error())
	}
	if got, _, err := v1.SHA256(bytes.NewReader(data)); err != nil || got != want {
		return nil, fmt.Errorf("its blob %s does not have that digest", want)
	}
	return data, nil
}

func (b layoutBlob) Digest() (v1.Hash, error)            { return b.descriptor.Digest, nil }
func (b layoutBlob) Size() (int64, error)                { return b.descriptor.Size, nil }
func (b layoutBlob) MediaType() (types.MediaType, error) { return b.descriptor.MediaType, nil }

func (b layoutBlob) Compressed() (io.ReadCloser, error) {
	data, err := b.read()
	return io.NopCloser(bytes.NewReader(data)), err
}

// layoutImage is the image whose manifest is a blob of a layout.
type layoutImage struct{ manifest layoutBlob }

func (i layoutImage) MediaType() (types.MediaType, error) { return i.manifest.MediaType() }
func (i layoutImage) RawManifest() ([]byte, error)        { return i.manifest.read() }

func (i layoutImage) RawConfigFile() ([]byte, error) {
	manifest, err := partial.Manifest(i)
	if err != nil {
		return nil, err
	}
	return layoutBlob{i.manifest.dir, manifest.Config}.read()
}

func (i layoutImage) LayerByDigest(digest v1.Hash) (partial.CompressedLayer, error) {
	return layoutBlob{i.manifest.dir, v1.Descriptor{Digest: digest}}, nil
}
