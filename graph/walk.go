package graph

// Outcome is how a cluster's upgrades end.
type Outcome string

const (
	// AtHead means that the cluster ends on the channel's head.
	AtHead Outcome = "head"
	// Stuck means that it stops short of the head, which OLM v0 reports as
	// AtLatestKnown.
	Stuck Outcome = "stuck"
	// Loop means that it moves between bundles without end.
	Loop Outcome = "loop"
	// Unresolvable means that OLM fails to resolve the Subscription.
	Unresolvable Outcome = "unresolvable"
	// Undecided means that a Resolver gave up, so it is not known how they end.
	Undecided Outcome = "undecided"
)

// Fate is where repeated hops leave a cluster.
type Fate struct {
	Outcome Outcome
	// End is the bundle on which it stays, or in a loop the first that it
	// meets twice.
	End Bundle
}

// Path is a Fate with the hops that prove it. The start is not a hop, and a
// loop's last hop is the first to a bundle already met.
type Path struct {
	Fate
	Hops []Hop
}

// Walk follows Next from the installed bundle for as long as it leads on.
func (c *Chain) Walk(installed Bundle) Path {
	var hops []Hop
	met := map[string]bool{}
	for !met[installed.Name] {
		met[installed.Name] = true
		hop, ok := c.Next(installed)
		if !ok {
			return Path{c.stayingOn(installed), hops}
		}
		hops, installed = append(hops, hop), hop.To
	}
	return Path{Fate{Loop, installed}, hops}
}

func (c *Chain) stayingOn(b Bundle) Fate {
	switch {
	case c.err != nil:
		return Fate{Unresolvable, b}
	case b.Name == c.heads[0]:
		return Fate{AtHead, b}
	}
	return Fate{Stuck, b}
}

// Fate is Walk without the hops. It costs one hop, however long the path.
func (c *Chain) Fate(installed Bundle) Fate {
	if i, ok := c.byName[installed.Name]; ok && c.bundle(installed.Name).Version.Compare(installed.Version) == 0 {
		return c.fates()[i]
	}
	if hop, ok := c.Next(installed); ok {
		return c.fates()[c.byName[hop.To.Name]]
	}
	return c.stayingOn(installed)
}

// settleFates works out the fate of every entry, following each hop once.
func (c *Chain) settleFates() []Fate {
	fates := make([]Fate, len(c.entries))
	met := make([]bool, len(c.entries))
	var trail []int
	for start := range c.entries {
		i := start
		for trail = trail[:0]; !met[i]; {
			met[i], trail = true, append(trail, i)
			b := c.bundle(c.entries[i].Name)
			if hop, ok := c.Next(b); ok {
				i = c.byName[hop.To.Name]
			} else {
				fates[i] = c.stayingOn(b)
			}
		}
		// Meeting an unsettled entry again closes a loop, on which each entry
		// is the first that a cluster starting there meets twice.
		for fates[i].Outcome == "" {
			last := trail[len(trail)-1]
			fates[last], trail = Fate{Loop, c.bundle(c.entries[last].Name)}, trail[:len(trail)-1]
		}
		for _, j := range trail {
			fates[j] = fates[i]
		}
	}
	return fates
}
