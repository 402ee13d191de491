package route

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/install"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// deadEnd is a state from which only a change of channel, if anything, leads on.
type deadEnd struct {
	*state
	// faults counts the operators that are at fault. culprit is the Subscription of the
	// first, or -1.
	faults, culprit int
	// explain returns the state at which the trouble begins, the last stage that is safe
	// to enter, and the blockers.
	explain func() (at *state, reach int, blockers []finding.Finding)
}

// record keeps the dead end that has got furthest. Of equals the first is the cheapest.
func (s *planSearch) record(end *deadEnd) {
	progress := func(e *deadEnd) []int {
		if e.unresolved {
			return []int{e.stage, 0, -e.faults}
		}
		return []int{e.stage, 1, -e.faults}
	}
	if end != nil && (s.best == nil || slices.Compare(progress(end), progress(s.best)) > 0) {
		s.best = end
	}
}

// about starts an error about a Subscription at a state.
func (g *group) about(ns graph.Namespace, i int, rule, format string, args ...any) finding.Finding {
	o, sub := g.subscriber(ns, i), ns.Subscriptions[i]
	return finding.Finding{
		Rule: rule, Severity: finding.Error, Position: o.Pos, Package: sub.Package, Channel: sub.Channel, Bundle: sub.Installed.Name,
		Message: g.cluster.Whose(o) + " " + fmt.Sprintf(format, args...),
	}
}

// before is the stage at which to stop, so as not to get into a state.
func before(n *state) int { return max(n.stage-1, 0) }

func (s *planSearch) unresolvable(n *state, failure error) *deadEnd {
	var lost []int
	for i, sub := range n.ns.Subscriptions {
		if o := s.offerTo(sub, n.stage); o == nil || sub.Channel != "" && o.Chain(sub.Channel) == nil {
			lost = append(lost, i)
		}
	}
	if len(lost) == 0 {
		culprit := culpritOf(n.ns, failure)
		return &deadEnd{n, 1, culprit, func() (*state, int, []finding.Finding) {
			return n, before(n), []finding.Finding{s.failedResolution(n, culprit, failure)}
		}}
	}
	return &deadEnd{n, 1 + len(lost), lost[0], func() (_ *state, _ int, blockers []finding.Finding) {
		for _, i := range lost {
			blockers = append(blockers, s.vanished(n, i))
		}
		return n, before(n), blockers
	}}
}

// culpritOf returns the Subscription that a failure names, or else the first, or -1.
func culpritOf(ns graph.Namespace, failure error) int {
	culprit := min(0, len(ns.Subscriptions)-1)
	if o, ok := errors.AsType[*graph.Obstacle](failure); ok {
		culprit = max(culprit, slices.IndexFunc(ns.Subscriptions, func(sub graph.Subscription) bool { return sub.Installed.Name == o.Bundle }))
	}
	return culprit
}

func (s *planSearch) failedResolution(n *state, culprit int, failure error) finding.Finding {
	rule, verdict, detail := "resolution-fails", "fails to", "That stops every Subscription of the namespace."
	if errors.Is(failure, graph.ErrLimit) {
		rule, verdict, detail = "resolution-undecided", "is not known to", "OLM has no such limit, and may take as long over it."
	}
	text := fmt.Sprintf("%s resolve on OpenShift %s: %v", verdict, s.stages[n.stage].Number(), failure)
	var f finding.Finding
	if culprit >= 0 {
		f = s.about(n.ns, culprit, rule, "%s", text)
	} else {
		f = s.aboutOrphan(0, rule, text)
	}
	f.Detail, f.Fix = detail, "ask its vendor to mend the catalog, whose faults olmgraph validate shows"
	if o, ok := errors.AsType[*graph.Obstacle](failure); ok {
		f.Fix = o.Fix()
	}
	return f
}

func (g *group) aboutOrphan(i int, rule, text string) finding.Finding {
	o := g.orphans[i]
	return finding.Finding{
		Rule: rule, Severity: finding.Error, Position: o.Pos, Package: o.Package, Bundle: g.start.Orphans[i].Name, Message: g.cluster.Whose(o) + " " + text,
	}
}

// vanished explains a Subscription whose package or channel the catalog lacks.
func (s *planSearch) vanished(n *state, i int) finding.Finding {
	sub, version := n.ns.Subscriptions[i], s.stages[n.stage].Number()
	packageRule, channelRule := "package-removed", "channel-removed"
	if n.stage == 0 {
		packageRule, channelRule = "unknown-package", "unknown-channel"
	}
	f := s.about(n.ns, i, packageRule, "runs %s, but the catalog for OpenShift %s lacks its package", sub.Installed.Name, version)
	f.Fix = fmt.Sprintf("ask its vendor to publish %s for OpenShift %s, with %s or a successor of it; or uninstall it", sub.Package, version, sub.Installed.Name)
	if o := s.offerTo(sub, n.stage); o != nil {
		var names []string
		for _, c := range o.Chains() {
			names = append(names, c.Name)
		}
		f = s.about(n.ns, i, channelRule, "runs %s, but the catalog for OpenShift %s lacks its channel %s", sub.Installed.Name, version, sub.Channel)
		f.Detail = fmt.Sprintf("No change of channel leads on, though there is %s. ", printable.List(names))
		f.Fix = fmt.Sprintf("ask its vendor to publish for OpenShift %s channel %s, or in another channel a successor of %s", version, sub.Channel, sub.Installed.Name)
	}
	f.Detail += "The Subscription fails to resolve, which stops all others of the namespace too."
	return f
}

// vanishingAfter reports the packages that a later catalog lacks, as no cure for a dead
// end would help with that.
func (s *planSearch) vanishingAfter(n *state) []finding.Finding {
	var findings []finding.Finding
	for i, sub := range n.ns.Subscriptions {
		later := n.stage
		for s.offerTo(sub, later) != nil {
			later++
		}
		if later > n.stage && later < len(s.stages) {
			findings = append(findings, s.vanished(&state{stage: later, ns: n.ns}, i))
		}
	}
	return findings
}

// stranded blames the first stage from which on the way has had a stranded operator.
func (s *planSearch) stranded(n *state) *deadEnd {
	all := slices.DeleteFunc(slices.Clone(n.stuck), func(s stuck) bool { return !s.isStranded() })
	return &deadEnd{n, len(all), all[0].subscription, func() (_ *state, _ int, blockers []finding.Finding) {
		first := n
		for _, why := range all {
			since := strandedSince(n, why.subscription)
			if since.stage < first.stage {
				first = since
			}
			f := s.restsShort(n.ns, why, s.span(since.stage, n.stage))
			f.Detail += " No change of channel leads on."
			f.Fix = fmt.Sprintf("ask its vendor to %s, in channel %s for OpenShift %s", why.Fix(), why.Channel, s.stages[n.stage].Number())
			blockers = append(blockers, f)
		}
		return first, before(first), blockers
	}}
}

// strandedSince goes back from stage to stage for as long as a Subscription was stranded on its bundle.
func strandedSince(n *state, i int) *state {
	since := n
	for at := n; at.previous != nil; at = at.previous {
		if at.move != UpgradeOpenShift {
			continue
		}
		same := func(s stuck) bool {
			return s.subscription == i && s.isStranded() && s.End.Name == n.ns.Subscriptions[i].Installed.Name
		}
		if !slices.ContainsFunc(at.previous.stuck, same) {
			break
		}
		since = at.previous
	}
	return since
}

func (s *shelves) span(first, last int) string {
	if first == last {
		return "on OpenShift " + s.stages[first].Number()
	}
	return fmt.Sprintf("from OpenShift %s to %s", s.stages[first].Number(), s.stages[last].Number())
}

func (g *group) restsShort(ns graph.Namespace, why stuck, when string) finding.Finding {
	f := g.about(ns, why.subscription, "stranded", "gets no upgrade from %s in channel %s %s", why.End.Name, why.Channel, when)
	f.Detail = why.Reason()
	return f
}

// limit is an installed bundle that keeps OpenShift from being upgraded.
type limit struct {
	// index counts the Subscriptions, and then the orphans.
	index int
	// clause follows the bundle's name.
	clause string
}

// limited returns what forbids the upgrade from a state's stage.
func (s *planSearch) limited(n *state) []limit {
	var all []limit
	check := func(index int, b *graph.Bundle) {
		if clause, forbids := forbidsUpgrade(s.originOf(b).limits, s.stages[n.stage].Version); forbids {
			all = append(all, limit{index, clause})
		}
	}
	for i, sub := range n.ns.Subscriptions {
		check(i, sub.Installed)
	}
	for i := range n.ns.Orphans {
		check(len(n.ns.Subscriptions)+i, &n.ns.Orphans[i].Bundle)
	}
	return all
}

// forbidsUpgrade judges a bundle's limits as OpenShift does, for which one that it cannot
// read forbids every upgrade.
func forbidsUpgrade(limits []catalog.Property, from openshift.Version) (clause string, forbids bool) {
	if len(limits) != 1 {
		return "which has more than one " + openshift.TypeLimit, len(limits) > 1
	}
	last, err := openshift.ParseLimit(limits[0].Value)
	if err != nil {
		return fmt.Sprintf("whose %s %v", openshift.TypeLimit, err), true
	}
	return fmt.Sprintf("whose %s is %s", openshift.TypeLimit, last.Number()), !last.Allows(from)
}

func (s *planSearch) blocked(n *state, limits []limit) *deadEnd {
	return &deadEnd{n, len(limits), limits[0].index, func() (_ *state, _ int, blockers []finding.Finding) {
		for _, l := range limits {
			blockers = append(blockers, s.forbidden(n, l))
		}
		return n, n.stage, blockers
	}}
}

func (s *planSearch) forbidden(n *state, l limit) finding.Finding {
	const rule = "openshift-blocked"
	now, next := s.stages[n.stage].Number(), s.stages[n.stage+1].Number()
	text := func(bundle string) string {
		return fmt.Sprintf("stays on %s, %s, so OpenShift cannot go from %s to %s", bundle, l.clause, now, next)
	}
	if i := l.index - len(n.ns.Subscriptions); i >= 0 {
		f := s.aboutOrphan(i, rule, text(n.ns.Orphans[i].Name))
		f.Detail, f.Fix = "It has no Subscription to a catalog that was given, so no upgrade of it is known.", "upgrade it to a release that allows "+next+", or uninstall it"
		return f
	}
	sub := n.ns.Subscriptions[l.index]
	f := s.about(n.ns, l.index, rule, "%s", text(sub.Installed.Name))
	f.Detail = fmt.Sprintf("It is the head of its channel in the catalog for %s.", now)
	f.Fix = fmt.Sprintf("ask its vendor to publish for OpenShift %s a successor of %s that allows %s", now, sub.Installed.Name, next)
	if i := slices.IndexFunc(n.stuck, func(s stuck) bool { return s.subscription == l.index }); i >= 0 {
		f.Detail, f.Fix = n.stuck[i].Reason(), f.Fix+"; to get it moving, "+n.stuck[i].Fix()
	}
	f.Detail += " No change of channel gets past that."
	if later := s.offerTo(sub, n.stage+1); later != nil && later.stage > n.stage {
		if hop, moves := NewMap(later.Graph).Next(*sub.Installed, sub.Channel); moves && s.offerTo(sub, n.stage).bundles[hop.To.Name] == nil {
			f.Detail += fmt.Sprintf(" Only the catalog for %s has %s, which is too late.", next, hop.To.Name)
		}
	}
	return f
}

// harmful is for an InstallPlan with steps that go down, or that will not install.
func (s *planSearch) harmful(n *state, round *graph.Round, steps []graph.Step) *deadEnd {
	return &deadEnd{n, len(steps), steps[0].Subscription, func() (_ *state, _ int, blockers []finding.Finding) {
		for _, step := range steps {
			if s.legOf(n, step).Downgrade {
				was := installedBefore(n, step).Name
				f := s.about(n.ns, step.Subscription, "downgrade", "would go down from %s to %s %s", was, step.To.Name, s.span(n.stage, n.stage))
				f.Fix = fmt.Sprintf("ask its vendor to take %s out of the %s of %s in channel %s", was, step.Via, step.To.Name, step.Channel)
				blockers = append(blockers, f)
			}
			blockers = append(blockers, s.failuresOf(s.group, n, round, step, map[string]bool{})...)
		}
		return n, before(n), blockers
	}}
}

// failuresOf returns why a step of a state's InstallPlan will or may fail to install.
func (p *planner) failuresOf(g *group, n *state, round *graph.Round, step graph.Step, said map[string]bool) []finding.Finding {
	at, l := p.stages[n.stage], p.legOf(n, step)
	if l.to == nil {
		return nil
	}
	o, who := at.offers[step.Source][step.Package], g.subscriber(round.After, step.Subscription)
	remedies := install.Remedies{Cache: &p.installs, Platform: install.Platform{at.Version}, Bundle: func(name string) *catalog.Bundle { return o.bundles[name] }}
	findings := judge{olm: V0, graph: o.Graph, remedies: remedies, said: said}.failuresOf(l)
	for i := range findings {
		f := &findings[i]
		f.Message = fmt.Sprintf("%s, on OpenShift %s: %s", g.cluster.Whose(who), at.Number(), f.Message)
		f.Position, f.Fix = cmp.Or(who.Pos, f.Position), "ask its vendor to "+f.Fix
		if f.Rule == install.RuleMinKube && !g.manual {
			f.AppendFix("or give the Subscription Manual approval, so that the upgrade can wait")
		}
	}
	return findings
}

func (s *planSearch) looping(n *state, round *graph.Round) *deadEnd {
	step := round.Steps[0]
	return &deadEnd{n, 1, step.Subscription, func() (*state, int, []finding.Finding) {
		was := installedBefore(n, step).Name
		f := s.about(n.ns, step.Subscription, "cycle", "would upgrade without end %s, as %s leads back to %s", s.span(n.stage, n.stage), was, step.To.Name)
		f.Fix = fmt.Sprintf("ask its vendor to take %s out of the %s of %s in channel %s", was, step.Via, step.To.Name, step.Channel)
		return n, before(n), []finding.Finding{f}
	}}
}

// gaveUp says that only a narrow search was finished, which may have found a way.
func (s *planSearch) gaveUp(found bool) finding.Finding {
	var packages []string
	for _, o := range s.subscribers {
		packages = append(packages, o.Package)
	}
	f := finding.Finding{Rule: "not-checked", Severity: finding.Error, Detail: "There are too many combinations to try them all."}
	whose := s.cluster.Whose(Operator{Package: printable.List(packages), Namespace: s.namespace()})
	if f.Message = "other channels may lead past the blockers of " + whose; found {
		f.Severity, f.Message = finding.Warning, "fewer changes of channel may do for "+whose
	}
	return f
}
