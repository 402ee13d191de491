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
			from, to := x.stretches(pair)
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

// union returns the versions that any of the ranges holds.
func (x rangeIndex) union() Range {
	var r Range
	for i, c := range x.cuts {
		if held, open := x.first[i] >= 0, len(r.edges)%2 == 1; held != open {
			r.edges = append(r.edges, c)
		}
	}
	return r
}

// stretches returns the stretches that one interval of a range covers.
func (x rangeIndex) stretches(interval []cut) (from, to int) {
	from, _ = slices.BinarySearchFunc(x.cuts, interval[0], cut.compare)
	to = len(x.cuts)
	if len(interval) == 2 {
		to, _ = slices.BinarySearchFunc(x.cuts, interval[1], cut.compare)
	}
	return from, to
}

// rangeTree is a segment tree over the stretches of a rangeIndex, which finds
// the ranges after the first. Each node lists the ranges that cover it.
type rangeTree struct {
	cuts  []cut
	nodes [][]int
}

func (x rangeIndex) tree(ranges []Range) rangeTree {
	t := rangeTree{x.cuts, make([][]int, 2*len(x.cuts))}
	for owner, r := range ranges {
		for pair := range slices.Chunk(r.edges, 2) {
			from, to := x.stretches(pair)
			for from, to = from+len(x.cuts), to+len(x.cuts); from < to; from, to = (from+1)/2, to/2 {
				if from%2 == 1 {
					t.nodes[from] = append(t.nodes[from], owner)
				}
				if to%2 == 1 {
					t.nodes[to-1] = append(t.nodes[to-1], owner)
				}
			}
		}
	}
	return t
}

// findAfter returns the lowest index above i of a range that holds v, or -1.
func (t rangeTree) findAfter(v semver.Version, i int) int {
	found := -1
	if n := cutsBelow(t.cuts, v); n > 0 {
		for node := len(t.cuts) + n - 1; node > 0; node /= 2 {
			found = earlier(found, firstAbove(t.nodes[node], i))
		}
	}
	return found
}
