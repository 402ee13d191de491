package route

import (
	"cmp"
	"context"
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

// Upgrade asks what must happen to the operators of some clusters, under OLM v0, for
// them to get from one version of OpenShift to another.
type Upgrade struct {
	Clusters []Cluster
	// From and To are versions such as 4.16.
	From, To string
	// Catalogs that serve one CatalogSource add up. Of a package that several of
	// them have, the first counts.
	Catalogs []Served
	// Unpack is as in Question.
	Unpack func(ctx context.Context, bundles []*catalog.Bundle) error
}

// Served is a catalog as a CatalogSource serves it.
type Served struct {
	// Source is the name of the CatalogSource. If it is empty, the catalog stands for
	// all that have none of their own.
	Source string
	// PerOpenShift has the catalog for each version, by names such as v4.16. It must
	// have the first and the last. One that it lacks between them is taken to be like
	// the one before.
	PerOpenShift map[string]*catalog.Catalog
	// Catalog, if set instead, is the same for every version.
	Catalog *catalog.Catalog
}

// Action is the kind of a Step.
type Action string

// The actions.
const (
	// Automatic is an upgrade or install that OLM makes by itself.
	Automatic Action = "upgrade"
	// Approve is one that waits until its InstallPlan is approved.
	Approve          Action = "approve"
	SwitchChannel    Action = "switch-channel"
	UpgradeOpenShift Action = "upgrade-openshift"
)

// Step is one thing that happens to a cluster. The fields that name an operator are
// empty for UpgradeOpenShift.
type Step struct {
	// OpenShift, Channel and Bundle are what the cluster has after the step.
	OpenShift string `json:"openshift"`
	Action    Action `json:"action"`
	Package   string `json:"package"`
	Channel   string `json:"channel"`
	Bundle    string `json:"bundle"`
	// From is the bundle, channel or version of OpenShift that the step leaves.
	From      string `json:"from,omitempty"`
	Cluster   string `json:"cluster,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Subscription is empty if OLM creates it during the upgrade, for a dependency.
	Subscription string `json:"subscription,omitempty"`
	// RequiredBy is the bundle for which OLM installs this one, if it is new.
	RequiredBy string `json:"requiredBy,omitempty"`
	// InstallPlan counts from 1, and is the same for bundles that are installed together.
	InstallPlan int `json:"installPlan,omitempty"`
	// Unapproved names the namespaces in which an InstallPlan is waiting that must not
	// be approved. It is to be deleted after the step, so that OLM resolves anew.
	Unapproved []string `json:"unapproved,omitempty"`
}

// Arrival says how far the steps take a cluster.
type Arrival struct {
	Cluster   string `json:"cluster,omitempty"`
	OpenShift string `json:"openshift"`
	// Blocked is true if an error stands in its way. Its steps then end before the
	// upgrade of OpenShift that cannot start, or that would lead into the error.
	Blocked bool `json:"blocked"`
}

// Runbook is the answer to an Upgrade. Its JSON form is that of olmgraph upgrade-plan.
type Runbook struct {
	// Steps are in order, cluster by cluster.
	Steps []Step `json:"steps"`
	// Clusters runs parallel to those of the Upgrade.
	Clusters []Arrival `json:"clusters"`
	// Report has an error for each blocker. Checked counts what the steps pass through.
	finding.Report
}

// planner is an Upgrade at work.
type planner struct {
	Upgrade
	*shelves
	book Runbook

	installs install.Cache
	// fails holds whether each hop that has been judged is certain not to install.
	fails map[judgedHop]bool
	// met holds the bundles that the clusters run or pass through, by package.
	met map[string]map[string]bool
	// plans counts InstallPlans, and unjudged the hops whose objects are out of reach.
	plans, unjudged int
}

// Plan finds for each cluster the steps with the fewest changes of channel. An error
// means that the Upgrade is at fault, or is that of ctx or of its Unpack.
func (u Upgrade) Plan(ctx context.Context) (*Runbook, error) {
	from, fromErr := openshift.ParseVersion(u.From)
	to, toErr := openshift.ParseVersion(u.To)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	versions, err := openshift.Upgrades(from, to)
	if err != nil {
		return nil, err
	}
	if len(u.Clusters) == 0 || len(u.Catalogs) == 0 {
		return nil, errors.New("a plan needs a cluster and a catalog")
	}
	p := &planner{Upgrade: u, fails: map[judgedHop]bool{}, met: map[string]map[string]bool{}}
	if p.shelves, err = shelve(ctx, u.Catalogs, versions, &p.book.Report); err != nil {
		return nil, err
	}
	namesakes := map[string]int{}
	for _, c := range u.Clusters {
		if namesakes[c.Name]++; namesakes[c.Name] > 1 {
			c.Name = fmt.Sprintf("%s#%d", c.Name, namesakes[c.Name])
		}
		if err := p.planCluster(ctx, c); err != nil {
			return nil, err
		}
	}
	p.book.Checked.OpenShift = openshift.Names(versions)
	return p.finish(), nil
}

func (p *planner) report(f ...finding.Finding) { p.book.Findings = append(p.book.Findings, f...) }

func (p *planner) passOver(what, why string) {
	p.book.Checked.Unchecked = append(p.book.Checked.Unchecked, finding.Unchecked{What: what, Why: why})
}

func (p *planner) meet(pkg, bundle string) {
	if p.met[pkg] == nil {
		p.met[pkg] = map[string]bool{}
	}
	p.met[pkg][bundle] = true
}

func (p *planner) finish() *Runbook {
	if p.unjudged > 0 {
		p.passOver("Installs of "+printable.Count(p.unjudged, "hop")+" not checked", "their objects are in images")
	}
	book := &p.book
	book.Steps = append([]Step{}, book.Steps...)
	book.Findings = append([]finding.Finding{}, finding.Distinct(book.Findings)...)
	finding.Sort(book.Findings)
	book.Checked.Packages = len(p.met)
	for _, bundles := range p.met {
		book.Checked.Bundles += len(bundles)
	}
	return book
}

// planCluster plans each namespace by itself, as only OpenShift's version ties them.
func (p *planner) planCluster(ctx context.Context, c Cluster) error {
	before := len(p.book.Findings)
	p.book.Checked.Unchecked = append(p.book.Checked.Unchecked, c.Unchecked...)
	resolvers, reach := p.resolversFor(c), len(p.stages)-1
	for _, r := range resolvers {
		r.Interrupt = ctx.Err
	}
	var namespaces [][]*itinerary
	for _, operators := range c.Namespaces() {
		whole := &group{cluster: c, resolvers: resolvers}
		for _, o := range operators {
			if !p.admit(whole, o) {
				reach = 0
			}
		}
		itineraries, err := p.planNamespace(ctx, whole)
		if err != nil {
			return err
		}
		for _, it := range itineraries {
			reach = min(reach, it.reach)
		}
		namespaces = append(namespaces, itineraries)
	}
	p.writeSteps(c, namespaces, reach)
	blocked := finding.Count(p.book.Findings[before:], finding.Error) > 0
	p.book.Clusters = append(p.book.Clusters, Arrival{c.Name, p.stages[reach].Number(), blocked})
	return ctx.Err()
}

// admit adds an operator to its namespace, and is false if its version cannot be told.
// One that no catalog has stays as it is, like a CSV with no Subscription.
func (p *planner) admit(g *group, o Operator) bool {
	source, covered := p.sourceOf(o)
	b, err := p.installed(o, source)
	whose := g.cluster.Whose(o)
	f := finding.Finding{Rule: "not-checked", Severity: finding.Warning, Position: o.Pos, Package: o.Package, Bundle: o.Bundle}
	switch {
	case o.Subscription != "" && !covered:
		f.Message = fmt.Sprintf("the plan leaves %s as it is, since no catalog that was given has it", whose)
		f.Hints = []finding.Hint{{Text: "give its catalog", Option: "catalog", Values: []string{cmp.Or(o.Source, "SOURCE") + "=CATALOGS"}}}
		p.report(f)
	case o.Subscription != "" && err != nil:
		f.Severity, f.Message, f.Fix = finding.Error, fmt.Sprintf("cannot follow %s: %v", whose, err), "put its ClusterServiceVersion in the dump"
		p.report(f)
		return false
	case o.Subscription != "" && o.Bundle+o.Version == "":
		p.passOver(fmt.Sprintf("Version of %s taken to be %s", whose, b.Version), "nothing says which is installed, and that is the head of its channel")
	case o.Subscription != "" && b.Content == nil:
		p.passOver(fmt.Sprintf("Limit and dependencies of %s not checked", b.Name), "neither a catalog nor its CSV gives its properties")
	}
	g.manual = g.manual || o.Manual
	if o.Subscription != "" && covered {
		p.meet(o.Package, b.Name)
		g.subscribe(o, graph.Subscription{Source: source, Package: o.Package, Channel: o.Channel, Installed: &b})
	} else if err == nil {
		g.keep(o, graph.Operator{Package: o.Package, Bundle: b})
	}
	return true
}

// planNamespace searches group by group, and reports the blockers.
func (p *planner) planNamespace(ctx context.Context, whole *group) ([]*itinerary, error) {
	var all []*itinerary
	for _, g := range p.divide(whole) {
		it, err := p.search(ctx, g)
		if err != nil {
			return nil, err
		}
		p.report(it.blockers...)
		all = append(all, it)
	}
	// A namespace has one InstallPlan at a time, so to hold back one group is to hold all.
	if len(all) > 1 && slices.ContainsFunc(all, (*itinerary).holdsBack) {
		it, err := p.search(ctx, whole)
		if err != nil {
			return nil, err
		}
		p.report(it.blockers...)
		return []*itinerary{it}, nil
	}
	return all, nil
}
