package graph

import "sort"

// Rescuer returns the entry whose skips should name a stuck bundle: the oldest
// one above it from which clusters go on to the head. It is false if the
// channel has no such entry.
func (c *Chain) Rescuer(stuck Bundle) (Bundle, bool) {
	sound := c.sound()
	n := sort.Search(len(sound), func(i int) bool { return sound[i].Compare(stuck) <= 0 })
	if n == 0 {
		return Bundle{}, false
	}
	return sound[n-1], true
}

// soundStretch returns the chain from the head down, for as long as versions
// fall and clusters reach the head.
func (c *Chain) soundStretch() []Bundle {
	var sound []Bundle
	for _, i := range c.order {
		b := c.bundle(c.entries[i].Name)
		if c.fates()[i].Outcome != AtHead || len(sound) > 0 && b.Compare(sound[len(sound)-1]) > 0 {
			break
		}
		if !b.Prohibited {
			sound = append(sound, b)
		}
	}
	return sound
}
