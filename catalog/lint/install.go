package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/crdsafety"
	"github.com/olmgraph/olmgraph/internal/kube/install"
)

// This file reports what package install finds. A published bundle cannot be
// changed, so a fault is an error only where a change brings it in.

// age says what is known of whether clusters have been offered a bundle or an upgrade.
type age int

const (
	// unknown is the age of all but the newest in a catalog with no baseline.
	unknown age = iota
	fresh
	published
)

// ageOf judges a bundle of the package.
func (p *pass) ageOf(name string, o Options) age {
	all := p.graph.Bundles()
	switch {
	case p.published != nil && p.published.bundles[name] != nil:
		return published
	case p.published != nil:
		return fresh
	case (o.Sources || o.Against != nil) && len(all) > 0 && all[len(all)-1].Name == name:
		// A package that is new here may bring a past along.
		return fresh
	}
	return unknown
}

// ageOfMove judges an upgrade. One between published bundles is fresh if the
// baseline sends those clusters elsewhere, or nowhere.
func (p *pass) ageOfMove(m move, to string, o Options) age {
	if a := p.ageOf(to, o); a != published {
		return a
	}
	for _, c := range p.published.channels {
		if hop, moves := c.chain.Next(m.from.Bundle); moves && hop.To.Name == to {
			return published
		}
	}
	return fresh
}

// weigh gives a finding the severity that suits the age of what it is about.
func weigh(f *finding.Finding, a age) {
	if a != fresh && f.Severity == finding.Error {
		f.Severity = finding.Warning
	}
	f.Preexisting = a == published && f.Severity != finding.Note
}

// unpack has Options.Unpack fetch the bundles that are fresh, and both ends of each
// fresh upgrade. With no baseline it takes all for fresh.
func unpack(ctx context.Context, c *catalog.Catalog, passes map[string]*pass, o Options) error {
	if o.Unpack == nil {
		return nil
	}
	var wanted []*catalog.Bundle
	seen := map[*catalog.Bundle]bool{}
	want := func(b *catalog.Bundle) {
		if !seen[b] && install.OnlyInImage(b) {
			seen[b], wanted = true, append(wanted, b)
		}
	}
	for _, pkg := range c.Packages {
		p := passes[pkg.Name]
		for _, b := range p.graph.Bundles() {
			if p.ageOf(b.Name, o) != published {
				want(p.bundles[b.Name])
			}
		}
		for _, a := range p.moves() {
			for _, m := range a.moves {
				if p.ageOfMove(m, a.to.Name, o) != published {
					want(m.from.text)
					want(a.to.text)
				}
			}
		}
		if !o.wants(crdsafety.Rule) {
			continue
		}
		for h := range p.v1Hops() {
			if p.ageOfV1Hop(h, o) != published {
				want(h.from.text)
				want(p.bundles[h.To.Name])
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return o.Unpack(ctx, wanted)
}

// checkInstalls returns the findings about the objects of the package's bundles.
// Served is false if opm refuses the package.
func (p *pass) checkInstalls(ctx context.Context, o Options, served bool) []finding.Finding {
	remedies := install.Remedies{Cache: p.objects, Platform: o.platform(), Bundle: func(name string) *catalog.Bundle { return p.bundles[name] }}
	findings := slices.Concat(p.bundleFaults(ctx, remedies, o), p.upgradeFaults(remedies, o), p.refusedContents(o), p.unsafeCRDs(o))
	if served {
		findings = append(findings, p.bareHeads(o)...)
	}
	for i := range findings {
		findings[i].Package = p.pkg.Name
	}
	return findings
}

func (p *pass) countPacked() int {
	var n int
	for _, b := range p.bundles {
		if install.OutOfReach(b) || b.Has(property.TypeBundleObject) && b.Image != "" && p.objects.Of(b).AtHand() && !p.objects.Of(b).Whole() {
			n++
		}
	}
	return n
}

// offering returns a channel in which OLM v0 can choose the bundle, the default
// one if that does. It is nil for a bundle that every channel skips.
func (p *pass) offering(name string) *channel {
	if c := p.named[p.pkg.DefaultChannel]; c != nil && c.chain.OnChain(name) {
		return c
	}
	return p.offered()[name]
}

// findOffered returns, for each bundle, the first channel that has it on its chain.
func (p *pass) findOffered() map[string]*channel {
	first := map[string]*channel{}
	for c, e := range p.entries() {
		if first[e.Name] == nil && c.chain.OnChain(e.Name) {
			first[e.Name] = c
		}
	}
	return first
}

// heads returns the names of the channels' heads.
func (p *pass) heads() map[string]bool {
	names := map[string]bool{}
	for _, c := range p.channels {
		for _, name := range c.chain.Heads() {
			names[name] = true
		}
	}
	return names
}

// bundleFaults reports each fault once, at the newest bundle that has it.
func (p *pass) bundleFaults(ctx context.Context, remedies install.Remedies, o Options) []finding.Finding {
	unresolved := slices.ContainsFunc(p.channels, func(c *channel) bool { return c.chain.Err() != nil })
	judged := slices.DeleteFunc(slices.Clone(p.graph.Bundles()), func(b graph.Bundle) bool {
		return !o.Sources && !unresolved && p.ageOf(b.Name, o) != fresh && p.offering(b.Name) == nil
	})
	slices.Reverse(judged)
	// The caller looks at the error of ctx.
	faults, _ := parallel.Map(ctx, judged, func(b graph.Bundle) []install.Fault { return p.objects.Of(p.bundles[b.Name]).Faults(remedies.Platform) })

	type cause struct {
		what  string
		fresh bool
	}
	var findings []finding.Finding
	first, sharing, heads := map[cause]int{}, map[int][]string{}, p.heads()
	for i, b := range judged {
		a := p.ageOf(b.Name, o)
		for _, fault := range faults[i] {
			c := cause{fault.What, a == fresh && (fault.Severity == finding.Error || o.Sources && fault.Rule == install.RuleValidator)}
			if at, seen := first[c]; seen {
				if findings[at].Bundle != b.Name && !slices.Contains(sharing[at], b.Name) {
					sharing[at] = append(sharing[at], b.Name)
				}
			} else if isWorthSaying(fault, a, heads[b.Name], o) {
				first[c], findings = len(findings), append(findings, p.bundleFinding(fault, b.Name, remedies, o))
			}
		}
	}
	for at, names := range sharing {
		findings[at].Detail = sentences(findings[at].Detail, fmt.Sprintf("The same goes for %s.", printable.List(names)))
	}
	return findings
}

// isWorthSaying leaves out the advice that no next release can follow.
func isWorthSaying(f install.Fault, a age, isHead bool, o Options) bool {
	switch {
	case f.Severity != finding.Note:
		return true
	case f.Rule == install.RuleValidator:
		return o.Sources
	}
	return isHead && a != published
}

func (p *pass) bundleFinding(fault install.Fault, name string, remedies install.Remedies, o Options) finding.Finding {
	f, a := fault.Finding(name), p.ageOf(name, o)
	f.Bundle, f.Position = name, cmp.Or(f.Position, p.bundles[name].Pos)
	if c := p.offering(name); c != nil && a != fresh && f.Severity != finding.Note {
		f.Fix = remedies.ForBundle(fault, c.chain, name)
	}
	// Sources that are not known to be published are judged as operator-sdk would.
	if o.Sources && f.Rule == install.RuleValidator && f.Severity != finding.Note && a != published {
		f.Severity, f.Fix = finding.Error, fault.Fix
		return f
	}
	weigh(&f, a)
	return f
}

// upgradeFaults reports what the upgrades that OLM makes cannot change, once for
// all the origins of one bundle that share it.
func (p *pass) upgradeFaults(remedies install.Remedies, o Options) []finding.Finding {
	type cause struct {
		what string
		age  age
	}
	var findings []finding.Finding
	for _, a := range p.installs() {
		to, faults, origins := p.objects.Of(a.to.text), map[cause]install.Fault{}, map[cause][]move{}
		if !to.AtHand() {
			continue
		}
		for _, m := range a.moves {
			for _, fault := range install.Upgrade(p.objects.Of(m.from.text), to) {
				c := cause{fault.What, p.ageOfMove(m, a.to.Name, o)}
				faults[c], origins[c] = fault, append(origins[c], m)
			}
		}
		for c, moves := range origins {
			edge, last := a.finding(moves), moves[len(moves)-1]
			f := faults[c].Finding(edge.Message)
			f.Channel, f.Bundle = edge.Channel, edge.Bundle
			f.Detail += alsoFrom(moves[:len(moves)-1])
			if p.ageOf(a.to.Name, o) != fresh {
				origins := make([]*catalog.Bundle, len(moves))
				for i, m := range moves {
					origins[i] = m.from.text
				}
				f.Fix = remedies.ForUpgrade(faults[c], last.channel.chain, origins, a.to.Name)
			}
			f.Position = cmp.Or(f.Position, edge.Position)
			weigh(&f, c.age)
			findings = append(findings, f)
		}
	}
	return findings
}

// bareHeads reports the heads that show nothing of their CSV.
func (p *pass) bareHeads(o Options) []finding.Finding {
	channels := map[string][]string{}
	for _, c := range p.channels {
		head, ok := c.chain.Head()
		b := p.bundles[head.Name]
		if ok && b != nil && b.Image != "" && !b.Has(property.TypeBundleObject) && !b.Has(property.TypeCSVMetadata) && p.ageOf(b.Name, o) != published {
			channels[b.Name] = append(channels[b.Name], c.Name)
		}
	}
	var findings []finding.Finding
	for name, headed := range channels {
		findings = append(findings, finding.Finding{
			Rule: "head-without-metadata", Severity: finding.Note, Position: p.bundles[name].Pos, Bundle: name,
			Message: fmt.Sprintf("%s has no CSV metadata, so OLM's package server does not list channel %s", name, printable.List(headed)),
			Fix:     "render the bundle with olmgraph add or opm render, which add olm.csv.metadata",
		})
	}
	return findings
}

// sentences joins two texts, of which the first may be empty.
func sentences(first, second string) string {
	if first == "" {
		return second
	}
	return first + " " + second
}
