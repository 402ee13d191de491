//go:build !(windows && arm64)

package opmcache

import (
	"context"
	"errors"
	"io/fs"

	"github.com/operator-framework/operator-registry/pkg/cache"
)

const supported = true

// build has opm's code write the cache of a catalog into dir.
func build(ctx context.Context, dir string, catalog fs.FS) error {
	store, err := cache.New(dir, cache.WithFormat(cache.FormatJSON))
	if err != nil {
		return err
	}
	return errors.Join(store.Build(ctx, catalog), store.Close())
}
