package route

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// anySource is what the resolver calls the catalog of the CatalogSources that have none
// of their own. It is no name of a Kubernetes object.
const anySource = "*"

// shelves holds the catalogs of an Upgrade, indexed.
type shelves struct {
	stages []stage
	// sources are the names of the catalogs, in the order given.
	sources []string
	// origins holds what is known of each bundle, by its Content.
	origins map[graph.Content]*origin
	// entries counts those of all channels.
	entries int

	resolvers map[string][]*graph.Resolver // by the order of their sources
	providers map[string][]string          // by the text of a dependency
	ties      map[string][]tie             // by package
}

// stage is a version of OpenShift with what its catalogs offer.
type stage struct {
	openshift.Version
	// offers holds the packages by source and name.
	offers map[string]map[string]*offer
}

// offer is a package of one catalog.
type offer struct {
	*graph.Graph
	bundles map[string]*catalog.Bundle
	// stage is the first that has this catalog, and perennial is true if it is for all.
	// At any other stage it only stands in for one that was not given.
	stage     int
	perennial bool

	ways *Map
	// rank orders the channels for a Subscription that has the choice, the best first.
	rank map[string]int
	// headed holds, by bundle, the channels whose head it is.
	headed map[string][]string
}

// origin is a bundle as it was when it was installed, which later catalogs do not change.
type origin struct {
	id int
	// blob is nil if no catalog has the bundle.
	blob *catalog.Bundle
	// limits are its olm.maxOpenShiftVersion properties.
	limits []catalog.Property
}

func shelve(ctx context.Context, all []Served, versions []openshift.Version, report *finding.Report) (*shelves, error) {
	s := &shelves{
		origins: map[graph.Content]*origin{}, resolvers: map[string][]*graph.Resolver{}, providers: map[string][]string{}, ties: map[string][]tie{},
	}
	for _, v := range versions {
		s.stages = append(s.stages, stage{v, map[string]map[string]*offer{}})
	}
	for _, served := range all {
		if err := s.add(ctx, served, report); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// add puts a catalog's packages into each stage.
func (s *shelves) add(ctx context.Context, served Served, report *finding.Report) error {
	source, whose := cmp.Or(served.Source, anySource), ""
	if served.Source != "" {
		whose = " of " + served.Source
	}
	if !slices.Contains(s.sources, source) {
		s.sources = append(s.sources, source)
	}
	var offers []*offer
	var lacking []string
	hidden := map[string]bool{}
	for i, at := range s.stages {
		switch c := cmp.Or(served.Catalog, served.PerOpenShift[at.String()]); {
		case ctx.Err() != nil:
			return ctx.Err()
		case c == nil && (i == 0 || i == len(s.stages)-1):
			return fmt.Errorf("there is no catalog%s for OpenShift %s", whose, at.Number())
		case c == nil:
			lacking = append(lacking, at.Number())
		case i == 0 || served.Catalog == nil:
			offers = nil
			for _, p := range c.Packages {
				offers = append(offers, s.index(p, i, served.Catalog != nil))
			}
		}
		if at.offers[source] == nil {
			at.offers[source] = map[string]*offer{}
		}
		for _, o := range offers {
			if at.offers[source][o.Name] != nil {
				hidden[o.Name] = true
			} else {
				at.offers[source][o.Name] = o
			}
		}
	}
	if len(lacking) > 0 {
		report.Findings = append(report.Findings, finding.Finding{
			Rule: "not-checked", Severity: finding.Warning,
			Message: fmt.Sprintf("there is no catalog%s for OpenShift %s, so the one before stands in", whose, printable.List(lacking)),
			Detail:  "The real one may bring other upgrades, or lack a channel.",
		})
	}
	if len(hidden) > 0 {
		report.Checked.Unchecked = append(report.Checked.Unchecked, finding.Unchecked{
			What: "A second copy of " + printable.List(slices.Sorted(maps.Keys(hidden))) + " passed over", Why: "an earlier catalog of the same source has one",
		})
	}
	return nil
}

func (s *shelves) index(p *catalog.Package, stage int, perennial bool) *offer {
	o := &offer{Graph: p.Graph(), bundles: map[string]*catalog.Bundle{}, stage: stage, perennial: perennial}
	for _, b := range slices.Backward(p.Bundles) {
		o.bundles[b.Name] = b
	}
	for _, b := range o.Bundles() {
		s.origins[b.Content] = &origin{len(s.origins) + 1, o.bundles[b.Name], o.bundles[b.Name].Property(openshift.TypeLimit)}
	}
	for _, c := range p.Channels {
		s.entries += len(c.Entries)
	}
	return o
}

// originOf returns the zero origin for a bundle of which nothing is known.
func (s *shelves) originOf(b *graph.Bundle) origin {
	if b == nil || s.origins[b.Content] == nil {
		return origin{}
	}
	return *s.origins[b.Content]
}

// offerTo returns a Subscription's package at a stage, or nil.
func (s *shelves) offerTo(sub graph.Subscription, stage int) *offer {
	if stage >= len(s.stages) {
		return nil
	}
	return s.stages[stage].offers[sub.Source][sub.Package]
}

// graphs returns a package of a source at each stage that has it.
func (s *shelves) graphs(source, pkg string) []*graph.Graph {
	var all []*graph.Graph
	for _, at := range s.stages {
		if o := at.offers[source][pkg]; o != nil && !slices.Contains(all, o.Graph) {
			all = append(all, o.Graph)
		}
	}
	return all
}

// sourceOf returns the catalog that an operator draws on. It is false if that has not
// been given: a catalog without a name of its own must have the package to count.
func (s *shelves) sourceOf(o Operator) (string, bool) {
	if slices.Contains(s.sources, o.Source) {
		return o.Source, true
	}
	for _, source := range s.sources {
		if (source == anySource || o.Source == "") && len(s.graphs(source, o.Package)) > 0 {
			return source, true
		}
	}
	return "", false
}

// installed returns the bundle that an operator runs, and records its origin.
func (s *shelves) installed(o Operator, source string) (graph.Bundle, error) {
	graphs := s.graphs(source, o.Package)
	b, err := o.Installed(graphs...)
	if err == nil && o.Properties != nil {
		listed, _ := o.identify(graphs) // Installed has just done so
		noted := &catalog.Bundle{Properties: o.Properties}
		s.origins[b.Content] = &origin{len(s.origins) + 1, s.originOf(&listed).blob, noted.Property(openshift.TypeLimit)}
	}
	return b, err
}

// resolversFor returns OLM's resolver for a cluster at each stage.
func (s *shelves) resolversFor(c Cluster) []*graph.Resolver {
	priorities, others := maps.Clone(c.Priorities), 0
	for name, priority := range c.Priorities {
		if slices.Contains(s.sources, name) {
			continue
		}
		if others++; others == 1 || priority > priorities[anySource] {
			priorities[anySource] = priority
		}
	}
	order := slices.Clone(s.sources)
	slices.SortFunc(order, func(a, b string) int { return cmp.Or(cmp.Compare(priorities[b], priorities[a]), cmp.Compare(a, b)) })
	// Only a list of its CatalogSources shows that the cluster has no further catalog.
	complete := len(c.Priorities) > 0 && (others == 0 || others == 1 && slices.Contains(s.sources, anySource))
	for _, o := range c.Operators {
		_, covered := s.sourceOf(o)
		complete = complete && (covered || o.Subscription == "")
	}
	return s.resolversIn(order, complete)
}

func (s *shelves) resolversIn(order []string, complete bool) []*graph.Resolver {
	key := fmt.Sprint(complete, strings.Join(order, "\x00"))
	if s.resolvers[key] != nil {
		return s.resolvers[key]
	}
	for _, at := range s.stages {
		var sources []graph.Source
		for _, name := range order {
			source := graph.Source{Name: name}
			for _, pkg := range slices.Sorted(maps.Keys(at.offers[name])) {
				source.Packages = append(source.Packages, at.offers[name][pkg].Graph)
			}
			sources = append(sources, source)
		}
		r := graph.NewResolver(sources...)
		// What another stage provides is lacking here, and is not to be had elsewhere.
		r.Complete, r.Elsewhere = true, func(need graph.Dependency) bool { return !complete && len(s.providersOf(need)) == 0 }
		s.resolvers[key] = append(s.resolvers[key], r)
	}
	return s.resolvers[key]
}

// providersOf returns the packages that could meet a dependency at some stage.
func (s *shelves) providersOf(need graph.Dependency) []string {
	packages, known := s.providers[need.Text]
	if known {
		return packages
	}
	found := map[string]bool{}
	if need.Package == "" {
		for _, r := range s.resolversIn(s.sources, true) {
			for step := range r.Providers(need) {
				found[step.Package] = true
			}
		}
	} else if slices.ContainsFunc(s.sources, func(source string) bool { return len(s.graphs(source, need.Package)) > 0 }) {
		found[need.Package] = true
	}
	s.providers[need.Text] = slices.Sorted(maps.Keys(found))
	return s.providers[need.Text]
}

// channelsFor returns those that have an upgrade for a bundle, or end on it.
func (o *offer) channelsFor(b graph.Bundle) []string {
	o.prepare()
	stays := func(channel string) bool { _, moves := o.ways.Next(b, channel); return !moves }
	return append(slices.DeleteFunc(o.ways.leadingUpFrom(b), stays), o.headed[b.Name]...)
}

// prepare ranks the channels: those that end on a release come first, and of these the
// default, and then the one with the newest head.
func (o *offer) prepare() {
	if o.ways != nil {
		return
	}
	o.ways, o.rank, o.headed = NewMap(o.Graph), map[string]int{}, map[string][]string{}
	class := func(c *graph.Chain) int {
		switch head, _ := c.Head(); {
		case head.Version.Prerelease() || head.Deprecated:
			return 2
		case c.Name != o.DefaultChannel:
			return 1
		}
		return 0
	}
	chains := slices.Clone(o.Chains())
	slices.SortStableFunc(chains, func(a, b *graph.Chain) int {
		first, _ := a.Head()
		second, _ := b.Head()
		return cmp.Or(cmp.Compare(class(a), class(b)), second.Compare(first))
	})
	for i, c := range chains {
		o.rank[c.Name] = i
		if head, ok := c.Head(); ok {
			o.headed[head.Name] = append(o.headed[head.Name], c.Name)
		}
	}
}
