// Package parallel spreads independent work over the processors.
package parallel

import (
	"context"
	"iter"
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

// Each calls f with every item, and asks for the next only as a processor is about to
// be free. Once ctx is done it asks for no more and returns the context's error.
func Each[T any](ctx context.Context, items iter.Seq[T], f func(T)) error {
	queue := make(chan T, runtime.GOMAXPROCS(0))
	var workers sync.WaitGroup
	for range cap(queue) {
		workers.Go(func() {
			for item := range queue {
				f(item)
			}
		})
	}
	for item := range items {
		if ctx.Err() != nil {
			break
		}
		queue <- item
	}
	close(queue)
	workers.Wait()
	return ctx.Err()
}
