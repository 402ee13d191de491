package graph

import (
	"slices"
	"sync"
)

// edgeIndex finds, in a list of entries, those that have an edge from a
// bundle. Both versions of OLM take the first of such a list, and differ in
// how they make it. A search returns a place in the list, or -1.
type edgeIndex struct {
	byName    map[string][]int
	byVersion rangeIndex
	// later is built only if a dependency ever rules out a first choice.
	later func() rangeTree
}

func newEdgeIndex(entries []Entry, ranges []Range) *edgeIndex {
	x := &edgeIndex{byName: make(map[string][]int, len(entries)), byVersion: newRangeIndex(ranges)}
	for i, e := range entries {
		if e.Replaces != "" {
			x.byName[e.Replaces] = append(x.byName[e.Replaces], i)
		}
		for _, name := range e.Skips {
			x.byName[name] = append(x.byName[name], i)
		}
	}
	x.later = sync.OnceValue(func() rangeTree { return x.byVersion.tree(ranges) })
	return x
}

func (x *edgeIndex) first(from Bundle) int {
	return earlier(firstAbove(x.byName[from.Name], -1), x.byVersion.find(from.Version.Semver))
}

func (x *edgeIndex) after(from Bundle, i int) int {
	return earlier(firstAbove(x.byName[from.Name], i), x.later().findAfter(from.Version.Semver, i))
}

func firstAbove(sorted []int, i int) int {
	if n, _ := slices.BinarySearch(sorted, i+1); n < len(sorted) {
		return sorted[n]
	}
	return -1
}

func earlier(i, j int) int {
	if i < 0 || j < 0 {
		return max(i, j)
	}
	return min(i, j)
}
