package lint

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

var stranded = &check{
	rule:      "stranded",
	mayRefuse: true,
	run: func(p *pass) {
		for _, c := range p.channels {
			opmToo := map[string]bool{}
			for _, e := range c.opmStrands() {
				opmToo[e.Name] = true
			}
			for e := range c.entries() {
				d, ok := p.stranding(c, e)
				if !ok {
					continue
				}
				f := strandedFinding(c, d)
				f.Position, f.Refused = e.Pos, opmToo[e.Name]
				if f.Refused {
					f.Detail += " opm rejects this too."
				}
				p.report(f)
			}
			for _, b := range c.departed() {
				reportDeparted(p, c, b)
			}
		}
	},
}

// reportDeparted reports a bundle that has left the channel, if its clusters
// are stuck.
func reportDeparted(p *pass, c *channel, b departure) {
	d, stuck := c.chain.WhyStuck(b.Bundle)
	stays := d.End.Name == b.Name
	if _, endKnown := p.versions[d.End.Name]; !stuck || !endKnown && !stays {
		return
	}
	head, _ := c.chain.Head()
	f := strandedFinding(c, d)
	f.Position = c.byName[head.Name].Pos
	if rescuer, ok := c.chain.Rescuer(b.Bundle); ok {
		f.Position = c.byName[rescuer.Name].Pos
	}
	switch waiting := stays && head.Compare(b.Bundle) < 0; {
	case b.withdrawn && waiting:
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("clusters on the withdrawn %s wait for a newer release in channel %s", b.Name, c.Name)
		f.Detail = fmt.Sprintf("The head, %s, is older, so they stay where they are.", head.Name)
	case b.withdrawn:
		f.Detail = fmt.Sprintf("%s was withdrawn from this channel. %s", b.Name, f.Detail)
	case waiting:
		f.Fix += ", or restore it and withdraw it with olmgraph remove, which can let its clusters wait"
		fallthrough
	default:
		f.Detail = fmt.Sprintf("Before this change the channel had %s. %s", b.Name, f.Detail)
	}
	p.report(f)
}

// stranding says why clusters on the entry get stuck. It is false if they do
// not, or if a missing version leaves that unknown.
func (p *pass) stranding(c *channel, e *catalog.Entry) (graph.Diagnosis, bool) {
	b, known := p.versions[e.Name]
	if !known {
		return graph.Diagnosis{}, false
	}
	d, stuck := c.chain.WhyStuck(b)
	_, endKnown := p.versions[d.End.Name]
	return d, stuck && endKnown
}

// strandedFinding words a diagnosis, and leaves the position to the caller.
func strandedFinding(in *channel, d graph.Diagnosis) finding.Finding {
	c, b, end := in.chain, d.Start, d.End
	f := finding.Finding{
		Channel: c.Name, Bundle: b.Name, Detail: d.Reason(), Fix: d.Fix(),
		Message: fmt.Sprintf("clusters on %s never upgrade in channel %s", b.Name, c.Name),
	}
	if hop, ok := c.Next(b); ok {
		route := []string{b.Name, hop.To.Name}
		if next, ok := c.Next(hop.To); ok && next.To.Name != end.Name {
			route = append(route, "...")
		}
		f.Message = fmt.Sprintf("clusters on %s stop at %s, short of the head of channel %s", b.Name, end.Name, c.Name)
		f.Detail = fmt.Sprintf("They go %s. %s", printable.Route(slices.Compact(append(route, end.Name))), f.Detail)
	}
	switch r := d.Remedy; {
	case r.Edge == graph.SkipRange:
		_, f.Edits = rewriteRange(in.byName[r.Entry], r.Value)
	case r.Edge == graph.Skips && !c.OnChain(b.Name): // skipping an entry of the chain would change the paths of others
		f.Edits = edit(in.byName[r.Entry].Pos, finding.Add, string(graph.Skips), r.Value)
	}
	head, _ := c.Head()
	aboveHead := in.byName[b.Name] != nil && head.Version.Compare(b.Version) < 0
	if !aboveHead && reachesNewestUnderV1(in, b) {
		f.Detail += " OLM v1 does upgrade them."
	}
	return f
}

// mostExplained bounds, for a channel, the findings that each search all of it.
func mostExplained(c *graph.Chain) int {
	const fewest, entriesSearched = 10, 200_000
	return max(fewest, entriesSearched/(1+len(c.Entries())))
}

var downgrade = &check{
	rule: "downgrade",
	run: func(p *pass) {
		for _, c := range p.channels {
			for _, f := range c.downgrades() {
				p.report(f)
			}
		}
	},
}

func (p *pass) findDowngrades(c *channel) []finding.Finding {
	var found []finding.Finding
	examine := func(from graph.Bundle) {
		hop, moves := c.chain.Next(from)
		if !moves || hop.To.Version.Compare(from.Version) > 0 {
			return
		}
		f, ok := downgradeFinding(c, from, hop)
		if _, toKnown := p.versions[hop.To.Name]; !ok || !toKnown {
			return
		}
		// Once this range is cut, one further from the head may do the same.
		if f.Edits != nil && len(found) < mostExplained(c.chain) {
			for _, h := range c.chain.Declared(from) {
				if h.Via == graph.SkipRange && h.To.Name != hop.To.Name && c.chain.OnChain(h.To.Name) && h.To.Version.Compare(from.Version) < 0 {
					fix, edits := rewriteRange(c.byName[h.To.Name], c.chain.Range(h.To.Name).Below(h.To.Version).String())
					if f.Edits = append(f.Edits, edits...); len(f.Edits) <= 3 {
						f.Fix += ", and " + fix
					}
				}
			}
		}
		found = append(found, f)
	}
	for e := range c.entries() {
		if from, known := p.versions[e.Name]; known {
			examine(from)
		}
	}
	for _, from := range c.departed() {
		examine(from.Bundle)
	}
	return found
}

// downgradeFinding describes the hop if it goes down. Build metadata has no
// order, so a hop between builds of one version counts only if it loops.
func downgradeFinding(c *channel, from graph.Bundle, hop graph.Hop) (finding.Finding, bool) {
	to, fate := hop.To, c.chain.Fate(from)
	loops := fate.Outcome == graph.Loop && fate.End.Name == from.Name
	if to.Version.Compare(from.Version) >= 0 && (!loops || to.Compare(from) > 0) {
		return finding.Finding{}, false
	}
	entry := c.byName[to.Name]
	f := finding.Finding{
		Position: entry.EdgePos(hop.Via, from.Name), Channel: c.Name, Bundle: from.Name,
		Message: fmt.Sprintf("clusters on %s are downgraded to %s in channel %s", from.Name, to.Name, c.Name),
		Detail:  fmt.Sprintf("%s (version %s) %s %s (version %s), and OLM v0 follows edges without comparing versions.", to.Name, to.Version, hop.Via, from.Name, from.Version),
		Fix:     fmt.Sprintf("delete %s from the %s of %s, and link them in version order", from.Name, hop.Via, to.Name),
	}
	if hop.Via == graph.SkipRange {
		f.Detail = fmt.Sprintf("The skipRange of %s holds the higher version %s, and OLM v0 follows edges without comparing versions.", to.Name, from.Version)
		f.Fix, f.Edits = rewriteRange(entry, c.chain.Range(to.Name).Below(to.Version).String())
	}
	if head, _ := c.chain.Head(); head.Name == to.Name && c.byName[from.Name] != nil {
		f.Detail += " So the channel's head is not its highest version."
	}
	switch {
	case loops:
		f.Detail += fmt.Sprintf(" They then return to %s, without end.", from.Name)
	case isRebuild(from.Version, to.Version):
		next := from.Version.Semver
		next.Patch, next.Build = next.Patch+1, nil
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("%s follows %s in channel %s but has the lower version", to.Name, from.Name, c.Name)
		f.Detail = fmt.Sprintf("It looks like a rebuild, but in SemVer %s is a prerelease of %s. OLM v0 makes the hop; OLM v1, and anything else that orders by version, does not.", to.Version, from.Version)
		f.Fix, f.Edits = fmt.Sprintf("publish the rebuild as %s", next), nil
	}
	return f, true
}

// isRebuild reports whether to is from with a packager's revision, as 1.4.0-1
// is of 1.4.0.
func isRebuild(from, to graph.Version) bool {
	bare := to.Semver
	bare.Pre = nil
	return to.Prerelease() && to.Semver.Pre[0].IsNum && bare.EQ(from.Semver)
}
