package route

import (
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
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

// judgeInstalls sets the Failures of the answer's hops, and says how many it could not judge.
func (s subject) judgeInstalls(ctx context.Context, a *Answer) error {
	bundles := make(map[string]*catalog.Bundle, len(s.Package.Bundles))
	for _, b := range slices.Backward(s.Package.Bundles) {
		bundles[b.Name] = b
	}
	legs := slices.Concat(legsOf(bundles, a.From, a.Hops), legsOf(bundles, a.OnwardFrom, a.Onward))
	if err := s.unpack(ctx, legs); err != nil {
		return err
	}
	if s.OLM == V1 {
		s.preflight(ctx, a, legs)
	}
	remedies := install.Remedies{Cache: new(install.Cache), Bundle: func(name string) *catalog.Bundle { return bundles[name] }}
	said := map[string]bool{}
	for _, l := range legs {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if l.to != nil {
			l.Failures = append(l.Failures, s.failuresOf(l, remedies, said)...)
		}
		if install.OutOfReach(l.from) || install.OutOfReach(l.to) {
			a.Unchecked++
		}
	}
	return nil
}

func (s subject) unpack(ctx context.Context, legs []leg) error {
	var wanted []*catalog.Bundle
	seen := map[*catalog.Bundle]bool{nil: true}
	for _, l := range legs {
		for _, b := range []*catalog.Bundle{l.from, l.to} {
			if !seen[b] && install.OnlyInImage(b) {
				seen[b], wanted = true, append(wanted, b)
			}
		}
	}
	if s.Unpack == nil || len(wanted) == 0 {
		return nil
	}
	return s.Unpack(ctx, wanted)
}

// failuresOf returns why a hop will or may fail. What only may, and is in said, is
// not repeated.
func (s subject) failuresOf(l leg, remedies install.Remedies, said map[string]bool) []finding.Finding {
	var from *install.Set
	if l.from != nil {
		from = remedies.Cache.Of(l.from)
	}
	var findings []finding.Finding
	faults, ofUpgrade := install.Failures(from, remedies.Cache.Of(l.to))
	for i, fault := range faults {
		// OLM v1 makes other objects of a bundle, but it too updates them in place.
		if s.OLM == V1 && fault.Rule != install.RuleImmutable || fault.Severity != finding.Error && said[fault.What] {
			continue
		}
		said[fault.What] = true
		f, chain := fault.Finding(l.to.Name), s.graph.Chain(l.Channel)
		if i < ofUpgrade {
			f.Message = fmt.Sprintf("the upgrade from %s to %s %s", l.from.Name, l.to.Name, fault.What)
		}
		switch {
		case chain != nil && i < ofUpgrade:
			f.Fix = remedies.ForUpgrade(fault, chain, []*catalog.Bundle{l.from}, l.to.Name)
		case chain != nil:
			f.Fix = remedies.ForBundle(fault, chain, l.to.Name)
		}
		if s.OLM == V1 {
			f.Detail = "The API server refuses the update, so the ClusterExtension keeps retrying."
		}
		f.Package, f.Channel, f.Bundle = s.Package.Name, l.Channel, l.to.Name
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
