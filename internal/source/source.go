// Package source opens what a command line gives as a CATALOG.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/olmgraph/olmgraph/catalog"
)

// Stdin is the argument that stands for standard input, and StdinName is what
// messages call it.
const (
	Stdin     = "-"
	StdinName = "<stdin>"
)

// Opener opens catalogs.
type Opener struct {
	Stdin io.Reader
}

// Open loads the catalog that ref names. If there is none, the error wraps
// fs.ErrNotExist.
func (o Opener) Open(ctx context.Context, ref string) (*catalog.Catalog, error) {
	if ref == Stdin {
		return catalog.Read(ctx, o.Stdin, StdinName)
	}
	c, err := catalog.Load(ctx, ref)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no catalog at %q: %w", ref, fs.ErrNotExist)
	}
	return c, err
}
