package lint

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

var prunedPathLost = &check{
	rule: "pruned-path-lost",
	run: func(p *pass) {
		switches := p.lostSwitches()
		for was, c := range p.keptChannels() {
			reported := map[string]bool{}
			for _, b := range c.departed() {
				reported[b.Name] = true
			}
			lost := lostRange(p.published, was, c)
			for _, t := range was.typos() {
				reported[t.name] = true
			}
			for _, s := range switches {
				if s.to != c {
					continue
				}
				if reported[s.head.Name] = true; lost.Contains(s.head.Version) {
					lost = graph.Range{}
				}
			}
			for _, b := range prunedNames(p.published, was) {
				if !reported[b.Name] && c.byName[b.Name] == nil && c.chain.Fate(b).Outcome == graph.Stuck {
					reportPrunedName(p, c, b)
				}
			}
			if lost.Empty() {
				continue
			}
			order := c.chain.Order()
			oldest := c.byName[order[len(order)-1].Name]
			p.report(finding.Finding{
				Position: oldest.EdgePos(graph.SkipRange, ""), Channel: c.Name,
				Message: fmt.Sprintf("versions %s lose their way forward in channel %s", lost, c.Name),
				Detail:  "Before this change they were older than any entry, and a skipRange upgraded them. Clusters that still run one would stay on it.",
				Fix:     fmt.Sprintf("set the skipRange of %s to %q", oldest.Name, lost.Union(c.chain.Range(oldest.Name))),
			})
		}
	},
}

func reportPrunedName(p *pass, c *channel, b graph.Bundle) {
	f := finding.Finding{
		Position: c.Pos, Channel: c.Name, Bundle: b.Name,
		Message: fmt.Sprintf("%s loses its way forward in channel %s", b.Name, c.Name),
		Detail:  "Before this change the channel did not list it, but had an edge from it. Clusters that still run it would never reach the head.",
	}
	if hop, ok := p.published.named[c.Name].chain.Next(b); ok {
		f.Detail = fmt.Sprintf("Before this change the channel did not list it, but upgraded it: %s. Clusters that still run it would never reach the head.",
			printable.Route([]string{b.Name, hop.To.Name}))
	}
	if rescuer, ok := c.chain.Rescuer(b); ok {
		f.Position, f.Fix = c.byName[rescuer.Name].Pos, fmt.Sprintf("add %s to the skips of %s", b.Name, rescuer.Name)
		f.Edits = edit(f.Position, finding.Add, string(graph.Skips), b.Name)
	}
	p.report(f)
}

// prunedNames returns the bundles outside the channel that its edges name and
// lead to the head.
func prunedNames(p *pass, c *channel) []graph.Bundle {
	var all []graph.Bundle
	seen := map[string]bool{"": true}
	for _, e := range c.chain.Order() {
		for _, name := range append(slices.Clip(e.Skips), e.Replaces) {
			if seen[name] || c.byName[name] != nil {
				continue
			}
			seen[name] = true
			b, known := p.versions[name]
			if !known {
				b.Name = name
				b.Version, _ = graph.VersionInName(name)
			}
			if c.chain.Fate(b).Outcome == graph.AtHead {
				all = append(all, b)
			}
		}
	}
	return all
}

// lostRange returns the versions below every published entry that a skipRange
// led to the head, and none does now. Between two entries a range is taken to
// hold no release but those listed.
func lostRange(published *pass, was, now *channel) graph.Range {
	covered := chainRanges(was)
	if covered.Empty() {
		return covered
	}
	for _, b := range published.graph.Bundles() {
		if was.byName[b.Name] != nil {
			covered = covered.Below(b.Version)
			break
		}
	}
	return covered.Without(chainRanges(now))
}

// chainRanges returns the versions that OLM v0 upgrades by a skipRange.
func chainRanges(c *channel) graph.Range {
	var ranges []graph.Range
	for _, e := range c.chain.Order() {
		if r := c.chain.Range(e.Name); !r.Empty() {
			ranges = append(ranges, r)
		}
	}
	return union(ranges)
}

// union joins by halves, so that many disjoint ranges cost about n log n.
func union(ranges []graph.Range) graph.Range {
	switch n := len(ranges); n {
	case 0:
		return graph.Range{}
	case 1:
		return ranges[0]
	default:
		return union(ranges[:n/2]).Union(union(ranges[n/2:]))
	}
}
