package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

func init() {
	if os.Getenv("GOGC") == "" {
		paceCollector(defaultGrowth)
	}
}

// defaultGrowth is Go's own GOGC.
const defaultGrowth = 100

// paceCollector sets GOGC anew after each collection. By default the heap may
// double between two, but ours is mostly the text of files, which costs the
// collector nothing to keep. So it grows only by as much as must be scanned.
func paceCollector(current int) {
	runtime.AddCleanup(new([4]*byte), func(current int) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(heap)
		next := heapGrowth(heap[0].Value.Uint64(), heap[1].Value.Uint64())
		if next != current {
			debug.SetGCPercent(next)
		}
		paceCollector(next)
	}, current)
}

// heapGrowth returns GOGC for a heap of live bytes, of which some hold pointers.
func heapGrowth(live, scanned uint64) int {
	const leastBytes, leastPercent = 12 << 20, 25
	// Collecting often would cost more than it saves.
	if live <= leastBytes || 2*scanned > live {
		return defaultGrowth
	}
	return max(leastPercent, int(100*max(leastBytes, scanned)/live))
}
