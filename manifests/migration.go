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
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/install"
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
	// Set is one of Manifests.Sets, or the name of a dump's cluster.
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
	// that is the same, and both are if it is not known. A cluster gets no further
	// than the first hop that Fails.
	V0 *route.Course `json:"v0,omitempty"`
	V1 *route.Course `json:"v1,omitempty"`
}

func (m *Move) block(format string, args ...any) {
	m.Readiness, m.Reasons = Blocked, append(m.Reasons, fmt.Sprintf(format, args...))
}

func (m *Move) change(format string, args ...any) {
	m.Changes = append(m.Changes, fmt.Sprintf(format, args...))
}

// Migration judges each Subscription as if a ClusterExtension for its channel took
// its place. The error is that of ctx.
func (m *Manifests) Migration(ctx context.Context, opts Options) (*Migration, error) {
	return m.migration(ctx, opts, slices.Concat(m.loadFindings(), m.faults, m.misreadDump()))
}

func (m *Manifests) migration(ctx context.Context, opts Options, problems []finding.Finding) (*Migration, error) {
	j := newJudge(ctx, opts)
	j.Forecast = &Forecast{Checked: m.checked(opts, m.sets, m.unlisted)}
	result := &Migration{Subscriptions: []Move{}, Findings: append([]finding.Finding{}, finding.Distinct(problems)...)}
	var groupless, hopsInImages int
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
		extensions := distinctByName(s.ofKind(extension.Group, extension.Kind))
		for _, each := range movers {
			each.checkNeighbours(movers, extensions)
			result.Subscriptions = append(result.Subscriptions, each.Move)
			if each.Readiness != Ready {
				continue
			}
			hopsInImages += each.hopsInImages
			if each.groupless {
				groupless++
			}
		}
	}
	if len(result.Subscriptions)+finding.Count(result.Findings, finding.Error) == 0 {
		f := m.nothingToCheck(j.Checked)
		if j.Checked.Sets > 0 {
			f.Message = "found no Subscription"
		}
		result.Findings = append(result.Findings, f)
	}
	finding.Sort(result.Findings)
	j.account(m.sets)
	if hopsInImages > 0 {
		j.passOver("OLM v1's CRD preflight not run on "+printable.Count(hopsInImages, "hop"), "their objects are in images")
	}
	if groupless > 0 {
		j.passOver("Watched namespaces of "+printable.Count(groupless, "Subscription")+" not known", "no single OperatorGroup was read for them")
	}
	result.Checked = j.Checked
	return result, nil
}

// mover is a Move in the making.
type mover struct {
	Move
	claim claim
	// operator has no name if the catalog lacks the bundle.
	operator graph.Operator
	// groupless is true if it is not known which namespaces it watches now.
	groupless bool
	// hopsInImages counts the hops of OLM v1 whose CRDs are not at hand.
	hopsInImages int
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
	if err := m.follow(ctx, n, o); err != nil {
		m.Readiness, m.Reasons = Undecided, []string{fmt.Sprintf("Its way is not known: %v.", err)}
		return m
	}
	if !slices.ContainsFunc(entriesOf(g, m.Channel), func(b graph.Bundle) bool { return b.Name == m.Bundle }) {
		m.checkDeparted(sub)
		return m
	}
	b, _ := g.Bundle(m.Bundle)
	j.release(Step{Bundle: m.Bundle, Package: m.Package, Source: o.boundTo}) // counts it as checked
	m.operator = graph.Operator{Package: m.Package, Bundle: b}
	m.claim.bundle, m.claim.objects = b.Name, o.bundle(m.Package, b.Name).ClusterObjects()
	if reasons := b.Refusals(); len(reasons) > 0 {
		m.block("OLM v1 refuses %s: %s.%s", b.Name, strings.Join(reasons, "; "), laterChance(g, m.V0.Hops))
		m.V0, m.V1 = nil, nil
	}
	return m
}

// follow takes both versions of OLM from the Move's bundle, which it first fills in
// if the Subscription names none.
func (m *mover) follow(ctx context.Context, n *namespace, o *offer) error {
	q := route.Question{Catalog: o.Catalog, Package: o.Package(m.Package), From: m.Bundle}
	if m.Channel != "" {
		q.Channels = []string{m.Channel}
	}
	for _, csv := range n.ofKind(objects.OLMGroup, kindCSV) {
		if csv.Name == m.Bundle && o.bundle(m.Package, m.Bundle) == nil {
			q.FromVersion = csv.spec("version")
		}
	}
	v0, err := route.Ask(ctx, q)
	if err != nil {
		return err
	}
	// Only a question about OLM v1 itself has its hops put through the CRD preflight.
	q.OLM = route.V1
	v1, err := route.Ask(ctx, q)
	if err != nil {
		return err
	}
	if m.Bundle != "" {
		m.V0, m.hopsInImages = &v0.Course, m.countInImages(o, v1.Hops)
		sameFate := func(a, b route.Hop) bool { return a.Fails() == b.Fails() }
		if v0.Differs != nil || !slices.EqualFunc(v0.Hops, v1.Hops, sameFate) {
			m.V1 = &v1.Course
		}
		return nil
	}
	if len(v0.Hops) == 0 {
		return fmt.Errorf("OLM v0 installs nothing: %s", strings.TrimSuffix(v0.Reason, "."))
	}
	m.Bundle = v0.Hops[0].Bundle
	if len(v1.Hops) > 0 && v1.Hops[0].Bundle != m.Bundle {
		m.change("On a new cluster OLM v1 would start with %s.", v1.Hops[0].Bundle)
	}
	return m.follow(ctx, n, o)
}

// countInImages returns how many of the hops from the Move's bundle have an end whose
// objects are not at hand.
func (m *mover) countInImages(o *offer, hops []route.Hop) (n int) {
	from := o.bundle(m.Package, m.Bundle)
	for _, hop := range hops {
		to := o.bundle(m.Package, hop.Bundle)
		if install.OutOfReach(from) || install.OutOfReach(to) {
			n++
		}
		from = to
	}
	return n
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
	g, known := n.group()
	m.groupless = !known
	if known && g.hasSelector {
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
func (m *mover) checkNeighbours(all []*mover, extensions []object) {
	if m.Readiness == Undecided {
		return
	}
	var copies []string
	for _, e := range extensions {
		if e.packageOfExtension() == m.Package {
			copies = append(copies, "ClusterExtension "+e.Name)
		}
	}
	for _, other := range all {
		if other == m {
			continue
		}
		name := "Subscription " + other.claim.owner.fullName()
		if other.Package == m.Package {
			copies = append(copies, name)
		} else if shared := m.claim.shared(other.claim); len(shared) > 0 {
			m.block("%s installs %s too, and OLM v1 shares no cluster-scoped object.", name, printable.List(shared))
		}
		needs := func(d graph.Dependency) bool { return d.Err == nil && d.MetBy(m.operator) && !d.MetBy(other.operator) }
		if other.Namespace == m.Namespace && m.operator.Name != "" && slices.ContainsFunc(other.operator.Dependencies(), needs) {
			m.block("%s depends on it, and OLM v0 does not count a ClusterExtension, so it would install a second copy.", other.Bundle)
		}
	}
	if len(copies) > 0 {
		m.block("Under OLM v1 one copy serves the whole cluster, but the package is also installed by %s.", printable.List(copies))
	}
}
