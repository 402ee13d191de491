package manifests

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/kube/pairing"
)

// OpenShift and upstream OLM each come with a namespace whose CatalogSources every
// Subscription sees, and with one whose OperatorGroup watches all namespaces.
const (
	openShiftCatalogs  = "openshift-marketplace"
	openShiftOperators = "openshift-operators"
	upstreamCatalogs   = "olm"
	upstreamOperators  = "operators"
	globalGroup        = "global-operators"
)

// operatorGroup is that of a namespace.
type operatorGroup struct {
	name string
	// declared has no Object if the group comes with OLM.
	declared object
	// targets are the namespaces that it watches. None means all, unless it has
	// a selector: then they are the Namespaces of the set that match.
	targets     []string
	hasSelector bool
}

func (g operatorGroup) watchesAll() bool { return len(g.targets) == 0 && !g.hasSelector }

// findGroup is false unless the namespace is known to have exactly one, or the
// manifests put exactly one there.
func (n *namespace) findGroup() (operatorGroup, bool) {
	declared := n.ofKind(objects.OLMGroup, kindOperatorGroup)
	if len(declared) != 1 {
		return operatorGroup{name: globalGroup}, len(declared) == 0 && n.hasGlobalGroup()
	}
	g := operatorGroup{name: declared[0].Name, declared: declared[0]}
	spec := declared[0].Node.Get("spec")
	for _, item := range spec.Get("targetNamespaces").Items() {
		g.targets = append(g.targets, item.Text())
	}
	var selector metav1.LabelSelector
	spec.Get("selector").Decode(&selector)
	if g.hasSelector = len(g.targets) == 0 && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0; g.hasSelector {
		g.targets = n.set.selected(&selector)
	}
	g.targets = slices.Compact(slices.Sorted(slices.Values(g.targets)))
	return g, true
}

// selected returns the set's Namespaces that match. The cluster may have more.
func (s *set) selected(selector *metav1.LabelSelector) (names []string) {
	matcher, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil
	}
	for _, o := range s.ofKind("", kindNamespace) {
		all := labels.Set(o.Strings("metadata", "labels"))
		all["kubernetes.io/metadata.name"] = o.Name
		if matcher.Matches(all) {
			names = append(names, o.Name)
		}
	}
	return names
}

// creates reports whether the set has a Namespace of that name.
func (s *set) creates(name string) bool {
	if name == "" || name == pairing.Placeholder {
		return s.indexed().Has("", sought{kind: kindNamespace})
	}
	return slices.ContainsFunc([]string{name, "", pairing.Placeholder}, func(name string) bool { return s.has("", "", kindNamespace, name) })
}

// hasGlobalGroup reports whether the namespace comes with an OperatorGroup. On
// OpenShift, the name that upstream gives that namespace is free for any use.
func (n *namespace) hasGlobalGroup() bool {
	drawsOn := func(catalogs string) bool {
		return slices.ContainsFunc(n.set.ofKind(objects.OLMGroup, kindSubscription), func(sub object) bool { return sub.spec("sourceNamespace") == catalogs })
	}
	if n.name != upstreamOperators {
		return n.name == openShiftOperators
	}
	madeAfresh := n.set.creates(n.name) && len(n.ofKind(objects.OLMGroup, kindOperatorGroup)) > 0
	return drawsOn(upstreamCatalogs) || !drawsOn(openShiftCatalogs) && !madeAfresh
}

const needsOneGroup = "OLM resolves no Subscription in a namespace unless it has exactly one."

// checkOperatorGroups reports a namespace that has not exactly one.
func (n *namespace) checkOperatorGroups() []finding.Finding {
	groups := n.ofKind(objects.OLMGroup, kindOperatorGroup)
	switch {
	case len(groups) == 1, len(groups) == 0 && (n.set.partial || n.hasGlobalGroup()):
		return nil
	case len(groups) > 1:
		names := make([]string, len(groups))
		for i, g := range groups {
			names[i] = g.Name
		}
		f := groups[1].finding(ruleOperatorGroupConflict, finding.Error, fmt.Sprintf("%s has %d OperatorGroups: %s", n, len(groups), printable.List(names)))
		f.Detail, f.Fix = needsOneGroup, "keep one; the first is at "+groups[0].location()
		if n.hasGlobalGroup() {
			f.Fix = "delete them, as the namespace comes with the OperatorGroup " + globalGroup
		}
		return []finding.Finding{f}
	}
	f := about(n.subs[0], ruleOperatorGroupMissing, finding.Note, "", "the manifests have no OperatorGroup for %s", n)
	f.Detail = needsOneGroup + " They do not create the namespace either, so it may have one already."
	if n.set.creates(n.name) {
		f.Severity, f.Message = finding.Error, fmt.Sprintf("the manifests create %s, but no OperatorGroup in it", n)
		f.Detail, f.Fix = needsOneGroup, "add an OperatorGroup whose targetNamespaces are those the operator watches; none means all"
	}
	return []finding.Finding{f}
}

// checkGlobalGroups reports an OperatorGroup beside the one that comes with OLM.
// That stops other people's operators, even if the set has no Subscription there.
func checkGlobalGroups(s *set) (findings []finding.Finding) {
	for name, platform := range map[string]string{openShiftOperators: "OpenShift", upstreamOperators: "Upstream OLM"} {
		n := s.namespace(name)
		groups := n.ofKind(objects.OLMGroup, kindOperatorGroup)
		subscribed := slices.ContainsFunc(s.ofKind(objects.OLMGroup, kindSubscription), func(sub object) bool { return sub.Namespace == name })
		if !n.hasGlobalGroup() || len(groups) > 1 && subscribed { // checkOperatorGroups reports the latter
			continue
		}
		for _, g := range groups {
			if g.Namespace != name || g.Name == globalGroup {
				continue
			}
			f := g.finding(ruleOperatorGroupConflict, finding.Warning, fmt.Sprintf("OperatorGroup %s is a second one in %s", g.Name, n))
			f.Detail = fmt.Sprintf("%s comes with the OperatorGroup %s there. %s That stops every operator in it from upgrading.", platform, globalGroup, needsOneGroup)
			f.Fix = "delete it, as " + globalGroup + " watches all namespaces; or give the operator a namespace of its own"
			findings = append(findings, f)
		}
	}
	return findings
}

// checkInstallMode is false if the namespace's OperatorGroup asks for a mode
// that the bundle lacks.
func (j *judge) checkInstallMode(n *namespace, step Step) bool {
	g, known := n.group()
	if !known || g.hasSelector { // only the cluster knows all that it selects
		return true
	}
	r, own := j.release(step), n.name
	if own == "" && len(g.targets) == 1 && r.refuses(g.targets[0], g.targets) == nil {
		return true // the one target may be where the manifests are applied
	} else if own == "" {
		own = "-"
	}
	err := r.refuses(own, g.targets)
	if err == nil {
		return true
	}
	f := finding.Finding{
		Rule: ruleInstallMode, Severity: finding.Error, Package: step.Package, Channel: step.Channel, Bundle: step.Bundle,
		Message: fmt.Sprintf("%s cannot watch %s, as OperatorGroup %s asks", step.Bundle, watched(g.targets), g.name),
		Detail:  fmt.Sprintf("Its CSV fails with UnsupportedOperatorGroup: %v.", err),
		Fix:     "set targetNamespaces for what it supports: " + printable.List(r.supported()),
	}
	if g.declared.Object != nil {
		f.Position = g.declared.Pos("spec", "targetNamespaces")
	} else {
		f.Position = n.subscriberOf(step).Pos("metadata", "namespace")
		f.Detail = fmt.Sprintf("That group comes with %s. %s", n, f.Detail)
		f.Fix = "subscribe in a namespace of its own, with an OperatorGroup for what it supports: " + printable.List(r.supported())
	}
	j.report(f)
	return false
}

// subscriberOf returns the Subscription to a step's package or, for a
// dependency, the namespace's first.
func (n *namespace) subscriberOf(step Step) object {
	return cmp.Or(n.subscribers[step.Package], n.subs[0])
}

func watched(targets []string) string {
	if len(targets) == 0 {
		return "all namespaces"
	}
	return printable.List(targets)
}
