package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit/internal/subset"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Filter makes a smaller catalog of another, which it leaves as it is. It keeps what
// any of Picks, ImageSet and Clusters selects, and with that whatever is needed for
// each channel to have one head, for no kept version to be stranded that was not, and
// for dependencies to be met. It never adds an edge.
type Filter struct {
	Picks []Pick
	// ImageSet, if set, holds one of oc-mirror's ImageSetConfigurations.
	ImageSet *catalog.File
	// Image is the catalog's image, by which an ImageSet with several catalogs names it.
	Image string
	// Clusters get all that they need to reach the heads of their channels. The bundles
	// that they run stay too, where that takes no others.
	Clusters []route.Cluster
	// Source, if set, is the CatalogSource that serves the catalog. Subscriptions to
	// another are then passed over. Otherwise all to the catalog's packages count.
	Source string
	// Heads keeps only the newest of what is selected in each channel, and of the
	// bundles that Clusters run none that it need not.
	Heads bool
}

// Pick selects entries of a package. A field that is empty matches any.
type Pick struct {
	Package  string
	Channels []string
	// Versions is a range in the syntax of a skipRange, or one version.
	Versions string
}

// Filtered is the outcome of a Filter.
type Filtered struct {
	// Report says what stays beyond the selection and why, and what is wrong. Checked
	// counts what stays.
	finding.Report
	// Catalog is what stays, or nil if the findings hold an error. Its positions and
	// Files are those of the original.
	Catalog *catalog.Catalog

	filter   Filter
	original *catalog.Catalog
}

// filtering is a Filter at work.
type filtering struct {
	Filter
	finding.Report
	catalog *catalog.Catalog
	set     *subset.Set
	trodden trodden
}

func (f Filter) start(c *catalog.Catalog) *filtering {
	return &filtering{Filter: f, Report: finding.Report{Findings: slices.Clone(c.Problems)}, catalog: c, set: subset.New(c)}
}

func (w *filtering) report(f ...finding.Finding) { w.Findings = append(w.Findings, f...) }

func (w *filtering) failed() bool { return finding.Count(w.Findings, finding.Error) > 0 }

func (w *filtering) passOver(what, why string) {
	w.Checked.Unchecked = append(w.Checked.Unchecked, finding.Unchecked{What: what, Why: why})
}

// Apply filters a catalog. The error is that of ctx, or says that the filter names
// something which is not there.
func (f Filter) Apply(ctx context.Context, c *catalog.Catalog) (*Filtered, error) {
	w := f.start(c)
	r := &Filtered{original: c}
	err := w.selectAll(ctx)
	if err == nil && !w.failed() {
		r.Catalog, err = w.complete(ctx)
	}
	if err != nil {
		return nil, err
	}
	if w.failed() {
		r.Catalog = nil
	}
	r.Report, r.filter = w.finish(), w.Filter
	return r, nil
}

func (w *filtering) finish() finding.Report {
	w.Findings = finding.Distinct(w.Findings)
	finding.Sort(w.Findings)
	return w.Report
}

func (w *filtering) selectAll(ctx context.Context) error {
	if w.failed() { // what cannot be read may be what is asked for
		return nil
	}
	if len(w.Picks)+len(w.Clusters) == 0 && w.ImageSet == nil {
		return errors.New("the filter selects nothing")
	}
	for _, pick := range w.Picks {
		if err := w.pick(pick); err != nil {
			return err
		}
	}
	if w.ImageSet != nil {
		if _, err := w.selectImageSet(false); err != nil {
			return err
		}
	}
	return w.followClusters(ctx)
}

func (w *filtering) pick(pick Pick) error {
	packages, owner := w.catalog.Packages, w.catalog.Name
	if pick.Package != "" {
		p, err := w.catalog.Pick(pick.Package)
		if err != nil {
			return err
		}
		packages, owner = []*catalog.Package{p}, "package "+p.Name
	}
	within, err := parseVersions(pick.Versions)
	if err != nil {
		return err
	}
	var channels []string
	picked := false
	for _, p := range packages {
		g := w.set.Graph(p.Name)
		for _, c := range g.Chains() {
			if channels = append(channels, c.Name); len(pick.Channels) > 0 && !slices.Contains(pick.Channels, c.Name) {
				continue
			}
			entries := subset.Pick(g, c, within, w.Heads)
			w.set.Want(p.Name, c.Name, entries...)
			picked = picked || len(entries) > 0
		}
	}
	slices.Sort(channels)
	for _, name := range pick.Channels {
		if !slices.Contains(channels, name) {
			return fmt.Errorf("%s has no channel %q, only %s", owner, name, printable.List(slices.Compact(channels)))
		}
	}
	switch {
	case picked:
		return nil
	case pick.Versions == "":
		return fmt.Errorf("%s has no entries", owner)
	case len(pick.Channels) > 0:
		return fmt.Errorf("%s has no version within %q in %s", owner, pick.Versions, printable.List(pick.Channels))
	}
	return fmt.Errorf("%s has no version within %q", owner, pick.Versions)
}

func parseVersions(text string) (func(graph.Bundle) bool, error) {
	if text == "" {
		return func(graph.Bundle) bool { return true }, nil
	}
	r, err := graph.ParseRange(text)
	if meant, ok := graph.RespellRange(text); err != nil && ok {
		r, err = graph.ParseRange(meant)
	}
	if err != nil {
		return nil, fmt.Errorf(`%q is no range of versions, such as ">=1.2.0 <2.0.0" or "1.2.x": %w`, text, err)
	}
	return func(b graph.Bundle) bool { return r.Contains(b.Version) }, nil
}

// complete adds to the selection all that it needs, and returns it as a catalog.
func (w *filtering) complete(ctx context.Context) (*catalog.Catalog, error) {
	if err := w.set.Close(ctx, false); err != nil {
		return nil, err
	}
	if !w.Heads {
		w.set.KeepInstalled()
	}
	needs, err := w.set.MeetNeeds(ctx)
	if err != nil {
		return nil, err
	}
	w.explain(needs)
	part := w.set.Catalog()
	if len(part.Packages) == 0 {
		return nil, fmt.Errorf("nothing is subscribed to a package of %s", w.catalog.Name)
	}
	w.count(part)
	for _, p := range part.Packages {
		if was := w.catalog.Package(p.Name).DefaultChannel; p.DefaultChannel != was && w.set.Defaults[p.Name] == "" {
			w.report(finding.Finding{
				Rule: "default-channel-changed", Severity: finding.Note, Position: p.DefaultChannelPos, Package: p.Name,
				Message: fmt.Sprintf("the default channel of %s becomes %s, as nothing of %s stays", p.Name, p.DefaultChannel, was),
			})
		}
	}
	findings, err := lint.Check(ctx, part, lint.Options{Excerpt: true})
	w.report(slices.DeleteFunc(findings, func(f finding.Finding) bool { return !f.Refused })...)
	return part, err
}

func (w *filtering) count(part *catalog.Catalog) {
	w.Checked.Packages = len(part.Packages)
	for _, p := range part.Packages {
		w.Checked.Bundles += len(p.Bundles)
	}
}

// explain says which bundles stay that were not selected, and why.
func (w *filtering) explain(needs subset.Needs) {
	for _, link := range w.set.Links() {
		w.report(finding.Finding{
			Rule: "bundle-kept", Severity: finding.Note, Package: link.Package, Channel: link.Channel, Bundle: link.Bundles[0],
			Message: fmt.Sprintf("keeping %s in channel %s, or %s", printable.List(link.Bundles), link.Channel, link.Fault),
		})
	}
	for _, need := range needs.Added {
		w.explainProvider(need.Provider, need.Dependent.Name)
	}
	w.reportUnmet(needs)
}

func (w *filtering) explainProvider(p graph.Step, dependent string) {
	w.report(finding.Finding{
		Rule: "bundle-kept", Severity: finding.Note, Package: p.Package, Channel: p.Channel, Bundle: p.To.Name,
		Message: fmt.Sprintf("keeping %s in channel %s, as %s needs %s", p.To.Name, p.Channel, dependent, p.Need),
	})
}

const ruleUndecided = "resolution-undecided"

// reportUnmet reports the dependencies that the whole catalog does not meet either.
func (w *filtering) reportUnmet(needs subset.Needs) {
	for _, need := range needs.Unmet {
		w.report(finding.Finding{
			Rule: "unmet-dependency", Severity: finding.Warning, Package: need.Dependent.Package, Bundle: need.Dependent.Name,
			Message: fmt.Sprintf("%s needs %s, which nothing in %s provides", need.Dependent.Name, need.Text, w.catalog.Name),
			Fix:     "mirror a provider from another catalog",
		})
	}
	for _, u := range needs.Undecided {
		w.report(finding.Finding{
			Rule: ruleUndecided, Severity: finding.Warning, Package: u.Package, Bundle: u.Name,
			Message: fmt.Sprintf("%s may need more than is kept: %v", u.Name, u.Limit), Fix: "select what it depends on too",
		})
	}
	if needs.Unresolved > 0 {
		w.passOver("Dependencies of "+printable.Count(needs.Unresolved, "bundle")+" not resolved together", "there are too many; each has a provider")
	}
}
