package graph

import (
	"slices"

	"github.com/blang/semver/v4"
)

// rangeIndex finds the first of many ranges that holds a version, in
// logarithmic time however much they overlap.
type rangeIndex struct {
	cuts []cut
	// first holds, for the stretch above each cut, the index of a range or -1.
	first []int
}

func newRangeIndex(ranges []Range) rangeIndex {
	var x rangeIndex
	for _, r := range ranges {
		x.cuts = append(x.cuts, r.edges...)
	}
	slices.SortFunc(x.cuts, cut.compare)
	x.cuts = slices.CompactFunc(x.cuts, func(a, b cut) bool { return a.compare(b) == 0 })
	x.first = slices.Repeat([]int{-1}, len(x.cuts))

	// Each stretch is claimed once; jump leads over those already claimed.
	jump := make([]int, len(x.cuts)+1)
	for i := range jump {
		jump[i] = i
	}
	unclaimed := func(i int) int {
		for jump[i] != i {
			jump[i] = jump[jump[i]]
			i = jump[i]
		}
		return i
	}
	for owner, r := range ranges {
		for pair := range slices.Chunk(r.edges, 2) {
			from, _ := slices.BinarySearchFunc(x.cuts, pair[0], cut.compare)
			to := len(x.cuts)
			if len(pair) == 2 {
				to, _ = slices.BinarySearchFunc(x.cuts, pair[1], cut.compare)
			}
			for i := unclaimed(from); i < to; i = unclaimed(i) {
				x.first[i], jump[i] = owner, i+1
			}
		}
	}
	return x
}

// find returns the index of the first range that holds v, or -1.
func (x rangeIndex) find(v semver.Version) int {
	if n := cutsBelow(x.cuts, v); n > 0 {
		return x.first[n-1]
	}
	return -1
}
