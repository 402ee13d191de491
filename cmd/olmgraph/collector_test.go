package main

import "testing"

func TestHeapGrowth(t *testing.T) {
	for _, c := range []struct {
		liveMiB, scannedMiB uint64
		want                int
	}{{0, 0, 100}, {8, 1, 100}, {30, 3, 40}, {100, 40, 40}, {100, 70, 100}, {1000, 10, 25}} {
		if got := heapGrowth(c.liveMiB<<20, c.scannedMiB<<20); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
