package manifests

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// Migration says which Subscriptions could be replaced by ClusterExtensions.
type Migration struct {
	Subscriptions []Move `json:"subscriptions"`
	// Findings say what could not be read.
	Findings []finding.Finding `json:"findings"`
	Checked  finding.Checked   `json:"checked"`
}

// Readiness is whether OLM v1 could take an operator over.
type Readiness string

// The degrees of readiness.
const (
	Ready   Readiness = "ready"
	Blocked Readiness = "blocked"
	// Undecided is for want of a catalog that has the Subscription's package.
	Undecided Readiness = "undecided"
)

// Move is what would become of one Subscription under OLM v1, with its default
// feature gates.
type Move struct {
	// Set is one of Manifests.Sets.
	Set       string `json:"set"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Package   string `json:"package"`
	Channel   string `json:"channel,omitempty"`
	// Bundle is the one that is installed or, failing that, that OLM v0 starts with.
	Bundle    string    `json:"bundle,omitempty"`
	Readiness Readiness `json:"readiness"`
	// Reasons are sentences that say why it is not Ready, and Changes are
	// sentences that say what else would be different.
	Reasons []string `json:"reasons"`
	Changes []string `json:"changes"`
	// V0 and V1 are where each version of OLM goes from Bundle. V1 is nil if
	// that is the same, and both are if it is not known.
	V0 *route.Course `json:"v0,omitempty"`
	V1 *route.Course `json:"v1,omitempty"`
}

func (m *Move) block(format string, args ...any) {
	m.Readiness, m.Reasons = Blocked, append(m.Reasons, fmt.Sprintf(format, args...))
}

func (m *Move) change(format string, args ...any) {
	m.Changes = append(m.Changes, fmt.Sprintf(format, args...))
}

// Migration judges each Subscription, of manifests or of a dump of a cluster, as
// if a ClusterExtension for its channel took its place. The error is that of ctx.
func (m *Manifests) Migration(ctx context.Context, opts Options) (*Migration, error) {
	j := newJudge(opts)
	j.Forecast = &Forecast{Checked: m.checked(opts, m.sets, m.unlisted)}
	result := &Migration{Subscriptions: []Move{}, Findings: append([]finding.Finding{}, finding.Distinct(slices.Concat(m.loadFindings(), m.faults))...)}
	for _, s := range m.sets {
		var movers []*mover
		for _, n := range s.namespaces() {
			for _, sub := range n.subs {
				movers = append(movers, j.moverOf(ctx, n, sub))
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, each := range movers {
			each.checkNeighbours(movers)
			result.Subscriptions = append(result.Subscriptions, each.Move)
		}
	}
	if len(result.Subscriptions)+len(result.Findings) == 0 {
		f := m.nothingToCheck(j.Checked)
		if j.Checked.Sets > 0 {
			f.Message = "found no Subscription"
		}
		result.Findings = append(result.Findings, f)
	}
	finding.Sort(result.Findings)
	j.account(m.sets)
	result.Checked = j.Checked
	return result, nil
}

// mover is a Move in the making.
type mover struct {
	Move
	claim claim
	// operator has no name if the catalog lacks the bundle.
	operator graph.Operator
}

func (j *judge) moverOf(ctx context.Context, n *namespace, sub object) *mover {
	m := &mover{claim: claim{owner: sub, pkg: sub.spec("name")}, Move: Move{
		Set: n.set.name(), Namespace: n.name, Name: sub.Name, Package: sub.spec("name"), Channel: sub.spec("channel"),
		Bundle:    cmp.Or(sub.Node.Get("status", "installedCSV").Text(), sub.spec("startingCSV")),
		Readiness: Ready, Reasons: []string{}, Changes: []string{},
	}}
	m.checkSettings(n, sub)
	o := j.offerFor(n.set, sub)
	if o == nil || o.graphs[m.Package] == nil {
		m.Readiness, m.Reasons = Undecided, []string{fmt.Sprintf("No catalog that is given for CatalogSource %s has package %s.", sub.spec("source"), m.Package)}
		return m
	}
	g := o.graphs[m.Package]
	if m.Channel != "" && g.Chain(m.Channel) == nil {
		m.block("The catalog has no channel %s for it, so neither version of OLM can resolve it.", m.Channel)
		return m
	}
	answer, err := m.ask(ctx, n, o)
	if err != nil {
		m.Readiness, m.Reasons = Undecided, []string{fmt.Sprintf("Its way is not known: %v.", err)}
		return m
	}
	m.V0, m.V1 = &answer.Course, answer.Differs
	if !slices.ContainsFunc(entriesOf(g, m.Channel), func(b graph.Bundle) bool { return b.Name == m.Bundle }) {
		m.checkDeparted(sub)
		return m
	}
	b, _ := g.Bundle(m.Bundle)
	j.release(Step{Bundle: m.Bundle, Package: m.Package, Source: o.boundTo}) // counts it as checked
	m.operator = graph.Operator{Package: m.Package, Bundle: b}
	m.claim.bundle, m.claim.objects = b.Name, o.bundle(m.Package, b.Name).ClusterObjects()
	if reasons := b.Refusals(); len(reasons) > 0 {
		m.block("OLM v1 refuses %s: %s.%s", b.Name, strings.Join(reasons, "; "), laterChance(g, answer.Hops))
		m.V0, m.V1 = nil, nil
	}
	return m
}

// ask follows both versions of OLM from the Move's bundle, which it first fills in
// if the Subscription names none.
func (m *mover) ask(ctx context.Context, n *namespace, o *offer) (*route.Answer, error) {
	q := route.Question{Catalog: o.Catalog, Package: o.Package(m.Package), From: m.Bundle}
	if m.Channel != "" {
		q.Channels = []string{m.Channel}
	}
	for _, csv := range n.ofKind(objects.OLMGroup, kindCSV) {
		if csv.Name == m.Bundle && o.bundle(m.Package, m.Bundle) == nil {
			q.FromVersion = csv.spec("version")
		}
	}
	answer, err := route.Ask(ctx, q)
	switch {
	case err != nil || m.Bundle != "":
		return answer, err
	case len(answer.Hops) == 0:
		return nil, fmt.Errorf("OLM v0 installs nothing: %s", strings.TrimSuffix(answer.Reason, "."))
	}
	m.Bundle = answer.Hops[0].Bundle
	if v1 := answer.Differs; v1 != nil && len(v1.Hops) > 0 && v1.Hops[0].Bundle != m.Bundle {
		m.change("On a new cluster OLM v1 would start with %s.", v1.Hops[0].Bundle)
	}
	return m.ask(ctx, n, o)
}

// laterChance returns a sentence, after a space, on the first bundle of OLM v0's way
// that OLM v1 accepts.
func laterChance(g *graph.Graph, hops []route.Hop) string {
	for _, hop := range hops {
		if b, _ := g.Bundle(hop.Bundle); len(b.Refusals()) == 0 {
			return fmt.Sprintf(" It accepts %s, so let OLM v0 upgrade that far first.", b.Name)
		}
	}
	return ""
}

// checkDeparted judges a bundle that the channel does not have, and that a
// ClusterExtension therefore cannot ask for.
func (m *mover) checkDeparted(sub object) {
	v1 := cmp.Or(m.V1, m.V0)
	if len(v1.Hops) == 0 {
		m.block("OLM v1 cannot install %s, which is not in %s. %s", m.Bundle, where(sub), v1.Reason)
		return
	}
	m.change("%s is not in %s, so the move would upgrade it to %s.", m.Bundle, where(sub), v1.Hops[0].Bundle)
}

// checkSettings notes what a ClusterExtension has no word for.
func (m *mover) checkSettings(n *namespace, sub object) {
	if g, known := n.group(); known && g.hasSelector {
		m.change("It would watch all namespaces, not only those that OperatorGroup %s selects.", g.name)
	} else if known && !g.watchesAll() {
		m.change("It would watch all namespaces, not only %s.", printable.List(g.targets))
	}
	var settings []string
	for _, field := range sub.Node.Get("spec", "config").Fields() {
		settings = append(settings, field.Name)
	}
	if len(settings) > 0 {
		m.change("It would lose the %s of its spec.config, unless the feature gate DeploymentConfig is on.", printable.List(settings))
	}
	if n.approval() == manual {
		m.change("There would be no approvals. To hold upgrades, give the ClusterExtension an exact version.")
	}
	if m.Channel != "" && len(validation.IsDNS1123Subdomain(m.Channel)) > 0 {
		m.change("A ClusterExtension cannot name the channel %q, so it would need a version range to keep to it.", m.Channel)
	}
}

// checkNeighbours blocks a move that the cluster's other operators stand in the way of.
func (m *mover) checkNeighbours(all []*mover) {
	for _, other := range all {
		if other == m || m.Readiness == Undecided {
			continue
		}
		name := other.claim.owner.fullName()
		if shared := m.claim.shared(other.claim); len(shared) > 0 {
			m.block("Subscription %s installs %s too, and OLM v1 shares no cluster-scoped object.", name, printable.List(shared))
		} else if other.Package == m.Package {
			m.block("Subscription %s installs the same package, and under OLM v1 one copy serves the whole cluster.", name)
		}
		needs := func(d graph.Dependency) bool { return d.Err == nil && d.MetBy(m.operator) && !d.MetBy(other.operator) }
		if other.Namespace == m.Namespace && m.operator.Name != "" && slices.ContainsFunc(other.operator.Dependencies(), needs) {
			m.block("%s depends on it, and OLM v0 does not count a ClusterExtension, so it would install a second copy.", other.Bundle)
		}
	}
}
