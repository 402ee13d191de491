package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

var multipleHeads = &check{
	rule: "multiple-heads",
	run: func(p *pass) {
		for _, c := range p.channels {
			if len(c.chain.Heads()) < 2 {
				continue
			}
			explained := map[string]bool{"": true}
			for _, t := range c.typos() {
				explained[t.likely] = explained[t.likely] || t.leavesHead
			}
			// An entry with no bundle is an error of its own, and often a typo.
			heads := slices.DeleteFunc(slices.Clone(c.chain.Heads()), func(name string) bool { return explained[name] || p.bundles[name] == nil && p.whole() })
			if len(heads) > 1 {
				p.report(p.headsFinding(c, heads))
			}
		}
	},
}

// headsFinding points at the entry that should have an edge from the newest of
// the heads that are left over.
func (p *pass) headsFinding(c *channel, heads []string) finding.Finding {
	older, newest := heads[:len(heads)-1], c.byName[heads[len(heads)-1]]
	f := finding.Finding{
		Position: newest.Pos, Channel: c.Name, Bundle: newest.Name,
		Message: fmt.Sprintf("channel %s has %d heads: %s", c.Name, len(heads), printable.List(heads)),
		Detail:  "Every entry but one must be replaced or skipped by another. " + bothRefuse,
		Fix:     fmt.Sprintf("add %s to the skips of %s", printable.List(older), newest.Name),
	}
	// Walk down from the newest head to the last entry above the spare one.
	spare, next := p.versions[older[len(older)-1]], newest
	for below := c.byName[next.Replaces]; below != nil; below = c.byName[next.Replaces] {
		if b := p.versions[below.Name]; b.Compare(spare) <= 0 || b.Compare(p.versions[next.Name]) >= 0 {
			break
		}
		next = below
	}
	holders := p.channelsOf(next.Replaces)
	covered := spare.Name != "" && c.chain.Range(next.Name).Contains(spare.Version)
	if covered {
		f.Detail = fmt.Sprintf("The skipRange of %s holds %s, but only replaces and skips count in finding the head. %s", next.Name, spare.Version, bothRefuse)
	}
	switch {
	case spare.Name == "":
	case next.Replaces == "" && len(older) > 1:
		f.Fix = fmt.Sprintf("make %s replace %s, and so on down", next.Name, spare.Name)
	case next.Replaces == "":
		f.Position, f.Bundle, f.Fix = next.Pos, next.Name, fmt.Sprintf("make %s replace %s", next.Name, spare.Name)
		if covered {
			f.Position, f.Edits = next.EdgePos(graph.SkipRange, ""), edit(next.Pos, finding.Put, string(graph.Replaces), spare.Name)
		}
	case c.byName[next.Replaces] == nil && len(holders) > 0 && p.versions[next.Replaces].Compare(spare) > 0:
		f.Position, f.Bundle = next.EdgePos(graph.Replaces, ""), next.Name
		f.Detail = fmt.Sprintf("%s replaces %s, which the package has, but only in channel %s. So nothing here replaces or skips %s. %s",
			next.Name, next.Replaces, printable.List(holders), spare.Name, bothRefuse)
		f.Fix = fmt.Sprintf("add %s to channel %s too, which olmgraph promote does", next.Replaces, c.Name)
		f.AppendFix(fmt.Sprintf("or make %s replace %s, and add %s to its skips", next.Name, spare.Name, next.Replaces))
	case len(older) > 1:
	case c.byName[next.Replaces] == nil:
		f.Position, f.Bundle = next.EdgePos(graph.Replaces, ""), next.Name
		f.Detail = fmt.Sprintf("%s replaces %s, which is not in the channel, so nothing replaces or skips %s. %s", next.Name, next.Replaces, spare.Name, bothRefuse)
		f.Fix = fmt.Sprintf("make it replace %s, and if %s was ever published, add that to its skips", spare.Name, next.Replaces)
	default:
		f.Position, f.Bundle = next.EdgePos(graph.Replaces, ""), next.Name
		f.Fix = fmt.Sprintf("make %s replace %s, or add that to its skips", next.Name, spare.Name)
	}
	return f
}

// channelsOf names the channels that have an entry.
func (p *pass) channelsOf(entry string) (names []string) {
	for _, c := range p.channels {
		if c.byName[entry] != nil {
			names = append(names, c.Name)
		}
	}
	return names
}

var cycle = &check{
	rule:      "cycle",
	mayRefuse: true,
	run: func(p *pass) {
		for _, c := range p.channels {
			cycles := c.chain.Cycles()
			var walked map[string]bool
			if len(cycles) > 0 {
				walked = opmWalk(c)
			}
			for _, names := range cycles {
				// The last replaces the first, which is the newest.
				culprit := c.byName[names[len(names)-1]]
				harm, opm, olm := cycleHarm(c, names, walked)
				f := finding.Finding{
					Position: culprit.EdgePos(graph.Replaces, ""), Channel: c.Name, Bundle: culprit.Name,
					Message: fmt.Sprintf("%s replaces %s, which closes a cycle in channel %s", culprit.Name, names[0], c.Name),
					Detail:  fmt.Sprintf("Each replaces the next: %s. %s", printable.Route(append(names, names[0])), harm),
					Fix:     fmt.Sprintf("delete the replaces of %s, or point it at an older bundle", culprit.Name),
				}
				if !opm && !olm {
					f.Severity = finding.Warning
				}
				f.Refused = opm
				p.report(f)
			}
			if len(cycles) == 0 && len(c.Entries) > 0 && len(c.chain.Heads()) == 0 {
				reportHeadless(p, c)
			}
		}
	},
}

// cycleHarm says who refuses a cycle. opm stops walking at a skipped entry,
// and OLM v0 meets only a cycle that the head leads to.
func cycleHarm(c *channel, names []string, walked map[string]bool) (harm string, opm, olm bool) {
	opm = slices.ContainsFunc(names, func(name string) bool { return c.chain.SkippedBy(name) == nil && !walked[name] }) ||
		!slices.ContainsFunc(names, func(name string) bool { return c.chain.SkippedBy(name) != nil }) || len(c.chain.Heads()) != 1
	switch olm = c.chain.Err() != nil; {
	case opm && olm:
		return bothRefuse, opm, olm
	case olm:
		return "opm accepts this, as it stops at a skipped entry, but OLM v0 cannot resolve the channel.", opm, olm
	case opm:
		return opmRejects, opm, olm
	}
	return "The cycle is off the chain today; the channel stops resolving once an entry replaces one of these.", opm, olm
}

// reportHeadless reports a circle that runs through skips, at the edge that
// keeps the newest entry from being the head.
func reportHeadless(p *pass, c *channel) {
	newest, _ := p.graph.Bundle(c.Entries[0].Name)
	for name := range c.byName {
		if b, _ := p.graph.Bundle(name); b.Compare(newest) > 0 {
			newest = b
		}
	}
	for i := range c.Entries {
		e, edge := &c.Entries[i], graph.Skips
		if e.Replaces == newest.Name {
			edge = graph.Replaces
		} else if !slices.Contains(e.Skips, newest.Name) {
			continue
		}
		p.report(finding.Finding{
			Position: e.EdgePos(edge, newest.Name), Channel: c.Name, Bundle: e.Name,
			Message: fmt.Sprintf("channel %s has no head: %s %s its newest entry, %s", c.Name, e.Name, edge, newest.Name),
			Detail:  "Every entry is replaced or skipped, so the edges run in a circle. " + bothRefuse,
			Fix:     fmt.Sprintf("delete %s from the %s of %s", newest.Name, edge, e.Name),
			Refused: true,
		})
	}
}

// opmWalk returns the entries that opm reaches from the head. Unlike OLM, it
// stops before a skipped entry.
func opmWalk(c *channel) map[string]bool {
	walked := map[string]bool{}
	if len(c.chain.Heads()) != 1 {
		return walked
	}
	for e := c.byName[c.chain.Heads()[0]]; e != nil && !walked[e.Name] && c.chain.SkippedBy(e.Name) == nil; e = c.byName[e.Replaces] {
		walked[e.Name] = true
	}
	return walked
}

// opmStrands returns the entries of a channel with one head that opm neither
// reaches nor sees skipped.
func opmStrands(c *channel) []*catalog.Entry {
	if len(c.chain.Heads()) != 1 {
		return nil
	}
	var left []*catalog.Entry
	walked := opmWalk(c)
	for i := range c.Entries {
		if e := &c.Entries[i]; c.byName[e.Name] == e && !walked[e.Name] && c.chain.SkippedBy(e.Name) == nil {
			left = append(left, e)
		}
	}
	return left
}

var brokenChain = &check{
	rule: "broken-chain",
	run: func(p *pass) {
		for _, c := range p.channels {
			inCycle := map[string]bool{}
			for _, name := range slices.Concat(c.chain.Cycles()...) {
				inCycle[name] = true
			}
			left := slices.DeleteFunc(slices.Clone(c.opmStrands()), func(e *catalog.Entry) bool {
				_, isStranded := p.stranding(c, e)
				return isStranded || inCycle[e.Name]
			})
			if len(left) == 0 {
				continue
			}
			names := make([]string, len(left))
			for i, e := range left {
				names[i] = e.Name
			}
			p.report(finding.Finding{
				Position: left[0].Pos, Channel: c.Name, Bundle: names[0],
				Message: fmt.Sprintf("opm cannot reach %s from the head of channel %s", printable.List(names), c.Name),
				Detail:  "opm follows replaces from the head and stops at the first skipped entry; all that it misses must be skipped. " + opmRejects,
				Fix:     fmt.Sprintf("add %s to the skips of %s, or stop skipping the entry that replaces them", strings.Join(names, ", "), c.chain.Heads()[0]),
			})
		}
	},
}
