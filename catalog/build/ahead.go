package build

import (
	"context"
	"sync"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
)

// outcome is what reading one bundle gives.
type outcome struct {
	bundle   *bundle.Bundle
	findings []finding.Finding
}

// bundleReads has a function for each source of a group, which reads it when first called.
type bundleReads []func() outcome

func readsOf(g group) bundleReads {
	var reader bundle.Reader
	reads := make(bundleReads, len(g.sources))
	for i, s := range g.sources {
		reads[i] = sync.OnceValue(func() outcome {
			read, findings := reader.Read(s)
			return outcome{read, findings}
		})
	}
	return reads
}

// readAhead reads the first bundles of the next package while the one before is linked,
// checked and written, as those steps leave processors idle.
type readAhead struct {
	reads  bundleReads
	cancel context.CancelFunc
	worker sync.WaitGroup
}

// mostAhead bounds the memory that this takes.
const mostAhead = 32

func (a *readAhead) start(ctx context.Context, g group) {
	reads := readsOf(g)
	ctx, cancel := context.WithCancel(ctx)
	a.reads, a.cancel = reads, cancel
	a.worker.Go(func() {
		for i := 0; i < min(len(reads), mostAhead) && ctx.Err() == nil; i++ {
			reads[i]()
		}
	})
}

// take returns the reads of a group, which must be the one that was last started, if any was.
func (a *readAhead) take(g group) bundleReads {
	reads := a.reads
	if reads == nil {
		return readsOf(g)
	}
	a.cancel()
	a.reads = nil
	return reads
}

// stop returns once nothing more is being read.
func (a *readAhead) stop() {
	if a.cancel != nil {
		a.cancel()
	}
	a.worker.Wait()
}
