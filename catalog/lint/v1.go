package lint

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// withoutContent returns the package's graph with no bundle that OLM v1
// refuses. That is the business of a rule of its own.
func (p *pass) withoutContent() *graph.Graph {
	bare := graph.Package{Name: p.pkg.Name}
	for _, text := range p.pkg.Bundles {
		b, _ := p.graph.Bundle(text.Name)
		b.Content = nil
		bare.Bundles = append(bare.Bundles, b)
	}
	for _, c := range p.channels {
		bare.Channels = append(bare.Channels, graph.Channel{Name: c.Name, Entries: c.chain.Entries()})
	}
	return graph.New(bare)
}

// extension returns the package as a ClusterExtension with these channels sees it.
func (p *pass) extension(channels ...string) *graph.Extension {
	x, _ := p.unrefused().Extension(graph.ExtensionSpec{Channels: channels}) // only a version range can fail
	return x
}

// reachesNewestUnderV1 reports whether OLM v1 takes b to the best of the channel.
func reachesNewestUnderV1(c *channel, b graph.Bundle) bool {
	b.Content = nil
	return c.v1().Fate(b).Outcome == graph.AtHead
}

// mayDiffer reports whether the two versions of OLM can disagree about a
// channel that v0 takes every cluster through. Without deprecations, builds or
// releases, an edge that leads up serves both.
func (p *pass) mayDiffer(c *channel) bool {
	return c.chain.Err() == nil && slices.ContainsFunc(c.chain.Entries(), func(e graph.Entry) bool {
		b := p.versions[e.Name]
		return b.Deprecated || len(b.Version.Semver.Build) > 0 || b.Version.Release != ""
	})
}

// troubled returns the bundles of a channel that have a finding for being
// stranded or downgraded.
func (p *pass) troubled(c *channel) map[string]bool {
	names := map[string]bool{}
	for _, f := range c.downgrades() {
		names[f.Bundle] = true
	}
	for e := range c.entries() {
		if b, known := p.versions[e.Name]; !known || c.chain.Fate(b).Outcome != graph.AtHead {
			names[e.Name] = true
		}
	}
	return names
}

var headNotHighest = &check{
	rule: "head-not-highest",
	run: func(p *pass) {
		for _, c := range p.channels {
			if !p.mayDiffer(c) || len(p.troubled(c)) > 0 {
				continue
			}
			head, _ := c.chain.Head()
			if highest := slices.MaxFunc(c.v1().Pool(), c.v1().Compare); c.v1().Compare(highest, head) > 0 {
				p.report(finding.Finding{
					Position: c.byName[head.Name].Pos, Channel: c.Name, Bundle: head.Name,
					Message: fmt.Sprintf("the head of channel %s is %s, but %s has the higher version", c.Name, head.Name, highest.Name),
					Detail:  fmt.Sprintf("OLM v0 installs the head, version %s. OLM v1 orders builds too, and installs %s.", head.Version, highest.Version),
					Fix:     "give the head a higher version, or link the entries in version order",
				})
			}
		}
	},
}

var v1Stalls = &check{
	rule: "olm-v1-stalls",
	run: func(p *pass) {
		for _, c := range p.channels {
			if !p.mayDiffer(c) {
				continue
			}
			troubled, behind := p.troubled(c), map[string][]string{}
			for _, b := range slices.Backward(c.v1().Pool()) {
				if fate := c.v1().Fate(b); fate.Outcome == graph.Stuck && !troubled[fate.End.Name] {
					behind[fate.End.Name] = append(behind[fate.End.Name], b.Name)
				}
			}
			for end, names := range behind {
				if hop, moves := c.chain.Next(p.versions[end]); moves {
					p.report(stallFinding(c, p.versions[end], hop.To, names))
				}
			}
		}
	},
}

func stallFinding(c *channel, end, next graph.Bundle, names []string) finding.Finding {
	newest := c.v1().Pool()[0]
	why := "does not rank above it there"
	if next.Deprecated {
		why = "is deprecated, and OLM v1 would rather stay than install a deprecated bundle"
	} else if c.v1().Compare(next, end) == 0 {
		why = "ties with it under OLM v1, which usually stays"
	}
	f := finding.Finding{
		Position: c.byName[end.Name].Pos, Channel: c.Name, Bundle: end.Name,
		Message: fmt.Sprintf("OLM v1 stops at %s in channel %s, short of %s", end.Name, c.Name, newest.Name),
		Detail:  fmt.Sprintf("OLM v0 goes on to %s, but that %s. This holds back clusters on %s.", next.Name, why, printable.List(names)),
		Fix:     fmt.Sprintf("cover version %s with the skipRange of a later entry that is not deprecated", end.Version.Semver),
	}
	return f
}

var v1Tie = &check{
	rule: "olm-v1-tie",
	run: func(p *pass) {
		x := p.pooled()
		pool := x.Pool()
		for start, end := 0, 0; start < len(pool); start = end {
			first := pool[start]
			for end < len(pool) && pool[end].Deprecated == first.Deprecated && x.Compare(pool[end], first) == 0 {
				end++
			}
			tied := slices.DeleteFunc(slices.Clone(pool[start:end]), func(b graph.Bundle) bool { return p.versions[b.Name].Name == "" })
			// OLM v1 picks a deprecated bundle only where it has no other.
			if len(tied) > 1 && (!first.Deprecated || start == 0) {
				p.report(p.tieFinding(tied))
			}
		}
	},
}

func (p *pass) tieFinding(tied []graph.Bundle) finding.Finding {
	var names []string
	for _, b := range tied {
		names = append(names, b.Name)
	}
	why := "Their build metadata is not of a form that it orders."
	if slices.ContainsFunc(tied, func(b graph.Bundle) bool { return b.Version.Release != "" }) {
		why = "It reads the release field only with the BundleReleaseSupport feature gate."
	}
	newest := slices.MaxFunc(tied, graph.Bundle.Compare)
	return finding.Finding{
		Position: p.bundles[newest.Name].Pos, Bundle: newest.Name,
		Message: fmt.Sprintf("%s tie under OLM v1", printable.List(names)),
		Detail:  fmt.Sprintf("%s It usually takes %s, but chooses anew at each reconcile, so a cluster can move to and fro between them.", why, names[0]),
		Fix:     fmt.Sprintf("deprecate all of them but %s, or give a rebuild a version of its own", newest.Name),
	}
}
