//go:build !(windows && arm64)

package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"testing/fstest"
	"time"

	"github.com/operator-framework/operator-registry/pkg/api"
	"github.com/operator-framework/operator-registry/pkg/cache"
	"github.com/operator-framework/operator-registry/pkg/server"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/olmgraph/olmgraph/catalog"
)

// A Registry is a snapshot of a catalog, indexed in a temporary folder.
type Registry struct {
	dir   string
	store cache.Cache
}

// Open indexes a catalog's files. opm's own reader parses them, so it is opm
// that decides what can be served. The caller must Close the result.
func Open(ctx context.Context, files []catalog.File) (*Registry, error) {
	// The names are of no account, and may be anything: a URL, or standard input's.
	tree := fstest.MapFS{}
	for i, f := range files {
		tree[fmt.Sprintf("%09d", i)] = &fstest.MapFile{Data: f.Data}
	}
	dir, err := os.MkdirTemp("", "olmgraph-serve-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for the index: %w", err)
	}
	store, err := cache.New(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	r := &Registry{dir: dir, store: store}
	if err = store.Build(ctx, tree); err != nil {
		err = &RefusedError{err}
	} else {
		err = store.Load(ctx)
	}
	// An interrupted Build can also end without an error, and with packages missing.
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close removes the index.
func (r *Registry) Close() error {
	return errors.Join(r.store.Close(), os.RemoveAll(r.dir))
}

// grace is how long calls under way may take to finish. Without a limit, a
// client that holds a stream open would keep the server from stopping.
const grace = 2 * time.Second

// Serve answers calls on l until ctx ends, which is not an error. When it
// returns, l is closed and no call is running.
func (r *Registry) Serve(ctx context.Context, l net.Listener) error {
	s := grpc.NewServer(grpc.WaitForHandlers(true))
	api.RegisterRegistryServer(s, server.NewRegistryServer(r.store))
	api.RegisterExperimentalRegistryServer(s, server.NewExperimentalRegistryServer(r.store))
	grpc_health_v1.RegisterHealthServer(s, server.NewHealthServer())
	reflection.Register(s)

	served := make(chan error, 1)
	go func() { served <- s.Serve(l) }()
	select {
	case err := <-served:
		s.Stop()
		return err
	case <-ctx.Done():
	}
	defer time.AfterFunc(grace, s.Stop).Stop()
	s.GracefulStop()
	<-served
	return nil
}
