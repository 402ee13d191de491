package manifests

import (
	"slices"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Options say what the manifests are judged against.
type Options struct {
	// Catalog is what the Subscriptions draw on. Without it, no InstallPlan is
	// predicted and only the manifests themselves are checked.
	Catalog *catalog.Catalog
	// Bundles supply the objects of those of the same name of which the Catalog
	// has only the image and metadata.
	Bundles []*bundle.Bundle
}

// Forecast is what OLM v0 will do with the manifests on a new cluster.
type Forecast struct {
	// Plans are in order within each set and namespace.
	Plans []InstallPlan `json:"plans"`
	// Objects are those of the sets that get an InstallPlan, without
	// Namespaces and OLM's own kinds.
	Objects  []Takeover        `json:"objects"`
	Findings []finding.Finding `json:"findings"`
}

// InstallPlan is one that OLM will make.
type InstallPlan struct {
	// Set is one of Manifests.Sets.
	Set       string `json:"set"`
	Namespace string `json:"namespace"`
	// Bundles are the names in Steps.
	Bundles []string `json:"bundles"`
	// Approval is Automatic or Manual.
	Approval string `json:"approval"`
	// Steps are sorted by bundle.
	Steps []Step `json:"steps"`
}

// Step is a bundle that an InstallPlan installs.
type Step struct {
	Bundle  string `json:"bundle"`
	Package string `json:"package"`
	Channel string `json:"channel"`
	// From is the bundle that it upgrades, if any.
	From string `json:"from,omitempty"`
	// RequiredBy is the bundle that pulls it in as a dependency, if any.
	RequiredBy string `json:"requiredBy,omitempty"`
}

// Check returns what would keep OLM from taking the operators over.
func (m *Manifests) Check(opts Options) []finding.Finding { return m.Plan(opts).Findings }

// Plan predicts the InstallPlans, and gives the findings of Check too. Each
// namespace is taken to hold nothing but what the manifests put there.
func (m *Manifests) Plan(opts Options) *Forecast {
	j := &judge{
		Options: opts, graphs: map[string]*graph.Graph{}, published: map[releaseKey]*catalog.Bundle{}, releases: map[releaseKey]*release{},
		Forecast: &Forecast{Plans: []InstallPlan{}, Objects: []Takeover{}, Findings: []finding.Finding{}},
	}
	if opts.Catalog != nil {
		j.index()
	}
	j.report(m.loadFindings()...)
	subscribed := false
	for _, s := range m.sets {
		pairs, before := s.pairs(j.Catalog), len(j.Plans)
		j.report(checkCSVs(s, pairs)...)
		for _, n := range s.namespaces() {
			j.judgeNamespace(n, pairs)
			subscribed = true
		}
		j.Objects = append(j.Objects, j.takeovers(s, j.Plans[before:])...)
	}
	if !subscribed && len(j.Findings) == 0 {
		j.report(m.nothingToCheck())
	}
	finding.Sort(j.Findings)
	return j.Forecast
}

func (m *Manifests) nothingToCheck() finding.Finding {
	f := finding.Finding{Rule: ruleNothingToCheck, Severity: finding.Warning, Message: "the manifests have no Subscription, so OLM installs nothing"}
	if len(m.sets) == 0 {
		f.Severity, f.Message = finding.Error, "found no Kubernetes objects"
	}
	if m.Bundles() > 0 {
		f.Fix = "bundles are not bootstrap manifests; make a set from one with olmgraph manifests generate"
	}
	return f
}

// judge makes a Forecast.
type judge struct {
	Options
	*Forecast
	resolver  *graph.Resolver
	graphs    map[string]*graph.Graph
	published map[releaseKey]*catalog.Bundle
	releases  map[releaseKey]*release
}

type releaseKey struct{ pkg, bundle string }

func (j *judge) report(findings ...finding.Finding) { j.Findings = append(j.Findings, findings...) }

// index readies the catalog for resolution.
func (j *judge) index() {
	source := j.Catalog.Source()
	j.resolver = graph.NewResolver(source)
	for i, p := range j.Catalog.Packages {
		j.graphs[p.Name] = source.Packages[i]
		for _, b := range slices.Backward(p.Bundles) {
			j.published[releaseKey{p.Name, b.Name}] = b
		}
	}
}

func (j *judge) release(step Step) *release {
	key := releaseKey{step.Package, step.Bundle}
	if r := j.releases[key]; r != nil {
		return r
	}
	r := &release{name: step.Bundle}
	if b := j.published[key]; b != nil {
		r = catalogRelease(b)
	}
	for _, b := range j.Bundles {
		if b.Name == step.Bundle && b.Package == step.Package && !r.csv.Exists() {
			r = bundleRelease(b)
		}
	}
	j.releases[key] = r
	return r
}

func (j *judge) judgeNamespace(n *namespace, pairs []pair) {
	var faults []finding.Finding
	for _, sub := range n.subs {
		faults = append(faults, checkSpec(sub)...)
	}
	groups := n.checkOperatorGroups()
	j.report(slices.Concat(faults, groups, n.checkApproval())...)
	// What else is wrong is reported even where OLM would not get that far.
	blocked := n.set.partial || finding.Count(slices.Concat(faults, groups), finding.Error) > 0
	var rounds [][]Step
	if j.Catalog != nil && !slices.ContainsFunc(n.subs, func(sub object) bool { return sub.spec("name") == "" }) {
		rounds = j.predict(n)
	}
	for _, sub := range n.subs {
		var first *Step
		if route := routeOf(rounds, sub.spec("name")); len(route) > 0 {
			first = &route[0]
		}
		j.checkPinned(n, sub, first)
		blocked = blocked || slices.ContainsFunc(pairs, func(p pair) bool { return slices.Contains(p.subs, sub) && ownsAPI(p.csv) })
	}
	if blocked {
		return
	}
	for _, steps := range rounds {
		plan := InstallPlan{Set: n.set.name(), Namespace: n.name, Approval: string(n.approval()), Steps: steps}
		for _, step := range steps {
			plan.Bundles = append(plan.Bundles, step.Bundle)
		}
		j.Plans = append(j.Plans, plan)
	}
}

func ownsAPI(csv object) bool {
	spec := csv.Node.Get("spec")
	return len(spec.Get("customresourcedefinitions", "owned").Items())+len(spec.Get("apiservicedefinitions", "owned").Items()) > 0
}
