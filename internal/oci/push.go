package oci

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// ErrBase is wrapped by the error for a base image that cannot be read.
var ErrBase = errors.New("reading the base image")

// Push builds a catalog image and uploads it. Its tag moves last, so a push
// that fails leaves the tag as it was.
func (c Client) Push(ctx context.Context, catalog Catalog, image string) (Built, error) {
	return c.publish(ctx, catalog, image, "pushing "+image, func(s *session, ref name.Reference, a artifact) error {
		return remote.Push(ref, a, s.options(ctx, ref)...)
	})
}

// WriteLayout is Push into the OCI image layout at dir, which it makes or adds
// to. There the image is named by its tag alone.
func (c Client) WriteLayout(ctx context.Context, catalog Catalog, image, dir string) (Built, error) {
	members, err := disk.Dir(dir).List()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Built{}, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(members, func(e disk.Entry) bool { return e.Base() == name })
	}
	// A first write that was interrupted leaves only blobs.
	if len(members) > 0 && !has(layoutMarker) && (len(members) > 1 || !has("blobs")) {
		return Built{}, fmt.Errorf("%s is neither empty nor an OCI layout", dir)
	}
	return c.publish(ctx, catalog, image, "writing "+dir, func(_ *session, ref name.Reference, a artifact) error {
		return addToLayout(ctx, dir, ref.Identifier(), a)
	})
}

func (c Client) publish(ctx context.Context, catalog Catalog, image, activity string, store func(*session, name.Reference, artifact) error) (Built, error) {
	ref, err := c.parse(image)
	if err = errors.Join(err, catalog.check()); err != nil {
		return Built{}, fmt.Errorf("%s: %w", activity, err)
	}
	s := c.open()
	defer s.close()
	a, built, err := s.build(ctx, catalog)
	if err != nil {
		return Built{}, err
	}
	if err := retry(ctx, func() error { return store(s, ref, a) }); err != nil {
		return Built{}, fmt.Errorf("%s: %w", activity, s.explain(err, ref))
	}
	return built, nil
}

func (s *session) build(ctx context.Context, catalog Catalog) (a artifact, built Built, err error) {
	if catalog.Base == Scratch {
		return catalog.build(nil)
	}
	ref, err := s.parse(catalog.Base)
	if err == nil {
		err = retry(ctx, func() error {
			base, err := remote.Get(ref, s.options(ctx, ref)...)
			if err == nil {
				a, built, err = catalog.build(base)
			}
			return err
		})
	}
	if err != nil && !is[opmCacheError](err) {
		err = fmt.Errorf("%w %s: %w", ErrBase, catalog.Base, s.explain(err, ref))
	}
	return a, built, err
}

const (
	layoutMarker = "oci-layout"
	layoutName   = "org.opencontainers.image.ref.name"
)

// addToLayout writes the blobs, and only then the index that names them.
func addToLayout(ctx context.Context, dir, tag string, a artifact) error {
	index, err := disk.Replace(filepath.Join(dir, "index.json"), nil)
	if err != nil {
		return err
	}
	manifest := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
	if len(index.Old) > 0 {
		if err := json.Unmarshal(index.Old, &manifest); err != nil {
			return fmt.Errorf("its index.json cannot be read: %w", err)
		}
	}
	if err := writeBlobs(ctx, dir, a); err != nil {
		return err
	}
	entry, err := partial.Descriptor(a)
	if err != nil {
		return err
	}
	entry = &v1.Descriptor{MediaType: entry.MediaType, Size: entry.Size, Digest: entry.Digest, Annotations: map[string]string{layoutName: tag}}
	if i := slices.IndexFunc(manifest.Manifests, func(d v1.Descriptor) bool { return d.Annotations[layoutName] == tag }); i >= 0 {
		manifest.Manifests[i] = *entry
	} else {
		manifest.Manifests = append(manifest.Manifests, *entry)
	}
	if index.New, err = json.MarshalIndent(manifest, "", "  "); err != nil {
		return err
	}
	marker, err := disk.Replace(filepath.Join(dir, layoutMarker), []byte(`{"imageLayoutVersion": "1.0.0"}`))
	if err != nil {
		return err
	}
	return disk.Apply(ctx, []disk.Change{marker, index})
}

// writeBlobs stores an image or an index so that each blob is whole or absent.
// The library does that only for layers, and takes any other file that it finds
// for whole, so those are written first.
func writeBlobs(ctx context.Context, dir string, a artifact) error {
	store := func(content []byte, err error) error {
		if err != nil {
			return err
		}
		change, err := disk.Replace(filepath.Join(dir, "blobs", "sha256", fmt.Sprintf("%x", sha256.Sum256(content))), content)
		if err != nil {
			return err
		}
		return disk.Apply(ctx, []disk.Change{change})
	}
	if err := store(a.RawManifest()); err != nil {
		return err
	}
	switch a := a.(type) {
	case v1.Image:
		if err := store(a.RawConfigFile()); err != nil {
			return err
		}
		return layout.Path(dir).WriteImage(a)
	case v1.ImageIndex:
		members, err := partial.Manifests(a)
		if err != nil {
			return err
		}
		for _, member := range members {
			if image, ok := member.(artifact); ok {
				if err := writeBlobs(ctx, dir, image); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
