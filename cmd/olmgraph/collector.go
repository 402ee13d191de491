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
// double between two collections, which wastes memory here: most of the heap is
// the text of files, which has no pointers and so costs nothing to scan. The
// heap is therefore allowed to grow only by the amount that must be scanned.
func paceCollector(current int) {
	// Nothing refers to this object, so its cleanup runs after the next collection.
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

// heapGrowth returns GOGC for a heap of live bytes, of which scanned bytes
// hold pointers.
func heapGrowth(live, scanned uint64) int {
	const leastBytes, leastPercent = 12 << 20, 25
	// In a small heap, or one that is mostly pointers, collecting more often
	// would cost more than it saves.
	if live <= leastBytes || 2*scanned > live {
		return defaultGrowth
	}
	return max(leastPercent, int(100*max(leastBytes, scanned)/live))
}
