package route

import (
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/kube/install"
)

// Fails reports whether the hop is certain not to install.
func (h Hop) Fails() bool { return finding.Count(h.Failures, finding.Error) > 0 }

// leg is a hop with the bundles at its ends. Either is nil if the catalog lacks it,
// as the first is for a fresh install.
type leg struct {
	*Hop
	from, to *catalog.Bundle
}

// outOfReach reports whether the hop may have failures that only an image would show.
func (l leg) outOfReach() bool { return install.OutOfReach(l.from) || install.OutOfReach(l.to) }

// faults is install.Failures for a leg whose end the catalog has.
func (l leg) faults(cache *install.Cache, on install.Platform) (faults []install.Fault, ofUpgrade int) {
	var from *install.Set
	if l.from != nil {
		from = cache.Of(l.from)
	}
	return install.Failures(from, cache.Of(l.to), on...)
}

// legsOf pairs hops, which begin at start, with their bundles.
func legsOf(bundles map[string]*catalog.Bundle, start *Stop, hops []Hop) []leg {
	var at *catalog.Bundle
	if start != nil {
		at = bundles[start.Bundle]
	}
	legs := make([]leg, len(hops))
	for i := range hops {
		legs[i] = leg{&hops[i], at, bundles[hops[i].Bundle]}
		at = legs[i].to
	}
	return legs
}

// newJudge returns the package's bundles by name, and the judge of its hops.
func (s subject) newJudge() (map[string]*catalog.Bundle, judge) {
	bundles := make(map[string]*catalog.Bundle, len(s.Package.Bundles))
	for _, b := range slices.Backward(s.Package.Bundles) {
		bundles[b.Name] = b
	}
	return bundles, judge{
		olm: s.OLM, graph: s.graph, said: map[string]bool{},
		remedies: install.Remedies{Cache: new(install.Cache), Bundle: func(name string) *catalog.Bundle { return bundles[name] }},
	}
}

// judgeInstalls sets the Failures of the answer's hops, and says how many it could not judge.
func (s subject) judgeInstalls(ctx context.Context, a *Answer) error {
	bundles, j := s.newJudge()
	legs := slices.Concat(legsOf(bundles, a.From, a.Hops), legsOf(bundles, a.OnwardFrom, a.Onward))
	if err := unpack(ctx, s.Unpack, legs...); err != nil {
		return err
	}
	if s.OLM == V1 {
		s.preflight(ctx, a, legs)
	}
	for _, l := range legs {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if l.to != nil {
			l.Failures = append(l.Failures, j.failuresOf(l)...)
		}
		if l.outOfReach() {
			a.Unchecked++
		}
	}
	return nil
}

// unpack gives to pull, which may be nil, the bundles whose objects are only in their images.
func unpack(ctx context.Context, pull func(context.Context, []*catalog.Bundle) error, legs ...leg) error {
	var wanted []*catalog.Bundle
	seen := map[*catalog.Bundle]bool{nil: true}
	for _, l := range legs {
		for _, b := range []*catalog.Bundle{l.from, l.to} {
			if !seen[b] && install.OnlyInImage(b) {
				seen[b], wanted = true, append(wanted, b)
			}
		}
	}
	if pull == nil || len(wanted) == 0 {
		return nil
	}
	return pull(ctx, wanted)
}

// judge says why the hops of one package fail to install.
type judge struct {
	olm      OLM
	graph    *graph.Graph
	remedies install.Remedies
	// said holds the faults that have been reported.
	said map[string]bool
}

// failuresOf returns why a hop will or may fail. What only may is said once.
func (j judge) failuresOf(l leg) []finding.Finding {
	var findings []finding.Finding
	faults, ofUpgrade := l.faults(j.remedies.Cache, j.remedies.Platform)
	for i, fault := range faults {
		// OLM v1 makes other objects of a bundle, but it too updates them in place.
		if j.olm == V1 && fault.Rule != install.RuleImmutable || fault.Severity != finding.Error && j.said[fault.What] {
			continue
		}
		j.said[fault.What] = true
		f, chain := fault.Finding(l.to.Name), j.graph.Chain(l.Channel)
		if i < ofUpgrade {
			f.Message = fmt.Sprintf("the upgrade from %s to %s %s", l.from.Name, l.to.Name, fault.What)
		}
		switch {
		case chain != nil && i < ofUpgrade:
			f.Fix = j.remedies.ForUpgrade(fault, chain, []*catalog.Bundle{l.from}, l.to.Name)
		case chain != nil:
			f.Fix = j.remedies.ForBundle(fault, chain, l.to.Name)
		}
		if j.olm == V1 {
			f.Detail = "The API server refuses the update, so the ClusterExtension keeps retrying."
		}
		f.Package, f.Channel, f.Bundle = j.graph.Name, l.Channel, l.to.Name
		findings = append(findings, f)
	}
	return findings
}

// failsOnTheWay reports whether a hop is certain not to install, of those that lead
// to the bundle that was asked for or, if none was, to the end of the course.
func (a *Answer) failsOnTheWay() bool {
	if a.Target == nil || !a.Target.Asked {
		return slices.ContainsFunc(a.Hops, Hop.Fails)
	}
	upTo := func(stop Stop) []Hop {
		return a.Hops[:1+slices.IndexFunc(a.Hops, func(h Hop) bool { return h.Stop == stop })]
	}
	if a.OnwardFrom == nil {
		return slices.ContainsFunc(upTo(a.Target.Stop), Hop.Fails)
	}
	return slices.ContainsFunc(slices.Concat(upTo(*a.OnwardFrom), a.Onward), Hop.Fails)
}
