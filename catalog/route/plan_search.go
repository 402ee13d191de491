package route

// This file finds one group's way through the versions of OpenShift.
//
// A state is a stage with what the group has installed, and in which channels. What can
// follow it depends on what OLM's resolver makes of it:
//
//	an InstallPlan    its install. Under Manual approval it can also be held back,
//	                  which allows all that a state at rest does
//	nothing, at rest  a change of channel, or the upgrade of OpenShift if no limit forbids it
//	a failure         only a change of channel
//
// The goal is a state of the last stage, at rest, in which nothing is stranded. Dijkstra's
// algorithm finds the cheapest. If there is none, the dead end that got furthest says why.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/kube/install"
)

// price is what a way to a state costs. Earlier items weigh more than all later ones.
type price [6]int

// The items of a price.
const (
	channelChanges = iota
	heldPlans      // InstallPlans that are not approved
	outages        // changes of channel that come only once resolution has failed
	idleStages     // upgrades of OpenShift with a stranded operator
	channelRanks   // the ranks of the channels changed to
	haste          // how many stages before the last the changes are made
)

type state struct {
	stage int
	ns    graph.Namespace

	// previous is the state before, and move leads here from it. They are zero at the start.
	previous *state
	move     Action
	// round is the InstallPlan of an Automatic move, and switched the Subscription of a SwitchChannel.
	round    *graph.Round
	switched int
	price    price
	// order breaks ties, in favour of the state that was met first.
	order int

	// These say what the resolver has made of it.
	pending, unresolved bool
	stuck               []stuck
}

// stuck is a Subscription that rests short of its head.
type stuck struct {
	subscription int
	graph.Diagnosis
}

// isStranded is false if it only waits for a dependency or a neighbour.
func (s stuck) isStranded() bool { return s.Cause != graph.SuccessorHeldBack }

// itinerary is the result of a search.
type itinerary struct {
	*group
	// states begin with the start. They end at the goal, or else at the blockers.
	states   []*state
	blockers []finding.Finding
	// reach is the last stage that can be entered safely.
	reach int
	// stalls is true if nothing else in the namespace can move once the states have ended.
	stalls bool
}

// holdsBack reports whether it leaves an InstallPlan unapproved.
func (it *itinerary) holdsBack() bool {
	return slices.ContainsFunc(it.states, (*state).followsHold)
}

func (n *state) followsHold() bool {
	return n.previous != nil && n.previous.pending && n.move != Automatic
}

// planSearch is one run of the search.
type planSearch struct {
	*planner
	*group
	// narrow allows a change of channel only to the first Subscription that is at fault in
	// a dead end. That takes few steps, but may miss a way.
	narrow bool
	// budget is the work that is left, in Subscriptions resolved.
	budget int

	queue   queue[*state]
	settled map[string]bool
	met     int
	best    *deadEnd
	// undecided is the first state in which the resolver gave up. A way might lead on from it.
	undecided *deadEnd
}

// search finds the group's itinerary. The combinations of channels that tied operators
// have can be too many to try, and it then settles for a narrow search.
func (p *planner) search(ctx context.Context, g *group) (*itinerary, error) {
	size := len(g.subscribers) + len(g.orphans)
	budget := 100_000 + size*len(p.stages)*(10*size+3*p.entries)
	s := &planSearch{planner: p, group: g, budget: budget}
	goal, err := s.run(ctx)
	if err != nil || goal != nil || s.budget >= 0 {
		return s.itineraryTo(goal), err
	}
	s = &planSearch{planner: p, group: g, budget: budget, narrow: true}
	if goal, err = s.run(ctx); err != nil {
		return nil, err
	}
	it := s.itineraryTo(goal)
	it.blockers = append(it.blockers, s.gaveUp(goal != nil))
	return it, nil
}

// run returns the goal, or nil if there is none or the budget has run out.
func (s *planSearch) run(ctx context.Context) (*state, error) {
	s.settled = map[string]bool{}
	s.queue.compare = func(a, b *state) int {
		return cmp.Or(slices.Compare(a.price[:], b.price[:]), cmp.Compare(a.order, b.order))
	}
	s.queue.add(&state{ns: s.start})
	for s.queue.Len() > 0 && s.budget >= 0 {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		n := s.queue.take()
		key := s.key(n.stage, n.ns)
		if s.settled[key] {
			continue
		}
		s.settled[key] = true
		if isGoal, err := s.expand(ctx, n); isGoal || err != nil {
			return n, err
		}
	}
	return nil, nil
}

func (s *planSearch) key(stage int, ns graph.Namespace) string {
	var key strings.Builder
	fmt.Fprint(&key, stage)
	for _, sub := range ns.Subscriptions {
		fmt.Fprintf(&key, "\x00%s\x00%s\x00%d", sub.Channel, sub.Installed.Name, s.originOf(sub.Installed).id)
	}
	return key.String()
}

// reach queues a state that follows another, at that one's price and more.
func (s *planSearch) reach(from *state, to state, more price) {
	s.met++
	s.budget -= len(to.ns.Subscriptions)
	to.previous, to.order = from, s.met
	for i := range to.price {
		to.price[i] = from.price[i] + more[i]
	}
	s.queue.add(&to)
}

// expand queues all that can follow a state, unless it is the goal.
func (s *planSearch) expand(ctx context.Context, n *state) (isGoal bool, err error) {
	var more price
	var end *deadEnd
	round, failure := s.resolvers[n.stage].Resolve(n.ns)
	switch n.unresolved, n.pending = failure != nil, len(round.Steps) > 0; {
	case errors.Is(failure, graph.ErrLimit):
		s.undecided = cmp.Or(s.undecided, s.unresolvable(n, failure))
		s.record(s.undecided)
		return false, nil
	case n.unresolved:
		more[outages], end = 1, s.unresolvable(n, failure)
	case n.pending:
		if end, err = s.install(ctx, n, &round); err != nil {
			return false, err
		}
		if more[heldPlans] = 1; !s.manual {
			s.record(end)
			return false, nil
		}
		if n.stage < len(s.stages)-1 && len(s.limited(n)) == 0 {
			s.upgradeOpenShift(n, more)
		}
	default:
		if end, isGoal = s.rest(n); isGoal {
			return true, nil
		}
	}
	s.record(end)
	for i := range n.ns.Subscriptions {
		if !s.narrow || end != nil && end.culprit == i {
			s.changeChannel(n, i, more)
		}
	}
	return false, nil
}

// rest is expand, changes of channel aside, for a state in which OLM does nothing.
func (s *planSearch) rest(n *state) (end *deadEnd, isGoal bool) {
	r := s.resolvers[n.stage]
	forecast := r.Forecast(n.ns)
	for i := range n.ns.Subscriptions {
		if why, is := r.WhyStuck(n.ns, forecast, i); is {
			n.stuck = append(n.stuck, stuck{i, why})
		}
	}
	isStranded := slices.ContainsFunc(n.stuck, stuck.isStranded)
	if n.stage == len(s.stages)-1 {
		if isStranded {
			return s.stranded(n), false
		}
		return nil, true
	}
	if limited := s.limited(n); len(limited) > 0 {
		return s.blocked(n, limited), false
	}
	var more price
	if isStranded {
		more[idleStages] = 1
	}
	s.upgradeOpenShift(n, more)
	return nil, false
}

func (s *planSearch) upgradeOpenShift(n *state, more price) {
	s.reach(n, state{stage: n.stage + 1, ns: n.ns, move: UpgradeOpenShift}, more)
}

// changeChannel queues the changes that could be of use, at this stage or a later one.
// It makes none on the strength of a catalog that only stands in for another.
func (s *planSearch) changeChannel(n *state, i int, more price) {
	sub := n.ns.Subscriptions[i]
	now := s.offerTo(sub, n.stage)
	if now == nil || now.stage != n.stage && !now.perennial {
		return
	}
	// Two changes in a row are never better than the second alone.
	if n.move == SwitchChannel && n.switched == i {
		return
	}
	channels := now.channelsFor(*sub.Installed)
	for later := n.stage + 1; later < len(s.stages); later++ {
		if next := s.offerTo(sub, later); next != nil && next.stage == later {
			channels = append(channels, next.channelsFor(*sub.Installed)...)
		}
	}
	slices.Sort(channels)
	for _, channel := range slices.Compact(channels) {
		if channel == sub.Channel || now.Chain(channel) == nil {
			continue
		}
		ns := graph.Namespace{Subscriptions: slices.Clone(n.ns.Subscriptions), Orphans: n.ns.Orphans}
		ns.Subscriptions[i].Channel = channel
		more[channelChanges], more[channelRanks], more[haste] = 1, now.rank[channel], len(s.stages)-1-n.stage
		s.reach(n, state{stage: n.stage, ns: ns, move: SwitchChannel, switched: i}, more)
	}
}

// install queues the state after an InstallPlan, unless that is a dead end.
func (s *planSearch) install(ctx context.Context, n *state, round *graph.Round) (*deadEnd, error) {
	var faulty []graph.Step
	climbs := false
	for _, step := range round.Steps {
		l := s.legOf(n, step)
		fails, err := s.failsToInstall(ctx, l, n.stage)
		if err != nil {
			return nil, err
		}
		if fails || l.Downgrade {
			faulty = append(faulty, step)
		}
		was := installedBefore(n, step)
		climbs = climbs || was == nil || step.To.Version.Compare(was.Version) > 0
	}
	if len(faulty) > 0 {
		return s.harmful(n, round, faulty), nil
	}
	if !climbs && s.comesBack(n, round.After) {
		return s.looping(n, round), nil
	}
	s.reach(n, state{stage: n.stage, ns: round.After, move: Automatic, round: round}, price{})
	return nil, nil
}

// comesBack reports whether OLM's own upgrades have led to n from the state that follows it.
func (s *planSearch) comesBack(n *state, after graph.Namespace) bool {
	key := s.key(n.stage, after)
	for ; s.settled[key] && n.move == Automatic; n = n.previous {
		if s.key(n.stage, n.previous.ns) == key {
			return true
		}
	}
	return false
}

// installedBefore returns the bundle that a step of a state's InstallPlan replaces, or nil.
func installedBefore(n *state, step graph.Step) *graph.Bundle {
	if step.Subscription >= len(n.ns.Subscriptions) {
		return nil
	}
	return n.ns.Subscriptions[step.Subscription].Installed
}

func (p *planner) legOf(n *state, step graph.Step) leg {
	var from graph.Bundle
	if was := installedBefore(n, step); was != nil {
		from = *was
	}
	hop := describe(p.stages[n.stage].offers[step.Source][step.Package].Graph, from, step.Hop)
	return leg{&hop, p.originOf(&from).blob, p.originOf(&step.To).blob}
}

type judgedHop struct {
	from, to *catalog.Bundle
	stage    int
}

// failsToInstall is Hop.Fails without the wording of fixes, which takes longer.
func (p *planner) failsToInstall(ctx context.Context, l leg, stage int) (bool, error) {
	key := judgedHop{l.from, l.to, stage}
	fails, known := p.fails[key]
	if known || l.to == nil {
		return fails, nil
	}
	if err := unpack(ctx, p.Unpack, l); err != nil {
		return false, err
	}
	faults, _ := l.faults(&p.installs, install.Platform{p.stages[stage].Version})
	p.fails[key] = slices.ContainsFunc(faults, func(f install.Fault) bool { return f.Severity == finding.Error })
	return p.fails[key], nil
}

// itineraryTo returns the way to the goal or, if that is nil, to the best dead end.
func (s *planSearch) itineraryTo(goal *state) *itinerary {
	it, last := &itinerary{group: s.group}, goal
	switch {
	case goal != nil:
		it.reach = goal.stage
	case s.best != nil:
		last, it.reach, it.blockers = s.best.explain()
		it.blockers = append(it.blockers, s.vanishingAfter(s.best.state)...)
		if s.undecided != nil && s.undecided != s.best {
			_, _, doubts := s.undecided.explain()
			it.blockers = append(it.blockers, doubts...)
		}
		it.stalls = last.pending || last.unresolved
	default:
		last = &state{ns: s.start}
	}
	for n := last; n != nil; n = n.previous {
		it.states = append(it.states, n)
	}
	slices.Reverse(it.states)
	return it
}
