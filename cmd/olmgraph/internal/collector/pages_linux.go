package collector

import (
	"runtime"
	"syscall"
)

// askForHugePages has the kernel back the first of the heap with huge pages, where it
// only does so on request. Faulting in small ones is otherwise a fifth of a short run.
// Go has no setting for it, so this marks an allocation and frees that for reuse.
func askForHugePages(size int) {
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) // it is only advice
	runtime.GC()
}
