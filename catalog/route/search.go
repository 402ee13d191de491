package route

// This file has the one search for a way onward, through changes of channel.
//
// Each node is a cluster on some bundle, in one of three phases:
//
//	unchanged --> unchanged --> unchanged     OLM's own hops, in the first channel
//	    |             |             |
//	 choosing      choosing      choosing     someone is about to change the channel
//	                  |             |
//	               changed ----> changed      OLM's hops in the new channel,
//	                  |             |         as long as none is a downgrade
//	               choosing      choosing     and so on
//
// The search first finds every node that can be reached, and then works back
// from the goals with Dijkstra's algorithm. So each node learns its own best
// way, and a later question reuses all that earlier ones have settled.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/graph"
)

// Way leads a cluster onward through changes of channel, with no downgrade. It
// goes to the target or, failing that, to the newest release that can be reached.
// Of such ways it has the fewest changes for which upgrades must be held, then
// the fewest changes, then the fewest hops.
type Way struct {
	// From is the bundle on which the channel is first changed, and End the one
	// that the way leads to.
	From, End graph.Bundle
	// First is the hop from From.
	First *Leg

	last *node
}

// Leg is a hop of a Way, with the rest of that way. Ways that meet share their
// legs, so all those of a Map together take no more room than its package.
// Callers must not change them.
type Leg struct {
	Hop
	// Next is nil for the last.
	Next *Leg
}

// Hops lists the way's hops in order.
func (w Way) Hops() []Hop {
	var hops []Hop
	for leg := w.First; leg != nil; leg = leg.Next {
		hops = append(hops, leg.Hop)
	}
	return hops
}

type phase int8

const (
	unchanged phase = iota
	choosing
	changed
)

// cost is compared field by field. Early counts the changes of channel that are
// made while the old channel still has an upgrade to offer.
type cost struct{ early, changes, hops int32 }

// label is the best way that is known from a node.
type label struct {
	goal *node // nil if none is known
	cost
}

type node struct {
	station
	phase   phase
	channel string // empty while choosing

	label
	// next is where the best way goes, and nil at its goal. Of ways that cost the
	// same, that by the edge of the lowest rank wins, in whatever order they are met.
	next    *node
	rank    int32
	settled bool
	// waiting are the edges that lead here, until this node is settled.
	waiting []edge

	// leg and from are the First and From of the best way, once it has been asked for.
	leg  *Leg
	from *node
}

type edge struct {
	from *node
	cost
	rank int32
}

type nodeKey struct {
	bundle, version, others, channel string
	phase                            phase
}

// stepFunc makes one hop in a channel, and is false if the cluster stays.
type stepFunc func(from station, channel string) (Hop, station, bool)

type search struct {
	target graph.Bundle
	step   stepFunc
	// channels returns, in order of preference, those that may have an edge from a bundle.
	channels func(graph.Bundle) []string

	nodes      map[nodeKey]*node
	unexpanded []*node
	queue      queue[queued]
}

func newSearch(target graph.Bundle, step stepFunc, channels func(graph.Bundle) []string) *search {
	s := &search{target: target, step: step, channels: channels, nodes: map[nodeKey]*node{}}
	s.queue.compare = func(a, b queued) int { return s.compare(a.label, b.label) }
	return s
}

// compare puts the better label first.
func (s *search) compare(a, b label) int {
	switch {
	case a.goal.Name == b.goal.Name:
		return cmp.Or(cmp.Compare(a.early, b.early), cmp.Compare(a.changes, b.changes), cmp.Compare(a.hops, b.hops))
	case a.goal.Name == s.target.Name:
		return -1
	case b.goal.Name == s.target.Name:
		return 1
	}
	return b.goal.Compare(a.goal.Bundle)
}

// node returns the node of a cluster, which is made if it is new.
func (s *search) node(at station, p phase, channel string) *node {
	var others strings.Builder
	for _, sub := range at.others {
		if sub.Installed != nil {
			others.WriteString(sub.Installed.Name + "\x00" + sub.Channel + "\x00")
		}
	}
	key := nodeKey{bundle: at.Name, others: others.String(), channel: channel, phase: p}
	if p != changed { // only an installed bundle can have another version than the catalog gives
		key.version = at.Version.String()
	}
	n := s.nodes[key]
	if n == nil {
		n = &node{station: at, phase: p, channel: channel}
		s.nodes[key] = n
		s.unexpanded = append(s.unexpanded, n)
	}
	return n
}

// alongCourse returns the first node of a course whose hops are already known,
// or nil if it has no stations.
func (s *search) alongCourse(stations []station, loops bool) *node {
	var next *node
	for _, at := range slices.Backward(stations) {
		n := &node{station: at, phase: unchanged}
		if next != nil {
			s.link(edge{from: n, cost: cost{hops: 1}}, next)
		}
		s.linkToChoice(n, next != nil || loops)
		next = n
	}
	return next
}

// expand gives a node its edges.
func (s *search) expand(n *node) {
	if n.phase == choosing {
		for i, channel := range s.channels(n.Bundle) {
			if hop, to, moves := s.step(n.station, channel); moves && !hop.Downgrade {
				s.link(edge{n, cost{changes: 1, hops: 1}, int32(i)}, s.node(to, changed, channel))
			}
		}
		return
	}
	isTarget := n.Name == s.target.Name
	// A prerelease is a goal only on the way to another.
	worthReaching := !n.Version.Prerelease() || s.target.Version.Prerelease()
	if isTarget || n.phase == changed && worthReaching {
		n.label = label{goal: n}
		s.queue.add(queued{n, n.label})
	}
	if isTarget {
		return
	}
	hop, to, moves := s.step(n.station, n.channel)
	if moves && (n.phase == unchanged || !hop.Downgrade) {
		s.link(edge{from: n, cost: cost{hops: 1}}, s.node(to, n.phase, n.channel))
	}
	s.linkToChoice(n, moves)
}

// linkToChoice lets a cluster leave its channel, which is early if it would move on there.
func (s *search) linkToChoice(n *node, early bool) {
	e := edge{from: n, rank: 1}
	if early {
		e.early = 1
	}
	s.link(e, s.node(n.station, choosing, ""))
}

func (s *search) link(e edge, to *node) {
	if to.settled {
		s.relax(e, to)
	} else {
		to.waiting = append(to.waiting, e)
	}
}

// relax takes the edge to a settled node if that is the best way yet.
func (s *search) relax(e edge, to *node) {
	n := e.from
	if to.goal == nil || n.settled {
		return
	}
	offer := label{to.goal, cost{to.early + e.early, to.changes + e.changes, to.hops + e.hops}}
	if n.goal != nil {
		if order := s.compare(offer, n.label); order > 0 || order == 0 && e.rank > n.rank {
			return
		}
	}
	n.label, n.next, n.rank = offer, to, e.rank
	s.queue.add(queued{n, offer})
}

// settle finds the best way from each new node. Once it has been cancelled, the
// search is of no further use.
func (s *search) settle(cancelled func() bool) {
	for i := 0; i < len(s.unexpanded); i++ { //nolint:intrange // expand adds to the list
		if cancelled() {
			return
		}
		s.expand(s.unexpanded[i])
	}
	for s.queue.Len() > 0 {
		n := s.queue.take().node
		n.settled = true
		for _, e := range n.waiting {
			s.relax(e, n)
		}
		n.waiting = nil
	}
	for _, n := range s.unexpanded { // those still unsettled lead to no goal
		n.settled, n.waiting = true, nil
	}
	s.unexpanded = nil
}

// wayFrom returns the best way from a node, after settle. It is false unless
// that leads to the target, or beyond the bundle on which the cluster would rest.
func (s *search) wayFrom(start *node, rest graph.Bundle) (Way, bool) {
	goal := start.goal
	if goal == nil || goal.phase == unchanged || goal.Name != s.target.Name && goal.Compare(rest) <= 0 {
		return Way{}, false
	}
	var trail []*node
	for n := start; n.next != nil && n.leg == nil; n = n.next {
		trail = append(trail, n)
	}
	for _, n := range slices.Backward(trail) {
		s.makeLeg(n)
	}
	return Way{From: start.from.Bundle, End: goal.Bundle, First: start.leg, last: goal}, true
}

// makeLeg works out a node's leg from that of the next. Edges keep no hops, as
// few of them end up on a way.
func (s *search) makeLeg(n *node) {
	switch next := n.next; next.phase {
	case unchanged:
		n.leg, n.from = next.leg, next.from
	case choosing:
		leg := *next.leg
		leg.Early = n.early > next.early
		n.leg, n.from = &leg, n
	case changed:
		hop, _, _ := s.step(n.station, next.channel)
		n.leg = &Leg{hop, next.leg}
	}
}

// queued is a node with the label that it had when it joined the queue.
type queued struct {
	node  *node
	label label
}
