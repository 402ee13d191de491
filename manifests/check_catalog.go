package manifests

import (
	"fmt"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

const blocks = "OLM reports ResolutionFailed, and installs nothing in the namespace."

// offered returns the Subscriptions whose source has a catalog, and a finding
// for each that it cannot serve.
func (j *judge) offered(n *namespace) (subs []object, findings []finding.Finding) {
	for _, sub := range n.subs {
		o := j.offerFor(n.set, sub)
		if o == nil {
			f := about(sub, ruleNotChecked, finding.Note, "source", "%s comes from another catalog, so its InstallPlans are not predicted", sub.spec("name"))
			f.Hints = []finding.Hint{{Text: "give the catalog of that source", Option: "catalog", Values: []string{sub.spec("source") + "=CATALOG"}}}
			j.report(f)
			j.elsewhere[sub.spec("name")] = true
			continue
		}
		subs = append(subs, sub)
		if f, ok := o.check(sub); !ok {
			findings = append(findings, f)
		}
	}
	return subs, findings
}

// offerFor returns the catalog of a Subscription's source, or nil. The one that
// is bound to no source is taken for all the rest, unless it knows packages of
// one of them and none of this.
func (j *judge) offerFor(s *set, sub object) *offer {
	o := j.offers.of(sub)
	if o == nil || o.boundTo != unbound {
		return o
	}
	known := j.drawnOn[s]
	if known == nil {
		known = map[string]bool{}
		for _, other := range s.ofKind(objects.OLMGroup, kindSubscription) {
			if j.offers.of(other) == o && o.graphs[other.spec("name")] != nil {
				known[other.spec("source")] = true
			}
		}
		j.drawnOn[s] = known
	}
	if len(known) > 0 && !known[sub.spec("source")] {
		return nil
	}
	return o
}

// check is false if the catalog lacks what the Subscription asks for.
func (o *offer) check(sub object) (finding.Finding, bool) {
	pkg, channel, start := sub.spec("name"), sub.spec("channel"), sub.spec("startingCSV")
	g := o.graphs[pkg]
	if g == nil {
		f := about(sub, ruleUnknownPackage, finding.Error, "name", "%s has no package %s", o.Name, pkg)
		f.Detail, f.Fix = blocks, choose(pkg, slices.Sorted(maps.Keys(o.graphs)), "publish the package")
		return f, false
	}
	var channels, holders []string
	for _, c := range g.Chains() {
		channels = append(channels, c.Name)
		if _, ok := c.Entry(start); ok {
			holders = append(holders, c.Name)
		}
	}
	if channel != "" && g.Chain(channel) == nil {
		f := about(sub, ruleUnknownChannel, finding.Error, "channel", "package %s has no channel %s", pkg, channel)
		f.Detail, f.Fix = blocks, choose(channel, channels, "publish the channel")
		if len(holders) > 0 {
			f.Fix = fmt.Sprintf("use a channel that has %s: %s", start, printable.List(holders))
		}
		return f, false
	}
	if start == "" || slices.Contains(holders, channel) || channel == "" && len(holders) > 0 {
		return finding.Finding{}, true
	}
	var onOffer []string
	for _, b := range slices.Backward(entriesOf(g, channel)) {
		onOffer = append(onOffer, b.Name)
	}
	f := about(sub, ruleUnpublished, finding.Warning, "startingCSV", "%s is not published in %s", start, where(sub))
	f.Bundle, f.Fix = start, "publish it with olmgraph add, or start from a release that is on offer"
	f.Detail = "OLM waits, installing nothing in the namespace, and recovers once it is. On offer: " + printable.List(onOffer) + "."
	if len(holders) > 0 {
		f.Fix = "subscribe to a channel that has it: " + printable.List(holders)
	}
	return f, false
}

// choose suggests what to write in place of a name that does not exist.
func choose(name string, names []string, otherwise string) string {
	if likely, ok := printable.Closest(name, names); ok {
		return fmt.Sprintf("write %s, or %s", likely, otherwise)
	}
	if len(names) == 0 {
		return otherwise
	}
	return fmt.Sprintf("%s, or choose from %s", otherwise, printable.List(names))
}

// where names what a Subscription draws on.
func where(sub object) string {
	if channel := sub.spec("channel"); channel != "" {
		return "channel " + channel
	}
	return "package " + sub.spec("name")
}

// entriesOf returns the bundles of a channel, or of all for no name, oldest first.
func entriesOf(g *graph.Graph, channel string) []graph.Bundle {
	listed := map[string]bool{}
	for _, c := range g.Chains() {
		for _, e := range c.Entries() {
			listed[e.Name] = listed[e.Name] || channel == "" || c.Name == channel
		}
	}
	return slices.DeleteFunc(slices.Clone(g.Bundles()), func(b graph.Bundle) bool { return !listed[b.Name] })
}
