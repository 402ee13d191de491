package manifests

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
)

// ExtensionInstall is what OLM v1 installs for a ClusterExtension. It goes
// straight to the best bundle, so there are no upgrades to list.
type ExtensionInstall struct {
	// Set is one of Manifests.Sets.
	Set       string `json:"set"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Step
}

const installsNothing = "OLM v1 installs nothing, and reports Progressing with the reason Retrying."

// extensions is the part of a set that OLM v1 acts on.
type extensions struct {
	set *set
	// all holds those that the API server accepts.
	all      []clusterExtension
	catalogs map[string]*extension.ClusterCatalog
}

// judgeExtensions checks the set's ClusterExtensions, and predicts what they install.
func (j *judge) judgeExtensions(s *set, namespaces []*namespace) {
	x := extensions{set: s, catalogs: map[string]*extension.ClusterCatalog{}}
	for _, o := range distinctByName(s.ofKind(extension.Group, extension.CatalogKind)) {
		c, faults := readClusterCatalog(o)
		x.catalogs[o.Name] = c
		j.report(faults...)
	}
	for _, o := range distinctByName(s.ofKind(extension.Group, extension.Kind)) {
		e, faults := readExtension(o)
		if j.report(faults...); finding.Count(faults, finding.Error) == 0 {
			x.all = append(x.all, e)
		}
	}
	var earlier claims
	for _, n := range namespaces {
		for _, c := range j.claimsOf(n) {
			earlier.add(c)
		}
	}
	for _, e := range x.all {
		if !s.partial && !s.creates(e.asks.Namespace) {
			f := e.finding(ruleExtensionNamespace, finding.Note, "the manifests do not create namespace "+e.asks.Namespace, "spec", "namespace")
			f.Package, f.Detail = e.filter().PackageName, "Nor does OLM v1, so the install fails unless the cluster has it already."
			j.report(f)
		}
		own := claim{owner: e.object, pkg: e.filter().PackageName}
		if step, ok := j.install(x, e); ok {
			own.bundle, own.objects = step.Bundle, j.offers[step.Source].bundle(step.Package, step.Bundle).ClusterObjects()
			if !s.partial {
				j.Extensions = append(j.Extensions, ExtensionInstall{Set: s.name(), Name: e.Name, Namespace: e.asks.Namespace, Step: step})
			}
		}
		j.checkClaim(e, own, earlier.rivalsOf(own))
		earlier.add(own)
	}
}

// distinctByName is distinct for a cluster-scoped kind, to which kustomize may
// have added a namespace that means nothing.
func distinctByName(all []object) []object {
	last := map[string]object{}
	for _, o := range all {
		last[o.Name] = o
	}
	return slices.DeleteFunc(all, func(o object) bool { return o.Name != "" && last[o.Name] != o })
}

// candidate is the best that one catalog has for a ClusterExtension.
type candidate struct {
	from     *offer
	view     *graph.Extension
	priority int32
	// ranked is false if the manifests do not show the catalog's priority.
	ranked bool
}

func (c candidate) best() graph.Bundle { return c.view.Pool()[0] }

// compare puts first the candidate that OLM v1 prefers. Versions play no part
// between catalogs.
func (c candidate) compare(other candidate) int {
	switch deprecated := c.best().Deprecated; {
	case deprecated == other.best().Deprecated:
		return cmp.Compare(other.priority, c.priority)
	case deprecated:
		return 1
	}
	return -1
}

// install is false if the extension installs nothing, or that is not known.
func (j *judge) install(x extensions, e clusterExtension) (Step, bool) {
	if len(j.offers) == 0 {
		return Step{}, false
	}
	pkg, sources := e.filter().PackageName, j.sourcesFor(x, e)
	var candidates []candidate
	for _, o := range sources {
		if o.graphs[pkg] == nil {
			continue
		}
		c := candidate{from: o}
		c.view, _ = o.graphs[pkg].Extension(e.wanted()) // readExtension has checked the range
		if declared := x.catalogs[o.boundTo]; declared != nil {
			c.priority, c.ranked = declared.Spec.Priority, true
		}
		if len(c.view.Pool()) > 0 {
			candidates = append(candidates, c)
		}
	}
	if len(candidates) == 0 {
		j.report(j.whyNoCandidate(x, e, sources))
		return Step{}, false
	}
	slices.SortStableFunc(candidates, candidate.compare)
	chosen := candidates[0]
	if len(candidates) > 1 && !j.checkRivalCatalog(e, chosen, candidates[1]) {
		return Step{}, false
	}
	for _, channel := range e.filter().Channels {
		if g := chosen.from.graphs[pkg]; g.Chain(channel) == nil {
			f := unknownChannel(e, g, channel)
			f.Severity, f.Detail = finding.Warning, "OLM v1 draws on the other channels only."
			j.report(f)
		}
	}
	step := Step{Bundle: chosen.best().Name, Package: pkg, Source: chosen.from.boundTo}
	j.release(step) // counts it as checked
	if !j.checkRefusal(e, chosen, step) {
		return Step{}, false
	}
	for _, c := range chosen.from.graphs[pkg].Chains() {
		_, holds := c.Entry(step.Bundle)
		if named := len(e.filter().Channels) == 0 || slices.Contains(e.filter().Channels, c.Name); holds && named && step.Channel == "" {
			step.Channel = c.Name
		}
	}
	if rivals := chosen.view.Rivals(graph.Bundle{}); len(rivals) > 0 {
		f := e.about(ruleTie, finding.Warning, "packageName", "%s and %s tie under OLM v1", step.Bundle, rivals[0].Name)
		f.Bundle, f.Detail = step.Bundle, "It chooses anew at each reconcile, so the cluster can move to and fro between them."
		f.Fix = "ask for another version, or have all but one of them deprecated in the catalog"
		j.report(f)
	}
	return step, true
}

// sourcesFor returns the catalogs that the extension draws on. The one that is
// bound to no source stands for the rest of the cluster's, unless the selector
// is for one that has a catalog of its own or is turned off.
func (j *judge) sourcesFor(x extensions, e clusterExtension) (sources []*offer) {
	filter := e.filter()
	for _, name := range slices.Sorted(maps.Keys(j.offers)) {
		c, asked := x.catalogs[name], filter
		switch {
		case name == unbound:
			if only := onlyCatalog(filter); only != "" && (j.offers[only] != nil || x.catalogs[only] != nil && x.catalogs[only].Disabled()) {
				continue
			}
			c, asked.Selector = &extension.ClusterCatalog{}, nil
		case c == nil: // of its labels, only the name is known
			c, asked.Selector = &extension.ClusterCatalog{ObjectMeta: metav1.ObjectMeta{Name: name}}, byNameOnly(filter.Selector)
		}
		if selected, _ := asked.Selects(c); selected && !c.Disabled() { // readExtension has checked the selector
			sources = append(sources, j.offers[name])
		}
	}
	return sources
}

// onlyCatalog returns the name of the one ClusterCatalog that a selector asks for, if any.
func onlyCatalog(filter extension.Filter) string {
	if filter.Selector == nil {
		return ""
	}
	for _, term := range filter.Selector.MatchExpressions {
		if term.Key == extension.NameLabel && term.Operator == metav1.LabelSelectorOpIn && len(term.Values) == 1 {
			return term.Values[0]
		}
	}
	return filter.Selector.MatchLabels[extension.NameLabel]
}

// byNameOnly returns the terms of a selector that are about a catalog's name.
func byNameOnly(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if selector == nil {
		return nil
	}
	kept := selector.DeepCopy()
	maps.DeleteFunc(kept.MatchLabels, func(key, _ string) bool { return key != extension.NameLabel })
	kept.MatchExpressions = slices.DeleteFunc(kept.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool { return term.Key != extension.NameLabel })
	return kept
}

// whyNoCandidate explains that none of the sources has a bundle for the extension.
func (j *judge) whyNoCandidate(x extensions, e clusterExtension, sources []*offer) finding.Finding {
	filter := e.filter()
	if c := x.catalogs[onlyCatalog(filter)]; c != nil && c.Disabled() {
		f := e.about(ruleUnresolvable, finding.Error, "selector", "ClusterExtension %s draws only on ClusterCatalog %s, which is Unavailable", e.Name, c.Name)
		f.Detail, f.Fix = installsNothing, "set its availabilityMode to Available, or select another"
		return f
	}
	i := slices.IndexFunc(sources, func(o *offer) bool { return o.graphs[filter.PackageName] != nil })
	if i < 0 && j.drawsElsewhere(x, e, sources) {
		j.elsewhere[filter.PackageName] = true
		return e.about(ruleNotChecked, finding.Note, "selector", "%s comes from another catalog, so its install is not predicted", filter.PackageName)
	}
	if i < 0 {
		var catalogs, packages []string
		for _, o := range sources {
			catalogs, packages = append(catalogs, o.Name), slices.AppendSeq(packages, maps.Keys(o.graphs))
		}
		slices.Sort(packages)
		f := e.about(ruleUnknownPackage, finding.Error, "packageName", "there is no package %s in %s", filter.PackageName, printable.List(catalogs))
		f.Detail, f.Fix = installsNothing, choose(filter.PackageName, slices.Compact(packages), "publish the package")
		return f
	}
	g := sources[i].graphs[filter.PackageName]
	if len(filter.Channels) > 0 && !slices.ContainsFunc(filter.Channels, func(name string) bool { return g.Chain(name) != nil }) {
		return unknownChannel(e, g, filter.Channels[0])
	}
	anyVersion, _ := g.Extension(graph.ExtensionSpec{Channels: filter.Channels}) // only a range can fail
	var versions []string
	for _, b := range anyVersion.Pool() {
		versions = append(versions, b.Version.Semver.String())
	}
	f := e.about(ruleUnresolvable, finding.Error, "version", "package %s has no bundle for ClusterExtension %s", g.Name, e.Name)
	f.Detail, f.Fix = installsNothing, "publish a bundle in the channels that it names"
	if len(versions) > 0 {
		f.Message = fmt.Sprintf("no bundle on offer to ClusterExtension %s is in the range %q", e.Name, filter.Version)
		f.Fix = "widen the range, or publish such a release; on offer: " + printable.List(versions)
		if anyVersion.Pool()[0].Version.Prerelease() {
			f.Detail += " A range takes prereleases only if it names one."
		}
	}
	return f
}

// drawsElsewhere reports whether a package that the sources lack is likely to be in a
// ClusterCatalog that was not given. As for Subscriptions, that is so if the catalog
// which is bound to no source knows packages of another selector, and none of this.
func (j *judge) drawsElsewhere(x extensions, e clusterExtension, sources []*offer) bool {
	o := j.offers[unbound]
	if !slices.Contains(sources, o) {
		return len(sources) == 0 || j.selectsUngiven(x, e)
	}
	known := map[string]bool{}
	for _, other := range x.all {
		if o.graphs[other.filter().PackageName] != nil {
			known[other.filter().Selector.String()] = true
		}
	}
	return len(known) > 0 && !known[e.filter().Selector.String()]
}

// selectsUngiven reports whether the extension draws on a ClusterCatalog of the set
// for which there is no catalog.
func (j *judge) selectsUngiven(x extensions, e clusterExtension) bool {
	for name, c := range x.catalogs {
		if selected, _ := e.filter().Selects(c); selected && !c.Disabled() && j.offers[name] == nil {
			return true
		}
	}
	return false
}

func unknownChannel(e clusterExtension, g *graph.Graph, channel string) finding.Finding {
	var channels []string
	for _, c := range g.Chains() {
		channels = append(channels, c.Name)
	}
	f := e.about(ruleUnknownChannel, finding.Error, "channels", "package %s has no channel %s", g.Name, channel)
	f.Detail, f.Fix = installsNothing, choose(channel, channels, "publish the channel")
	return f
}

// checkRivalCatalog is false if OLM v1 cannot choose between the best two catalogs,
// or if its choice is not known.
func (j *judge) checkRivalCatalog(e clusterExtension, first, second candidate) bool {
	if first.best().Deprecated != second.best().Deprecated || first.ranked && second.ranked && first.priority != second.priority {
		return true
	}
	f := e.about(ruleUnresolvable, finding.Error, "packageName", "both %s and %s offer %s to ClusterExtension %s",
		first.from.source.Name, second.from.source.Name, e.filter().PackageName, e.Name)
	f.Detail = "They have the same priority, so " + installsNothing
	f.Fix = fmt.Sprintf("give the extension a selector for the label %s, or give one ClusterCatalog a higher priority", extension.NameLabel)
	if !first.ranked || !second.ranked {
		f.Severity, f.Detail = finding.Warning, "The manifests do not show both priorities. If they are the same, "+installsNothing
	}
	j.report(f)
	return false
}

// checkRefusal is false if OLM v1 refuses the bundle that it picks.
func (j *judge) checkRefusal(e clusterExtension, c candidate, step Step) bool {
	reasons := c.best().Refusals()
	if len(reasons) == 0 {
		return true
	}
	f := e.about(ruleRefused, finding.Error, "packageName", "OLM v1 picks %s for ClusterExtension %s, and refuses it: %s", step.Bundle, e.Name, strings.Join(reasons, "; "))
	f.Bundle, f.Detail, f.Fix = step.Bundle, "It tries no other bundle, and installs nothing.", "install the package with a Subscription, under OLM v0"
	if i := slices.IndexFunc(c.view.Pool(), func(b graph.Bundle) bool { return len(b.Refusals()) == 0 }); i >= 0 {
		accepted := c.view.Pool()[i]
		f.Fix = fmt.Sprintf("ask for version %q, as it accepts %s; or %s", accepted.Version.Semver, accepted.Name, f.Fix)
	}
	if j.offers[step.Source].bundle(step.Package, step.Bundle).Image == "" {
		f.Fix = "build the catalog with the bundles' images, as OLM v1 does not read inline objects"
	}
	modes := j.release(step).modes
	narrow := !modes[v1alpha1.InstallModeTypeAllNamespaces] && (modes[v1alpha1.InstallModeTypeOwnNamespace] || modes[v1alpha1.InstallModeTypeSingleNamespace])
	if narrow && len(reasons) == 1 && e.asks.Config.Inline.Get("watchNamespace").Exists() {
		f.Severity, f.Detail = finding.Warning, "Its watchNamespace gets round that only where the feature gate SingleOwnNamespaceInstallSupport is on."
	}
	j.report(f)
	return f.Severity != finding.Error
}
