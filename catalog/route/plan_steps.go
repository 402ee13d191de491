package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// cursor is a place in an itinerary.
type cursor struct {
	*itinerary
	at int
	// said holds the faults of installs that have been reported.
	said map[string]bool
}

func (c *cursor) state() *state { return c.states[c.at] }

// next returns the move that comes next, which is empty at the end.
func (c *cursor) next() Action {
	if c.at == len(c.states)-1 {
		return ""
	}
	return c.states[c.at+1].move
}

// writeSteps merges a cluster's itineraries, which are given by namespace, up to a stage.
func (p *planner) writeSteps(c Cluster, namespaces [][]*itinerary, reach int) {
	cursors := make([][]*cursor, len(namespaces))
	for i, itineraries := range namespaces {
		for _, it := range itineraries {
			cursors[i] = append(cursors[i], &cursor{itinerary: it, said: map[string]bool{}})
		}
	}
	for stage := range reach + 1 {
		upgrade := Step{Action: UpgradeOpenShift, Cluster: c.Name, From: p.stages[stage].Number()}
		for _, namespace := range cursors {
			for p.advance(namespace) {
			}
			for _, cur := range namespace {
				if p.remarkOnRest(cur); stage == reach {
					continue
				}
				if cur.at++; cur.state().followsHold() {
					upgrade.Unapproved = append(upgrade.Unapproved, cur.namespace())
				}
			}
		}
		if stage < reach {
			upgrade.OpenShift = p.stages[stage+1].Number()
			p.book.Steps = append(p.book.Steps, upgrade)
		}
	}
}

// advance writes what happens next in a namespace, and is false if nothing more does at
// this stage. OLM resolves a namespace as a whole. So nothing moves while one group fails
// to resolve, and after that all groups share each InstallPlan.
func (p *planner) advance(namespace []*cursor) bool {
	switches := func(c *cursor) bool { return c.next() == SwitchChannel }
	if i := slices.IndexFunc(namespace, func(c *cursor) bool { return switches(c) && c.state().unresolved }); i >= 0 {
		p.writeSwitch(namespace[i])
		return true
	}
	if slices.ContainsFunc(namespace, func(c *cursor) bool { return c.next() == "" && c.stalls }) {
		return false
	}
	if slices.ContainsFunc(namespace, func(c *cursor) bool { return c.next() == Automatic }) {
		p.plans++
		for _, c := range namespace {
			if c.next() == Automatic {
				p.writeRound(c)
			}
		}
		return true
	}
	i := slices.IndexFunc(namespace, switches)
	if i >= 0 {
		p.writeSwitch(namespace[i])
	}
	return i >= 0
}

// stepOf returns a step that leaves a Subscription as the cursor's state has it.
func (p *planner) stepOf(c *cursor, action Action, i int) Step {
	n := c.state()
	o, sub := c.subscriber(n.ns, i), n.ns.Subscriptions[i]
	return Step{
		OpenShift: p.stages[n.stage].Number(), Action: action, Package: sub.Package, Channel: sub.Channel, Bundle: sub.Installed.Name,
		Cluster: c.cluster.Name, Namespace: o.Namespace, Subscription: o.Subscription,
	}
}

func (p *planner) writeSwitch(c *cursor) {
	c.at++
	n := c.state()
	step := p.stepOf(c, SwitchChannel, n.switched)
	step.From = n.previous.ns.Subscriptions[n.switched].Channel
	if n.followsHold() {
		step.Unapproved = []string{c.namespace()}
	}
	p.book.Steps = append(p.book.Steps, step)
	if n.stage == 0 && step.From != "" && p.offerTo(n.ns.Subscriptions[n.switched], 0).Chain(step.From) == nil {
		f := c.about(n.previous.ns, n.switched, "unknown-channel", "follows channel %s, which even the catalog for OpenShift %s lacks", step.From, step.OpenShift)
		f.Severity, f.Detail = finding.Warning, "Its namespace fails to resolve until the channel is changed."
		p.report(f)
	}
}

func (p *planner) writeRound(c *cursor) {
	c.at++
	n, action := c.state(), Automatic
	if c.manual {
		action = Approve
	}
	for _, installed := range n.round.Steps {
		step := p.stepOf(c, action, installed.Subscription)
		step.Channel, step.RequiredBy, step.InstallPlan = cmp.Or(step.Channel, installed.Channel), installed.RequiredBy, p.plans
		if was := installedBefore(n.previous, installed); was != nil {
			step.From = was.Name
		}
		p.book.Steps = append(p.book.Steps, step)
		p.meet(step.Package, step.Bundle)
		p.report(p.failuresOf(c.group, n.previous, n.round, installed, c.said)...)
		if p.legOf(n.previous, installed).outOfReach() {
			p.unjudged++
		}
	}
	p.remarkOnAssumptions(c, n.round.Assumed)
	if n.round.Contested {
		f := c.about(n.ns, n.round.Steps[0].Subscription, "not-checked", "and another operator prefer upgrades that exclude each other")
		f.Severity, f.Detail = finding.Warning, "OLM may let either win. The plan is for one of the outcomes."
		p.report(f)
	}
}

// remarkOnAssumptions warns once of each dependency that no catalog meets.
func (p *planner) remarkOnAssumptions(c *cursor, all []graph.Assumption) {
	ns := c.state().ns
	for _, a := range all {
		i := slices.IndexFunc(ns.Subscriptions, func(sub graph.Subscription) bool { return sub.Installed.Name == a.Bundle })
		if i < 0 || c.said[a.Need] {
			continue
		}
		c.said[a.Need] = true
		f := c.about(ns, i, "dependency-elsewhere", "needs %s with %s, which no catalog that was given has", a.Need, a.Bundle)
		f.Severity, f.Detail = finding.Warning, "The plan takes another catalog of the cluster to have it. If none does, OLM never installs that bundle."
		f.Hints = []finding.Hint{{Text: "give that catalog too", Option: "catalog"}}
		p.report(f)
	}
}

// remarkOnRest warns of the operators that end a stage short of their heads, where that
// is no blocker.
func (p *planner) remarkOnRest(c *cursor) {
	n, isLast := c.state(), c.state().stage == len(p.stages)-1
	for _, why := range n.stuck {
		// A Subscription may be put into a channel just before that gets its upgrade.
		isParked := n.move == SwitchChannel && n.switched == why.subscription
		key := fmt.Sprint(why.Cause, why.End.Name)
		if why.isStranded() && (c.next() == "" || isParked) || !why.isStranded() && !isLast || c.said[key] {
			continue
		}
		c.said[key] = true
		f := c.restsShort(n.ns, why, p.span(n.stage, n.stage))
		f.Severity = finding.Warning
		p.report(f)
	}
}
