// Package collector paces the garbage collector for a command that reads large files
// and soon ends, unless GOGC is set. Importing it is enough. It is a package of its own
// so that it starts before the Kubernetes packages, which allocate as they start.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// usualGrowth is Go's own GOGC, and usualFirstHeap where that has it first collect.
	usualGrowth, usualFirstHeap = 100, 4 << 20
	// smallHeap is the size below which collecting costs more than it saves.
	smallHeap = 72 << 20
)

func init() {
	if os.Getenv("GOGC") == "" {
		pace(usualGrowth * smallHeap / usualFirstHeap)
	}
}

// pace sets GOGC, and does so anew after each collection. By default the heap may
// double between two collections, which wastes memory here: most of the heap is
// the text of files, which has no pointers and so costs nothing to scan. The
// heap is therefore allowed to grow only by the amount that must be scanned.
func pace(growth int) {
	debug.SetGCPercent(growth)
	// Nothing refers to this object, so its cleanup runs after the next collection.
	runtime.AddCleanup(new([4]*byte), func(struct{}) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(heap)
		pace(heapGrowth(int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64())))
	}, struct{}{})
}

// heapGrowth returns GOGC for a heap of live bytes, of which scanned bytes
// hold pointers.
func heapGrowth(live, scanned int64) int {
	const leastRoom = 20 << 20
	live = max(live, usualFirstHeap)
	if 2*scanned > live {
		scanned = live
	}
	return int(max(1, 100*max(leastRoom, scanned, smallHeap-live)/live))
}
