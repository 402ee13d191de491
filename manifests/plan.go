package manifests

import (
	"context"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// Options say what the manifests are judged against.
type Options struct {
	// Catalog is what the manifests draw on where Sources does not say. With
	// neither, nothing is predicted and only the manifests themselves are checked.
	Catalog *catalog.Catalog
	// Sources gives the catalog that a CatalogSource or ClusterCatalog serves,
	// by its name.
	Sources map[string]*catalog.Catalog
	// Bundles supply the objects of those of the same name of which a catalog
	// has only the image and metadata.
	Bundles []*bundle.Bundle
}

// Forecast is what OLM will do with the manifests on a new cluster.
type Forecast struct {
	// Plans are in order within each set and namespace.
	Plans []InstallPlan `json:"plans"`
	// Extensions are what OLM v1 installs.
	Extensions []ExtensionInstall `json:"extensions"`
	// Objects are those of the sets that get an InstallPlan, without
	// Namespaces and OLM's own kinds.
	Objects  []Takeover        `json:"objects"`
	Findings []finding.Finding `json:"findings"`
	// Checked counts the sets, the packages that they subscribe to, and the
	// bundles that they hold as CSVs or would install.
	Checked finding.Checked `json:"checked"`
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
	// Source is set if the bundle is from one of Options.Sources.
	Source string `json:"source,omitempty"`
	// From is the bundle that it upgrades, if any.
	From string `json:"from,omitempty"`
	// RequiredBy is the bundle that pulls it in as a dependency, if any.
	RequiredBy string `json:"requiredBy,omitempty"`
}

// Check returns what would keep OLM from taking the operators over. Plan also
// says what that covers.
func (m *Manifests) Check(opts Options) []finding.Finding { return m.Plan(opts).Findings }

// Plan predicts the InstallPlans, and gives the findings of Check too. Each
// namespace is taken to hold nothing but what the manifests put there.
func (m *Manifests) Plan(opts Options) *Forecast {
	forecast, _ := m.PlanContext(context.Background(), opts) // which is never done
	return forecast
}

// PlanContext is Plan, but ends with the error of ctx once that is done.
func (m *Manifests) PlanContext(ctx context.Context, opts Options) (*Forecast, error) {
	j, packages := newJudge(ctx, opts), opts.packagesByBundle()
	j.Forecast = &Forecast{Plans: []InstallPlan{}, Extensions: []ExtensionInstall{}, Objects: []Takeover{}, Checked: m.checked(opts, m.sets, m.unlisted)}
	all := overlayFindings{findings: finding.Distinct(slices.Concat(m.loadFindings(), m.faults))}
	installs := false
	for _, s := range m.sets {
		pairs, before := s.pairs(packages), len(j.Plans)
		j.Findings = slices.Concat(checkCSVs(s, pairs), checkGlobalGroups(s))
		namespaces, rivalled := s.namespaces(), rivalledIn(pairs)
		for _, n := range namespaces {
			j.judgeNamespace(n, rivalled)
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
		j.checkOverlaps(namespaces)
		j.judgeExtensions(s, namespaces)
		asks := len(namespaces)+len(s.ofKind(extension.Group, extension.Kind)) > 0
		if installs = installs || asks; s.partial && len(j.offers) > 0 && asks {
			j.passOver("InstallPlans of "+s.name()+" not predicted", "part of it was not read")
		}
		j.Objects = append(j.Objects, j.takeovers(s, j.Plans[before:])...)
		all.add(s, j.Findings)
	}
	j.Findings = all.list()
	if !installs && len(j.Findings) == 0 {
		j.report(m.nothingToCheck(j.Checked))
	}
	finding.Sort(j.Findings)
	j.account(m.sets)
	return j.Forecast, ctx.Err()
}

// nothingToCheck is the finding for manifests that ask OLM for nothing.
func (m *Manifests) nothingToCheck(checked finding.Checked) finding.Finding {
	f := finding.Finding{Rule: ruleNothingToCheck, Severity: finding.Warning, Message: "the manifests have no Subscription or ClusterExtension, so OLM installs nothing"}
	passedOver := len(m.unchecked)+len(m.unlisted) > 0
	switch {
	case checked.Sets == 0 && passedOver:
		f.Severity, f.Message = finding.Error, "all that the paths hold was passed over"
	case checked.Sets == 0:
		f.Severity, f.Message = finding.Error, "found no Kubernetes objects"
	case passedOver:
		f.Message = "found no Subscription or ClusterExtension, though there may be one in what was passed over"
	}
	if f.Severity == finding.Error {
		f.Fix = "name the files or folders that hold the manifests; if they come through a pipe, check the command before it"
	}
	if m.Bundles() > 0 {
		f.Fix = "bundles are not bootstrap manifests; make a set from one with olmgraph manifests generate"
	}
	return f
}

func (j *judge) passOver(what, why string) {
	j.Checked.Unchecked = append(j.Checked.Unchecked, finding.Unchecked{What: what, Why: why})
}

// account completes Checked with the bundles that were looked at.
func (j *judge) account(sets []*set) {
	bundles, inImages := csvNames(sets), 0
	for key, r := range j.releases {
		bundles[key.bundle] = true
		if !r.csv.Exists() {
			inImages++
		}
	}
	j.Checked.Bundles, j.Checked.Published = len(bundles), len(j.releases)
	if inImages > 0 {
		j.passOver("Objects of "+printable.Count(inImages, "bundle")+" not read", "the catalog names their images, but does not hold their CSVs")
	}
	if len(j.elsewhere) > 0 {
		j.passOver(asking(sets)+" to "+printable.List(slices.Sorted(maps.Keys(j.elsewhere)))+" not resolved", "they draw on another catalog")
	}
	if len(j.offers) == 0 && j.Checked.Packages > 0 {
		j.passOver(asking(sets)+" not resolved", "no catalog is given")
	}
}

// asking names the kinds by which the sets ask for packages.
func asking(sets []*set) string {
	has := func(group, kind string) bool {
		return slices.ContainsFunc(sets, func(s *set) bool { return len(s.ofKind(group, kind)) > 0 })
	}
	switch {
	case !has(extension.Group, extension.Kind):
		return "Subscriptions"
	case !has(objects.OLMGroup, kindSubscription):
		return "ClusterExtensions"
	}
	return "Subscriptions and ClusterExtensions"
}

// csvNames returns the names of the CSVs in the sets.
func csvNames(sets []*set) map[string]bool {
	names := map[string]bool{}
	for _, s := range sets {
		for _, csv := range s.ofKind(objects.OLMGroup, kindCSV) {
			names[csv.Name] = true
		}
	}
	return names
}

// judge makes a Forecast.
type judge struct {
	Options
	*Forecast
	offers offers
	// resolvers are by the names of their sources, in order.
	resolvers map[string]*graph.Resolver
	releases  map[releaseKey]*release
	// elsewhere holds the packages that come from another catalog.
	elsewhere map[string]bool
	// drawnOn holds, for each set, the sources from which it takes packages of Options.Catalog.
	drawnOn map[*set]map[string]bool
	told    map[toldFault]bool
	// interrupt is the Err of the context.
	interrupt func() error
}

func newJudge(ctx context.Context, opts Options) *judge {
	return &judge{
		Options: opts, offers: newOffers(opts), resolvers: map[string]*graph.Resolver{},
		releases: map[releaseKey]*release{}, elsewhere: map[string]bool{},
		drawnOn: map[*set]map[string]bool{}, told: map[toldFault]bool{}, interrupt: ctx.Err,
	}
}

type releaseKey struct{ source, pkg, bundle string }

func (j *judge) report(findings ...finding.Finding) { j.Findings = append(j.Findings, findings...) }

func (j *judge) release(step Step) *release {
	key := releaseKey{step.Source, step.Package, step.Bundle}
	if r := j.releases[key]; r != nil {
		return r
	}
	r := &release{name: step.Bundle}
	if b := j.offers[step.Source].bundle(step.Package, step.Bundle); b != nil {
		r = catalogRelease(b)
	}
	j.releases[key] = r
	return r
}

// rivalledIn returns the Subscriptions that conflict with a CSV beside them, as that owns an API.
func rivalledIn(pairs []pair) map[object]bool {
	rivalled := map[object]bool{}
	for _, p := range pairs {
		for _, sub := range p.subs {
			rivalled[sub] = rivalled[sub] || ownsAPI(p.csv)
		}
	}
	return rivalled
}

func (j *judge) judgeNamespace(n *namespace, rivalled map[object]bool) {
	var faults []finding.Finding
	for _, sub := range n.subs {
		faults = append(append(faults, n.checkSpec(sub)...), n.checkSource(sub)...)
	}
	groups := n.checkOperatorGroups()
	j.report(slices.Concat(faults, groups, n.checkApproval())...)
	// What else is wrong is reported even where OLM would not get that far.
	blocked := n.set.partial || finding.Count(slices.Concat(faults, groups), finding.Error) > 0
	if len(j.offers) > 0 && !slices.ContainsFunc(n.subs, func(sub object) bool { return sub.spec("name") == "" }) {
		n.setRounds(j.predict(n))
	}
	for _, sub := range n.subs {
		var first *Step
		if route := n.routes[sub.spec("name")]; len(route) > 0 {
			first = &route[0]
		}
		j.checkPinned(n, sub, first)
		blocked = blocked || rivalled[sub]
	}
	if blocked {
		return
	}
	for _, steps := range n.rounds {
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
