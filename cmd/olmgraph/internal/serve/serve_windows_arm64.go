package serve

import (
	"context"
	"errors"
	"net"

	"github.com/olmgraph/olmgraph/catalog"
)

// The database behind opm's cache does not compile for Windows on Arm.
var errUnsupported = errors.New("serve is not available on Windows on Arm; use the amd64 build, which runs there under emulation")

// A Registry cannot be opened on this platform.
type Registry struct{}

// Open always fails.
func Open(context.Context, []catalog.File) (*Registry, error) { return nil, errUnsupported }

// Close does nothing.
func (*Registry) Close() error { return nil }

// Serve always fails.
func (*Registry) Serve(context.Context, net.Listener) error { return errUnsupported }
