// Package memory measures what a test keeps in memory.
package memory

import "runtime"

// Live returns the bytes that are still in use. No other test may be running.
func Live() int {
	runtime.GC()
	runtime.GC() // what is in a sync.Pool lasts for two collections
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
