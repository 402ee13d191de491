package collector

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
)

// TestHeapGrowth fills the heap, and asks the runtime how far it will let that
// grow before it next collects. The cases run in turn, so each also shows that
// the pace follows a change in the heap.
func TestHeapGrowth(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set, and so olmgraph leaves the collector alone")
	}
	const size = 96 << 20
	for _, c := range []struct {
		name        string
		fill        func() any
		least, most float64
	}{
		{"text is kept with little room to spare", func() any { return make([]byte, size) }, 1.05, 1.25},
		{"pointers are costly to scan, and get Go's usual room", func() any { return make([]*byte, size/8) }, 1.9, 2.1},
	} {
		held, growth, settled := c.fill(), 0.0, false
		// The pace is set some time after a collection, by another goroutine.
		for i := 0; i < 50 && !settled; i++ {
			runtime.GC()
			heap := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}, {Name: "/gc/heap/live:bytes"}}
			metrics.Read(heap)
			growth = float64(heap[0].Value.Uint64()) / float64(heap[1].Value.Uint64())
			settled = c.least <= growth && growth <= c.most
		}
		if !settled {
			t.Errorf("%s: the heap may grow %.2f times, want %v to %v", c.name, growth, c.least, c.most)
		}
		runtime.KeepAlive(held)
	}
}
