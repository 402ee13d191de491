package manifests

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

const blocks = "OLM reports ResolutionFailed, and installs nothing in the namespace."

// offered returns the Subscriptions that the catalog is the source of, and a
// finding for each that it cannot serve. It is taken for the source of all,
// unless it knows packages of one CatalogSource and none of another.
func (j *judge) offered(n *namespace) (subs []object, findings []finding.Finding) {
	known := map[string]bool{}
	for _, sub := range n.set.ofKind(objects.OLMGroup, kindSubscription) {
		if j.Catalog.Package(sub.spec("name")) != nil {
			known[sub.spec("source")] = true
		}
	}
	for _, sub := range n.subs {
		if len(known) > 0 && !known[sub.spec("source")] {
			j.report(about(sub, ruleNotChecked, finding.Note, "source", "%s comes from another catalog, so its InstallPlans are not predicted", sub.spec("name")))
			j.elsewhere[sub.spec("name")] = true
			continue
		}
		subs = append(subs, sub)
		if f, ok := j.checkOffer(sub); !ok {
			findings = append(findings, f)
		}
	}
	return subs, findings
}

// checkOffer is false if the catalog lacks what the Subscription asks for.
func (j *judge) checkOffer(sub object) (finding.Finding, bool) {
	pkg, channel, start := sub.spec("name"), sub.spec("channel"), sub.spec("startingCSV")
	g := j.graphs[pkg]
	if g == nil {
		var names []string
		for _, p := range j.Catalog.Packages {
			names = append(names, p.Name)
		}
		f := about(sub, ruleUnknownPackage, finding.Error, "name", "%s has no package %s", j.Catalog.Name, pkg)
		f.Detail, f.Fix = blocks, choose(pkg, names, "publish the package")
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

// checkInstallMode is false if the namespace's OperatorGroup asks for a mode
// that the bundle lacks.
func (j *judge) checkInstallMode(n *namespace, step Step) bool {
	groups := n.ofKind(objects.OLMGroup, kindOperatorGroup)
	if len(groups) != 1 {
		return true
	}
	group, r := groups[0], j.release(step)
	var targets []string
	for _, item := range group.Node.Get("spec", "targetNamespaces").Items() {
		targets = append(targets, item.Text())
	}
	targets = slices.Compact(slices.Sorted(slices.Values(targets)))
	selector := group.Node.Get("spec", "selector")
	if len(targets) == 0 && len(selector.Get("matchLabels").Fields())+len(selector.Get("matchExpressions").Items()) > 0 {
		return true // only the cluster knows what it selects
	}
	own := n.name
	if own == "" && len(targets) == 1 && r.refuses(targets[0], targets) == nil {
		return true // the one target may be where the manifests are applied
	} else if own == "" {
		own = "-"
	}
	err := r.refuses(own, targets)
	if err == nil {
		return true
	}
	f := group.finding(ruleInstallMode, finding.Error, fmt.Sprintf("%s cannot watch %s, as OperatorGroup %s asks", step.Bundle, watched(targets), group.Name), "spec", "targetNamespaces")
	f.Package, f.Channel, f.Bundle = step.Package, step.Channel, step.Bundle
	f.Detail = fmt.Sprintf("Its CSV fails with UnsupportedOperatorGroup: %v.", err)
	f.Fix = "set targetNamespaces for what it supports: " + printable.List(r.supported())
	j.report(f)
	return false
}

func watched(targets []string) string {
	if len(targets) == 0 {
		return "all namespaces"
	}
	return printable.List(targets)
}
