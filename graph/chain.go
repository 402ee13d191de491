package graph

import (
	"errors"
	"slices"
	"sync"
)

// The reasons why OLM v0 cannot put a channel in order, and so fails to
// resolve any Subscription to it.
var (
	ErrNoHead    = errors.New("the channel has no head")
	ErrManyHeads = errors.New("the channel has more than one head")
	ErrCycle     = errors.New("the channel's replaces chain has a cycle")
)

// Chain is a channel as OLM v0 orders it: the walk along replaces from the one
// entry that nothing replaces or skips. Versions play no part in that.
type Chain struct {
	Name string

	graph     *Graph
	entries   []Entry
	ranges    []Range // of each entry; empty where it does not parse
	byName    map[string]int
	skippedBy map[string][]string
	heads     []string
	order     []int // entries that can be chosen, head first
	rank      []int // of each entry in order, or -1
	err       error

	successors func() *edgeIndex
	declared   func() *edgeIndex // of every entry, on the chain or not
	misspelt   func() *edgeIndex
	fates      func() []Fate
	sound      func() []Bundle
}

func newChain(g *Graph, channel Channel) *Chain {
	c := &Chain{Name: channel.Name, graph: g, skippedBy: map[string][]string{}}
	c.entries, c.byName = distinct(channel.Entries, func(e Entry) string { return e.Name })
	c.ranges = make([]Range, len(c.entries))
	c.rank = slices.Repeat([]int{-1}, len(c.entries))
	replaced := make([]bool, len(c.entries))
	for i, e := range c.entries {
		if j, ok := c.replaced(i); ok {
			replaced[j] = true
		}
		for _, name := range e.Skips {
			c.skippedBy[name] = append(c.skippedBy[name], e.Name)
		}
		if e.SkipRange != "" {
			c.ranges[i], _ = ParseRange(e.SkipRange) // OLM takes a bad range as absent
		}
	}
	for i, e := range c.entries {
		if !replaced[i] && c.skippedBy[e.Name] == nil {
			c.heads = append(c.heads, e.Name)
		}
	}
	slices.SortFunc(c.heads, func(a, b string) int { return c.bundle(a).Compare(c.bundle(b)) })
	c.err = c.sort()
	c.successors, c.fates = sync.OnceValue(c.indexSuccessors), sync.OnceValue(c.settleFates)
	c.sound, c.misspelt = sync.OnceValue(c.soundStretch), sync.OnceValue(c.indexMisspelt)
	c.declared = sync.OnceValue(func() *edgeIndex { return newEdgeIndex(c.entries, c.ranges) })
	return c
}

// replaced returns the index of the entry that entry i replaces.
func (c *Chain) replaced(i int) (int, bool) {
	j, ok := c.byName[c.entries[i].Replaces]
	return j, ok && c.entries[i].Replaces != ""
}

func (c *Chain) bundle(name string) Bundle {
	b, _ := c.graph.Bundle(name)
	return b
}

// sort fills in order and rank. The walk passes through skipped entries but
// leaves them out.
func (c *Chain) sort() error {
	if len(c.heads) == 0 {
		return ErrNoHead
	} else if len(c.heads) > 1 {
		return ErrManyHeads
	}
	var order []int
	for i, steps, ok := c.byName[c.heads[0]], 0, true; ok; i, ok = c.replaced(i) {
		if steps++; steps > len(c.entries) {
			return ErrCycle
		}
		if c.skippedBy[c.entries[i].Name] == nil {
			order = append(order, i)
		}
	}
	c.order = order
	for rank, i := range order {
		c.rank[i] = rank
	}
	return nil
}

// Err says why OLM v0 cannot resolve the channel, and is nil if it can.
func (c *Chain) Err() error { return c.err }

// Entries returns the entries in the order declared.
func (c *Chain) Entries() []Entry { return c.entries }

// Entry returns the entry of that name.
func (c *Chain) Entry(name string) (Entry, bool) {
	if i, ok := c.byName[name]; ok {
		return c.entries[i], true
	}
	return Entry{}, false
}

// Range returns the versions that the named entry's skipRange holds.
func (c *Chain) Range(name string) Range {
	if i, ok := c.byName[name]; ok {
		return c.ranges[i]
	}
	return Range{}
}

// Heads returns the entries that nothing replaces or skips, oldest first. A
// sound channel has one.
func (c *Chain) Heads() []string { return c.heads }

// Head returns the head of a channel that OLM v0 can resolve.
func (c *Chain) Head() (Bundle, bool) {
	if c.err != nil {
		return Bundle{}, false
	}
	return c.bundle(c.heads[0]), true
}

// Order returns the entries that OLM v0 can choose, head first.
func (c *Chain) Order() []Entry {
	order := make([]Entry, len(c.order))
	for rank, i := range c.order {
		order[rank] = c.entries[i]
	}
	return order
}

// OnChain reports whether the named entry is one of Order. The others are
// never chosen, and their own edges do nothing.
func (c *Chain) OnChain(name string) bool {
	i, ok := c.byName[name]
	return ok && c.rank[i] >= 0
}

// SkippedBy returns the entries whose skips hold the name.
func (c *Chain) SkippedBy(name string) []string { return c.skippedBy[name] }

// Cycles returns every loop of replaces edges, whether or not the walk from
// the head meets it. In each, an entry replaces the next and the last replaces
// the first, which is the newest.
func (c *Chain) Cycles() [][]string {
	var cycles [][]string
	walkOf := make([]int, len(c.entries)) // 1 + the start of the walk that met it
	for start := range c.entries {
		i, ok := start, true
		for ; ok && walkOf[i] == 0; i, ok = c.replaced(i) {
			walkOf[i] = start + 1
		}
		if !ok || walkOf[i] != start+1 {
			continue
		}
		cycle, newest := []string{c.entries[i].Name}, 0
		for j, _ := c.replaced(i); j != i; j, _ = c.replaced(j) {
			if c.bundle(c.entries[j].Name).Compare(c.bundle(cycle[newest])) > 0 {
				newest = len(cycle)
			}
			cycle = append(cycle, c.entries[j].Name)
		}
		cycles = append(cycles, slices.Concat(cycle[newest:], cycle[:newest]))
	}
	return cycles
}
