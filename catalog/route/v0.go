package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// v0 follows the first Subscription of a namespace.
type v0 struct {
	subject
	resolver *graph.Resolver
	others   []graph.Subscription
	// gaveUp is the error of a step that reached a limit, if any did.
	gaveUp error
}

func sourcesOf(q Question) []graph.Source {
	sources := []graph.Source{q.Catalog.Source()}
	for _, c := range q.Providers {
		s := c.Source()
		for slices.ContainsFunc(sources, func(other graph.Source) bool { return other.Name == s.Name }) {
			s.Name += "'"
		}
		sources = append(sources, s)
	}
	return sources
}

func newV0(ctx context.Context, s subject, sources []graph.Source) (*v0, error) {
	m := &v0{subject: s, resolver: graph.NewResolver(sources...)}
	m.resolver.Interrupt = ctx.Err
	for _, text := range s.With {
		sub, err := subscriptionTo(text, sources)
		if err != nil {
			return nil, err
		}
		if sub.Package == s.graph.Name || slices.ContainsFunc(m.others, func(o graph.Subscription) bool { return o.Package == sub.Package }) {
			return nil, fmt.Errorf("the namespace already has package %s, so it cannot also have %s", sub.Package, text)
		}
		m.others = append(m.others, sub)
	}
	b, found, err := s.lookUp(s.StartingCSV)
	if err != nil {
		return nil, err
	}
	if found {
		m.StartingCSV = b.Name
	}
	return m, nil
}

// subscriptionTo reads BUNDLE or BUNDLE@CHANNEL. Without a channel, it takes the
// default if that has the bundle, and otherwise the first that does.
func subscriptionTo(text string, sources []graph.Source) (graph.Subscription, error) {
	name, channel, _ := strings.Cut(text, "@")
	for _, source := range sources {
		for _, g := range source.Packages {
			b, ok := g.Bundle(name)
			if !ok {
				continue
			}
			sub := graph.Subscription{Source: source.Name, Package: g.Name, Channel: channel, Installed: &b}
			for _, c := range g.Chains() {
				if _, has := c.Entry(name); has && channel == "" && (sub.Channel == "" || c.Name == g.DefaultChannel) {
					sub.Channel = c.Name
				}
			}
			return sub, nil
		}
	}
	return graph.Subscription{}, fmt.Errorf("no catalog has a bundle %q to put in the namespace", name)
}

func (m *v0) namespace(at station, channel string) graph.Namespace {
	sub := graph.Subscription{Package: m.graph.Name, Channel: channel, StartingCSV: m.StartingCSV}
	if at.Name != "" {
		sub.Installed = &at.Bundle
	}
	return graph.Namespace{Subscriptions: append([]graph.Subscription{sub}, at.others...)}
}

// read returns the hop that a round makes from a bundle, if any. It adds the
// round's other steps to providers, and with a hop takes them all out.
func (m *v0) read(from graph.Bundle, round graph.Round, providers *[]Provider) (hop Hop, to station, moved bool) {
	i := slices.IndexFunc(round.Steps, func(s graph.Step) bool { return s.Subscription == 0 })
	for j := range *providers {
		(*providers)[j].Before = i >= 0
	}
	for _, s := range round.Steps {
		if s.Subscription != 0 {
			*providers = append(*providers, Provider{
				Stop: stopAt(s.To), Package: s.Package, Channel: s.Channel, Catalog: s.Source, Via: s.Via, RequiredBy: s.RequiredBy, Need: s.Need,
			})
		}
	}
	to = station{from, round.After.Subscriptions[1:]}
	if i < 0 {
		return Hop{}, to, false
	}
	hop, to.Bundle = describe(m.graph, from, round.Steps[i].Hop), round.Steps[i].To
	for _, h := range round.Holdbacks {
		if h.Subscription == 0 {
			hop.HeldBack = &HeldBack{h.Wanted.To.Name, h.Obstacle.Error()}
		}
	}
	hop.Providers, *providers = *providers, nil
	return hop, to, true
}

func (m *v0) step(from station, channel string) (Hop, station, bool) {
	if _, ok := m.graph.Chain(channel).Next(from.Bundle); !ok {
		return Hop{}, from, false
	}
	var providers []Provider
	for round, err := range m.resolver.Rounds(m.namespace(from, channel)) {
		if errors.Is(err, graph.ErrLimit) {
			m.gaveUp = err
		}
		if err != nil {
			break
		}
		if hop, to, moved := m.read(from.Bundle, round, &providers); moved {
			return hop, to, true
		}
	}
	return Hop{}, from, false
}

func (m *v0) course(from *graph.Bundle) Course {
	at := station{others: m.others}
	if from != nil {
		at.Bundle = *from
	}
	ns := m.namespace(at, strings.Join(m.Channels, ""))
	f := m.resolver.Forecast(ns)
	c := newCourse(V0, at, len(f.Rounds))
	assumed, contested := map[string]bool{}, false
	for _, round := range append(f.Rounds, f.Rest) {
		if hop, to, moved := m.read(c.last().Bundle, round, &c.Providers); moved {
			c.add(hop, to)
		} else if len(c.stations) > 0 {
			c.stations[len(c.stations)-1] = to
		}
		for _, a := range round.Assumed {
			if !assumed[a.Need] {
				assumed[a.Need] = true
				c.Assumed = append(c.Assumed, Assumption(a))
			}
		}
		contested = contested || round.Contested
	}
	if contested {
		c.notes = append(c.notes, fmt.Sprintf("Upgrades of %s and of another operator exclude each other. OLM v0 lets either win; here %[1]s does.", m.graph.Name))
	}
	if from != nil && len(from.Dependencies()) > 0 && len(m.others) == 0 && len(f.Rest.After.Subscriptions) > 1 {
		c.notes = append(c.notes, fmt.Sprintf("What %s depends on is taken to be not yet installed.", from.Name))
		c.hints = append(c.hints, finding.Hint{Text: "Name the operators that are already in the namespace", Option: "with"})
	}
	obstacle, _ := errors.AsType[*graph.Obstacle](f.Err)
	switch c.Outcome = f.Fates[0].Outcome; c.Outcome {
	case graph.Unresolvable:
		c.Reason, c.Fix = m.whyUnresolvable(f.Err)
	case graph.Undecided:
		c.Reason = fmt.Sprintf("%v. OLM has no such limit.", f.Err)
	case graph.Loop:
		c.Reason, c.Fix = m.whyLoop(c)
	case graph.Stuck:
		d, _ := m.resolver.WhyStuck(ns, f, 0)
		c.Reason, c.Fix, obstacle = d.Reason(), d.Fix(), d.Obstacle
		if obstacle == nil {
			c.Reason += m.elsewhere(d.End)
			c.Fix += m.place(d.Channel, d.Remedy)
		}
		c.edgeless = m.edgeless(c.last().Bundle)
	case graph.AtHead:
	}
	if len(c.Assumed) > 0 || lacksProvider(obstacle) {
		c.hints = append(c.hints, finding.Hint{Text: "If another catalog has what is needed, name it", Option: "provider"})
	}
	return c
}

// lacksProvider reports whether, at the root of an obstacle, nothing meets a need.
func lacksProvider(o *graph.Obstacle) bool {
	for o != nil && o.Cause != nil {
		o = o.Cause
	}
	return o != nil && o.Need != "" && o.Rival == ""
}

func (m *v0) whyUnresolvable(err error) (reason, fix string) {
	if reason, ok := m.missingChannel(); ok {
		return reason, ""
	}
	reason = "Resolution fails: " + err.Error() + "."
	if obstacle, ok := errors.AsType[*graph.Obstacle](err); ok {
		return reason, obstacle.Fix()
	} else if errors.Is(err, graph.ErrNotFound) {
		return reason, ""
	}
	if i := slices.IndexFunc(m.chains(), func(c *graph.Chain) bool { return c.Err() != nil }); i >= 0 && errors.Is(m.chains()[i].Err(), graph.ErrManyHeads) {
		reason += " Nothing replaces or skips " + printable.List(m.chains()[i].Heads()) + "."
	}
	return reason, "olmgraph validate gives the line and the edit"
}

// whyLoop blames the hop of the loop that goes down.
func (m *v0) whyLoop(c Course) (reason, fix string) {
	reason = fmt.Sprintf("It comes back to %s, and so upgrades without end.", c.End.Bundle)
	for i := len(c.stations) - 1; i > 0; i-- {
		hop, from, to := c.Hops[len(c.Hops)-len(c.stations)+i], c.stations[i-1], c.stations[i]
		if to.Compare(from.Bundle) > 0 {
			continue
		}
		where := m.where(hop.Channel, to.Name, hop.Via)
		if hop.Via != graph.SkipRange {
			return reason, fmt.Sprintf("take %s out of the %s of %s%s", from.Name, hop.Via, to.Name, where)
		} else if r := m.graph.Chain(hop.Channel).Range(to.Name).Below(to.Version); !r.Empty() {
			return reason, fmt.Sprintf("narrow the skipRange of %s to %q%s", to.Name, r, where)
		}
		return reason, fmt.Sprintf("delete the skipRange of %s%s", to.Name, where)
	}
	return reason, ""
}
