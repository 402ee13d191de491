// Package parallel spreads independent work over the processors.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns f of every item, in the order of the items. Once ctx is done it
// starts no more calls and returns the context's error.
func Map[In, Out any](ctx context.Context, items []In, f func(In) Out) ([]Out, error) {
	out := make([]Out, len(items))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(items) {
					return
				}
				out[i] = f(items[i])
			}
		})
	}
	workers.Wait()
	return out, ctx.Err()
}
