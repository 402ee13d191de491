package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit/internal/imageset"
	"github.com/olmgraph/olmgraph/catalog/edit/internal/subset"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// mirroring is what an ImageSetConfiguration says beyond the entries that it selects.
type mirroring struct {
	v1 bool
	// withDependencies is true if oc-mirror would add providers by itself.
	withDependencies bool
	// elsewhere holds the packages that only the items of other catalogs name.
	elsewhere map[string]bool
	// places holds where each package is named.
	places map[string]finding.Position
}

// selectImageSet selects what the ImageSet names. If exact, all that oc-mirror refuses
// is an error, even where a filter can do without.
func (w *filtering) selectImageSet(exact bool) (mirroring, error) {
	config, findings, err := imageset.Read(w.ImageSet.Name, w.ImageSet.Data)
	if w.report(findings...); err != nil || w.failed() {
		return mirroring{}, err
	}
	own, rest, err := config.Pick(w.Image, w.catalog.Name, func(pkg string) bool { return w.catalog.Package(pkg) != nil })
	if err != nil {
		return mirroring{}, err
	}
	m := mirroring{v1: config.V1, elsewhere: map[string]bool{}, places: map[string]finding.Position{}}
	for _, item := range rest {
		w.passOver("Operators of "+item.Image.Value+" passed over", "that is another catalog")
		for _, p := range item.Packages {
			m.elsewhere[p.Name.Value] = true
		}
	}
	selector := imageset.Selector{Catalog: w.catalog, Set: w.set, V1: config.V1, Heads: w.Heads && !exact, Exact: exact}
	for _, item := range own {
		selector.Select(item)
		m.withDependencies = m.withDependencies || config.V1 && !item.SkipDependencies
		for _, p := range item.Packages {
			delete(m.elsewhere, p.Name.Value)
			m.places[p.Name.Value] = p.Name.Node.Pos()
		}
	}
	if w.report(selector.Findings...); w.Image == "" {
		w.Image = own[0].Image.Value
	}
	return m, nil
}

// Check applies the ImageSet as oc-mirror would, which adds nothing for the sake of
// clusters. It reports what oc-mirror would refuse, which dependencies would be missing,
// and which of the Clusters would be stranded. Checked counts what would be mirrored.
// The error is as for Apply.
func (f Filter) Check(ctx context.Context, c *catalog.Catalog) (finding.Report, error) {
	if f.ImageSet == nil {
		return finding.Report{}, errors.New("there is no ImageSetConfiguration to check")
	}
	w := f.start(c)
	m, err := w.selectImageSet(true)
	if err != nil {
		return finding.Report{}, err
	}
	if w.failed() {
		w.passOver("Clusters and dependencies not checked", "oc-mirror would stop at these errors")
		return w.finish(), nil
	}
	if err := w.set.Close(ctx, true); err != nil {
		return finding.Report{}, err
	}
	w.reportHeads(m)
	mirror := w.set.Source()
	needs, err := w.set.MeetNeeds(ctx)
	if err != nil {
		return finding.Report{}, err
	}
	if w.reportUnmet(needs); m.withDependencies {
		mirror, needs.Added = w.set.Source(), nil
	}
	w.Checked.Packages = len(mirror.Packages)
	graphs := map[string]*graph.Graph{}
	for _, g := range mirror.Packages {
		graphs[g.Name] = g
		w.Checked.Bundles += len(g.Bundles())
	}
	w.reportMissing(m, needs.Added, graphs)
	for _, s := range w.subscribers(func(pkg string) bool { return m.elsewhere[pkg] }) {
		for i, sub := range s.Subscriptions {
			w.checkSubscription(s, i, graphs[sub.Package])
		}
	}
	return w.finish(), ctx.Err()
}

// reportHeads reports the ranges that are no channel as they stand.
func (w *filtering) reportHeads(m mirroring) {
	for _, link := range w.set.Links() {
		f := finding.Finding{
			Rule: "multiple-heads", Severity: finding.Warning, Position: m.places[link.Package], Package: link.Package, Channel: link.Channel,
			Message: fmt.Sprintf("with only what is selected of %s in channel %s, %s", link.Package, link.Channel, link.Fault),
			Detail:  "A recent oc-mirror takes more than the range to mend that, and an older one fails.",
			Fix:     "widen the range to hold " + printable.List(link.Bundles),
		}
		if m.v1 {
			f.Severity, f.Detail = finding.Error, "oc-mirror fails, as the catalog is not valid."
		}
		w.report(f)
	}
}

// reportMissing reports the providers that a filter would have added.
func (w *filtering) reportMissing(m mirroring, added []subset.Need, mirror map[string]*graph.Graph) {
	for _, need := range added {
		p := need.Provider
		f := finding.Finding{
			Rule: "unmet-dependency", Severity: finding.Error, Position: m.places[need.Dependent.Package], Package: need.Dependent.Package, Bundle: need.Dependent.Name,
			Message: fmt.Sprintf("%s needs %s, which the mirror would lack", need.Dependent.Name, need.Text),
			Detail:  "oc-mirror adds no dependencies, and OLM installs no bundle without them.",
			Fix:     fmt.Sprintf("add package %s, with version %s of channel %s", p.Package, p.To.Version.Semver, p.Channel),
		}
		if mirror[p.Package] != nil {
			f.Fix = fmt.Sprintf("let package %s have version %s of channel %s too", p.Package, p.To.Version.Semver, p.Channel)
		}
		if m.elsewhere[p.Package] {
			f.Severity, f.Detail = finding.Warning, fmt.Sprintf("Package %s is mirrored from another catalog, which may do.", p.Package)
		}
		w.report(f)
	}
}

// checkSubscription follows one through the mirror's copy of its package, which may be nil.
func (w *filtering) checkSubscription(s subscribers, i int, mirrored *graph.Graph) {
	sub := s.Subscriptions[i]
	if mirrored == nil || sub.Channel != "" && mirrored.Chain(sub.Channel) == nil {
		f := s.about(i, "unknown-package", finding.Error, "would fail to resolve, as its package is not mirrored")
		f.Fix = "add package " + sub.Package
		if mirrored != nil {
			f = s.about(i, "unknown-channel", finding.Error, "would fail to resolve, as its channel %s is not mirrored", sub.Channel)
			f.Fix = fmt.Sprintf("add channel %s to package %s", sub.Channel, sub.Package)
		}
		f.Detail = "That also stops every other Subscription of the namespace."
		w.report(f)
		return
	}
	installed, whole := *sub.Installed, w.set.Graph(sub.Package)
	chain := mirrored.Chain(sub.Channel)
	fate := graph.Fate{}
	if chain != nil {
		fate = chain.Fate(installed)
	} else {
		chain, fate = mirrored.Chain(mirrored.DefaultChannel), route.NewMap(mirrored).Fate(installed, "")
	}
	if fate.Outcome == graph.AtHead {
		return
	}
	head, _ := chain.Head()
	f := s.about(i, "stranded", finding.Error, "would be stranded on %s, short of %s, the head of %s in the mirror", fate.End.Name, head.Name, chain.Name)
	why, _ := chain.WhyStuck(installed)
	f.Detail = why.Reason()
	first, moves := whole.Chain(chain.Name).Next(installed)
	switch {
	case fate.End.Version.Compare(head.Version) > 0:
		f = s.about(i, "stranded", finding.Warning, "runs %s, which is newer than %s, the head of %s in the mirror", fate.End.Name, head.Name, chain.Name)
		f.Fix = "raise the maxVersion, or mirror a newer catalog"
	case !moves || whole.Chain(chain.Name).Fate(installed).Outcome != graph.AtHead:
		f.Severity, f.Fix = finding.Warning, "ask its vendor to "+why.Fix()
		f.Detail += " The whole catalog would not take it there either."
	default:
		f.Fix = fixRange(sub.Package, chain, first.To)
	}
	w.report(f)
}

// fixRange says how a channel's range comes to hold a cluster's first hop.
func fixRange(pkg string, mirrored *graph.Chain, hop graph.Bundle) string {
	version := hop.Version.Semver
	version.Build = nil
	field := "minVersion"
	if head, _ := mirrored.Head(); hop.Version.Compare(head.Version) > 0 {
		field = "maxVersion"
	} else if _, listed := mirrored.Entry(hop.Name); listed {
		return fmt.Sprintf("give channel %s of %s a range that holds its whole way; a range holds prereleases only if an end is one", mirrored.Name, pkg)
	}
	return fmt.Sprintf("set %s: %s on channel %s of %s", field, version, mirrored.Name, pkg)
}

// ImageSet returns an ImageSetConfiguration with which oc-mirror takes what stays, out of
// the filter's Image. Its ranges may hold further entries; the findings say what is
// wrong with the mirror that results. The Catalog must not be nil.
func (r *Filtered) ImageSet(ctx context.Context) ([]byte, []finding.Finding, error) {
	if r.filter.Image == "" {
		err := errors.New("an ImageSetConfiguration names its catalog by an image")
		return nil, nil, finding.Hint{Text: "give it", Option: "catalog-image"}.Wrap(err)
	}
	data := imageset.Write(r.filter.Image, r.original, r.Catalog)
	report, err := Filter{ImageSet: &catalog.File{Name: "<imageset>", Data: data}}.Check(ctx, r.original)
	// The dependencies that the catalog itself lacks have been reported.
	findings := slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return f.Rule == "unmet-dependency" && f.Severity == finding.Warning })
	if more := report.Checked.Bundles - r.Checked.Bundles; more > 0 {
		findings = append(findings, finding.Finding{
			Rule: "bundle-kept", Severity: finding.Note,
			Message: fmt.Sprintf("oc-mirror will take %s more, which the ranges cannot leave out", printable.Count(more, "bundle")),
		})
	}
	return data, findings, err
}
