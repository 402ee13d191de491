package graph

import "slices"

// The linker's words, for a channel in which 1.2.0 replaces 1.0.0 and skips
// both 1.1.0 and 1.1.1, and the package has no bundle 1.1.1:
//
//	1.0.0 ---replaces---> 1.2.0 ---replaces---> 1.3.0
//	1.1.0 ----skips-----> 1.2.0
//	1.1.1 ----skips-----> 1.2.0
//
// The chain is 1.0.0, 1.2.0 and 1.3.0: the entries that OLM v0 can choose. 1.1.0
// is listed, as it has an entry, but it is skipped and so off the chain. 1.1.1 is
// absent, although clusters may run it. "Above" and "below" compare versions.

// directory knows the versions of a package's bundles, present or withdrawn.
type directory struct {
	*Graph
	withdrawn map[string]Bundle
}

// lookUp returns the present or withdrawn bundle of that name. For any other it
// returns false, and a bundle with the version that ends the name, or 0.0.0.
func (dir directory) lookUp(name string) (Bundle, bool) {
	if b, ok := dir.Bundle(name); ok {
		return b, true
	}
	if b, ok := dir.withdrawn[name]; ok {
		return b, true
	}
	v, _ := VersionInName(name)
	return Bundle{Name: name, Version: v}, false
}

// find is lookUp for a caller that is content with a guess.
func (dir directory) find(name string) Bundle {
	b, _ := dir.lookUp(name)
	return b
}

// channelDraft is a channel that is being linked or changed.
type channelDraft struct {
	// directory is the package as it was before the change.
	directory
	channel *Channel
	// index gives the place of each entry in the channel.
	index map[string]int
	// skippers gives, for each name, the entries that skip it.
	skippers map[string][]string

	// chain ends with the head. It may be out of version order, so lowest holds
	// for each place the lowest bundle from there to the head.
	chain, lowest []Bundle
	onChain       map[string]bool

	// newSkips holds, by entry, the names that flush is yet to add to its skips.
	newSkips  map[string][]string
	overrides []Override
}

func newChannelDraft(dir directory, channel *Channel, chain []Bundle) *channelDraft {
	c := &channelDraft{directory: dir, channel: channel, newSkips: map[string][]string{}}
	c.reindex()
	c.setChain(chain)
	return c
}

// reindex must follow any change to the list of entries.
func (c *channelDraft) reindex() {
	c.index, c.skippers = make(map[string]int, len(c.channel.Entries)), map[string][]string{}
	for i, e := range slices.Backward(c.channel.Entries) {
		c.index[e.Name] = i
		for _, name := range slices.Concat(e.Skips, c.newSkips[e.Name]) {
			c.skippers[name] = append(c.skippers[name], e.Name)
		}
	}
}

// entry returns the entry of that name, or nil.
func (c *channelDraft) entry(name string) *Entry {
	if i, ok := c.index[name]; ok {
		return &c.channel.Entries[i]
	}
	return nil
}

func (c *channelDraft) lists(name string) bool { return c.entry(name) != nil }

// add lists an entry beside its neighbour in version, whether the channel is
// written oldest or newest first.
func (c *channelDraft) add(e Entry) {
	entries, b, direction := c.channel.Entries, c.find(e.Name), 1
	if n := len(entries); n > 1 && c.find(entries[0].Name).Compare(c.find(entries[n-1].Name)) > 0 {
		direction = -1
	}
	at := len(entries)
	for at > 0 && c.find(entries[at-1].Name).Compare(b)*direction > 0 {
		at--
	}
	c.channel.Entries = slices.Insert(entries, at, e)
	c.reindex()
}

// setChain notes which entries are to be the chain. It changes no edge.
func (c *channelDraft) setChain(chain []Bundle) {
	c.chain, c.lowest, c.onChain = chain, slices.Clone(chain), make(map[string]bool, len(chain))
	for i, b := range slices.Backward(chain) {
		c.onChain[b.Name] = true
		if i+1 < len(chain) && c.lowest[i+1].Compare(b) < 0 {
			c.lowest[i] = c.lowest[i+1]
		}
	}
}

// oldestFirst returns the bundles of Order, with the head last.
func (c *Chain) oldestFirst() []Bundle {
	var chain []Bundle
	for _, i := range slices.Backward(c.order) {
		chain = append(chain, c.bundle(c.entries[i].Name))
	}
	return chain
}

// above returns the place on the chain from which every entry is newer than b.
func (c *channelDraft) above(b Bundle) int {
	i, found := slices.BinarySearchFunc(c.lowest, b, Bundle.Compare)
	for found && i < len(c.lowest) && c.lowest[i].Name == b.Name {
		i++
	}
	return i
}

// predecessor returns the name of the entry on the chain that b would follow, or
// "" if there is none.
func (c *channelDraft) predecessor(b Bundle) string {
	if at := c.above(b); at > 0 {
		return c.chain[at-1].Name
	}
	return ""
}

// linkChain makes the replaces edges follow the chain where it differs from
// old. An entry goes on to skip whatever it replaced that is not on the chain.
func (c *channelDraft) linkChain(old []Bundle) {
	followed := make(map[string]string, len(old))
	for i := 1; i < len(old); i++ {
		followed[old[i].Name] = old[i-1].Name
	}
	previous := ""
	for _, b := range c.chain {
		if e := c.entry(b.Name); previous != followed[b.Name] || !c.reaches(e, previous) {
			if e.Replaces != "" && !c.onChain[e.Replaces] {
				c.skip(b.Name, e.Replaces)
			}
			e.Replaces = previous
		}
		previous = b.Name
	}
}

// reaches reports whether the walk along replaces from e, which passes through
// skipped entries, arrives at the named entry.
func (c *channelDraft) reaches(e *Entry, name string) bool {
	for range len(c.index) {
		if name == "" || e.Replaces == name {
			return true
		}
		e = c.entry(e.Replaces)
		if e == nil || c.onChain[e.Name] {
			break
		}
	}
	return false
}

// skip has an entry skip the names, as of the next flush.
func (c *channelDraft) skip(entry string, names ...string) {
	for _, name := range names {
		c.newSkips[entry] = append(c.newSkips[entry], name)
		c.skippers[name] = append(c.skippers[name], entry)
	}
}

// unskip takes a name out of an entry's skips.
func (c *channelDraft) unskip(e *Entry, name string) {
	e.Skips = without(e.Skips, name)
	c.skippers[name] = without(c.skippers[name], e.Name)
}

// flush writes the new skips into their entries, but not a name that the entry
// already skips or replaces. Skips that were in version order stay so. In others
// the new names go last.
func (c *channelDraft) flush() {
	byVersion := func(a, b string) int { return c.find(a).Compare(c.find(b)) }
	for name, added := range c.newSkips {
		e := c.entry(name)
		named := map[string]bool{e.Replaces: true}
		for _, skip := range e.Skips {
			named[skip] = true
		}
		sortFrom := len(e.Skips)
		if slices.IsSortedFunc(e.Skips, byVersion) {
			sortFrom = 0
		}
		for _, skip := range added {
			if !named[skip] {
				named[skip] = true
				e.Skips = append(e.Skips, skip)
			}
		}
		slices.SortFunc(e.Skips[sortFrom:], byVersion)
	}
	clear(c.newSkips)
}

// without deletes a name from names, in place.
func without(names []string, name string) []string {
	return slices.DeleteFunc(names, func(other string) bool { return other == name })
}

// names returns the bundles that the entry skips or replaces, in a new slice.
func (e Entry) names() []string { return without(append(slices.Clone(e.Skips), e.Replaces), "") }

// widen adds r to the entry's skipRange, and reports whether that then holds
// all of r.
func (e *Entry) widen(r Range) bool {
	have, err := ParseRange(e.SkipRange)
	if err != nil && e.SkipRange != "" {
		return false
	}
	if r.Without(have).Empty() {
		return true
	}
	text, ok := have.Union(r).text()
	if ok {
		e.SkipRange = text
	}
	return ok
}

// spell returns r as a skipRange, or "" if it is empty or cannot be written.
func spell(r Range) string {
	var e Entry
	e.widen(r)
	return e.SkipRange
}
