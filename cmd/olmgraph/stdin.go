package main

import (
	"context"
	"io"
	"sync"
)

// interruptible is a reader whose reads end when a context does, so that
// Ctrl-C stops a command that is waiting for standard input.
type interruptible struct{ pipe func() io.Reader }

// newInterruptible leaves r untouched until the first read.
func newInterruptible(ctx context.Context, r io.Reader) io.Reader {
	return interruptible{sync.OnceValue(func() io.Reader {
		from, to := io.Pipe()
		context.AfterFunc(ctx, func() { to.CloseWithError(ctx.Err()) })
		go func() {
			_, err := io.Copy(to, r)
			to.CloseWithError(err)
		}()
		return from
	})}
}

func (i interruptible) Read(p []byte) (int, error) { return i.pipe().Read(p) }
