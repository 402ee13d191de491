package graph

import (
	"iter"
	"maps"
	"slices"
)

// search finds the selection that OLM v0's SAT solver does. That works through
// a queue of choices: first the Subscriptions, then the dependencies of each
// bundle in the order selected. For each it takes the first option that leaves
// the rest satisfiable.
//
// Here that is a depth-first search which, on failure, jumps back to the last
// selection that had a part in it.
type search struct {
	*Resolver
	present  []option // what is installed, by package
	queue    []choice
	selected []selection
	// owners has the index in selected of the holder of each package and API.
	owners map[claim]int
	// hopeless has the options that fail whatever else is selected.
	hopeless map[optionKey]*Obstacle
	// presentWith has those of present that hold each claim. It is nil until needed.
	presentWith map[claim][]option
	// watched are the dependencies that may give up, and isWatched has their texts.
	watched   []watched
	isWatched map[string]bool
}

// claim is a package or an API, of which a namespace has one provider at most.
type claim struct {
	pkg string
	api API
}

func (c claim) String() string {
	if c.pkg != "" {
		return "package " + c.pkg
	}
	return "API " + c.api.String()
}

// claims returns all that an operator holds in its namespace.
func (o Operator) claims() []claim {
	var claims []claim
	if o.Package != "" {
		claims = append(claims, claim{pkg: o.Package})
	}
	for _, api := range o.APIs() {
		claims = append(claims, claim{api: api})
	}
	return claims
}

// claim returns one that all providers of the dependency hold, if there is any.
func (d Dependency) claim() (claim, bool) {
	if d.Package != "" {
		return claim{pkg: d.Package}, true
	}
	return claim{api: d.API}, d.API != API{}
}

type optionKey struct {
	feed *feed
	name string
}

func (o option) key() optionKey { return optionKey{o.feed, o.Name} }

// choice is a Subscription or an orphan with its options, or a dependency.
type choice struct {
	options      iter.Seq[option]
	subscription int // or -1

	need      *Dependency
	dependent int // index in selected
}

type selection struct {
	option
	choice
	assumed []Assumption
	// passedOver, if set, is what ruled out the choice's preferred option.
	passedOver *Obstacle
	preferred  option
}

// failure says that some selections, by index, cannot all be made.
type failure struct {
	culprits map[int]bool
	*Obstacle
}

// search fails with an *Obstacle unless it was given up.
func (r *Resolver) search(present []option, anchors []choice) (*search, error) {
	s := &search{
		Resolver: r, present: present, queue: slices.Clip(anchors),
		owners: map[claim]int{}, hopeless: map[optionKey]*Obstacle{}, isWatched: map[string]bool{},
	}
	f := s.solve(0)
	if err := s.doubt(); err != nil {
		return nil, err
	} else if f != nil {
		return nil, f.Obstacle
	}
	return s, nil
}

// solve makes the choices of the queue from the nth on.
func (s *search) solve(n int) *failure {
	for n < len(s.queue) && s.settled(s.queue[n]) {
		n++
	}
	if n == len(s.queue) {
		return nil
	}
	c, depth := s.queue[n], len(s.selected)
	all := &failure{culprits: map[int]bool{}}
	options := c.options
	var unmet *Obstacle
	if c.need != nil {
		all.culprits[c.dependent] = true
		unmet = &Obstacle{Bundle: s.selected[c.dependent].Name, Need: c.need.Text}
		options = s.providers(c, func(owner int) {
			if all.culprits[owner] = true; unmet.Rival == "" {
				unmet.Rival, unmet.Shared = s.selected[owner].Name, claim{pkg: s.selected[owner].Package}.String()
			}
		})
	}
	next := selection{choice: c}
	for next.option = range options {
		if s.mustStop() != nil {
			return &failure{} // with no culprits, it jumps back past every selection
		}
		f := s.try(next, n)
		if f == nil {
			return nil
		}
		s.deadEnds++
		if !f.culprits[depth] {
			return f
		}
		delete(f.culprits, depth)
		f.Obstacle = f.to(next.Name)
		if len(f.culprits) == 0 {
			s.hopeless[next.key()] = f.Obstacle
		}
		maps.Copy(all.culprits, f.culprits)
		if next.passedOver == nil {
			next.passedOver, next.preferred = f.Obstacle, next.option
		}
		// Staying fails for a more telling reason than any upgrade does.
		if all.Obstacle == nil || next.feed == nil {
			all.Obstacle = f.Obstacle
		}
	}
	if unmet != nil {
		// Where nothing would meet the need, the rival is not to blame.
		if unmet.Rival != "" && !s.available(*c.need) {
			unmet.Rival, unmet.Shared = "", ""
		}
		if unmet.Rival == "" {
			unmet.Cause = all.Obstacle
		}
		all.Obstacle = unmet
	}
	return all
}

// settled reports whether a dependency is met by what is already selected. A
// bundle that is off its chain is no provider, even as a startingCSV.
func (s *search) settled(c choice) bool {
	if c.need == nil {
		return false
	}
	meets := func(p selection) bool { return (p.feed == nil || p.feed.OnChain(p.Name)) && c.need.MetBy(p.Operator) }
	if needed, ok := c.need.claim(); ok {
		owner, held := s.owners[needed]
		return held && meets(s.selected[owner])
	}
	return slices.ContainsFunc(s.selected, meets)
}

// installedFor returns those of present that may meet a dependency.
func (s *search) installedFor(need Dependency) []option {
	needed, ok := need.claim()
	if !ok {
		return s.present
	}
	if s.presentWith == nil {
		s.presentWith = map[claim][]option{}
		for _, o := range s.present {
			for _, c := range o.claims() {
				s.presentWith[c] = append(s.presentWith[c], o)
			}
		}
	}
	return s.presentWith[needed]
}

// try selects an option for the nth choice and solves the rest. It undoes the
// selection if that fails.
func (s *search) try(p selection, n int) (f *failure) {
	depth, queued := len(s.selected), len(s.queue)
	if obstacle := s.hopeless[p.key()]; obstacle != nil || p.Prohibited {
		if obstacle == nil {
			obstacle = &Obstacle{Bundle: p.Name}
		}
		return &failure{map[int]bool{depth: true}, obstacle}
	}
	claims := p.claims()
	s.selected = append(s.selected, p)
	defer func() {
		if f == nil {
			return
		}
		for _, c := range claims {
			if s.owners[c] == depth {
				delete(s.owners, c)
			}
		}
		s.selected, s.queue = s.selected[:depth], s.queue[:queued]
	}()
	for _, c := range claims {
		if owner, taken := s.owners[c]; taken {
			return &failure{map[int]bool{depth: true, owner: true}, &Obstacle{Bundle: p.Name, Rival: s.selected[owner].Name, Shared: c.String()}}
		}
		s.owners[c] = depth
	}
	for _, need := range p.Dependencies() {
		need = s.watch(need, p.Name)
		if s.fromElsewhere(need) {
			s.selected[depth].assumed = append(s.selected[depth].assumed, Assumption{p.Name, need.Text})
		} else {
			s.queue = append(s.queue, choice{subscription: -1, need: &need, dependent: depth})
		}
	}
	return s.solve(n + 1)
}

// available reports whether anything that is installed or on a chain meets need.
func (s *search) available(need Dependency) bool {
	offer := s.offerFor(need)
	return slices.ContainsFunc(s.installedFor(need), func(o option) bool { return need.MetBy(o.Operator) }) ||
		slices.ContainsFunc(offer.feeds, func(l *feed) bool { return len(offer.ranks(l)) > 0 })
}

func (s *search) fromElsewhere(need Dependency) bool {
	mayAssume := !s.Complete || s.Elsewhere != nil && s.Elsewhere(need)
	return mayAssume && len(s.offerFor(need).feeds) == 0 &&
		!slices.ContainsFunc(s.present, func(o option) bool { return need.MetByAnyVersion(o.Operator) })
}

// providers yields the options that meet a dependency: what is installed, then
// the dependent's own catalog, then the others. It passes over a package that a
// selection already holds, and tells taken.
func (s *search) providers(c choice, taken func(owner int)) iter.Seq[option] {
	return func(yield func(option) bool) {
		free := func(pkg string) bool {
			owner, held := s.owners[claim{pkg: pkg}]
			if held = held && pkg != ""; held {
				taken(owner)
			}
			return !held
		}
		for _, o := range s.installedFor(*c.need) {
			if c.need.MetBy(o.Operator) && free(o.Package) && !yield(o) {
				return
			}
		}
		offer, home := s.offerFor(*c.need), s.selected[c.dependent].feed
		for _, own := range []bool{true, false} {
			for _, l := range offer.feeds {
				if own != (home != nil && l.source == home.source) || !free(l.graph.Name) {
					continue
				}
				for _, rank := range offer.ranks(l) {
					if !yield(l.at(rank)) {
						return
					}
				}
			}
		}
	}
}
