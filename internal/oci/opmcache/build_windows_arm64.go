package opmcache

import (
	"context"
	"errors"
	"io/fs"
)

// opm's cache does not compile for Windows on Arm.
const supported = false

func build(context.Context, string, fs.FS) error { return errors.ErrUnsupported }
