package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/olmgraph/olmgraph/internal/oci"
)

// maxImageFiles bounds the manifests and metadata of one bundle image.
const maxImageFiles = 128 << 20

// Registry reaches bundle images, with no daemon and with the credentials that
// docker login or podman login stored. It handles several images at once, and
// retries failures that may pass. The zero Registry is ready.
type Registry struct {
	// PlainHTTP allows a registry without TLS. One on loopback always may be.
	PlainHTTP bool
	// SkipTLSVerify accepts any certificate.
	SkipTLSVerify bool
	// Timeout is how long a transfer may make no progress; zero means a minute.
	Timeout time.Duration
	// Progress, if not nil, is called as each image is done, and never
	// concurrently.
	Progress func(done, total int)
	// CacheDir, if set, is a folder in which pulled bundles are kept by digest. One
	// that is there needs no registry, but a tag is resolved each time. Processes
	// may share the folder, and nothing fails if it is damaged or cannot be written.
	CacheDir string
	// Locate, if not nil, returns the references under which an image is looked
	// for, in order. If it returns none, only the cache is asked. It may be called
	// from several goroutines at once.
	Locate func(image string) []string
}

// Pull returns the bundle of each image, in order, with Image as given. Their
// files are held in memory, up to 128 MiB for each. The error for an image that
// does not exist wraps fs.ErrNotExist.
func (r Registry) Pull(ctx context.Context, images ...string) ([]*Source, error) {
	trees, err := oci.Client(r).Pull(ctx, images, maxImageFiles, func(labels map[string]string) ([]string, error) {
		if labels[oci.LabelConfigs] != "" || labels[oci.LabelDatabase] != "" {
			return nil, errors.New("it is a catalog, not a bundle")
		}
		return []string{manifestsDir, metadataDir}, nil
	})
	if err != nil {
		return nil, err
	}
	sources, errs := make([]*Source, len(images)), make([]error, len(images))
	for i, image := range images {
		found, err := FindFS(ctx, trees[i].Only(manifestsDir, metadataDir), oci.Prefix+image)
		if err != nil {
			return nil, err
		}
		if j := slices.IndexFunc(found, func(s *Source) bool { return s.Dir == oci.Prefix+image }); j >= 0 {
			sources[i] = found[j]
			sources[i].Image = image
		} else {
			errs[i] = fmt.Errorf("pulling %s: it is not a bundle, which has /%s and /%s", image, manifestsDir, metadataDir)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return sources, nil
}

// Pin returns each image, in order, with its digest in place of its tag. One
// that has a digest is returned as it is, with no request.
func (r Registry) Pin(ctx context.Context, images ...string) ([]string, error) {
	return oci.Client(r).Pin(ctx, images)
}
