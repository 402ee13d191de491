package graph

import (
	"fmt"
	"iter"
	"slices"
)

// offer is what the catalogs have for one dependency.
type offer struct {
	need Dependency
	// feeds are those that could meet it at some version, by source and then in
	// the order in which OLM tries them.
	feeds []*feed
	found map[*feed][]int
}

func (r *Resolver) offerFor(need Dependency) *offer {
	if o := r.offers[need.Text]; o != nil {
		return o
	}
	o := &offer{need: need}
	for _, s := range r.sources {
		feeds := s.feeds
		if need.Package != "" {
			feeds = s.packages[need.Package]
		} else if need.API != (API{}) {
			feeds = s.providing(need.API)
		}
		for _, l := range feeds {
			if r.interrupted() == nil && l.has(need.MetByAnyVersion) {
				o.feeds = append(o.feeds, l)
			}
		}
	}
	r.offers[need.Text] = o
	return o
}

// providing returns the feeds in which some entry provides the API, in order.
func (s *source) providing(api API) []*feed {
	if s.apis == nil {
		s.apis = map[API][]*feed{}
		for _, l := range s.feeds {
			for _, e := range l.entries {
				for _, provided := range l.bundle(e.Name).APIs() {
					if feeds := s.apis[provided]; len(feeds) == 0 || feeds[len(feeds)-1] != l {
						s.apis[provided] = append(feeds, l)
					}
				}
			}
		}
	}
	return s.apis[api]
}

// Providers yields the entries that OLM could install to meet a dependency: source
// by source, and within each in the order in which it tries them. The Steps belong
// to no Subscription. A dependency that cannot be read has none.
func (r *Resolver) Providers(need Dependency) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		if need.Err != nil {
			return
		}
		for _, l := range r.offerFor(need).feeds {
			for rank := range l.order {
				o := l.at(rank)
				if o.Prohibited || !need.MetBy(o.Operator) {
					continue
				}
				if !yield(Step{Hop: o.hop(), Source: l.source.name, Package: o.Package, Subscription: -1, Need: need.Text}) {
					return
				}
			}
		}
	}
}

// has reports whether any entry passes a test, on the chain or off it.
func (l *feed) has(test func(Operator) bool) bool {
	return slices.ContainsFunc(l.entries, func(e Entry) bool { return test(Operator{l.graph.Name, l.bundle(e.Name)}) })
}

// ranks returns where on a feed's chain the dependency is met.
func (o *offer) ranks(l *feed) []int {
	ranks, ok := o.found[l]
	if !ok {
		for rank := range l.order {
			if o.need.MetBy(l.at(rank).Operator) {
				ranks = append(ranks, rank)
			}
		}
		if o.found == nil {
			o.found = map[*feed][]int{}
		}
		o.found[l] = ranks
	}
	return ranks
}

// faults tracks what makes OLM give up before it searches. It reads the
// dependencies of every option, of all their providers and so on, however
// unlikely their selection, and fails if one does not parse or if a provider's
// channel cannot be ordered.
type faults struct {
	// looked is whether possible has been worked out.
	looked, possible bool
	ofNeed           map[string]error
	inFeed           map[*feed]*edgeIndex // of the entries with a fault; nil if none
}

// faultPossible spares sound catalogs the search for faults.
func (r *Resolver) faultPossible() bool {
	if f := &r.faults; !f.looked {
		unreadable := func(o Operator) bool {
			return slices.ContainsFunc(o.Dependencies(), func(d Dependency) bool { return d.Err != nil })
		}
		f.looked, f.ofNeed = true, map[string]error{}
		f.possible = slices.ContainsFunc(r.sources, func(s *source) bool {
			return slices.ContainsFunc(s.feeds, func(l *feed) bool { return l.err != nil || l.has(unreadable) })
		})
	}
	return r.faults.possible
}

// faultOf returns the fault that a bundle's dependencies lead to, if any.
func (r *Resolver) faultOf(b Bundle) error {
	if len(b.Dependencies()) == 0 {
		return nil
	}
	met := map[string]bool{}
	err := r.seekFault(b, met)
	// Within a cycle of dependencies, no fault is certain only at the end.
	for text := range met {
		if err == nil {
			r.faults.ofNeed[text] = nil
		}
	}
	return err
}

func (r *Resolver) seekFault(b Bundle, met map[string]bool) error {
	for _, need := range b.Dependencies() {
		if need.Err != nil {
			return fmt.Errorf("OLM cannot read the %s of %s: %w", need.Text, b.Name, need.Err)
		}
		if !r.faultPossible() || met[need.Text] {
			continue
		}
		err, known := r.faults.ofNeed[need.Text]
		if !known {
			met[need.Text] = true
			err = r.seekFaultInProviders(need, met)
		}
		if err != nil {
			r.faults.ofNeed[need.Text] = err
			return err
		}
	}
	return nil
}

func (r *Resolver) seekFaultInProviders(need Dependency, met map[string]bool) error {
	offer := r.offerFor(need)
	for _, l := range offer.feeds {
		if l.err != nil && l.has(need.MetBy) {
			return fmt.Errorf("%s, which provides %s: %w", l, need.Text, l.err)
		}
		for _, rank := range offer.ranks(l) {
			if err := r.seekFault(l.at(rank).Bundle, met); err != nil {
				return err
			}
		}
	}
	return nil
}

// faultAmongOptions returns a fault of any entry that a Subscription could
// move to from the installed bundle, which may be nil.
func (r *Resolver) faultAmongOptions(l *feed, installed *Bundle) error {
	if installed == nil {
		for rank := range l.order {
			if err := r.faultOf(l.at(rank).Bundle); err != nil {
				return err
			}
		}
		return nil
	}
	index, ok := r.faults.inFeed[l]
	if !ok {
		if r.faultAmongOptions(l, nil) != nil {
			index = l.indexEdges(func(b Bundle) bool { return r.faultOf(b) != nil })
		}
		if r.faults.inFeed == nil {
			r.faults.inFeed = map[*feed]*edgeIndex{}
		}
		r.faults.inFeed[l] = index
	}
	if index != nil {
		if rank := index.first(*installed); rank >= 0 {
			return r.faultOf(l.at(rank).Bundle)
		}
	}
	return nil
}
