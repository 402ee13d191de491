package project

import (
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// versionCatalog is the catalog of one OpenShift version.
type versionCatalog struct {
	Version openshift.Version
	*catalog.Catalog
}

// platformUpgrade is an upgrade of OpenShift, which swaps one catalog for another.
type platformUpgrade struct{ From, To versionCatalog }

// checkUpgrade reports the clusters that install from one catalog and are let
// down by the next. What is wrong with either catalog on its own is left out.
// If published has catalogs, a fault that they have too is only a note. The only
// error is that of ctx.
func checkUpgrade(ctx context.Context, step, published platformUpgrade, o lint.Options) ([]finding.Finding, error) {
	findings, err := compare(ctx, step.From, step.To, o)
	if err != nil || len(findings) == 0 || published.From.Catalog == nil || len(published.To.Packages) == 0 {
		return findings, err
	}
	before, err := compare(ctx, published.From, published.To, o)
	finding.MarkPreexisting(findings, before)
	return o.Adjust(findings), err
}

func compare(ctx context.Context, from, to versionCatalog, o lint.Options) ([]finding.Finding, error) {
	o.Against, o.Unpack = from.Catalog, nil
	compared, err := lint.Check(ctx, to.Catalog, o)
	if err != nil {
		return nil, err
	}
	u := upgrade{from: from, to: to, graphs: map[*catalog.Package]*graph.Graph{}}
	findings := o.Adjust(u.heldBack())
	for _, f := range compared {
		if was := from.Package(f.Package); was != nil && !f.Preexisting && u.restate(&f, was) {
			findings = append(findings, f)
		}
	}
	for i, f := range findings {
		findings[i].Message = fmt.Sprintf("from OpenShift %s to %s: %s", from.Version, to.Version, f.Message)
	}
	return findings, nil
}

type upgrade struct {
	from, to versionCatalog
	graphs   map[*catalog.Package]*graph.Graph
}

func (u *upgrade) chain(p *catalog.Package, channel string) *graph.Chain {
	if u.graphs[p] == nil {
		u.graphs[p] = p.Graph()
	}
	return u.graphs[p].Chain(channel)
}

// restate words a finding of the comparison for an upgrade of OpenShift. It is
// false if the finding is about something else, or no cluster can meet it.
func (u *upgrade) restate(f *finding.Finding, was *catalog.Package) bool {
	switch f.Rule {
	case "package-removed":
		f.Message = fmt.Sprintf("package %s is no longer in the catalog", was.Name)
		f.Position = was.Pos
		f.Fix = fmt.Sprintf("publish it for %s, or stop the upgrade with the property %s", u.to.Version, openshift.TypeLimit)
		return slices.ContainsFunc(was.Bundles, u.arrives)
	case "channel-removed":
		f.Message = fmt.Sprintf("channel %s is no longer in package %s", f.Channel, was.Name)
		f.Fix = fmt.Sprintf("keep the channel in %s, or have its subscribers switch channel before they upgrade OpenShift", u.to.Version)
		c := u.chain(was, f.Channel)
		return slices.ContainsFunc(was.Bundles, func(b *catalog.Bundle) bool { return lists(c, b.Name) && u.arrives(b) })
	case "stranded", "downgrade":
		return u.restateDeparted(f, was)
	}
	return false
}

// restateDeparted is restate for clusters on a bundle that only the earlier
// catalog has in their channel.
func (u *upgrade) restateDeparted(f *finding.Finding, was *catalog.Package) bool {
	before, after := u.chain(was, f.Channel), u.chain(u.to.Package(was.Name), f.Channel)
	if !lists(before, f.Bundle) || lists(after, f.Bundle) || !u.arrives(was.Bundle(f.Bundle)) {
		return false
	}
	installed, _ := u.graphs[was].Bundle(f.Bundle)
	if why, stuck := after.WhyStuck(installed); stuck && f.Rule == "stranded" {
		f.Detail = fmt.Sprintf("In %s the channel has %s, and in %s it does not. %s", u.from.Version, f.Bundle, u.to.Version, why.Reason())
		f.Fix = why.Fix()
	}
	if fate := before.Fate(installed); fate.Outcome == graph.AtHead && fate.End.Name != f.Bundle && after.Fate(fate.End).Outcome == graph.AtHead {
		f.Detail += fmt.Sprintf(" Clusters that first let the operator upgrade to %s are safe.", fate.End.Name)
	}
	return true
}

func lists(c *graph.Chain, name string) bool {
	if c == nil {
		return false
	}
	_, listed := c.Entry(name)
	return listed
}

// arrives reports whether a cluster can take the bundle along to the later version.
func (u *upgrade) arrives(b *catalog.Bundle) bool {
	if b == nil {
		return false
	}
	for _, p := range b.Property(openshift.TypeLimit) {
		if last, err := openshift.ParseLimit(p.Value); err == nil && last.Before(u.to.Version) {
			return false
		}
	}
	return true
}
